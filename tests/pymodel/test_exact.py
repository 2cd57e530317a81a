"""The bit-accurate models equal the unbounded-integer equations: outputs, state and counters."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.nets import random_samples, random_spec
from support.oracle import Oracle

from folthret.errors import FolthretError
from folthret.pymodel import FolthretModel, model
from folthret.spec import Controls, Rate, Spec, State

both = pytest.mark.parametrize("architecture", ["lanes", "folthret"])


def assert_same_run(ours, oracle, inputs, targets):
    np.testing.assert_array_equal(ours.train(inputs, targets), oracle.train(inputs, targets))
    np.testing.assert_array_equal(ours.infer(inputs), oracle.infer(inputs))
    np.testing.assert_array_equal(ours.state().words(), oracle.state().words())
    assert ours.counters() == oracle.counters()


def assert_same_at_the_extremes(spec, seed):
    """Any rates at all, on weights, momentum and samples at the ends of their formats."""
    random, f = np.random.default_rng(seed), spec.formats

    def words(holder, shape):
        anywhere = random.integers(holder.low, holder.high + 1)
        choices = [holder.low, holder.low, holder.high, anywhere, -1, 0, 1]
        return random.choice(choices[: random.choice([1, 3, 7, 7])], shape).astype(np.int32)

    def rate(usual):
        shift = random.choice([usual.shift, usual.shift, usual.shift - 6, -128, 127])
        return Rate(int(random.integers(32)), int(shift))

    ours, oracle = model(spec), Oracle(spec)
    for _ in range(3):
        parts = ([words(to, shape) for shape in spec.state_shapes] for to in (f.weight, f.momentum))
        state, usual = State(*map(tuple, parts)), spec.controls
        alpha = int(random.choice([0, 17, 31]))
        controls = Controls(rate(usual.eta_input), rate(usual.eta), rate(usual.mu), alpha, 0)
        for learner in (ours, oracle):
            learner.load(state)
            learner.set_controls(controls)
        samples = (words(f.signal, (2, width)) for width in (spec.inputs, spec.outputs))
        assert_same_run(ours, oracle, *samples)


@both
@pytest.mark.parametrize("seed", range(40))
def test_random_nets(architecture, seed):
    spec = random_spec(seed, architecture)
    assert_same_run(model(spec), Oracle(spec), *random_samples(spec, 20))
    assert_same_at_the_extremes(spec, seed)


@both
@pytest.mark.parametrize(
    "sizes", [(15, 16, 17), (16, 32, 16), (33, 15, 31, 1), (1, 50, 2), (70, 3, 35), (47, 1)]
)
@pytest.mark.parametrize("seed", range(3))
def test_layers_about_the_ends_of_blocks(architecture, sizes, seed):
    network = {"hidden": list(sizes[1:-1]), "activation": ["bipolar", "relu", "unipolar"][seed]}
    spec = random_spec(seed, architecture, network=network)
    spec = replace(spec, inputs=sizes[0], outputs=sizes[-1])
    assert_same_run(model(spec), Oracle(spec), *random_samples(spec, 4))


@both
def test_any_formats_that_a_spec_accepts(architecture):
    random, accepted = np.random.default_rng(0), 0
    longest = {"signal": 24, "weight": 32, "momentum": 32, "operand": 27, "delta": 24}
    longest |= {"step": 24, "bus": 27, "carrier": 24}
    while accepted < 100:
        pins = {
            f"{name}_bits": int(random.choice([most, most - 2, 16, 17, 15, 6]))
            for name, most in longest.items()
        }
        for name in ("weight", "error", "delta", "step", "bus"):
            if random.random() < 0.3:
                pins[f"{name}_frac"] = int(random.integers(-4, 30))
        try:
            spec = random_spec(2 * accepted, architecture, 3, formats=pins)
            Oracle(spec)
        except FolthretError:
            continue
        accepted += 1
        assert_same_at_the_extremes(spec, accepted)


@pytest.mark.parametrize("seed", range(16))
def test_every_sample_of_both_buses(seed):
    spec = random_spec(seed, "folthret")
    ours, oracle = FolthretModel(spec, record=True), Oracle(spec)
    inputs, targets = random_samples(spec, 7)
    assert_same_run(ours, oracle, inputs, targets)
    for rows in (0, 1, 2, 7):
        np.testing.assert_array_equal(ours.burst(inputs[:rows]), oracle.burst(inputs[:rows]))
    assert_same_run(ours, oracle, inputs, targets)
    assert ours.buses == oracle.buses


@both
@pytest.mark.parametrize("count", [0, 3, 2000])
def test_epochs_are_those_of_the_plain_loop(architecture, count):
    spec = Spec.create(2, 1, hardware={"architecture": architecture})
    inputs, targets = random_samples(spec, 2)
    ours, plain, tolerance = model(spec), model(spec), spec.formats.signal.word(0.01)
    history = ours.epochs(inputs, targets, count, tolerance)
    for counted in history:
        plain.clear_counters()
        plain.train(inputs, targets)
        assert plain.counters() == counted
        assert (counted.worst_error < tolerance) == (count == 2000 and counted is history[-1])
    assert len(history) == count if count < 2000 else 3 < len(history) < count
    assert ours.counters() == plain.counters()
    assert ours.state().sha256() == plain.state().sha256()


def test_plain_numpy_gives_the_same_bits():
    """The same comparisons with the oracle, with the compiler off."""
    cases = [f"{seed}-{each}" for seed in range(10) for each in ("lanes", "folthret")]
    tests = [f"{__file__}::test_random_nets[{case}]" for case in cases]
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            *tests,
            f"{__file__}::test_every_sample_of_both_buses[3]",
        ],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert "21 passed" in done.stdout, done.stdout
