"""A UART with 8 data bits, no parity and one stop bit."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out


class UartReceiver(wiring.Component):
    """`valid` is high for a cycle when `byte` has come. A bit lasts `divisor` cycles, 4 or more."""

    def __init__(self, divisor: int) -> None:
        self._divisor = divisor
        super().__init__({"rx": In(1, init=1), "valid": Out(1), "byte": Out(8)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        unsettled, line = Signal(init=1), Signal(init=1)
        timer, bits_left = Signal(range(self._divisor)), Signal(range(11))
        m.d.sync += unsettled.eq(self.rx), line.eq(unsettled), self.valid.eq(0)
        with m.If(bits_left == 0):
            m.d.sync += timer.eq(self._divisor // 2 - 1)
            with m.If(~line):
                m.d.sync += bits_left.eq(10)
        with m.Elif(timer != 0):
            m.d.sync += timer.eq(timer - 1)
        with m.Else():
            m.d.sync += timer.eq(self._divisor - 1), bits_left.eq(bits_left - 1)
            with m.If(bits_left == 1):
                m.d.sync += self.valid.eq(line)
            with m.Elif((bits_left == 10) & line):  # A glitch, not a start bit.
                m.d.sync += bits_left.eq(0)
            with m.Else():
                m.d.sync += self.byte.eq(Cat(self.byte[1:], line))
        return m


class UartSender(wiring.Component):
    """Sends `bytes` with no gap between them."""

    def __init__(self, divisor: int) -> None:
        self._divisor = divisor
        super().__init__({"bytes": In(stream.Signature(8)), "tx": Out(1, init=1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        timer, bits_left, rest = Signal(range(self._divisor)), Signal(range(10)), Signal(8)
        m.d.comb += self.bytes.ready.eq((timer == 0) & (bits_left == 0))
        with m.If(timer != 0):
            m.d.sync += timer.eq(timer - 1)
        with m.Elif(bits_left != 0):
            m.d.sync += timer.eq(self._divisor - 1), bits_left.eq(bits_left - 1)
            m.d.sync += self.tx.eq(rest[0]), rest.eq(Cat(rest[1:], 1))
        with m.Elif(self.bytes.valid):
            m.d.sync += timer.eq(self._divisor - 1), bits_left.eq(9)
            m.d.sync += self.tx.eq(0), rest.eq(self.bytes.payload)
        return m
