"""Directed stimulus: what a user's data is unlikely to do to a core."""

import numpy as np

from folthret.sim.scoreboard import Scoreboard
from folthret.spec import Controls, Format, Rate, Spec, State
from folthret.spec.fixed import Array


def provoke(bench: Scoreboard, seed: int = 0, rounds: int = 4, samples: int = 8) -> int:
    """Drive extreme samples, states and rates through a scoreboard; return the steps that took.

    The state and controls are put back, and the counters cleared.
    """
    spec, random = bench.spec, np.random.default_rng(seed)
    state, controls, steps = bench.model.state(), bench.controls, bench.compared_steps
    signal = spec.formats.signal
    for turn in range(rounds):
        if turn == rounds // 2:
            bench.state()
            bench.load(_extreme_state(random, spec))
        bench.set_controls(_other_controls(random, spec, turn))
        inputs = _words(random, signal, (samples, spec.inputs))
        bench.train(inputs, _words(random, signal, (samples, spec.outputs)))
        (bench.burst if turn % 2 else bench.infer)(inputs)
        bench.counters()
    bench.state()
    bench.load(state)
    bench.set_controls(controls)
    bench.clear_counters()
    steps, bench.compared_steps = bench.compared_steps - steps, steps
    return steps


def _words(random: np.random.Generator, holder: Format, shape: tuple[int, int]) -> Array:
    """Words of every magnitude, a quarter of them at the ends of the format or around zero."""
    words = random.integers(holder.low, holder.high + 1, shape)
    words >>= random.integers(holder.bits, size=shape) * random.integers(2, size=shape)
    edges = random.choice([holder.low, holder.high, holder.low + 1, -1, 0, 1], shape)
    return np.where(random.random(shape) < 0.25, edges, words).astype(np.int32)


def _extreme_state(random: np.random.Generator, spec: Spec) -> State:
    weights, momentum = (
        tuple(_words(random, holder, shape) for shape in spec.state_shapes)
        for holder in (spec.formats.weight, spec.formats.momentum)
    )
    return State(weights, momentum)


def _other_controls(random: np.random.Generator, spec: Spec, turn: int) -> Controls:
    def rate(usual: Rate) -> Rate:
        return Rate(
            int(random.integers(1, 32)),
            int(np.clip(usual.shift + random.integers(-6, 5), -128, 127)),
        )

    usual = spec.controls
    frozen = int(random.integers(1 << len(spec.layers))) if turn % 4 == 1 else 0
    return Controls(
        rate(usual.eta_input), rate(usual.eta), rate(usual.mu), int(random.integers(32)), frozen
    )
