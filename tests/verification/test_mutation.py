"""The bench that users get finds planted faults, and the judges of the survivors are sound."""

import re
from collections import Counter

import pytest

from folthret import hdl
from folthret.errors import VerificationError
from folthret.sim import simulate
from folthret.spec import Spec
from verification.bench import STALL, check
from verification.equivalence import harmless
from verification.faults import applied, draw
from verification.mutate import CORES, judge
from verification.survivors import Fate, is_padding, resets_to_power_on

SMALL = Spec.create(2, 1, network={"hidden": [3]}, formats={"table_bits": 2}, hardware={"lanes": 2})


def test_faults_are_seeded_real_and_of_every_kind():
    verilog = hdl.verilog(SMALL)
    faults = draw(verilog, 70, seed=0)
    assert faults == draw(verilog, 70, seed=0) != draw(verilog, 70, seed=1)
    assert list(Counter(each.kind for each in faults).values()) == [10] * 7
    assert len({applied(verilog, each) for each in faults} - {verilog}) == 70
    assert len({each.site.module for each in faults}) > 10


@pytest.mark.parametrize(
    "spec", [spec for cores in CORES.values() for spec in cores.values()], ids=str
)
def test_reset_gives_the_values_of_power_on(spec):
    verilog = hdl.verilog(spec)
    assert resets_to_power_on(verilog)
    assert not resets_to_power_on(verilog.replace("      booked <= 2'd0;", "      booked <= 2'd1;"))


def test_only_words_of_no_unit_count_as_padding():
    verilog = hdl.verilog(SMALL)
    words = [each for each in draw(verilog, 7 * 24, seed=0) if each.kind == "memory"]
    padding = [each.site.text for each in words if is_padding(SMALL, verilog, each)]
    assert padding == ["24'h0"] * 7


@pytest.mark.slow
def test_a_seeded_few_are_caught_and_none_of_those_is_called_equivalent():
    fates = dict(judge(SMALL, 21, seed=0, reruns=0))
    caught = [fault for fault, fate in fates.items() if fate == Fate.CAUGHT]
    assert len(caught) >= 14
    assert not list(harmless(SMALL, hdl.verilog(SMALL), caught[:8]))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("hidden", "pattern", "replacement"),
    [
        ([], r"rest_over <= rest_left == 1'b1", "rest_over <= 1'b1"),
        ([1], r"drain <= (.*);", r"drain <= (\1) & ~64'sh1000;"),
        ([1], r"dropped <= 32'd0;(?=\s+saturations)", ""),
        ([1], r"(access_hold <= .*)== 4'd13", r"\1== 4'd0"),
    ],
    ids=[
        "a short rest",
        "a low bit of the sum",
        "a counter with no reset",
        "a live read that waits",
    ],
)
def test_rare_faults(hidden, pattern, replacement, tmp_path):
    spec = Spec.create(1, 1, network={"hidden": hidden})
    broken, places = re.subn(pattern, replacement, hdl.verilog(spec))
    assert places == 1
    (tmp_path / "core.v").write_text(broken)
    with simulate(spec, verilog=tmp_path / "core.v", stall=STALL) as core:
        with pytest.raises(VerificationError, match="mismatch at step"):
            check(core, steps=8)
