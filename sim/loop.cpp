// The clock loop for Verilator: the pin-level protocol of master.py, compiled.

#include <cstdint>

#include "Vcore.h"
#include "verilated.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

#define EXPORT extern "C" __attribute__((visibility("default")))

struct Core {
  VerilatedContext context;
  Vcore pins{&context};
  int64_t cycle = 0;
  int patience = 0;
#if VM_TRACE
  VerilatedVcdC waves;
#endif

  void settle(int clock) {
    pins.clk = clock;
    pins.eval();
#if VM_TRACE
    waves.dump(static_cast<uint64_t>(10000 * cycle + 5000 * clock));
#endif
  }

  // Outputs that are read between these two are what the rising edge sees.
  void fall() { settle(0); }
  void rise() { settle(1), cycle++; }

  // Runs through the edge that sees `strobe`, and keeps the `data` beside it.
  bool until(const CData& strobe, const IData& data, uint32_t& kept) {
    for (int waited = 0; waited < patience; waited++) {
      fall();
      const bool seen = strobe;
      kept = data;
      rise();
      if (seen) return true;
    }
    return false;
  }

  bool transfer(int address, bool write, uint32_t& word) {
#if AXI_LITE
    pins.s_axil_awaddr = pins.s_axil_araddr = address;
    pins.s_axil_wdata = word;
    pins.s_axil_wstrb = 0xF;
    pins.s_axil_bready = pins.s_axil_rready = 1;
    pins.s_axil_awvalid = pins.s_axil_wvalid = write;
    pins.s_axil_arvalid = !write;
    const bool taken = until(write ? pins.s_axil_awready : pins.s_axil_arready, pins.s_axil_rdata, word);
    pins.s_axil_awvalid = pins.s_axil_wvalid = pins.s_axil_arvalid = 0;
    return taken && until(write ? pins.s_axil_bvalid : pins.s_axil_rvalid, pins.s_axil_rdata, word);
#else
    pins.wb_adr = address;
    pins.wb_dat_w = word;
    pins.wb_sel = 0xF;
    pins.wb_we = write;
    pins.wb_cyc = pins.wb_stb = 1;
    const bool done = until(pins.wb_ack, pins.wb_dat_r, word);
    pins.wb_cyc = pins.wb_stb = 0;
    return done;
#endif
  }
};

EXPORT Core* open_core(int patience, const char* waves) {
  Core* core = new Core;
  core->patience = patience;
#if VM_TRACE
  core->context.traceEverOn(true);
  core->pins.trace(&core->waves, 99);
  core->waves.open(waves);
#endif
  return core;
}

EXPORT void close_core(Core* core) { delete core; }

EXPORT void reset_core(Core* core, int after_cycles) {
  for (int n = 0; n <= after_cycles; n++) {
    core->pins.rst = n == after_cycles;
    core->fall();
    core->rise();
  }
  core->pins.rst = 0;
}

// INPUTS and OUTPUTS apply a macro to each pin's name. `levels` has a word for each, in that order.
EXPORT void run_cycle(Core* core, uint32_t* levels) {
#define SET(pin) core->pins.pin = *levels++;
#define GET(pin) *levels++ = core->pins.pin;
#define RELEASE(pin) core->pins.pin = 0;
  INPUTS(SET)
  core->fall();
  OUTPUTS(GET)
  core->rise();
  INPUTS(RELEASE)
}

EXPORT int access_register(Core* core, int address, int write, uint32_t* words, int count) {
  for (int n = 0; n < count; n++)
    if (!core->transfer(address, write, words[n])) return 0;
  return 1;
}

EXPORT int exchange(Core* core, int64_t to_send, int64_t to_take, const int32_t* words,
                    const int32_t* lasts, const int32_t* pauses, const int32_t* result_pauses,
                    int32_t* results, int32_t* result_lasts, int64_t* result_cycles) {
  constexpr int spare = 32 - STREAM_BITS;
  Vcore& pins = core->pins;
  int64_t sent = 0, taken = 0, active = core->cycle;
  int paused = 0, waited = 0;
  while ((sent < to_send || taken < to_take) && core->cycle - active < core->patience) {
    const bool sending = sent < to_send, taking = taken < to_take;
    pins.s_axis_tvalid = sending && paused >= pauses[sent];
    pins.m_axis_tready = taking && waited >= result_pauses[taken];
    if (pins.s_axis_tvalid) {
      pins.s_axis_tdata = static_cast<uint32_t>(words[sent]) << spare >> spare;
      pins.s_axis_tlast = lasts[sent];
    }
    core->fall();
    if (sending && !pins.s_axis_tvalid) {
      paused++, active = core->cycle;
    } else if (sending && pins.s_axis_tready) {
      sent++, paused = 0, active = core->cycle;
    }
    if (taking && pins.m_axis_tvalid) {
      waited++, active = core->cycle;
      if (pins.m_axis_tready) {
        results[taken] = static_cast<int32_t>(static_cast<uint32_t>(pins.m_axis_tdata) << spare) >> spare;
        result_lasts[taken] = pins.m_axis_tlast;
        result_cycles[taken++] = core->cycle;
        waited = 0;
      }
    }
    core->rise();
  }
  pins.s_axis_tvalid = pins.m_axis_tready = 0;
  return sent == to_send && taken == to_take;
}
