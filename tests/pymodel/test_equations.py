"""The models against exact fractions, hand-worked values, each other and the scaling law."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.nets import parity_samples, parity_spec, random_samples, random_spec
from support.oracle import Oracle

from folthret.errors import FolthretError
from folthret.pymodel import FloatFolthret, FloatModel, LaneModel, model
from folthret.pymodel.arithmetic import rounded
from folthret.spec import Spec, State, to_weights

ONE_UNIT = Spec.create(1, 1, network={"hidden": []}, learning={"eta": 0.5, "momentum": 0.5})


def real_samples(spec, count):
    return tuple(map(spec.formats.signal.real, random_samples(spec, count)))


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(-(2**40), 2**40), st.integers(-20, 45))
def test_rounding_is_to_nearest_with_ties_away_from_zero(word, shift):
    size = math.floor(abs(word) / Fraction(2) ** shift + Fraction(1, 2))
    assert rounded(np.array([word]), shift)[0] == math.copysign(size, word)


def test_a_step_worked_by_hand():
    """u = 0, so f' = 1/4 and δ = 1/16; then Δw = η δ x = 1/64 and Δb = 1/32."""
    ours, reference, signal = model(ONE_UNIT), FloatModel(ONE_UNIT), ONE_UNIT.formats.signal
    ours.load(State.at_rest([np.zeros((1, 2), np.int32)]))
    reference.load(State.at_rest([np.zeros((1, 2))]))
    ours.train(signal.words([[0.5]]), signal.words([[0.25]]))
    reference.train(np.array([[0.5]]), np.array([[0.25]]))
    for state in (to_weights(ONE_UNIT, ours.state()), reference.state()):
        assert state.weights[0].tolist() == [[1 / 64, 1 / 32]]


def test_every_entry_of_the_sigmoid_table():
    ours, oracle, f = model(ONE_UNIT), Oracle(ONE_UNIT), ONE_UNIT.formats
    for learner in (ours, oracle):
        learner.load(State.at_rest([f.weight.words([[8, 0]])]))
    inputs = np.arange(f.signal.low, f.signal.high, 16)[:, None]
    outputs = ours.infer(inputs)
    np.testing.assert_array_equal(outputs, oracle.infer(inputs))
    assert set(abs(outputs).flat) == set(ONE_UNIT.transfer.values)


def test_momentum_decays_to_exactly_zero():
    spec = ONE_UNIT.changed(learning={"eta": 0, "momentum": 0.97})
    ours = model(spec)
    ours.load(State((np.array([[0, 0]]),), (np.array([[1000, -1000]]),)))
    ours.train(*random_samples(spec, 200))
    up, down = ours.state().weights[0][0]
    assert up == -down > 1000
    assert not ours.state().momentum[0].any()


@pytest.mark.parametrize("hidden", [[5], [20, 3], [4, 17, 6]])
def test_the_float_folthret_is_backpropagation(hidden):
    spec = Spec.create(3, 2, network={"hidden": hidden, "k": 3})
    plain, waves, samples = FloatModel(spec), FloatFolthret(spec), real_samples(spec, 50)
    np.testing.assert_allclose(waves.train(*samples), plain.train(*samples), 0, 1e-9)
    np.testing.assert_allclose(waves.state().words(), plain.state().words(), 0, 1e-9)


@pytest.mark.parametrize("seed", range(0, 40, 2))
def test_long_words_follow_float(seed):
    learning = {"eta": 0.02, "mu": 0.01, "init_width": 0.5}
    formats = {"signal_bits": 20, "weight_bits": 32, "momentum_bits": 32}
    spec = random_spec(seed, learning=learning, formats=formats, hardware={"update": "multiply"})
    ours, reference = model(spec), FloatModel(spec)
    reference.set_controls(spec.controls)
    ours.train(*random_samples(spec, 10))
    reference.train(*real_samples(spec, 10))
    np.testing.assert_allclose(
        to_weights(spec, ours.state()).words(), reference.state().words(), 0, 1e-3
    )
    for fixed, real in zip(ours.survey(), reference.survey(), strict=True):
        for name, use in real.signals.items():
            assert fixed.signals[name].peak == pytest.approx(use.peak, rel=0.05, abs=2e-3)
            assert fixed.signals[name].values == use.values


@pytest.mark.parametrize("architecture", ["lanes", "folthret"])
@pytest.mark.parametrize("drive", ["one", "k"])
def test_powers_of_two_for_k_give_the_same_words(architecture, drive):
    hashes = set()
    for k in (0.5, 1, 2, 4, 16):
        network, hardware = {"k": k, "bias_drive": drive}, {"architecture": architecture}
        ours = model(spec := parity_spec(network=network, hardware=hardware))
        ours.epochs(*parity_samples(spec), 3, 0)
        hashes.add(ours.state().sha256())
    assert len(hashes) == 1


@pytest.mark.parametrize(("weight_bits", "lost"), [(6, 1), (24, 0)])
def test_updates_that_round_to_zero_are_counted(weight_bits, lost):
    ours = model(ONE_UNIT.changed(formats={"weight_bits": weight_bits}), survey=True)
    ours.train(np.array([[0]]), np.array([[8000]]))
    assert (ours.survey()[0].updates, ours.survey()[0].lost_updates) == (1, lost)


def test_the_survey_places_every_saturation():
    ours = model(spec := parity_spec(formats={"momentum_bits": 8, "weight_frac": 19}))
    ours.train(*random_samples(spec, 200))
    placed = sum(use.saturations for layer in ours.survey() for use in layer.signals.values())
    assert placed == ours.counters().saturations > 0


def test_what_a_model_cannot_take_is_refused():
    with pytest.raises(FolthretError, match="do not fit in 16 bits"):
        model(ONE_UNIT).infer(np.array([[1 << 15]]))
    with pytest.raises(FolthretError, match="needs real weights"):
        FloatModel(ONE_UNIT).load(model(ONE_UNIT).state())
    with pytest.raises(FolthretError, match="picks the class"):
        LaneModel(random_spec(0, "folthret"))
