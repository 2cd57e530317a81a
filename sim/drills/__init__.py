"""What only a simulation can do to a core: misuse its ports, count its cycles and reset it."""

import numpy as np

from folthret.host import Driver
from folthret.sim.drills import bus, datapath, resets, streams
from folthret.sim.drills.rig import Rig
from folthret.sim.scoreboard import Scoreboard
from folthret.sim.simulation import Simulation

#: Cycles times lanes or elements that the drills take by default: some seconds of Icarus.
_WORK = 400_000
#: The steps that the short drills take, and the most that the longer ones share.
_SHORT_STEPS, _LONG_STEPS = 66, 320


def drill(bench: Scoreboard, random: np.random.Generator, most_steps: int | None) -> None:
    """Run the drills, if the core is alone in its simulation and is the net that it was made as.

    Each compares with the model, and they leave the state, the controls and the counters changed.
    They take about as long as twice `most_steps`, which by default is fewer for a larger core. With
    too few there are no drills.
    """
    spec, core = bench.spec, bench.core
    if not (isinstance(core, Driver) and isinstance(pins := core.transport, Simulation)):
        return
    if pins.built_for != spec:
        return
    rig = Rig(bench, core, pins, random)
    if most_steps is None:
        parts = spec.hardware.elements or (spec.elements if spec.is_folthret else spec.lanes)
        most_steps = int(_WORK / (parts * rig.timing.train_cycles))
    affordable = most_steps - _SHORT_STEPS
    if affordable < 0:
        return
    steps = min(affordable, _LONG_STEPS)
    every_entry = 1 + len(spec.transfer.values) // spec.layers[0].units
    datapath.walk_the_table(rig, min(affordable // 2, max(steps // 2, every_entry)))
    datapath.vary_settings(bench, random, steps // 20)
    datapath.overflow_the_sums(rig)
    datapath.try_every_shift(rig, steps // 8)
    bench.set_controls(spec.controls)
    streams.send_bad_frames(rig)
    streams.fill_the_queue(rig)
    bus.poll(rig)
    if spec.hardware.elements:
        datapath.become_other_nets(rig, steps // 20)
    bus.try_every_state_bit(rig)
    bus.stall(rig)
    bus.try_every_register(rig)
    resets.in_a_transfer(rig)
    resets.while_saturating(rig, steps // 16)
    resets.in_a_sample(rig, steps // 8)
    if not spec.is_folthret:
        datapath.make_ties(rig)
