"""Gotanda's scaling law, in RTL."""

from dataclasses import replace

import numpy as np
import pytest
from support.nets import random_samples

from folthret.sim import simulate
from folthret.spec import Rate, Spec, initial_weights, to_weights

ROOMY = {"signal_bits": 22, "signal_frac": 16, "weight_bits": 32, "weight_frac": 26}
ROOMY |= {"operand_bits": 24, "momentum_bits": 32, "error_frac": 17}
ROOMY |= {"delta_bits": 24, "delta_frac": 18, "step_bits": 24, "step_frac": 20, "table_bits": 11}


def net(k, architecture="lanes", bias_drive="one", formats=None):
    return Spec.create(
        3,
        2,
        network={"hidden": [3], "k": k, "bias_drive": bias_drive},
        learning={"eta": 0.5, "mu": 0.25, "init_width": 1},
        formats=formats or {},
        hardware={"architecture": architecture},
    )


def trained(spec, shifts=None, steps=12):
    """The state after some steps. `shifts` are added to those of η and μ at k = 1."""
    with simulate(spec) as core:
        if shifts:
            one = net(1).controls
            eta, mu = (
                Rate(r.mantissa, r.shift + n)
                for r, n in zip((one.eta, one.mu), shifts, strict=True)
            )
            core.set_controls(replace(one, eta_input=eta, eta=eta, mu=mu))
        core.train(*random_samples(spec, steps))
        return core.state()


@pytest.mark.parametrize(
    ("architecture", "bias_drive", "scales"),
    [("lanes", "one", [0.5, 2, 4, 16]), ("lanes", "k", [4]), ("folthret", "one", [2, 4])],
)
def test_powers_of_two_go_through_the_same_integers(architecture, bias_drive, scales):
    wanted = trained(net(1, architecture)).sha256()
    assert [trained(net(k, architecture, bias_drive)).sha256() for k in scales] == [wanted] * len(
        scales
    )


@pytest.mark.parametrize("architecture", ["lanes", "folthret"])
def test_only_the_right_shifts_do(architecture):
    wanted = trained(net(1, architecture)).sha256()
    same = [
        trained(net(2, architecture), each).sha256() == wanted
        for each in [(4, 2), (2, 4), (4, 4), (0, 0)]
    ]
    assert same == [True, False, False, False]


def learnt_at_unit_scale(k, shifts):
    """What training added to the weights, with the binary points pinned, brought back to k = 1."""
    spec = net(k, formats=ROOMY)
    after, before = to_weights(spec, trained(spec, shifts, steps=40)), initial_weights(spec)
    changes = [new - old for new, old in zip(after.weights, before.weights, strict=True)]
    return np.concatenate([(each * [k, k, k, 1]).ravel() for each in changes])


@pytest.mark.parametrize("s", [1, 2])
def test_with_pinned_points_the_shifts_rise_by_4s_and_2s(s):
    assert net(2**s, formats=ROOMY).formats.as_pins() == net(1, formats=ROOMY).formats.as_pins()
    wanted = learnt_at_unit_scale(1, (0, 0))

    def distance(shifts):
        return np.linalg.norm(learnt_at_unit_scale(2**s, shifts) - wanted) / np.linalg.norm(wanted)

    assert distance((4 * s, 2 * s)) < 0.005
    assert distance((2 * s, 4 * s)) > 0.5
    assert distance((0, 0)) > 0.5
