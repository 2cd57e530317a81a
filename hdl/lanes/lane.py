"""One lane: its weights, the δ of its units, and a multiply-accumulate."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl import power_of_two, synapses
from folthret.hdl.lanes.layout import Layout
from folthret.hdl.pipeline import own_register, register, wire
from folthret.hdl.ram import ram
from folthret.hdl.update import operand_members
from folthret.spec import Spec

#: These follow the cycles of `Synapses`.
OPERAND, ACCUMULATE = 5, 7


def broadcast_members(spec: Spec, layout: Layout) -> dict[str, wiring.Member]:
    """What all lanes are told, each signal in the cycle in which it is needed."""
    formats = spec.formats
    coded = spec.hardware.update == "shift"
    slot, lane = range(max(2, layout.slots)), range(layout.lanes + 1)
    return synapses.shared_members(spec, layout.depth) | {
        "slot": In(slot),
        "step": operand_members(spec)["step"],
        "update": In(1),
        "x": In(signed(formats.signal.bits)),
        "backward": In(1),
        "accumulate": In(1),
        "dump": In(1),
        "dump_lanes": In(lane),
        "delta_write": In(1),
        "delta_slot": In(slot),
        "delta_lane": In(lane),
        "delta": In(formats.delta.bits + coded * power_of_two.code_bits(formats.delta.bits)),
        "selected_lane": In(lane),
    }


class Lane(wiring.Component):
    """Each cycle: update a weight by the last sample's δ and step, and add the new weight × x.

    Going `backward`, the same multiplier gives `product` = weight × δ instead. With `dump`, the
    last product completes a sum, which joins a shift register that runs through all lanes toward
    lane 0.
    """

    def __init__(
        self, spec: Spec, layout: Layout, index: int, weights: Sequence[int], momenta: Sequence[int]
    ) -> None:
        self._spec, self._slots, self._index = spec, max(2, layout.slots), index
        self._shared = list(synapses.shared_members(spec, layout.depth))
        self._synapses = synapses.Synapses(spec, weights, momenta)
        formats = spec.formats
        product_bits = formats.operand.bits + max(formats.signal.bits, formats.delta.bits)
        super().__init__(
            broadcast_members(spec, layout)
            | {
                "next_valid": In(1),
                "next_sum": In(signed(spec.sum.bits)),
                "sum_valid": Out(1),
                "sum": Out(signed(spec.sum.bits)),
                "product": Out(signed(product_bits)),
                "peek": Out(len(self._synapses.peek)),
                "saturations": Out(2),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.synapses = store = self._synapses
        m.submodules.deltas = deltas = ram(self.delta.shape(), self._slots)
        read, write = deltas.read_port(), deltas.write_port()
        entry = register(m, "entry", read.data)
        delta, code = (
            entry[: self._spec.formats.delta.bits].as_signed(),
            entry[self._spec.formats.delta.bits :],
        )
        m.d.comb += [getattr(store, name).eq(getattr(self, name)) for name in self._shared]
        m.d.comb += [
            write.en.eq(self.delta_write & (self.delta_lane == self._index)),
            write.addr.eq(self.delta_slot),
            write.data.eq(self.delta),
            read.addr.eq(self.slot),
            store.feedback.eq(code if len(code) else delta),
            # Multipliers lie far apart, too far for one register to serve a cluster's.
            store.step.eq(self.step if len(code) else own_register(m, "own_step", self.step)),
            store.update.eq(self.update),
            store.selected.eq(register(m, "selected", self.selected_lane == self._index)),
            self.peek.eq(store.peek),
            self.saturations.eq(store.saturations),
        ]

        factor = register(m, "factor", Mux(self.backward, delta, self.x))
        product = register(m, "mac_product", store.new_operand * factor)
        accumulator = Signal.like(self.sum, name="accumulator")
        total = wire(m, "total", (accumulator + product)[: len(accumulator)].as_signed())
        with m.If(self.dump):
            m.d.sync += accumulator.eq(0)
        with m.Elif(self.accumulate):
            m.d.sync += accumulator.eq(total)
        m.d.comb += [
            self.product.eq(product),
            self.sum.eq(register(m, "drain", Mux(self.dump, total, self.next_sum))),
        ]
        m.d.sync += self.sum_valid.eq(
            Mux(self.dump, self.dump_lanes > self._index, self.next_valid)
        )
        return m
