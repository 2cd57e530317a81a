"""Exported cores under other people's masters, under the kit, and in the shipped example."""

import subprocess
import sys
from pathlib import Path

import pytest
from support.exports import KINDS, run_bench, tiny_net

EXAMPLE = Path(__file__).parents[2] / "examples/wrapper/test_flower_sensor.py"
PAIR = """
module inner(input clk, input rst);
`include "right_instance.vh"
endmodule
module top(input clk, input rst);
`include "left_instance.vh"
inner inner(.clk(clk), .rst(rst));
endmodule
"""
SLOW = [pytest.param(*kind, marks=pytest.mark.slow) for kind in KINDS[1:3]]


@pytest.mark.parametrize(("architecture", "bus"), [KINDS[0], *SLOW, KINDS[3]])
def test_standard_masters(tmp_path, architecture, bus):
    run_bench("masters", tmp_path, [tiny_net(architecture, bus)])


def test_two_cores_in_one_design(tmp_path):
    left, right = tiny_net(inputs=3, name="left"), tiny_net("folthret", "wishbone", name="right")
    run_bench("pair", tmp_path, [left, right], PAIR)


@pytest.mark.slow
def test_a_pool_is_rewired(tmp_path):
    run_bench("pool", tmp_path, [tiny_net("folthret", elements=8)])


@pytest.mark.slow
def test_the_example_runs_as_it_is(tmp_path):
    done = subprocess.run([sys.executable, EXAMPLE], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PASS=1 FAIL=0" in done.stdout


def test_cocotb_is_imported_only_for_the_kit():
    code = "import sys, folthret.sim as s; print('cocotb' in sys.modules, s.Kit.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False Kit\n"
