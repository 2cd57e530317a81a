"""Directed stimulus: what a user's data is unlikely to do to a core."""

import numpy as np

from folthret.sim import extremes
from folthret.sim.drills import drill
from folthret.sim.scoreboard import Scoreboard


def provoke(
    bench: Scoreboard,
    seed: int = 0,
    rounds: int = 4,
    samples: int = 8,
    drill_steps: int | None = None,
) -> int:
    """Drive extreme samples, states and rates through a scoreboard; return the steps that took.

    A core from `simulate` also goes through the drills, whose length `drill_steps` sets. The state
    and controls are put back, and the counters cleared.
    """
    spec, random = bench.spec, np.random.default_rng(seed)
    state, controls, steps = bench.model.state(), bench.controls, bench.compared_steps
    for turn in range(rounds):
        if turn == rounds // 2:
            bench.state()
            bench.load(extremes.state(random, spec))
        bench.set_controls(extremes.controls(random, spec, turn))
        inputs, targets = extremes.samples(random, spec, samples)
        bench.train(inputs, targets)
        (bench.burst if turn % 2 else bench.infer)(inputs)
        bench.counters()
    bench.state()
    drill(bench, random, drill_steps)
    bench.load(state)
    bench.set_controls(controls)
    bench.clear_counters()
    steps, bench.compared_steps = bench.compared_steps - steps, steps
    return steps
