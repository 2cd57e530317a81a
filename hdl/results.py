"""The result stream."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from folthret.hdl.engine import most_ports, result_signature
from folthret.hdl.framer import beat_layout
from folthret.spec import Spec


class ResultQueue(wiring.Component):
    """Holds up to `frames` results.

    An engine books room before it starts a sample. So it never stalls in mid-sample, and a reader
    that stops cannot hang a register access.
    """

    def __init__(self, spec: Spec, frames: int) -> None:
        self._frames, self._depth = frames, frames * most_ports(spec)[1]
        super().__init__(
            {
                "result": In(result_signature(spec)),
                "results": Out(stream.Signature(beat_layout(spec))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        result, results = self.result, self.results
        m.submodules.fifo = fifo = SyncFIFOBuffered(width=len(result.y), depth=self._depth)
        # Kept apart, as a seventeenth bit would cost an iCE40 a second block RAM.
        m.submodules.lasts = lasts = SyncFIFOBuffered(width=1, depth=self._depth)
        for queue, word in ((fifo, result.y), (lasts, result.last)):
            m.d.comb += queue.w_en.eq(result.valid), queue.w_data.eq(word)
            m.d.comb += queue.r_en.eq(results.ready)
        booked = Signal(range(self._frames + 1))
        freed = Signal()
        m.d.comb += [
            results.valid.eq(fifo.r_rdy),
            # A RAM's output is undefined before its first read.
            results.payload.eq(Mux(fifo.r_rdy, Cat(fifo.r_data, lasts.r_data), 0)),
            result.room.eq(booked != self._frames),
        ]
        m.d.sync += [
            freed.eq(results.valid & results.ready & results.payload.last),
            booked.eq(booked + result.claim - freed),
        ]
        return m
