"""Drills that reset a core while it is busy."""

from itertools import islice

from folthret.sim import extremes
from folthret.sim.drills import bus
from folthret.sim.drills.rig import Rig
from folthret.sim.simulation import frame_ends
from folthret.spec import Controls, Rate
from folthret.spec.registers import REGISTERS

_STILL = Controls(Rate(0, 0), Rate(0, 0), Rate(0, 0), momentum=0, frozen=0)
#: Enough for a read and a write to be answered.
_TRANSFER_CYCLES = 24


def in_a_transfer(rig: Rig) -> None:
    """A reset ends any transfer on the register bus, and takes its answer back."""
    for moment in range(1, _TRANSFER_CYCLES):
        list(islice(bus.transfers(rig), moment))
        rig.pins.cycle({"rst": 1})
        for _ in range(4):
            for name, level in rig.pins.cycle({}).items():
                rig.expect(f"{name} after reset", level, name == "s_axis_tready")
    rig.reset()


def while_saturating(rig: Rig, count: int) -> None:
    """Nothing that was saturating at a reset is counted after it. Leaves the state unknown."""
    spec, core, moments = rig.spec, rig.core, _moments(rig, count)
    for turn, moment in enumerate(moments):
        if turn in (0, len(moments) // 2):
            core.load(extremes.overflowing(spec) if turn else extremes.state(rig.random, spec))
        # Odd turns keep α high, so that weights at their limit go on saturating.
        core.set_controls(extremes.controls(rig.random, spec, 2 * (turn % 2)))
        core.write("learn", 1)
        _cut_short(rig, moment)
        rig.bench.counters()


def in_a_sample(rig: Rig, count: int) -> None:
    """A core works after a reset at any time. No rate moves a weight, so the state is known."""
    bench, core = rig.bench, rig.core
    bench.load(extremes.ramp(rig.random, rig.spec, 1)[0])
    for turn, moment in enumerate(_moments(rig, count)):
        bench.set_controls(_STILL)
        bench.train(*rig.samples(1))
        # This waits for that update, which empties the momentum, and moves along the state.
        core.read("state")
        rig.pins.read(REGISTERS["state"].address, turn % 4)
        _cut_short(rig, moment)
        if turn % 3 == 0:
            rig.stream(rig.frames(1, learn=False))
        bench.train(*rig.samples(1))
        bench.counters()
        rig.expect("the counter dropped", core.read("dropped"), 0)
        first = int(bench.model.state().weights[0][0, 0]) % (1 << 32)
        rig.expect("the first word of the state", core.read("state"), first)
    bench.state()


def _moments(rig: Rig, count: int) -> list[int]:
    span = int(rig.timing.train_cycles) + rig.timing.latency_cycles
    return rig.random.permutation(span)[:count].tolist()


def _cut_short(rig: Rig, moment: int) -> None:
    """Start on two samples, or on one and most of the next, and reset `moment` cycles later."""
    frames = rig.frames(2, learn=True)
    sent = frames.size - moment % 2
    rig.send(frames.ravel()[:sent], frame_ends(*frames.shape)[:sent])
    rig.reset(moment)
