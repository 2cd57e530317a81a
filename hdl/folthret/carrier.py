"""A direct digital synthesiser for one carrier."""

from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from folthret.spec import CarrierPlan


class CarrierGenerator(wiring.Component):
    """`sample` = table[(`start` + n `step`) mod phases]: a phase accumulator and a sine table.

    n is 0 in a cycle of `run` with `restart`, and rises with each later `run`; the sample comes
    `latency` cycles after. `CarrierPlan.tuning` gives `start` and `step` for a carrier. The
    accumulator wraps at the table's length, so the phase is exact for any period.
    """

    latency = 1

    def __init__(self, plan: CarrierPlan) -> None:
        self._plan = plan
        super().__init__(
            {
                "start": In(range(plan.phases)),
                "step": In(range(plan.phases)),
                "run": In(1),
                "restart": In(1),
                "sample": Out(signed(plan.bits)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan = self._plan
        m.submodules.sine = sine = Memory(
            shape=signed(plan.bits), depth=plan.phases, init=plan.table.tolist()
        )
        port = sine.read_port()
        phase = Signal(range(plan.phases), reset_less=True)
        m.d.comb += port.en.eq(self.run)
        m.d.comb += port.addr.eq(Mux(self.restart, self.start, phase)), self.sample.eq(port.data)
        ahead = port.addr + self.step
        with m.If(self.run):
            m.d.sync += phase.eq(Mux(ahead >= plan.phases, ahead - plan.phases, ahead))
        return m
