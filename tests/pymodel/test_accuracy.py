"""With default settings and formats, fixed point learns as well as float."""

import pytest
from support.nets import parity_samples, parity_spec

import folthret
from benchmarks import accuracy as figures
from folthret.pymodel import model, out_of_band

SEEDS = range(10)


def test_iris_is_learnt_in_3000_steps():
    assert folthret.train("iris", steps=3000).test_accuracy >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("iris", 0.93), ("digits", 0.96)])
def test_bundled_tables(name, least):
    real = figures.score(name, {}, SEEDS, "float")
    fixed = {key: figures.score(name, each, SEEDS) for key, each in figures.VARIANTS.items()}
    assert min(fixed.values()) >= least
    assert fixed["lanes"] >= real - 0.005
    assert fixed["shift"] >= real - 0.01
    assert (
        min(fixed[key] for key in ("folthret", "k = 3", "k = 5", "k = 10")) >= fixed["lanes"] - 0.01
    )


@pytest.mark.slow
def test_regression():
    real, fixed = (figures.score(figures.friedman(), {}, SEEDS, on) for on in ("float", "model"))
    assert fixed <= 1.02 * real < 2


@pytest.mark.slow
def test_fashion_mnist():
    real = figures.fashion({}, range(3), "float")
    fixed, shift = (figures.fashion(settings, range(3)) for settings in ({}, figures.SHIFT))
    assert fixed >= max(0.85, real - 0.005)
    assert shift >= real - 0.01


@pytest.mark.slow
@pytest.mark.parametrize(("architecture", "least"), [("lanes", 48), ("folthret", 45)])
def test_parity_converges(architecture, least):
    converged = 0
    for seed in range(50):
        spec = parity_spec(seed, hardware={"architecture": architecture})
        tolerance = spec.formats.signal.word(0.1)
        history = model(spec).epochs(*parity_samples(spec), 1000, tolerance)
        converged += history[-1].worst_error < tolerance
    assert converged >= least


@pytest.mark.slow
def test_a_folthret_keeps_to_its_bands_for_a_million_updates():
    ours = model(spec := parity_spec(hardware={"architecture": "folthret"}))
    history = ours.epochs(*parity_samples(spec), 4000, 0)
    assert spec.carriers.crosstalk_db < -70
    assert max(out_of_band(spec, ours.state())) < 1e-3
    assert history[-1].worst_error < spec.formats.signal.word(0.1)
    # In a burst, what strays from the last layer's band is heard by the layer before.
    inputs, targets = parity_samples(spec)
    assert abs(ours.burst(inputs) - targets).max() < spec.formats.signal.word(0.1)
