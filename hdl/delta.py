"""δ = f'(u) e."""

from typing import Any

from amaranth import Module, Mux, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl.arithmetic import rounded, saturated
from folthret.hdl.pipeline import stages
from folthret.spec import Spec


class Delta(wiring.Component):
    """δ = `slope` × e, one a cycle, `latency` cycles after `valid`. It stays until the next.

    e is `miss` (target - y) if `is_output`, and else `blame` (the exact Σ w δ). It is narrowed to
    the error format on the way into the one multiplier.
    """

    latency = 5

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        formats = spec.formats
        super().__init__(
            {
                "valid": In(1),
                "is_output": In(1),
                "miss": In(signed(formats.signal.bits + 1)),
                "blame": In(signed(spec.error_sum.bits)),
                "slope": In(signed(formats.slope.bits)),
                "done": Out(1),
                "delta": Out(signed(formats.delta.bits)),
                "saturations": Out(2),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        formats = self._spec.formats
        s1, s2, s3, s4, s5 = stages(m, self.valid, self.latency)

        miss = rounded(self.miss, formats.signal.frac - formats.error.frac)
        blame = rounded(self.blame, self._spec.error_sum.frac - formats.error.frac)
        error = s1.hold("error", Mux(self.is_output, miss, blame))
        slope = s1.hold("slope", self.slope)

        error, error_clipped = saturated(m, "error", error, formats.error.bits)
        error_clipped &= s2.valid
        error, slope = s2.hold("error", error), s2.hold("slope", slope)

        product = s3.hold("product", error * slope)

        shift = formats.error.frac + formats.slope.frac - formats.delta.frac
        delta = s4.hold("delta", rounded(product, shift))

        delta, delta_clipped = saturated(m, "delta", delta, formats.delta.bits)
        m.d.comb += self.delta.eq(s5.hold("delta", delta))
        m.d.sync += [
            self.done.eq(s5.valid),
            self.saturations.eq(error_clipped + (delta_clipped & s5.valid)),
        ]
        return m
