"""The counters of steps, error, saturation and dropped frames."""

from typing import Any

from amaranth import Module, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl.arithmetic import magnitude
from folthret.hdl.pipeline import register
from folthret.spec import Spec


class Counters(wiring.Component):
    """Counts until `clear`; each count wraps at its width. `learnt` marks an output's `miss`."""

    latency = 2

    def __init__(self, spec: Spec) -> None:
        bits = spec.formats.signal.bits + 1
        super().__init__(
            {
                "clear": In(1),
                "learnt": In(1),
                "last": In(1),
                "miss": In(signed(bits)),
                "clipped": In(16),
                "drop": In(1),
                "steps": Out(32),
                "error_sum": Out(48),
                "worst_error": Out(bits),
                "saturations": Out(32),
                "dropped": Out(32),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        size, learnt = register(m, "size", magnitude(self.miss)), register(m, "sized", self.learnt)
        with m.If(self.learnt & self.last):
            m.d.sync += self.steps.eq(self.steps + 1)
        with m.If(learnt):
            m.d.sync += self.error_sum.eq(self.error_sum + size)
        with m.If(learnt & (size > self.worst_error)):
            m.d.sync += self.worst_error.eq(size)
        with m.If(self.drop):
            m.d.sync += self.dropped.eq(self.dropped + 1)
        m.d.sync += self.saturations.eq(self.saturations + self.clipped)
        with m.If(self.clear):
            counts = (self.steps, self.error_sum, self.worst_error, self.saturations, self.dropped)
            m.d.sync += [count.eq(0) for count in counts]
        return m
