"""Counters that walk the net."""

from collections.abc import Sequence

from amaranth import Module, Mux, Signal, Value

from folthret.hdl.arithmetic import lookup
from folthret.hdl.lanes.layout import Layout


class Countdown:
    """Counts a loop's turns. `first` and `last` are registers, so that they cost no logic depth."""

    def __init__(self, name: str, most: int, init: int) -> None:
        self._left = Signal(range(max(2, most)), name=f"{name}_left", init=init - 1)
        self.first = Signal(name=f"first_{name}", init=1)
        self.last = Signal(name=f"last_{name}", init=init == 1)

    def begin(self, index: Value, turns: Sequence[int]) -> list[Value]:
        """Statements that start a loop of `turns[index]`."""
        return [
            self._left.eq(lookup(index, [n - 1 for n in turns])),
            self.first.eq(1),
            self.last.eq(lookup(index, [n == 1 for n in turns])),
        ]

    def turn(self) -> list[Value]:
        return [self._left.eq(self._left - 1), self.first.eq(0), self.last.eq(self._left == 1)]


class UnitCursor:
    """Follows the units of the layers in `order`, round and round, one for each `advance`."""

    def __init__(
        self,
        m: Module,
        name: str,
        layout: Layout,
        order: Sequence[int],
        advance: Value,
        rewind: Value | int = 0,
    ) -> None:
        places = [layout.placements[n] for n in order]
        sizes = [place.layer.units for place in places]
        #: The position in `order`.
        self.turn = Signal(range(max(2, len(order))), name=f"{name}_layer")
        self.lane = Signal(range(max(2, layout.lanes)), name=f"{name}_lane")
        self.slot = Signal(range(max(2, layout.slots)), name=f"{name}_slot", init=places[0].slot)
        units = Countdown(f"{name}_unit", max(sizes), sizes[0])
        self.ends_layer = units.last
        self.ends_group = units.last | (self.lane == layout.lanes - 1)

        def following(values: list[int]) -> list[int]:
            return values[1:] + values[:1]

        with m.If(rewind):
            m.d.sync += self.turn.eq(0), self.lane.eq(0), self.slot.eq(places[0].slot)
            m.d.sync += units.begin(self.turn, sizes[:1])
        with m.Elif(advance & units.last):
            m.d.sync += units.begin(self.turn, following(sizes))
            m.d.sync += [
                self.turn.eq(lookup(self.turn, following(list(range(len(order)))))),
                self.slot.eq(lookup(self.turn, following([place.slot for place in places]))),
                self.lane.eq(0),
            ]
        with m.Elif(advance):
            m.d.sync += units.turn()
            m.d.sync += self.lane.eq(Mux(self.ends_group, 0, self.lane + 1))
            m.d.sync += self.slot.eq(self.slot + self.ends_group)


class StateCursor:
    """The lane and address of each weight in net order: by layer, then unit, then input."""

    def __init__(self, m: Module, layout: Layout, advance: Value, rewind: Value) -> None:
        rows = [place.layer.rows for place in layout.placements]
        self.address = Signal(range(layout.depth), name="state_address")
        group_start = Signal.like(self.address, name="state_group_start")
        row = Signal(range(max(rows)), name="state_row")
        ends_unit = Signal(name="state_ends_unit")
        unit = UnitCursor(m, "state", layout, range(len(rows)), advance & ends_unit, rewind)
        self.lane = unit.lane

        # Accesses are several cycles apart, so there is time to compare in a cycle of its own.
        following = Signal.like(self.address, name="state_following")
        m.d.sync += [
            ends_unit.eq(row == lookup(unit.turn, [n - 1 for n in rows])),
            following.eq(Mux(self.address == layout.depth - 1, 0, self.address + 1)),
        ]
        with m.If(rewind):
            m.d.sync += row.eq(0), self.address.eq(0), group_start.eq(0)
        with m.Elif(advance & ~ends_unit):
            m.d.sync += row.eq(row + 1), self.address.eq(following)
        with m.Elif(advance & unit.ends_group):
            m.d.sync += row.eq(0), self.address.eq(following), group_start.eq(following)
        with m.Elif(advance):
            m.d.sync += row.eq(0), self.address.eq(group_start)
