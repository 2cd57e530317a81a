"""Each equivalence, on random nets: forward, and through training where it holds."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.nets import random_spec

from folthret import FolthretError, Spec
from folthret.pymodel import FloatModel
from folthret.scaling import (
    Net,
    active_widths,
    equivalent,
    mapped,
    normals,
    scaled,
    with_polarity,
    with_units,
)
from folthret.spec import State, initial_weights

EXACT = 1e-10
cases = settings(max_examples=25, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 10**6)
factors = st.floats(0.1, 10)


def random_net(seed):
    """Any depth and kind of unit, with some momentum; gentle rates keep rounding from growing."""
    spec = random_spec(2 * seed, learning={"eta": 0.02, "mu": 0.01, "init_width": 0.7})
    net = Net.of(spec, initial_weights(spec))
    return net.trained(*samples(net, seed + 1, 3))


def plain_net(**network):
    learning = {"eta": 0.5, "mu": 0.3, "init_width": 2}
    spec = Spec.create(3, 2, network={"hidden": [4], **network}, learning=learning)
    return Net.of(spec, initial_weights(spec))


def samples(net, seed=0, count=20):
    random, last = np.random.default_rng(seed), net.layers[-1]
    inputs = random.uniform(-0.5, 0.5, (count, net.state.weights[0].shape[1] - 1))
    return inputs, random.uniform(-0.4, 0.4, (count, len(last.k))) * last.k + last.centre


def gap(net, same, learn):
    """The largest difference between the outputs, as a share of their scale."""
    (inputs, targets), new = samples(net), same.net
    if learn:
        net = net.trained(inputs, targets)
        new = new.trained(same.inputs(inputs), same.outputs(targets))
    wanted = same.outputs(net.forward(inputs))
    return np.abs((new.forward(same.inputs(inputs)) - wanted) / new.layers[-1].k).max()


def assert_equivalent(net, same, learns=None):
    assert gap(net, same, learn=False) < EXACT
    assert learns in (None, same.learns_alike)
    if same.learns_alike:
        assert gap(net, same, learn=True) < EXACT


def rotation(size, seed):
    return np.linalg.qr(np.random.default_rng(seed).normal(size=(size, size)))[0]


@cases
@given(seeds)
def test_a_net_learns_as_the_float_model_does(seed):
    spec = random_spec(2 * seed, learning={"eta": 0.02, "mu": 0.01, "init_width": 0.7})
    net = Net.of(spec, initial_weights(spec))
    inputs, targets = samples(net)
    model = FloatModel(spec)
    model.train(inputs, targets)
    assert np.abs(net.trained(inputs, targets).state.words() - model.state().words()).max() < EXACT


@cases
@given(seeds, factors, st.none() | factors, st.sampled_from(["one", "k"]))
def test_scale(seed, k, input_k, drive):
    net = random_net(seed)
    assert_equivalent(net, scaled(net, k, input_k, drive), learns=True)


@pytest.mark.parametrize(("drive", "bias", "mu"), [("one", 1, 3**2), ("k", 3, 3**4)])
def test_scale_is_the_papers_table(drive, bias, mu):
    net = plain_net()
    new = scaled(net, 3, 5, drive).net
    for n, sender in enumerate((5, 3)):
        old, matrix = net.state.weights[n], new.state.weights[n]
        assert np.allclose(matrix[:, :-1], old[:, :-1] / sender)
        assert np.allclose(matrix[:, -1], old[:, -1] / bias)
        assert np.allclose(new.rates[n][:, :-1], 0.5 / (sender**2 * 3**2))
        assert np.allclose(new.rates[n][:, -1], 0.3 / mu)


@pytest.mark.parametrize(("eta", "mu"), [(3, 2), (5, 2), (2, 2), (4, 4), (4, 1), (4, 3), (0, 0)])
def test_wrong_exponents_of_k_break_learning(eta, mu):
    net = plain_net()
    same = scaled(net, 3)

    def with_exponents(eta, mu):
        rates = [r / 3.0 ** np.array([*[eta] * (r.shape[1] - 1), mu]) for r in net.rates]
        return replace(same, net=replace(same.net, rates=tuple(rates)))

    assert gap(net, with_exponents(4, 2), learn=True) < EXACT
    assert gap(net, with_exponents(eta, mu), learn=True) > 1e-3


@pytest.mark.parametrize("exponent", [0, 2])
def test_a_wrong_exponent_for_the_weights_breaks_the_forward_pass(exponent):
    net = plain_net()
    same = scaled(net, 3)
    weights = [np.column_stack([m[:, :-1] / 3**exponent, m[:, -1]]) for m in net.state.weights]
    wrong = replace(same, net=replace(same.net, state=State.at_rest(weights)))
    assert gap(net, wrong, learn=False) > 1e-3


@pytest.mark.parametrize("exponent", [0, 1, 3])
def test_a_wrong_exponent_of_the_gain_breaks_learning(exponent):
    net = plain_net()
    same = equivalent(net, [units.changed(gain=2) for units in net.layers])
    wrong = replace(same.net, rates=tuple(rates * 2**exponent for rates in net.rates))
    assert_equivalent(net, same, learns=True)
    assert gap(net, replace(same, net=wrong), learn=True) > 1e-3


@cases
@given(seeds)
def test_any_invertible_input_map(seed):
    net, random = random_net(seed), np.random.default_rng(seed)
    size = samples(net)[0].shape[1]
    matrix = rotation(size, seed) * random.uniform(0.1, 10, size) @ rotation(size, seed + 1)
    assert_equivalent(net, mapped(net, matrix, random.normal(size=size)), learns=False)


@cases
@given(seeds)
def test_a_map_with_orthogonal_rows_learns_alike(seed):
    net = random_net(seed)
    size = samples(net)[0].shape[1]
    stretch = np.random.default_rng(seed).uniform(0.1, 10, (size, 1))
    assert_equivalent(net, mapped(net, stretch * rotation(size, seed)), learns=True)


@cases
@given(seeds, st.sampled_from(["bipolar", "unipolar"]))
def test_polarity(seed, polarity):
    net = random_net(seed)
    assert_equivalent(net, with_polarity(net, polarity))


def test_polarity_is_the_papers_rule():
    net = plain_net()
    same = with_polarity(net, "unipolar", shift=0.5)
    for old, new in zip(net.state.weights, same.net.state.weights, strict=True):
        assert np.allclose(new, np.column_stack([old[:, :-1], old[:, -1] - old[:, :-1].sum(1) / 2]))
    assert np.allclose(same.outputs(np.zeros(2)), 0.5)


@cases
@given(seeds, factors, st.booleans())
def test_every_unit_with_its_own_scale_gain_and_offset(seed, output_k, offsets):
    net, random = random_net(seed), np.random.default_rng(seed)
    layers = []
    for units in net.layers:
        k, gain, offset = random.uniform(0.2, 5, (3, len(units.k)))
        k = output_k if units is net.layers[-1] else k
        offset = offset if offsets else units.offset * k
        layers.append(units.changed(k=units.k * k, gain=gain, offset=offset))
    learns = not offsets or len(layers) == 1
    assert_equivalent(net, equivalent(net, layers), learns)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda net: mapped(net, shift=0.5), "the inputs are shifted"),
        (lambda net: mapped(net, np.tri(3)), "not orthogonal"),
        (lambda net: with_polarity(net, "unipolar"), "polarity or offset"),
        (lambda net: with_units(net, 1, offset=[0, 0, 0.5, 0]), "polarity or offset"),
        (lambda net: with_units(net, 2, k=[1, 3]), "different factors"),
    ],
)
def test_where_only_the_forward_pass_is_claimed_learning_does_differ(change, reason):
    net = plain_net()
    same = change(net)
    assert_equivalent(net, same, learns=False)
    assert reason in same.obstacles[0]
    assert gap(net, same, learn=True) > 1e-3


def test_tanh_is_k_2_and_half_the_gain():
    units = plain_net().layers[0].changed(k=2, gain=0.5)
    u = np.linspace(-2, 2, 4)
    assert np.allclose(units.respond(u)[0], np.tanh(u))


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[1, 2, 0], [2, 4, 0], [0, 0, 1]], "singular"),
        (0, "singular"),
        ([1, 0, 1], "singular"),
        ([[1, 1, 0], [1, 1 + 1e-9, 0], [0, 0, 1]], "ill-conditioned"),
        (np.eye(2), "must be 3 by 3"),
        ([[1, 2], [3]], "must be 3 by 3"),
        ([1, np.nan, 1], "finite"),
    ],
)
def test_a_bad_input_map_is_refused(matrix, message):
    with pytest.raises(FolthretError, match=message):
        mapped(plain_net(), matrix)


@pytest.mark.parametrize("change", [{"k": 0}, {"gain": [1, 2]}, {"offset": np.inf}])
def test_bad_units_are_refused(change):
    with pytest.raises(FolthretError, match="or one for each of 4 units"):
        with_units(plain_net(), 1, **change)


def test_geometry_by_hand():
    spec = Spec.create(2, 1, network={"hidden": []})
    net = Net.of(spec, State.at_rest([np.array([[3.0, 4.0, -10.0]])]))
    assert np.allclose(normals(net)[0], [[1.2, 1.6]])
    (width,) = active_widths(net)[0]
    edges = np.array([1.2, 1.6]) + np.outer([-0.5, 0.5], [0.6, 0.8]) * width
    assert np.allclose(net.forward(edges).ravel() + 0.5, [0.1, 0.9])


@cases
@given(seeds, factors, factors, st.sampled_from(["one", "k"]))
def test_geometry_grows_with_k_whatever_the_gain(seed, k, gain, drive):
    net = random_net(seed)
    new = with_units(scaled(net, k, bias_drive=drive).net, 1, gain=gain).net
    for measure in (normals, active_widths):
        for before, after in zip(measure(net), measure(new), strict=True):
            assert np.allclose(after, k * before, rtol=EXACT, atol=0)
