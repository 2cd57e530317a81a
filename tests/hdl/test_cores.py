"""Both cores against the model."""

import numpy as np
import pytest
from support.benches import checked, exercise
from support.nets import parity_samples, parity_spec, random_samples, random_spec

from folthret.pymodel import model
from folthret.sim import simulate
from folthret.sim.simulation import Beats
from folthret.spec import Spec, initial_state

ARCHITECTURES = ["lanes", "folthret"]


@pytest.mark.parametrize("seed", range(10))
def test_random_lane_cores(seed):
    exercise(random_spec(seed))


@pytest.mark.parametrize("seed", [26, 28])
def test_lanes_in_several_clusters(seed):
    spec = random_spec(seed, widest=24)
    assert spec.lanes > 8
    exercise(spec, steps=8)


@pytest.mark.parametrize(("hidden", "update"), [(24, "multiply"), (40, "shift")])
def test_the_backward_pass_starts_while_outputs_still_come(hidden, update):
    hardware = {"lanes": 8, "update": update}
    spec = Spec.create(2, 48, network={"hidden": [hidden]}, hardware=hardware)
    with checked(spec) as bench:
        bench.train(*random_samples(spec, 2))


@pytest.mark.parametrize("inputs", [1, 9, 10, 11])
def test_a_lone_layer_comes_round_just_after_its_steps_are_written(inputs):
    spec = Spec.create(inputs, 16, network={"hidden": []}, hardware={"lanes": 1})
    with checked(spec, stall=0) as bench:
        bench.train(*random_samples(spec, 4))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 124))
def test_layers_that_outlast_the_pipeline(seed):
    spec = random_spec(seed, widest=48, hardware={"lanes": 2 + seed * 7 % 19})
    inputs, targets = random_samples(spec, 3, seed)
    with checked(spec, stall=0) as bench:
        bench.train(inputs, targets)
        bench.infer(inputs)


@pytest.mark.parametrize("seed", range(8))
def test_random_folthrets(seed):
    exercise(random_spec(seed, "folthret", widest=3), steps=8, samples=3)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_narrow_formats_saturate_alike(architecture):
    spec = Spec.create(
        3,
        2,
        network={"hidden": [3], "activation": "relu", "output": "linear"},
        learning={"eta": 8, "init_width": 3},
        formats={"signal_bits": 8, "weight_bits": 7, "weight_frac": 3, "momentum_bits": 4},
        hardware={"architecture": architecture, "lanes": 2},
    )
    assert exercise(spec) > 50


def test_one_state_for_every_lane_count_and_backend():
    spec = Spec.create(3, 2, network={"hidden": [10, 3]})
    samples = random_samples(spec, 6)
    reference = model(spec)
    reference.train(*samples)
    runs = [(1, "icarus"), (3, "icarus"), (10, "icarus"), (2, "amaranth"), (4, "verilator")]
    for lanes, backend in runs:
        with simulate(spec.changed(hardware={"lanes": lanes}), backend, stall=0.2) as core:
            core.train(*samples)
            assert core.state().sha256() == reference.state().sha256(), (lanes, backend)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_reset_at_any_point_of_a_sample(architecture):
    spec = Spec.create(
        2, 2, network={"hidden": [3]}, hardware={"architecture": architecture, "lanes": 2}
    )
    inputs, targets = random_samples(spec, 2)
    frame = np.hstack([inputs, targets])[0]
    with checked(spec) as bench:
        core = bench.core
        for cycles in range(0, 100, 3):
            core.write("learn", 1)
            # A whole frame, and the start of another.
            words, lasts = np.tile(frame, 2)[:6], np.array([0, 0, 0, 1, 0, 0])
            if architecture == "folthret" or cycles % 2:
                words, lasts = words[:4], lasts[:4]
            core.transport.exchange(Beats(words, lasts, 0 * lasts), np.zeros(0, dtype=int))
            core.transport.reset(after_cycles=cycles)
            assert (core.read("learn"), core.counters().steps) == (0, 0)
            bench.load(initial_state(spec))
            bench.model.clear_counters()
            bench.train(inputs, targets)
            bench.counters()


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_reset_keeps_the_weights_and_forgets_half_a_frame(architecture):
    spec = Spec.create(3, 1, network={"hidden": [2]}, hardware={"architecture": architecture})
    samples = random_samples(spec, 3)
    with checked(spec) as bench:
        bench.train(*samples)
        bench.state()
        bench.core.transport.exchange(Beats(*np.zeros((3, 2), dtype=int)), np.zeros(0, dtype=int))
        bench.core.transport.reset()
        bench.model.clear_counters()
        bench.train(*samples)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_frozen_layers_do_not_change_by_a_bit(architecture):
    spec = Spec.create(
        2,
        2,
        network={"hidden": [2, 2]},
        learning={"frozen": [1, 3]},
        hardware={"architecture": architecture},
    )
    with checked(spec) as bench:
        bench.train(*random_samples(spec, 6))
        before, after = initial_state(spec), bench.state()
    same = [np.array_equal(*pair) for pair in zip(before.weights, after.weights, strict=True)]
    assert same == [True, False, True]
    assert [each.any() for each in after.momentum] == [False, True, False]


def test_a_sample_beyond_the_signal_format_is_clipped():
    spec = Spec.create(2, 1, formats={"signal_bits": 12})
    with simulate(spec) as core:
        got, _ = core.transport.stream(np.array([[30_000, -30_000]], dtype=np.int32), 1)
    assert got == model(spec).infer(np.array([[2047, -2048]]))


@pytest.mark.parametrize(
    "architecture", ["lanes", pytest.param("folthret", marks=pytest.mark.slow)]
)
def test_parity_converges_in_rtl(architecture):
    spec = parity_spec(hardware={"architecture": architecture, "lanes": 8})
    tolerance = spec.formats.signal.word(0.1)
    with checked(spec, "verilator", stall=0.05) as bench:
        history = bench.epochs(*parity_samples(spec), 1000, tolerance)
    assert history[-1].worst_error < tolerance < history[0].worst_error
