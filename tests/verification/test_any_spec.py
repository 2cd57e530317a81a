"""Nets from all over the range of the settings, in RTL against the model."""

import pytest
from hypothesis import HealthCheck, Phase, given, reject, settings
from hypothesis import strategies as st

from folthret.errors import FolthretError
from folthret.sim import simulate
from verification import soak
from verification.bench import STALL, check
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
        assert check(core, steps=8, samples=2) == 16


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
