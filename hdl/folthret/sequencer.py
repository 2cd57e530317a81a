"""The schedule of a Folthret: which layers use the lines in each period."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl.folthret.timing import Gaps
from folthret.hdl.pipeline import wire


class Sequencer(wiring.Component):
    """A sample takes a period for each layer on ZW, and to be learnt one more for each on R.

    On ZW every layer up to the one in `focus` is `sending`. On R one layer sends at a time, since
    an element that learnt from other layers' carriers would grow connections to them.

    After `burst`, the next `burst_length` inference samples enter in successive periods. A layer
    hears in one period, is in `firing` in the next and sends in the third, so no gap is needed. The
    pipeline moves only when the next sample is there: which samples share the line, and so every
    bit of the results, does not depend on stalls.
    """

    def __init__(self, layers: int, period: int, gaps: Gaps) -> None:
        self._period, self._gaps = period, gaps
        super().__init__(
            {
                "hold": In(1),
                "sample_ready": In(1),
                "sample_learn": In(1),
                "room": In(1),
                "top": In(layers),
                "burst": In(1),
                "burst_length": In(32),
                "take": Out(1),
                "claim": Out(1),
                "settled": Out(1),
                # The period, and the sample in it:
                "running": Out(1),
                "first": Out(1),
                "last": Out(1),
                "sample": Out(range(period)),
                "backward": Out(1),
                "learn": Out(1),
                "pipelined": Out(1),
                "sending": Out(layers),
                "focus": Out(layers),
                "firing": Out(layers),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        gaps, period, layers = self._gaps, self._period, len(self.top)
        left = Signal(range(period + max(vars(gaps).values()) + 1))
        free, in_sample = Signal(init=1), Signal()
        # In a burst, the layers that sent in the last period, and the hidden ones that fired.
        sent, fired, to_come, more_to_come = Signal(layers), Signal(layers), Signal(32), Signal()

        m.d.sync += self.first.eq(0), self.last.eq(self.running & (self.sample == period - 2))
        with m.If(self.last):
            m.d.sync += self.running.eq(0), self.sample.eq(0)
        with m.Elif(self.running):
            m.d.sync += self.sample.eq(self.sample + 1)
        with m.If(~free):
            m.d.sync += left.eq(left - 1), free.eq(left == 1)

        def begin(gap: Any, **fields: Any) -> None:
            m.d.sync += (
                self.running.eq(1),
                self.first.eq(1),
                free.eq(0),
                left.eq(gap + (period - 1)),
            )
            idle = dict.fromkeys(("backward", "pipelined", "sending", "firing"), 0)
            m.d.sync += [getattr(self, name).eq(value) for name, value in (idle | fields).items()]

        def forward(focus: Any, sending: Any, learn: Any) -> None:
            at_top = (self.top & focus).any()
            m.d.sync += in_sample.eq(~at_top | learn)
            begin(
                Mux(at_top, Mux(learn, gaps.turn, 0), gaps.forward),
                focus=focus,
                sending=sending,
                learn=learn,
            )

        def backward(focus: Any) -> None:
            m.d.sync += in_sample.eq(~focus[0])
            begin(Mux(focus[0], gaps.learnt, gaps.backward), focus=focus, backward=1)

        sends = wire(m, "sends", (fired << 1)[:layers])
        feeds = wire(m, "feeds", more_to_come & self.sample_ready & ~self.sample_learn)
        delivers = wire(m, "delivers", (sent & self.top).any())
        with m.If(free & in_sample):
            with m.If(self.backward):
                backward(self.focus >> 1)
            with m.Elif((self.focus & self.top).any()):
                backward(self.focus)
            with m.Else():
                forward(self.focus << 1, self.sending | self.focus << 1, self.learn)
        with m.Elif(free & ~self.hold):
            with m.If(more_to_come & self.sample_ready & self.sample_learn):
                m.d.sync += more_to_come.eq(0)
            with m.Elif(more_to_come | sent.any() | sends.any()):
                with m.If((feeds | ~more_to_come) & (self.room | ~delivers)):
                    sending = sends | feeds
                    begin(
                        gaps.burst,
                        focus=sending,
                        sending=sending,
                        firing=sent,
                        pipelined=1,
                        learn=0,
                    )
                    m.d.comb += self.take.eq(feeds), self.claim.eq(delivers)
                    m.d.sync += (
                        sent.eq(sending),
                        fired.eq(sent & ~self.top),
                        to_come.eq(to_come - 1),
                        more_to_come.eq(feeds & (to_come != 1)),
                    )
            with m.Elif(self.sample_ready & self.room):
                m.d.comb += self.take.eq(1), self.claim.eq(1)
                forward(1, 1, self.sample_learn)
        with m.If(self.burst):
            m.d.sync += to_come.eq(self.burst_length), more_to_come.eq(self.burst_length.any())
        m.d.comb += self.settled.eq(free & ~in_sample & ~self.running)
        return m
