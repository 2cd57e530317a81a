"""Two banks of samples, so that the next one loads while this one is computed."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from folthret.hdl.engine import frame_signature
from folthret.hdl.pipeline import register
from folthret.hdl.ram import ram
from folthret.spec import Spec


class SampleBanks(wiring.Component):
    """A bank is filled by a frame, `started` by the sequencer, and `finished` by its last output.

    Words come one cycle after their addresses. Inputs are read from `input_bank`;
    targets, and `finishing_learn`, belong to the oldest bank in flight.
    """

    def __init__(self, spec: Spec) -> None:
        frame = frame_signature(spec)
        word = frame.members["word"].shape
        super().__init__(
            {
                "frame": In(frame),
                "ready": Out(1),
                "ready_learn": Out(1),
                "started": In(1),
                "started_bank": Out(1),
                "finished": In(1),
                "finishing_learn": Out(1),
                "in_flight": Out(1),
                "input_bank": In(1),
                "input_port": In(max(1, ceil_log2(spec.inputs))),
                "input_word": Out(word),
                "target_port": In(max(1, ceil_log2(spec.outputs))),
                "target_word": Out(word),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        frame = self.frame
        # Each pointer counts modulo 4: its low bit is the bank; the other tells full from empty.
        filling, starting, finishing = (
            Signal(2, name=name) for name in ("filling", "starting", "finishing")
        )
        learn = Signal(2)
        with m.If(frame.complete):
            m.d.sync += filling.eq(filling + 1), learn.bit_select(filling[0], 1).eq(frame.learn)
        with m.If(self.started):
            m.d.sync += starting.eq(starting + 1), self.started_bank.eq(starting[0])
        with m.If(self.finished):
            m.d.sync += finishing.eq(finishing + 1)
        m.d.comb += [
            frame.room.eq(filling != finishing ^ 2),
            self.ready.eq(starting != filling),
            self.ready_learn.eq(learn.bit_select(starting[0], 1)),
            self.finishing_learn.eq(learn.bit_select(finishing[0], 1)),
            self.in_flight.eq(starting != finishing),
        ]

        word, port = register(m, "word", frame.word), register(m, "port", frame.port)
        bank = register(m, "bank", filling[0])
        for name, arrives, address, data in (
            ("inputs", frame.is_input, Cat(self.input_bank, self.input_port), self.input_word),
            ("targets", frame.is_target, Cat(finishing[0], self.target_port), self.target_word),
        ):
            m.submodules[name] = memory = ram(word.shape(), 1 << len(address))
            write, read = memory.write_port(), memory.read_port()
            m.d.comb += [
                write.en.eq(register(m, f"write_{name}", arrives)),
                write.addr.eq(Cat(bank, port)),
                write.data.eq(word),
                read.addr.eq(address),
                data.eq(read.data),
            ]
        return m
