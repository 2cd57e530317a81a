"""Drills for the arithmetic: the table, the rates, the shifter, overflow and ties."""

import math
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from folthret.pymodel import model
from folthret.sim import extremes
from folthret.sim.drills.rig import Rig
from folthret.sim.drills.turned import TurnedDriver, other_nets
from folthret.sim.scoreboard import Scoreboard

#: `timing` averages over the second half of so many results.
_TIMED = 13
_BITS_A_SHIFT = 8
_OVERFLOWS = 6


def walk_the_table(rig: Rig, count: int) -> None:
    """Walk the sigmoid table at full rate, which is also the time to count cycles."""
    spec, bench, wanted = rig.spec, rig.bench, rig.timing
    state, controls, inputs = extremes.ramp(rig.random, spec, max(count, _TIMED))
    signal = spec.formats.signal
    targets = rig.random.choice([signal.low, signal.high], (len(inputs), spec.outputs))
    bench.load(state)
    bench.set_controls(controls)
    for learn, frames, pace in (
        (1, np.hstack([inputs, targets]), wanted.train_cycles),
        (0, rig.frames(_TIMED, learn=False), wanted.infer_cycles),
    ):
        rig.core.write("learn", learn)
        ends = rig.stream(frames)
        rig.expect("the cycle count of 6 samples", ends[12] - ends[6], round(6 * pace))
    bench.counters()
    first, second = (rig.stream(inputs[:1])[0] for _ in range(2))
    rig.expect("the latency", second - first - spec.inputs, wanted.latency_cycles)


def vary_settings(bench: Scoreboard, random: np.random.Generator, count: int) -> None:
    """Two steps under each of many rates and α, on weights of ordinary size."""
    for alpha in random.permutation(32)[:count].tolist():
        bench.set_controls(replace(extremes.controls(random, bench.spec, 0), momentum=alpha))
        bench.train(*extremes.samples(random, bench.spec, 2))
    bench.counters()
    bench.state()


def try_every_shift(rig: Rig, count: int) -> None:
    """Take single bits through the rates' shifter, and count the steps that saturate."""
    spec, bench = rig.spec, rig.bench
    rows = math.ceil(_BITS_A_SHIFT / spec.inputs)
    start = extremes.ramp(rig.random, spec, 1)[0]
    for controls in islice(extremes.shifts(rig.random, spec), count):
        bench.set_controls(controls)
        inputs = extremes.single_bits(rig.random, spec.formats.signal, (rows, spec.inputs))
        bench.train(inputs, rig.samples(rows)[1])
    bench.counters()
    bench.state()
    bench.load(start)


def overflow_the_sums(rig: Rig) -> None:
    """Drive the sums, and a Folthret's lines, toward both their ends. Not every net gets there."""
    spec, bench, signal = rig.spec, rig.bench, rig.spec.formats.signal
    ends = np.tile([[signal.low], [signal.high]], (_OVERFLOWS // 2, spec.inputs))
    bench.set_controls(extremes.marking(spec))
    for state in extremes.heavy(rig.random, spec):
        bench.load(state)
        bench.train(ends, rig.random.choice([signal.low, signal.high], (_OVERFLOWS, spec.outputs)))
        bench.counters()
        bench.state()


def make_ties(rig: Rig) -> None:
    """The low bits of a sum only ever decide a tie."""
    state, controls, inputs = extremes.ties(rig.random, rig.spec)
    rig.bench.load(state)
    rig.bench.set_controls(controls)
    rig.bench.train(inputs, rig.samples(len(inputs))[1])
    rig.bench.state()


def become_other_nets(rig: Rig, count: int) -> None:
    """Leaves a pool wired wrongly, for a reset to put right."""
    for turn, net in enumerate(islice(cycle(other_nets(rig.spec)), count)):
        bench = Scoreboard(TurnedDriver(net, rig.pins, turn), model(net))
        bench.clear_counters()
        bench.load(extremes.ramp(rig.random, net, 1)[0])
        vary_settings(bench, rig.random, 3)
