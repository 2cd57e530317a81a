"""The inner product of two waveforms over a period."""

from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl.pipeline import stages


class Correlator(wiring.Component):
    """`sum` = Σ `a`[n] `b`[n] over the `valid` samples since `first`, exactly.

    A sample is in the sum `latency` cycles later, and the sum stays until the next sample.
    Periods of up to `period` samples cannot overflow it, and may follow each other with no gap.
    """

    latency = 3

    def __init__(self, a_bits: int, b_bits: int, period: int) -> None:
        super().__init__(
            {
                "valid": In(1),
                "first": In(1),
                "a": In(signed(a_bits)),
                "b": In(signed(b_bits)),
                "sum": Out(signed(a_bits + b_bits - 1 + period.bit_length())),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        s1, s2, s3 = stages(m, self.valid, self.latency)
        a, b, first = (
            s1.hold("a", self.a),
            s1.hold("b", self.b),
            s1.hold("first", self.first),
        )
        product, first = s2.hold("product", a * b), s2.hold("first", first)
        accumulator = Signal.like(self.sum, name="accumulator", reset_less=True)
        with m.If(s3.valid):
            m.d.sync += accumulator.eq(Mux(first, 0, accumulator) + product)
        m.d.comb += self.sum.eq(accumulator)
        return m
