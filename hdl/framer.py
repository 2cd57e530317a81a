"""The sample stream, cut into frames."""

from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl.engine import frame_signature, most_ports
from folthret.spec import Spec


def beat_layout(spec: Spec) -> data.StructLayout:
    """One word of either stream."""
    return data.StructLayout({"word": signed(spec.formats.signal.bits), "last": 1})


class Framer(wiring.Component):
    """Numbers the words of each frame: `inputs` of them, and `outputs` more if it is to be learnt.

    `learn` is taken at a frame's first word. A frame whose `last` comes early or late is `dropped`
    instead of `complete`. It takes a word a cycle and adds no latency.
    """

    def __init__(self, spec: Spec) -> None:
        inputs, outputs = most_ports(spec)
        super().__init__(
            {
                "samples": In(stream.Signature(beat_layout(spec))),
                "learn": In(1),
                "inputs": In(range(inputs + 1)),
                "outputs": In(range(outputs + 1)),
                "frame": Out(frame_signature(spec)),
                "dropped": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        frame, beat = self.frame, self.samples.payload
        begun, was_learn, in_targets, too_long = (
            Signal(name=name) for name in ("begun", "was_learn", "in_targets", "too_long")
        )
        taken, part_ends, fits = Signal(), Signal(), Signal()
        m.d.comb += [
            self.samples.ready.eq(frame.room),
            taken.eq(self.samples.valid & frame.room),
            frame.learn.eq(Mux(begun, was_learn, self.learn)),
            part_ends.eq(frame.port == Mux(in_targets, self.outputs - 1, self.inputs - 1)),
            fits.eq(part_ends & (in_targets | ~frame.learn) & ~too_long),
            frame.word.eq(beat.word),
            frame.is_input.eq(taken & ~in_targets),
            frame.is_target.eq(taken & in_targets),
            frame.complete.eq(taken & beat.last & fits),
        ]
        m.d.sync += self.dropped.eq(taken & beat.last & ~fits)

        with m.If(taken & beat.last):
            m.d.sync += begun.eq(0), in_targets.eq(0), too_long.eq(0), frame.port.eq(0)
        with m.Elif(taken):
            m.d.sync += [
                begun.eq(1),
                was_learn.eq(frame.learn),
                too_long.eq(too_long | fits),
                in_targets.eq(in_targets | part_ends),
                frame.port.eq(Mux(part_ends, 0, frame.port + 1)),
            ]
        return m
