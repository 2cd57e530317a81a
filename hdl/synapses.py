"""Weights and momentum in block RAM, around the pipeline that updates them."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl import shift_add
from folthret.hdl.pipeline import register
from folthret.hdl.ram import ram
from folthret.hdl.update import Update, operand_members
from folthret.spec import Spec

#: The cycle, counted from the read of the momentum, in which each port belongs to one weight.
UPDATE, WEIGHT_READ, WEIGHT_OUT, MOMENTUM_WRITE, WEIGHT_WRITE = 2, 3, 4, 5, 6


def shared_members(spec: Spec, depth: int) -> dict[str, wiring.Member]:
    """The inputs that are the same for every `Synapses` of a core."""
    addresses = ("momentum_read", "weight_read", "momentum_write", "weight_write")
    return {name: In(range(depth)) for name in addresses} | {
        "alpha": In(shift_add.DIGITS_BITS),
        "store_word": In(signed(spec.formats.weight.bits)),
        "store_weight": In(1),
        "store_momentum": In(1),
    }


class Synapses(wiring.Component):
    """Reads, updates and writes back one weight and its momentum in each cycle.

    ======  ==========================================================================
    Cycle   Ports
    ======  ==========================================================================
    0       `momentum_read`
    2       `update`, `feedback`, `step`
    3       `weight_read`
    4       `old_operand` is the top of the weight; a store, if `selected`
    5       `momentum_write`
    6       `weight_write`; `new_operand` is the top of the weight after any update
    ======  ==========================================================================

    While the addresses stand still, `peek` is the weight and its momentum if `selected`, else 0.
    """

    def __init__(self, spec: Spec, weights: Sequence[int], momenta: Sequence[int]) -> None:
        self._spec, self._weights, self._momenta = spec, weights, momenta
        formats = spec.formats
        super().__init__(
            shared_members(spec, len(weights))
            | operand_members(spec)
            | {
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
        m.submodules.updater = update = Update(self._spec)
        m.submodules.weights = weights = ram(update.w.shape(), len(self._weights), self._weights)
        m.submodules.momenta = momenta = ram(update.v.shape(), len(self._momenta), self._momenta)
        w_read, w_write = weights.read_port(), weights.write_port()
        v_read, v_write = momenta.read_port(), momenta.write_port()
        v = register(m, "v", v_read.data)
        top = slice(-len(self.new_operand), None)
        m.d.comb += [
            v_read.addr.eq(self.momentum_read),
            w_read.addr.eq(self.weight_read),
            update.valid.eq(self.update),
            update.v.eq(v),
            update.feedback.eq(self.feedback),
            update.step.eq(self.step),
            update.alpha.eq(self.alpha),
            update.w.eq(w_read.data),
            update.store_weight.eq(self.store_weight & self.selected),
            update.store_momentum.eq(self.store_momentum & self.selected),
            update.store_word.eq(self.store_word),
            v_write.addr.eq(self.momentum_write),
            v_write.data.eq(update.new_v),
            v_write.en.eq(update.v_changed),
            w_write.addr.eq(self.weight_write),
            w_write.data.eq(update.new_w),
            w_write.en.eq(update.w_changed),
            self.old_operand.eq(w_read.data[top]),
            self.new_operand.eq(update.new_w[top]),
            self.peek.eq(Mux(self.selected, Cat(update.old_w, v), 0)),
            self.saturations.eq(update.saturations),
        ]
        return m
