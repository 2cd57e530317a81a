"""The lanes, in clusters that run a cycle apart so that no wire has to cross the chip."""

import math
import operator
from functools import reduce
from itertools import pairwise
from typing import Any

from amaranth import Const, Module, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from folthret.hdl.lanes.lane import Lane, broadcast_members
from folthret.hdl.lanes.layout import Layout
from folthret.hdl.pipeline import register
from folthret.hdl.tree import adder_tree, tree_depth
from folthret.spec import Spec, State

CLUSTER_LANES = 8


def drain_cycles(units: int) -> int:
    """How long the sums of a group take to leave: one cycle each, and one between clusters."""
    return units + (units - 1) // CLUSTER_LANES


def gather_latency(lanes: int) -> int:
    """A tree in each cluster, and then a cycle for each cluster."""
    return tree_depth(min(lanes, CLUSTER_LANES), 2) + math.ceil(lanes / CLUSTER_LANES)


class LaneArray(wiring.Component):
    """Registers the broadcast once for each cluster, and gathers along the same chain.

        broadcast ─▶ cluster 0 ─▶ cluster 1 ─▶ … ─▶ Σ products, peek, saturations
        sums      ◀─ cluster 0 ◀─ cluster 1 ◀─ …

    So lane 0 is one cycle behind the ports, and `products` is `gather_latency` behind its product.
    """

    def __init__(self, spec: Spec, layout: Layout, state: State) -> None:
        self._broadcast = list(broadcast_members(spec, layout))
        contents = zip(layout.contents(state.weights), layout.contents(state.momentum), strict=True)
        self._lanes = [Lane(spec, layout, n, *memories) for n, memories in enumerate(contents)]
        self._tree_depth = tree_depth(min(layout.lanes, CLUSTER_LANES), 2)
        self.gather_latency = gather_latency(layout.lanes)
        super().__init__(
            broadcast_members(spec, layout)
            | {
                "sum_valid": Out(1),
                "sum": Out(signed(spec.sum.bits)),
                "products": Out(signed(spec.error_sum.bits)),
                "peek": Out(len(self._lanes[0].peek)),
                "saturations": Out(range(2 * layout.lanes + 1)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        lanes = self._lanes
        broadcast = {name: getattr(self, name) for name in self._broadcast}
        gathered: dict[str, Value] = {}
        peek: Value = Const(0)
        for start in range(0, len(lanes), CLUSTER_LANES):
            cluster, tag = lanes[start : start + CLUSTER_LANES], f"c{start // CLUSTER_LANES}"
            broadcast = {
                name: register(m, f"{tag}_{name}", each) for name, each in broadcast.items()
            }
            for n, lane in enumerate(cluster, start):
                m.submodules[f"lane{n}"] = lane
                m.d.comb += [getattr(lane, name).eq(each) for name, each in broadcast.items()]

            for port, part in (("products", "product"), ("saturations", "saturations")):
                terms = [getattr(lane, part) for lane in cluster]
                counts = port == "saturations"
                own = adder_tree(m, f"{tag}_{port}", terms, self._tree_depth, 2, reset=counts)
                so_far = Signal.like(
                    getattr(self, port), name=f"{tag}_{port}", reset_less=not counts
                )
                m.d.sync += so_far.eq(gathered[port] + own if start else own)
                gathered[port] = so_far
            peek = register(
                m, f"{tag}_peek", reduce(operator.or_, (lane.peek for lane in cluster), peek)
            )

        for lane, behind in pairwise(lanes):
            m.d.comb += lane.next_valid.eq(behind.sum_valid), lane.next_sum.eq(behind.sum)
        m.d.comb += [getattr(self, port).eq(value) for port, value in gathered.items()]
        m.d.comb += (
            self.sum_valid.eq(lanes[0].sum_valid),
            self.sum.eq(lanes[0].sum),
            self.peek.eq(peek),
        )
        return m
