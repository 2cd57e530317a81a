"""The update of one weight."""

from typing import Any

from amaranth import Module, Mux, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl import momentum, power_of_two, shift_add
from folthret.hdl.arithmetic import add_rounding, saturated, with_rounding_bit
from folthret.hdl.pipeline import register, stages
from folthret.spec import Spec


def operand_members(spec: Spec) -> dict[str, wiring.Member]:
    """δ or R, and the step, as the update takes them: words, or as `power_of_two` codes them."""
    formats = spec.formats
    if spec.hardware.update == "shift":
        code_bits = power_of_two.code_bits(formats.delta.bits)
        return {"feedback": In(code_bits), "step": In(1 + formats.step.bits)}
    return {"feedback": In(signed(spec.feedback.bits)), "step": In(signed(formats.step.bits))}


class Update(wiring.Component):
    """v = α v + `feedback` × `step`, and then w = w + v, for one weight a cycle.

    ======  ===========================================================================
    Cycle   Ports
    ======  ===========================================================================
    0       `valid`, `v`, `feedback`, `step`
    2       `w`; `store_weight` or `store_momentum` puts `store_word` in place of either
    3       `new_v`, `v_changed`; `old_w`
    4       `new_w`, `w_changed`. Without `valid`, `new_w` is `w`
    ======  ===========================================================================
    """

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        formats = spec.formats
        w, v = signed(formats.weight.bits), signed(formats.momentum.bits)
        super().__init__(
            operand_members(spec)
            | {
                "valid": In(1),
                "v": In(v),
                "alpha": In(shift_add.DIGITS_BITS),
                "w": In(w),
                "store_weight": In(1),
                "store_momentum": In(1),
                "store_word": In(w),
                "old_w": Out(w),
                "new_v": Out(v),
                "new_w": Out(w),
                "v_changed": Out(1),
                "w_changed": Out(1),
                "saturations": Out(2),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        spec = self._spec
        first, second, third = stages(m, self.valid, 3)
        valid = third.valid
        kept = momentum.decayed(first, second, self.v, self.alpha)
        if spec.hardware.update == "shift":
            change = power_of_two.shifted_product(
                first, second, self.feedback, self.step, spec.update_shift
            )
        else:
            product = first.hold("change_exact", self.feedback * self.step)
            change = second.hold("change", with_rounding_bit(product, spec.update_shift))

        v, v_clipped = saturated(m, "v", add_rounding(kept, change), len(self.v))
        stored = Mux(self.store_momentum, self.store_word[: len(self.v)].as_signed(), 0)
        v = register(m, "momentum", Mux(valid, v, stored))
        old_w = register(m, "weight_before", Mux(self.store_weight, self.store_word, self.w))
        w, w_clipped = saturated(m, "w", old_w + v, len(self.w))
        w_changes = register(m, "w_changes", valid | self.store_weight)
        m.d.comb += self.old_w.eq(old_w), self.new_v.eq(v), self.new_w.eq(register(m, "weight", w))
        m.d.sync += [
            self.v_changed.eq(valid | self.store_momentum),
            self.w_changed.eq(w_changes),
            self.saturations.eq(
                register(m, "v_clipped", valid & v_clipped) + (w_changes & w_clipped)
            ),
        ]
        return m
