"""The schedule of the lane core: one operation a cycle, for all lanes."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl.arithmetic import lookup
from folthret.hdl.lanes.array import drain_cycles
from folthret.hdl.lanes.cursor import Countdown
from folthret.hdl.lanes.lane import OPERAND
from folthret.hdl.lanes.layout import Layout
from folthret.hdl.pipeline import wire
from folthret.hdl.step import Step
from folthret.hdl.synapses import WEIGHT_READ


def rest_cycles(layout: Layout) -> int:
    """The wait after a forward pass that learns."""
    *hidden, last = layout.placements
    if hidden:
        # A backward operation joins the pipeline late, so the forward ones must get past first.
        # With one group of outputs, the wait for its δ is longer than that anyway.
        return WEIGHT_READ if last.groups > 1 else 0
    # The last group writes the steps that the next pass begins with.
    return max(0, OPERAND + Step.latency + 1 - last.layer.rows)


class Credits:
    """Items that a pipeline has delivered and the sequencer has not yet used."""

    def __init__(self, m: Module, name: str, most: int, earn: Value, spend: Value) -> None:
        count = Signal(range(most + 2), name=name)
        self.any = Signal(name=f"has_{name}")
        with m.If(earn & ~spend):
            m.d.sync += count.eq(count + 1), self.any.eq(1)
        with m.Elif(spend & ~earn):
            m.d.sync += count.eq(count - 1), self.any.eq(count != 1)


class Pause:
    """A wait that `start` begins; `over` is a register."""

    def __init__(self, m: Module, name: str, most: int, start: Value, cycles: Value) -> None:
        left = Signal(range(most + 2), name=f"{name}_left")
        self.over = Signal(name=f"{name}_over", init=1)
        with m.If(start):
            m.d.sync += left.eq(cycles), self.over.eq(cycles == 0)
        with m.Elif(~self.over):
            m.d.sync += left.eq(left - 1), self.over.eq(left == 1)


class Sequencer(wiring.Component):
    """Issues the passes of each sample. Nothing after it stalls, so all waiting happens here.

    A forward pass goes by layer, group and row. It also applies the update that the sample before
    left pending; on `hold`, a pass that only updates flushes it. A backward pass goes from the last
    layer to the second, by row and then group. An operation that is the first to need an
    activation, or a group's δ, waits for its credit: both arrive in the order of first use.
    """

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        super().__init__(
            {
                "hold": In(1),
                "sample_ready": In(1),
                "sample_learn": In(1),
                "activation_done": In(1),
                "deltas_done": In(1),
                "idle_address": In(range(layout.depth)),
                "started": Out(1),
                "settled": Out(1),
                # The operation:
                "forward": Out(1),
                "update": Out(1),
                "backward": Out(1),
                "learn": Out(1),
                "layer": Out(range(max(2, len(layout.placements)))),
                "slot": Out(range(max(2, layout.slots))),
                "row": Out(range(layout.rows)),
                "address": Out(range(layout.depth)),
                "last_row": Out(1),
                "first_group": Out(1),
                "last_group": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        layout, places = self._layout, self._layout.placements
        top = len(places) - 1
        layer, slot = (
            Signal.like(self.layer, name="at_layer"),
            Signal.like(self.slot, name="at_slot"),
        )
        row, address = (
            Signal.like(self.row, name="at_row"),
            Signal.like(self.address, name="at_address"),
        )
        row_start = Signal.like(address, name="row_start")
        rows = Countdown("at_row", max(place.layer.rows for place in places), places[0].layer.rows)
        groups = Countdown("at_group", max(place.groups for place in places), places[0].groups)
        in_first = Signal(init=1)
        in_last = Signal(init=top == 0)
        ahead, back, summing, learning, pending, go = (
            Signal(name=name) for name in ("ahead", "back", "summing", "learning", "pending", "go")
        )

        def of_layer(values: list[int]) -> Value:
            return lookup(layer, values)

        def enter(target: list[int], backward: bool) -> None:
            """Move from each layer n to the start of layer `target[n]`."""
            new = [places[n] for n in target]
            m.d.sync += rows.begin(layer, [each.layer.rows - backward for each in new])
            m.d.sync += groups.begin(layer, [each.groups for each in new])
            m.d.sync += [
                layer.eq(of_layer(target)),
                in_first.eq(of_layer([n == 0 for n in target])),
                in_last.eq(of_layer([n == top for n in target])),
                slot.eq(of_layer([each.slot for each in new])),
                row.eq(of_layer([each.row for each in new])),
                address.eq(of_layer([each.address for each in new])),
                row_start.eq(of_layer([each.address + 1 for each in new])),
            ]

        needs_activation = wire(
            m, "needs_activation", ahead & summing & ~in_first & groups.first & ~rows.last
        )
        needs_deltas = wire(m, "needs_deltas", rows.first & (back | ahead & pending & in_first))
        dumps = wire(m, "dumps", ahead & summing & rows.last)
        ends_forward = wire(m, "ends_forward", go & ahead & rows.last & groups.last & in_last)
        turns_back = learning if top else 0
        widest = max(place.layer.units for place in places)
        activations = Credits(m, "activations", widest, self.activation_done, go & needs_activation)
        deltas = Credits(m, "deltas", layout.slots + 1, self.deltas_done, go & needs_deltas)
        full, tails = (
            drain_cycles(layout.lanes) - 1,
            [drain_cycles(each.tail) - 1 for each in places],
        )
        drain = Pause(m, "drain", full, go & dumps, Mux(groups.last, of_layer(tails), full))
        rested: Value = Const(1)
        if rest := rest_cycles(layout):
            # A lone layer may be so short that its weights come round before they are written.
            rests = ends_forward & (learning if top else learning | pending)
            rested = Pause(m, "rest", rest, rests, Const(rest)).over
        m.d.comb += go.eq(
            (ahead | back)
            & rested
            & (activations.any | ~needs_activation)
            & (deltas.any | ~needs_deltas)
            & (drain.over | ~dumps)
        )

        idle = wire(m, "idle", ~ahead & ~back)
        m.d.comb += [
            self.started.eq(idle & ~self.hold & self.sample_ready),
            self.settled.eq(idle & ~pending),
        ]
        with m.If(self.started | idle & self.hold & pending):
            m.d.sync += (
                ahead.eq(1),
                summing.eq(~self.hold),
                learning.eq(~self.hold & self.sample_learn),
            )

        with m.If(go & ahead):
            m.d.sync += address.eq(address + 1)
            with m.If(~rows.last):
                m.d.sync += *rows.turn(), row.eq(row + 1)
            with m.Elif(~groups.last):
                m.d.sync += rows.begin(layer, [place.layer.rows for place in places])
                m.d.sync += (
                    *groups.turn(),
                    slot.eq(slot + 1),
                    row.eq(of_layer([each.row for each in places])),
                )
            with m.Elif(~in_last):
                enter([min(n + 1, top) for n in range(top + 1)], backward=False)
            with m.Else():
                m.d.sync += ahead.eq(0), back.eq(turns_back), pending.eq(learning)
                with m.If(turns_back):
                    enter([top], backward=True)
                with m.Else():
                    enter([0], backward=False)

        with m.If(go & back):
            with m.If(~groups.last):
                m.d.sync += *groups.turn(), slot.eq(slot + 1)
                m.d.sync += address.eq(address + of_layer([place.layer.rows for place in places]))
            with m.Elif(~rows.last):
                m.d.sync += groups.begin(layer, [place.groups for place in places])
                m.d.sync += (
                    *rows.turn(),
                    row.eq(row + 1),
                    slot.eq(of_layer([each.slot for each in places])),
                )
                m.d.sync += address.eq(row_start), row_start.eq(row_start + 1)
            with m.Elif(layer != 1):
                enter([max(n - 1, 0) for n in range(top + 1)], backward=True)
            with m.Else():
                m.d.sync += back.eq(0)
                enter([0], backward=False)

        m.d.sync += [
            self.forward.eq(go & ahead & summing),
            self.update.eq(go & ahead & pending),
            self.backward.eq(go & back),
            self.learn.eq(learning),
            self.layer.eq(layer),
            self.slot.eq(slot),
            self.row.eq(row),
            self.address.eq(Mux(idle, self.idle_address, address)),
            self.last_row.eq(rows.last),
            self.first_group.eq(groups.first),
            self.last_group.eq(groups.last),
        ]
        return m
