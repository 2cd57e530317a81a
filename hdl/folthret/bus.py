"""A shared line: what an analogue wire does by adding currents."""

from typing import Any

from amaranth import Cat, Module, Mux, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl.arithmetic import rounded, saturated
from folthret.hdl.pipeline import delayed, register
from folthret.hdl.tree import adder_tree, tree_depth
from folthret.spec import Format
from folthret.spec.carriers import DITHER_BITS

FAN_IN = 4


class SummingBus(wiring.Component):
    """`line` = Σ `terms`, a sample a cycle, `latency` cycles later; 0 unless `line_valid`.

    The sum is exact, and is rounded and saturated once, to the `line` format. `latency` may be
    raised above `shortest_latency`, so that two buses keep in step. With `dithered`, it adds
    (`dither` + 1/2) / 2^`DITHER_BITS` of a step and cuts, in place of rounding to nearest.
    """

    def __init__(
        self,
        count: int,
        term: Format,
        line: Format,
        latency: int | None = None,
        dithered: bool = False,
    ) -> None:
        self.latency = latency or self.shortest_latency(count)
        self._shift = term.frac - line.frac
        self._dithered = dithered and self._shift > 0
        super().__init__(
            {
                "dither": In(DITHER_BITS),
                "valid": In(1),
                "terms": In(signed(term.bits)).array(count),
                "line_valid": Out(1),
                "line": Out(signed(line.bits)),
                "saturated": Out(1),
            }
        )

    @staticmethod
    def shortest_latency(count: int) -> int:
        return tree_depth(count, FAN_IN) + 1

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        exact = adder_tree(m, "partial", self.terms, self.latency - 1, FAN_IN)
        valid = delayed(m, "valid", self.valid, self.latency - 1)
        if self._dithered:
            offset = Cat(1, self.dither).shift_left(self._shift - DITHER_BITS - 1)
            sample = (exact + offset).shift_right(self._shift)
        else:
            sample = rounded(exact, self._shift)
        sample, clipped = saturated(m, "sample", sample, len(self.line))
        m.d.comb += self.line.eq(register(m, "sample", Mux(valid, sample, 0)))
        m.d.sync += self.line_valid.eq(valid), self.saturated.eq(valid & clipped)
        return m
