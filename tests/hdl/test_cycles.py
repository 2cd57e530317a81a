"""Cycles, as counted in simulation."""

import numpy as np
import pytest
from support.benches import checked
from support.nets import parity_spec, random_samples, random_spec

from folthret.hdl import timing
from folthret.sim import simulate
from folthret.sim.simulation import Beats
from folthret.spec import Spec


def counted(spec, backend="icarus"):
    with checked(spec, backend, stall=0) as bench:
        bench.train(*random_samples(spec, 5))
        return bench.cycles_per_sample


def test_parity_on_8_lanes():
    assert counted(parity_spec(hardware={"lanes": 8})) <= 130


def test_parity_as_a_folthret():
    assert counted(parity_spec(hardware={"architecture": "folthret"})) <= 200


@pytest.mark.slow
def test_mnist_shape_on_32_lanes():
    spec = Spec.create(784, 10, network={"hidden": [64]}, hardware={"lanes": 32})
    assert counted(spec, "verilator") <= 1850


def result_times(core, frames):
    lasts = np.zeros_like(frames)
    lasts[:, -1] = 1
    outputs = core.spec.outputs
    beats = Beats(frames.ravel(), lasts.ravel(), 0 * lasts.ravel())
    return core.transport.exchange(beats, np.zeros(len(frames) * outputs, dtype=int)).cycles[
        outputs - 1 :: outputs
    ]


@pytest.mark.parametrize(
    ("architecture", "seed", "widest"),
    [
        ("lanes", 0, 7),
        ("lanes", 3, 7),
        ("lanes", 6, 7),
        ("lanes", 26, 24),
        ("folthret", 0, 4),
        ("folthret", 4, 4),
    ],
)
def test_the_worked_out_timing_is_the_simulated_one(architecture, seed, widest):
    spec = random_spec(seed, architecture, widest)
    inputs, targets = random_samples(spec, 13)
    with simulate(spec) as core:
        # The second frame starts in the cycle after the first result ends.
        first, second = (result_times(core, inputs[:1])[0] for _ in range(2))
        inferred = result_times(core, inputs)
        core.write("learn", 1)
        learnt = result_times(core, np.hstack([inputs, targets]))
    wanted = timing(spec)
    assert wanted.train_cycles == (learnt[-1] - learnt[6]) / 6
    assert wanted.infer_cycles == (inferred[-1] - inferred[6]) / 6
    assert wanted.latency_cycles == second - first - spec.inputs


@pytest.mark.parametrize("hidden", [[], [4], [3, 2, 3]])
def test_a_burst_gives_a_result_each_period_whatever_the_depth(hidden):
    spec = Spec.create(
        3, 2, network={"hidden": hidden}, hardware={"architecture": "folthret", "period": 16}
    )
    with checked(spec, stall=0) as bench:
        bench.burst(random_samples(spec, 12)[0])
        assert bench.core.cycles_per_result == 16
