"""The core: an engine of either architecture behind standard ports."""

from typing import Any

from amaranth import Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect

from folthret.hdl import shift_add, step
from folthret.hdl.arithmetic import saturated
from folthret.hdl.buses import BRIDGES
from folthret.hdl.counters import Counters
from folthret.hdl.engine import RATES
from folthret.hdl.folthret.engine import FolthretEngine
from folthret.hdl.framer import Framer
from folthret.hdl.lanes.engine import LaneEngine
from folthret.hdl.registers import RegisterFile, field
from folthret.hdl.results import ResultQueue
from folthret.spec import Spec, State, initial_state


def core_signature(spec: Spec) -> wiring.Signature:
    """The ports of a core, besides `clk` and `rst` (synchronous, active high)."""
    return wiring.Signature(
        {
            "s_axis_tdata": In(spec.stream_bits),
            "s_axis_tlast": In(1),
            "s_axis_tvalid": In(1),
            "s_axis_tready": Out(1),
            "m_axis_tdata": Out(spec.stream_bits),
            "m_axis_tlast": Out(1),
            "m_axis_tvalid": Out(1),
            "m_axis_tready": In(1),
            **BRIDGES[spec.hardware.bus].PINS.members,
        }
    )


class Core(wiring.Component):
    """A net that learns: samples in and results out on AXI4-Stream, registers on the chosen bus.

    Its memories start with `state`, or with the spec's initial weights. Reset restores the
    registers and abandons any sample or update in progress; it does not touch the weights.
    """

    def __init__(self, spec: Spec, state: State | None = None) -> None:
        self._spec = spec
        state = state or initial_state(spec)
        state.check_words(spec)
        self.engine = (FolthretEngine if spec.is_folthret else LaneEngine)(spec, state)
        super().__init__(core_signature(spec))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        spec = self._spec
        m.submodules.engine = engine = self.engine
        m.submodules.bridge = bridge = BRIDGES[spec.hardware.bus]()
        m.submodules.registers = registers = RegisterFile(spec, engine.access_latency)
        m.submodules.framer = framer = Framer(spec)
        m.submodules.queue = queue = ResultQueue(spec, engine.results_in_flight)
        m.submodules.counters = counters = Counters(spec)
        connect(m, bridge.bus, registers.bus)
        connect(m, registers.access, engine.access)
        connect(m, framer.frame, engine.frame)
        connect(m, engine.result, queue.result)

        for name, member in bridge.PINS.members.items():
            outer, inner = getattr(self, name), getattr(bridge, name)
            m.d.comb += inner.eq(outer) if member.flow == In else outer.eq(inner)

        word, _ = saturated(m, "sample", self.s_axis_tdata.as_signed(), spec.formats.signal.bits)
        pool = spec.hardware.elements
        m.d.comb += [
            framer.samples.payload.word.eq(word),
            framer.samples.payload.last.eq(self.s_axis_tlast),
            framer.samples.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(framer.samples.ready),
            framer.learn.eq(registers.learn),
            framer.inputs.eq(registers.inputs if pool else spec.inputs),
            framer.outputs.eq(registers.outputs if pool else spec.outputs),
            self.m_axis_tdata.eq(queue.results.payload.word),
            self.m_axis_tlast.eq(queue.results.payload.last),
            self.m_axis_tvalid.eq(queue.results.valid),
            queue.results.ready.eq(self.m_axis_tready),
            counters.clear.eq(registers.clear),
            counters.learnt.eq(engine.result.valid & engine.result.learn),
            counters.last.eq(engine.result.last),
            counters.miss.eq(engine.result.miss),
            counters.clipped.eq(engine.saturations),
            counters.drop.eq(framer.dropped),
            registers.id.eq(spec.core_id),
            registers.steps.eq(counters.steps),
            registers.error_low.eq(counters.error_sum[:32]),
            registers.error_high.eq(counters.error_sum[32:]),
            registers.worst_error.eq(counters.worst_error),
            registers.saturations.eq(counters.saturations),
            registers.dropped.eq(counters.dropped),
        ]
        for name in engine.own_registers:
            m.d.comb += getattr(engine, name).eq(getattr(registers, name))
        for name, value in self._controls(registers).items():
            m.d.sync += getattr(engine.controls, name).eq(value)
        return m

    def _controls(self, registers: RegisterFile) -> dict[str, Value]:
        controls = {"alpha": shift_add.digits(registers.momentum), "frozen": registers.frozen}
        for rate in RATES:
            word = getattr(registers, rate)
            format_shift = self._spec.step_shifts[rate == "mu"]
            controls[f"{rate}_mantissa"] = field(rate, word, "mantissa")
            controls[f"{rate}_distance"] = step.distance(
                self._spec, field(rate, word, "shift"), format_shift
            )
        return controls
