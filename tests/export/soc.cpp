// The hardware around train.c: the Verilated core, on the pin-level loop of sim/loop.cpp.
#include <cstdlib>

// The program uses whole transfers and streams, and drives no pin by itself.
#define INPUTS(X)
#define OUTPUTS(X)
#include "loop.cpp"

static Core& core() {
  static Core* only = nullptr;
  if (!only) reset_core(only = open_core(10000, ""), 0);
  return *only;
}

static void require(bool done) {
  if (!done) std::abort();
}

extern "C" uint32_t soc_read(void*, uint32_t offset) {
  uint32_t word = 0;
  require(core().transfer(offset, false, word));
  return word;
}

extern "C" void soc_write(void*, uint32_t offset, uint32_t word) {
  require(core().transfer(offset, true, word));
}

extern "C" void soc_send(int32_t word, int last) {
  const int32_t pause = 0;
  require(exchange(&core(), 1, 0, &word, &last, &pause, nullptr, nullptr, nullptr, nullptr));
}

extern "C" uint32_t soc_receive() {
  int32_t pause = 0, word, last;
  int64_t cycle;
  require(exchange(&core(), 0, 1, nullptr, nullptr, nullptr, &pause, &word, &last, &cycle));
  return word & 0xFFFF;  // As a FIFO register would give it: not sign-extended.
}
