"""Weights and momentum in block RAM, and the pipeline that updates them."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Mux, signed
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from folthret.hdl import momentum, power_of_two
from folthret.hdl.arithmetic import rounded, saturated
from folthret.hdl.pipeline import register
from folthret.spec import Spec

#: The cycle, counted from the read of the momentum, in which each port belongs to one weight.
MOMENTUM_READ, FACTORS, WEIGHT_READ, UPDATE, MOMENTUM_WRITE, WEIGHT_WRITE = 0, 2, 3, 4, 5, 6


def shared_members(spec: Spec, depth: int) -> dict[str, wiring.Member]:
    """The inputs that are the same for every `Synapses` of a core."""
    addresses = ("momentum_read", "weight_read", "momentum_write", "weight_write")
    return {name: In(range(depth)) for name in addresses} | {
        "alpha": In(momentum.DIGITS_BITS),
        "store_word": In(signed(spec.formats.weight.bits)),
        "store_weight": In(1),
        "store_momentum": In(1),
    }


class Synapses(wiring.Component):
    """v = α v + feedback × step, and then w = w + v, for one weight a cycle.

    ======  ==========================================================================
    Cycle   Ports
    ======  ==========================================================================
    0       `momentum_read`
    2       `feedback`, `step`
    3       `weight_read`
    4       `update`, or a store if `selected`; `old_operand` is the top of the weight
    5       `momentum_write`
    6       `weight_write`; `new_operand` is the top of the weight after any update
    ======  ==========================================================================

    While the addresses stand still, `peek` is the weight and its momentum if `selected`, else 0.
    """

    def __init__(self, spec: Spec, weights: Sequence[int], momenta: Sequence[int]) -> None:
        self._spec, self._weights, self._momenta = spec, weights, momenta
        formats = spec.formats
        coded = power_of_two.code_bits(formats.delta.bits)
        super().__init__(
            shared_members(spec, len(weights))
            | {
                "feedback": In(
                    coded if spec.hardware.update == "shift" else signed(spec.feedback.bits)
                ),
                "step": In(signed(formats.step.bits)),
                "update": In(1),
                "selected": In(1),
                "old_operand": Out(signed(formats.operand.bits)),
                "new_operand": Out(signed(formats.operand.bits)),
                "peek": Out(formats.weight.bits + formats.momentum.bits),
                "saturations": Out(2),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        spec, formats = self._spec, self._spec.formats
        depth = len(self._weights)
        m.submodules.weights = weights = Memory(
            shape=signed(formats.weight.bits), depth=depth, init=self._weights
        )
        m.submodules.momenta = momenta = Memory(
            shape=signed(formats.momentum.bits), depth=depth, init=self._momenta
        )
        w_read, w_write = weights.read_port(), weights.write_port()
        v_read, v_write = momenta.read_port(), momenta.write_port()

        v = register(m, "v", v_read.data)
        kept = momentum.decayed(m, v, self.alpha)
        if spec.hardware.update == "shift":
            change = power_of_two.shifted_product(m, self.feedback, self.step, spec.update_shift)
        else:
            product = register(m, "change_exact", self.feedback * self.step)
            change = register(m, "change", rounded(product, spec.update_shift))

        store_w, store_v = self.selected & self.store_weight, self.selected & self.store_momentum
        new_v, v_clipped = saturated(m, "new_v", kept + change, formats.momentum.bits)
        stored_v = Mux(self.store_momentum, self.store_word[: len(v)].as_signed(), 0)
        new_v = register(m, "new_v", Mux(self.update, new_v, stored_v))
        w = register(m, "w", Mux(self.store_weight, self.store_word, w_read.data))
        updating = register(m, "updating", self.update)

        new_w, w_clipped = saturated(m, "new_w", w + new_v, formats.weight.bits)
        new_w = register(m, "new_w", new_w)

        v_clipped = register(m, "v_clipped", self.update & v_clipped)
        w_clipped = register(m, "w_clipped", updating & w_clipped)
        m.d.comb += [
            v_read.addr.eq(self.momentum_read),
            v_write.addr.eq(self.momentum_write),
            v_write.data.eq(new_v),
            v_write.en.eq(register(m, "write_v", self.update | store_v)),
            w_read.addr.eq(self.weight_read),
            w_write.addr.eq(self.weight_write),
            w_write.data.eq(new_w),
            w_write.en.eq(register(m, "write_w", updating | register(m, "storing_w", store_w))),
            self.old_operand.eq(w_read.data[-formats.operand.bits :]),
            self.new_operand.eq(new_w[-formats.operand.bits :]),
            self.saturations.eq(v_clipped + w_clipped),
        ]
        with m.If(self.selected):
            m.d.comb += self.peek[: len(w)].eq(w), self.peek[len(w) :].eq(v)
        return m
