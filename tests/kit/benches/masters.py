"""cocotbext-axi's and cocotbext-wishbone's masters on the exported file, and the monitor beside."""

import logging
import random

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, gather
from cocotbext.axi import (
    AxiLiteBus,
    AxiLiteMaster,
    AxiResp,
    AxiStreamBus,
    AxiStreamSink,
    AxiStreamSource,
)
from cocotbext.wishbone.driver import WBOp, WishboneMaster
from support.exports import bench_net
from support.nets import random_samples

from folthret.pymodel import model
from folthret.sim import Monitor
from folthret.spec import Rate
from folthret.spec.registers import REGISTERS

NET = bench_net()
SPEC = NET.spec
RANDOM = random.Random(5)
LIMIT = {"timeout_time": 1, "timeout_unit": "ms"}


def pauses(longest):
    while True:
        yield from [True] * RANDOM.choice([0, 0, 0, 1, 2, RANDOM.randrange(longest)])
        yield False


class AxiRegisters:
    def __init__(self, dut):
        self.master = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
        write, read = self.master.write_if, self.master.read_if
        for channel in (write.aw_channel, write.w_channel, write.b_channel):
            channel.set_pause_generator(pauses(6))
        for channel in (read.ar_channel, read.r_channel):
            channel.set_pause_generator(pauses(6))

    async def read(self, name, count=1):
        # All at once, so that the next address is offered while data waits.
        asked = (self.master.read(REGISTERS[name].address, 4) for _ in range(count))
        replies = await gather(*asked)
        assert {reply.resp for reply in replies} == {AxiResp.OKAY}
        return [int.from_bytes(reply.data, "little") for reply in replies]

    async def write(self, name, *words):
        data = (word.to_bytes(4, "little") for word in words)
        replies = await gather(*(self.master.write(REGISTERS[name].address, each) for each in data))
        assert {reply.resp for reply in replies} == {AxiResp.OKAY}

    async def read_beside_writes(self, read, count, written, words):
        return (await gather(self.read(read, count), self.write(written, *words)))[0]


class WishboneRegisters:
    def __init__(self, dut):
        pins = {name: name for name in ("cyc", "stb", "we", "adr", "ack")}
        pins |= {"datwr": "dat_w", "datrd": "dat_r"}
        self.master = WishboneMaster(dut, "wb", dut.clk, signals_dict=pins)

    async def read(self, name, count=1):
        ops = [WBOp(REGISTERS[name].address, idle=RANDOM.choice([0, 0, 3])) for _ in range(count)]
        return [int(reply.datrd) for reply in await self.master.send_cycle(ops)]

    async def write(self, name, *words):
        ops = [WBOp(REGISTERS[name].address, word, RANDOM.choice([0, 0, 3])) for word in words]
        assert len(await self.master.send_cycle(ops)) == len(ops)

    async def read_beside_writes(self, read, count, written, words):
        """The bus has one channel, so they alternate within one cycle."""
        pairs = [
            (WBOp(REGISTERS[read].address), WBOp(REGISTERS[written].address, w)) for w in words
        ]
        replies = await self.master.send_cycle([op for pair in pairs for op in pair])
        return [int(reply.datrd) for reply in replies[::2]]


