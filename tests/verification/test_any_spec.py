"""Nets from all over the range of the settings, in RTL against the model."""

from itertools import product

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, reject, settings
from hypothesis import strategies as st
from support.benches import checked

from folthret.errors import FolthretError
from folthret.pymodel import model
from folthret.sim import Scoreboard, simulate
from folthret.spec import Controls, Rate, Spec, initial_state
from verification import soak
from verification.bench import STALL, check, rows
from verification.mutate import CORES
from verification.specs import any_spec


@st.composite
def specs(draw, architecture):
    try:
        return any_spec(lambda options: draw(st.sampled_from(options)), architecture)
    except FolthretError:
        reject()


@pytest.mark.parametrize("architecture", ["lanes", "folthret"])
@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=6,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(st.data())
def test_any_spec_is_bit_exact(architecture, data):
    with simulate(data.draw(specs(architecture)), stall=STALL) as core:
        assert check(core, steps=8, samples=2, drill_steps=0) == 16


def test_each_rate_at_every_shift_in_a_core():
    spec = Spec.create(1, 1, network={"hidden": [1]})
    with checked(spec) as bench:
        for shift in [-128, *range(-24, 28), 127]:
            bench.load(initial_state(spec))
            bench.set_controls(Controls(*[Rate(19, shift)] * 3, momentum=0, frozen=0))
            bench.train(*rows(spec, 1, seed=0))
            bench.state()


def test_the_error_sum_carries_into_its_second_register():
    spec = Spec.create(1, 8, network={"hidden": []}, formats={"signal_bits": 24})
    with checked(spec) as bench:
        bench.train(np.zeros((200, 1), int), np.full((200, 8), spec.formats.signal.low))
        assert bench.counters().error_sum >> 32 == 2


def test_a_full_r_line_is_counted():
    pool = CORES["folthret"]["pool"]
    net = pool.rewired(Spec.create(1, 3, network={"hidden": [], "output": "linear"}))
    signal = net.formats.signal
    targets = np.array(list(product([signal.low, signal.high], repeat=3)))
    with simulate(pool) as core:
        core.rewire(net, initial_state(net))
        bench = Scoreboard(core, model(net))
        bench.train(0 * targets[:, :1], targets)
        assert bench.counters().saturations > 0


def test_the_nets_of_the_soak_reach_the_limits_and_the_rare_settings():
    lanes, folthrets = (
        [soak.seeded_spec(n, each) for n in range(300)] for each in ("lanes", "folthret")
    )
    for nets in (lanes, folthrets):
        assert {4, 24} <= {spec.formats.signal.bits for spec in nets}
        assert {4, 32} <= {spec.formats.weight.bits for spec in nets}
        assert any(spec.pins.weight_frac is not None for spec in nets)
        assert any(spec.input_k != spec.network.k for spec in nets)
    assert any(spec.lanes > 8 for spec in lanes)
    assert any(spec.hardware.elements for spec in folthrets)
    assert {spec.carriers.period % 2 for spec in folthrets} == {0, 1}


@pytest.mark.slow
def test_a_short_soak(capsys):
    soak.main(["--architecture=lanes", "--icarus=1", "--verilator=0", "--steps=500"])
    assert capsys.readouterr().out.splitlines() == [
        "lanes: 1 nets on icarus, 16 steps, no mismatch",
        "lanes: 500 steps on one net, no mismatch",
    ]
