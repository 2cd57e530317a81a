import re
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
from support.nets import parity_spec, random_spec

from folthret.errors import FolthretError
from folthret.spec import (
    CarrierPlan,
    Format,
    Rate,
    Spec,
    State,
    initial_weights,
    to_state,
    to_weights,
)
from folthret.spec.registers import ADDRESS_BITS, REGISTERS


def test_words_round_ties_away_from_zero_and_saturate():
    values = [0.125, -0.125, 0.124, -0.374, 1.8, 9, -9]
    assert Format(4, 2).words(values).tolist() == [1, -1, 0, -1, 7, 7, -8]
    assert Format(4, 2).outside(values).tolist() == [False] * 5 + [True] * 2


@pytest.mark.parametrize(
    ("value", "rate"), [(0.5, (16, 5)), (0.1, (26, 8)), (0.99, (16, 4)), (48, (24, -1))]
)
def test_a_rate_is_a_mantissa_and_a_shift(value, rate):
    assert Rate.nearest(value) == Rate(*rate)


@pytest.mark.parametrize(("drive", "mu_shift"), [("one", 2), ("k", 4)])
@pytest.mark.parametrize("s", [-1, 1, 4])
def test_shifts_rise_by_4s_and_2s(drive, mu_shift, s):
    one, scaled = (parity_spec(network={"k": k, "bias_drive": drive}).controls for k in (1, 2**s))
    assert scaled.eta == Rate(one.eta.mantissa, one.eta.shift + 4 * s)
    assert scaled.mu == Rate(one.mu.mantissa, one.mu.shift + mu_shift * s)
    assert scaled.rates.momentum == 29 / 32


@pytest.mark.parametrize(
    ("scaling", "eta", "mu", "widths"),
    [
        ("equivalent", 0.5 / 81, 0.5 / 9, (4 / 3, 4)),
        ("uniform", 0.5 / 81, 0.5 / 81, (4, 4)),
        ("none", 0.5, 0.5, (4, 4)),
    ],
)
def test_the_three_scaling_modes(scaling, eta, mu, widths):
    spec = parity_spec(network={"k": 3}, learning={"scaling": scaling})
    assert (spec.rates.eta, spec.rates.mu, *spec.initial_widths(0)) == pytest.approx(
        (eta, mu, *widths)
    )


def test_a_spec_is_frozen_and_survives_its_dictionary():
    spec = random_spec(5)
    assert Spec.create(**spec.to_dict()) == spec
    with pytest.raises(FrozenInstanceError):
        spec.inputs = 3


def test_lanes_that_save_no_cycle_are_not_built():
    assert Spec.create(4, 3, network={"hidden": [65]}, hardware={"lanes": 16}).lanes == 13


def test_the_id_follows_what_a_core_computes():
    spec = parity_spec()
    assert spec.changed(hardware={"lanes": 7}, learning={"seed": 3}).core_id == spec.core_id
    changes = [
        {"network": {"k": 2}},
        {"network": {"hidden": [29]}},
        {"hardware": {"update": "shift"}},
    ]
    assert len({spec.core_id, *(spec.changed(**each).core_id for each in changes)}) == 4


@pytest.mark.parametrize("architecture", ["lanes", "folthret"])
def test_weights_convert_to_words_and_back(architecture):
    spec = parity_spec(network={"k": 3}, hardware={"architecture": architecture})
    real = initial_weights(spec)
    state = to_state(spec, real)
    assert State.from_words(spec, state.words()).sha256() == state.sha256()
    for back, wanted in zip(to_weights(spec, state).weights, real.weights, strict=True):
        assert np.abs(back - wanted).max() < 1e-5
    with pytest.raises(FolthretError, match=r"beyond their format.*weight_frac"):
        to_state(spec, State.at_rest([100 * each for each in real.weights]))


@pytest.mark.parametrize("count", [1, 2, 7, 31])
def test_the_shortest_period_keeps_carriers_orthonormal(count):
    waves = CarrierPlan(count, CarrierPlan.shortest_period(count), 16).waves
    assert np.allclose(waves @ waves.T, np.eye(count))


def test_registers_do_not_overlap():
    addresses = [each.address for each in REGISTERS.values()]
    assert len(set(addresses)) == len(addresses)
    assert max(addresses) < 1 << ADDRESS_BITS


FOLTHRET = {"architecture": "folthret"}


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"network": {"hiden": [3]}}, "unknown setting network.hiden; did you mean hidden?"),
        ({"network": {"k": 0}}, "network.k is 0; it must be a number from"),
        ({"network": {"k": float("nan")}}, "network.k is nan"),
        ({"network": {"hidden": [0]}}, "each a whole number from 1 to 16,384"),
        ({"network": {"hidden": [2] * 16}}, "a list of at most 15"),
        ({"network": {"hidden": [8192, 8192]}}, "the limit is 16,777,216"),
        ({"network": {"activation": ["relu", "relu"]}}, "names 2 kinds for 1 hidden layers"),
        (
            {"learning": {"momentum": 1}},
            "learning.momentum is 1; it must be a number from 0 to 0.98",
        ),
        ({"learning": {"frozen": [3]}}, "has weight layers 1 to 2"),
        ({"learning": {"eta": 1e-50}}, "does not fit its register"),
        ({"formats": {"weight_bits": 33}}, "a whole number from 4 to 32"),
        ({"formats": {"signal_frac": 15}}, "cannot reach 1, which k = 1 needs"),
        ({"formats": {"signal_frac": 0}}, "too coarse for k = 1"),
        ({"formats": {"weight_frac": 80}}, "the model is exact only to 62"),
        ({"hardware": {"lanes": True}}, "hardware.lanes is True"),
        ({"hardware": {"name": "a b"}}, "identifier"),
        ({"hardware": {"elements": 50}}, 'needs hardware.architecture = "folthret"'),
        ({"hardware": FOLTHRET | {"period": 32}}, "the smallest that works is 33"),
        ({"hardware": FOLTHRET | {"update": "shift"}}, 'needs hardware.architecture = "lanes"'),
        ({"hardware": FOLTHRET, "network": {"hidden": [1100]}}, "holds 1,022 carriers"),
        ({"hardware": FOLTHRET, "network": {"hidden": [5000]}}, "the limit is 2,048"),
    ],
)
def test_refusals_name_the_cause(sections, message):
    with pytest.raises(FolthretError, match=re.escape(message)):
        parity_spec(**sections)