class Design:
    async def start(self, dut):
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
        dut.rst.value = 1
        Clock(dut.clk, 10, "ns").start(start_high=False)
        await ClockCycles(dut.clk, 2)
        self.monitor = Monitor(dut, NET)
        self.source, self.sink = (
            kind(AxiStreamBus.from_prefix(dut, prefix), dut.clk, dut.rst, byte_lanes=1)
            for kind, prefix in ((AxiStreamSource, "s_axis"), (AxiStreamSink, "m_axis"))
        )
        self.source.set_pause_generator(pauses(30))
        self.sink.set_pause_generator(pauses(200))
        self.bus = (AxiRegisters if SPEC.hardware.bus == "axi-lite" else WishboneRegisters)(dut)
        await ClockCycles(dut.clk, 2)
        dut.rst.value = 0
        await ClockCycles(dut.clk, 2)
        return self

    async def exchange(self, rows):
        """Send the rows, every other one after a bad frame; return the results and that count."""
        width = rows.shape[1]
        lengths = [width - 1, width + 1, 1, 2 * width, 3 * width + 1, width + SPEC.outputs]
        bad = 0
        for n, row in enumerate(rows.astype(np.uint16).tolist()):
            if n % 2 == 0:
                await self.source.send((row * 4)[: lengths[bad % len(lengths)]])
                bad += 1
            await self.source.send(row)
        # A frame of the sink ends at TLAST, so its length shows where TLAST was.
        frames = [list((await self.sink.recv()).tdata) for _ in rows]
        assert {len(frame) for frame in frames} == {SPEC.outputs}
        return np.array(frames, np.uint16).view(np.int16), bad

    async def state(self):
        await self.bus.write("rewind", 1)
        words = await self.bus.read("state", len(NET.state.words()))
        return np.array(words, np.uint32).view(np.int32)

    async def load(self, state):
        await self.bus.write("rewind", 1)
        await self.bus.write("state", *state.words().astype(np.uint32).tolist())


@cocotb.test(**LIMIT)
async def training_is_bit_exact_through_pauses_and_bad_frames(dut):
    design, reference = await Design().start(dut), model(SPEC)
    bus, (inputs, targets) = design.bus, random_samples(SPEC, 14)
    assert await bus.read("id") == [SPEC.core_id]

    await bus.write("learn", 1)
    training = cocotb.start_soon(design.exchange(np.hstack([inputs, targets])))
    eta, counts = SPEC.controls.eta.word, []
    while not training.done():
        counts += await bus.read_beside_writes("steps", 2, "eta", [eta, eta])
        await ClockCycles(dut.clk, RANDOM.randrange(100))
    outputs, bad = await training
    assert np.array_equal(outputs, reference.train(inputs, targets))
    assert counts == sorted(counts)
    assert len(set(counts)) > 3

    await bus.write("learn", 0)
    outputs, more_bad = await design.exchange(inputs[:12])
    assert np.array_equal(outputs, reference.infer(inputs[:12]))
    assert await bus.read("dropped") == [bad + more_bad] == [13]
    assert await bus.read("steps") == [14]
    assert await bus.read("error_low") == [reference.counters().error_sum]
    assert np.array_equal(await design.state(), reference.state().words())
    assert design.sink.empty()
    assert design.sink.idle()
    await design.monitor.finish()
    assert (design.monitor.results, design.monitor.steps, design.monitor.dropped) == (26, 14, 13)


@cocotb.test(**LIMIT)
async def the_monitor_follows_writes_among_samples(dut):
    design = await Design().start(dut)
    bus, (inputs, targets) = design.bus, random_samples(SPEC, 120, seed=1)
    await design.load(NET.state)
    # Words beyond the signal format, and frames that are good or bad as `learn` happens to stand.
    rows = np.hstack([inputs, targets]) * RANDOM.choices([1, 1, 1, 6], k=SPEC.inputs + SPEC.outputs)
    for row in rows.astype(np.uint16).tolist():
        await design.source.send(row if RANDOM.random() < 0.7 else row[: SPEC.inputs])
    while not design.source.idle():
        rate = Rate(RANDOM.randrange(16, 32), RANDOM.randrange(5, 8)).word
        await bus.write("learn", int(RANDOM.random() < 0.8))
        await bus.write(RANDOM.choice(["eta", "eta_input", "mu"]), rate)
        await bus.write(RANDOM.choice(["momentum", "frozen", "clear"]), RANDOM.choice([0, 2, 28]))
        await bus.read("dropped")
        await bus.write("rewind", 1)
        await bus.read("state", 2)
        await bus.write("state", RANDOM.randrange(1 << 16))
        await ClockCycles(dut.clk, RANDOM.randrange(150))
    await design.monitor.finish()
    assert design.monitor.results + design.monitor.dropped == 120
    assert design.monitor.steps > 20
