"""Runs a job: the program in the board's memory that drives the core."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl import core_signature
from folthret.hdl.pipeline import register, wire
from folthret.host import jobs, protocol
from folthret.host.protocol import DISCARD, LAST, Op
from folthret.spec import Spec
from folthret.spec.registers import REGISTERS

_INSTRUCTION = data.StructLayout(
    {"more": protocol.COUNT_BITS, "operand": protocol.OPERAND_BITS, "op": 3}
)
#: More frames than any core holds at once.
_FRAMES_IN_FLIGHT = 64


def memory_signature(cells: int) -> wiring.Signature:
    """The one port of the memory. It reads in every cycle in which it does not write."""
    return wiring.Signature(
        {"address": Out(range(cells)), "write": Out(1), "data": Out(16), "cell": In(16)}
    )


class Runner(wiring.Component):
    """From `start` until the program stops it is `busy`, and owns the memory.

    It streams a cell a cycle. The memory answers `latency` cycles late and cannot stall, so the
    runner reads ahead, and goes back if a cell comes that it cannot take yet.
    """

    def __init__(self, spec: Spec, cells: int, latency: int) -> None:
        self._is_wide, self._latency = jobs.word_cells(spec) == 2, latency
        super().__init__(
            {
                "start": In(1),
                "more_laps": In(protocol.COUNT_BITS),
                "output_address": In(range(cells + 1)),
                "busy": Out(1),
                "moved": Out(1),
                "pointer": Out(range(cells + 1), init=cells),
                "memory": Out(memory_signature(cells)),
                "core": In(core_signature(spec)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core = self.core
        now, word = Signal(_INSTRUCTION), Signal(32, reset_less=True)
        laps, upper, discards = Signal.like(self.more_laps), Signal(), Signal()
        decoding, gathering, accessing, emitting, waiting, judging = (
            Signal(name=name)
            for name in ("decoding", "gathering", "accessing", "emitting", "waiting", "judging")
        )
        restart = Signal()
        wanted = decoding | gathering & (~core.s_axis_tvalid | core.s_axis_tready)
        taken = self._fetch(m, wanted, restart)
        emitted = self._emit(m, emitting, discards)
        m.d.sync += self.moved.eq(taken)

        def next_word(state: Signal) -> list[Value]:
            ends = now.more == 0
            return [now.more.eq(now.more - 1), decoding.eq(ends), state.eq(~ends)]

        with m.If(self.start):
            m.d.comb += restart.eq(1)
            m.d.sync += self.busy.eq(1), decoding.eq(1), laps.eq(self.more_laps)
            m.d.sync += self.pointer.eq(self.output_address)

        new = _INSTRUCTION(self.memory.cell)
        with m.If(taken & decoding):
            m.d.sync += [
                now.eq(new),
                decoding.eq(0),
                self.busy.eq(new.op != Op.STOP),
                gathering.eq((new.op == Op.WRITE) | (new.op == Op.SEND) | (new.op == Op.REPEAT)),
                accessing.eq(new.op == Op.READ),
                waiting.eq(new.op == Op.WAIT),
            ]

        with m.If(core.s_axis_tready):
            m.d.sync += core.s_axis_tvalid.eq(0)
        with m.If(taken & gathering):
            m.d.sync += word.eq(Cat(word[16:], self.memory.cell)), upper.eq(0)
            with m.If((now.op == Op.SEND) & (upper | (not self._is_wide))):
                m.d.sync += core.s_axis_tvalid.eq(1), discards.eq((now.operand & DISCARD).any())
                m.d.sync += core.s_axis_tlast.eq((now.more == 0) & (now.operand & LAST).any())
                m.d.sync += next_word(gathering)
            with m.Elif(upper):
                m.d.sync += gathering.eq(0), accessing.eq(1)
            with m.Else():
                m.d.sync += upper.eq(1)

        with m.If(accessing & core.wb_ack):
            m.d.sync += accessing.eq(0), emitting.eq(now.op == Op.READ)
            m.d.sync += judging.eq(now.op == Op.REPEAT)
            with m.If(now.op == Op.WRITE):
                m.d.sync += next_word(gathering)
        with m.If(emitting & emitted):
            m.d.sync += emitting.eq(0), *next_word(accessing)
        with m.If(waiting & self._is_drained(m)):
            m.d.sync += waiting.eq(0), decoding.eq(1)

        bits = REGISTERS["worst_error"].fields[0].bits
        again = register(m, "again", (core.wb_dat_r[:bits] >= word[:bits]) & (laps != 0))
        with m.If(judging):
            m.d.comb += restart.eq(1)
            m.d.sync += judging.eq(0), laps.eq(laps - 1), self.busy.eq(again), decoding.eq(again)

        m.d.comb += [
            core.s_axis_tdata.eq(word if self._is_wide else word[16:]),
            core.wb_cyc.eq(accessing),
            core.wb_stb.eq(accessing),
            core.wb_we.eq(now.op == Op.WRITE),
            core.wb_adr.eq(now.operand << 2),
            core.wb_sel.eq(-1),
            core.wb_dat_w.eq(word),
        ]
        return m

    def _fetch(self, m: Module, wanted: Value, restart: Value) -> Value:
        """Read the program; return whether a cell of it is taken in this cycle."""
        memory = self.memory
        ahead, place = (Signal.like(memory.address, name=name) for name in ("ahead", "place"))
        on_the_way, goes_back = Signal(self._latency), Signal()
        arrives = on_the_way[-1] & ~goes_back
        taken = wire(m, "taken", arrives & wanted)
        m.d.comb += memory.address.eq(Mux(memory.write, self.pointer, ahead))
        m.d.sync += goes_back.eq(arrives & ~wanted | restart)
        with m.If(goes_back):
            m.d.sync += ahead.eq(place), on_the_way.eq(0)
        with m.Else():
            reads = self.busy & ~memory.write
            m.d.sync += ahead.eq(ahead + reads), on_the_way.eq(Cat(reads, on_the_way))
        with m.If(restart):
            m.d.sync += place.eq(0)
        with m.Elif(taken):
            m.d.sync += place.eq(place + 1)
        return taken

    def _emit(self, m: Module, emitting: Value, discards: Value) -> Value:
        """Write results and registers to the output; return whether this cell ends a word."""
        core, memory, upper = self.core, self.memory, Signal(name="emitting_upper")
        word = Signal(32, name="emitted")
        m.d.comb += [
            word.eq(Mux(emitting, core.wb_dat_r, core.m_axis_tdata)),
            memory.write.eq(emitting | self.busy & core.m_axis_tvalid & ~discards),
            memory.data.eq(word.word_select(upper, 16)),
            core.m_axis_tready.eq(self.busy & (discards | upper | (not self._is_wide))),
        ]
        with m.If(memory.write):
            m.d.sync += self.pointer.eq(self.pointer + 1)
            m.d.sync += upper.eq(~upper & (emitting | self._is_wide))
        return upper

    def _is_drained(self, m: Module) -> Value:
        """Whether every frame that was sent has been answered."""
        core, frames = self.core, Signal(range(_FRAMES_IN_FLIGHT))
        sent = register(m, "sent", core.s_axis_tvalid & core.s_axis_tready & core.s_axis_tlast)
        back = register(m, "back", core.m_axis_tvalid & core.m_axis_tready & core.m_axis_tlast)
        with m.If(sent != back):
            m.d.sync += frames.eq(frames + Mux(sent, 1, -1))
        return (frames == 0) & ~sent & ~core.s_axis_tvalid
