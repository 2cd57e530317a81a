// The host's UART, wired to the pins of a Verilated board design. A bit lasts DIVISOR cycles.

#include <cstdint>

#include "Vcore.h"
#include "verilated.h"

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {

// A board that is this quiet has nothing more to say.
constexpr int QUIET_CYCLES = 30 * DIVISOR;

struct Board {
  VerilatedContext context;
  Vcore pins{&context};
  int phase = -1;  // Cycles since the start bit of the byte that the board is sending.
  int quiet = 0;
  uint8_t byte = 0;
  uint8_t* heard = nullptr;
  int64_t busy_cycles = 0;

  void tick() {
    pins.clk = 0;
    pins.eval();
    pins.clk = 1;
    pins.eval();
    busy_cycles += pins.busy;
    if (phase >= 0 || !pins.tx) listen();
    quiet = phase >= 0 || pins.busy ? 0 : quiet + (quiet < QUIET_CYCLES);
  }

  void listen() {
    if (++phase % DIVISOR != DIVISOR / 2) return;
    if (phase / DIVISOR < 9) {
      byte = byte >> 1 | pins.tx << 7;
    } else {
      *heard++ = byte;
      phase = -1;
    }
  }

  void say(uint8_t data) {
    for (int bits = 0x200 | data << 1; bits; bits >>= 1) {
      pins.rx = bits & 1;
      for (int n = 0; n < DIVISOR; ++n) tick();
    }
    quiet = 0;
  }
};

}  // namespace

EXPORT Board* open_board() {
  auto* board = new Board;
  board->pins.rx = board->pins.rst = 1;
  for (int n = 0; n < 8; ++n) board->pins.clk = n & 1, board->pins.eval();
  board->pins.rst = 0;
  return board;
}

// Send `count` bytes, and go on until the board is quiet or `slots` byte times have passed in all.
// Returns how many bytes came back: at most `slots` + 1.
EXPORT int advance(Board* board, const uint8_t* sent, int count, int slots, uint8_t* heard) {
  board->heard = heard;
  for (int n = 0; n < count; ++n) board->say(sent[n]);
  for (int n = (slots - count) * 10 * DIVISOR; n > 0 && board->quiet < QUIET_CYCLES; --n) {
    board->tick();
  }
  return board->heard - heard;
}

EXPORT int is_quiet(Board* board) { return board->quiet >= QUIET_CYCLES; }

EXPORT int64_t busy_cycles(Board* board) { return board->busy_cycles; }

EXPORT void close_board(Board* board) { delete board; }
