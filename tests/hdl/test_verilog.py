"""The exported file, as an engineer's tools see it."""

import re
import subprocess
import sys

import pytest
from amaranth.lib.wiring import Out
from support.nets import random_spec

from folthret.hdl import core_signature, verilog
from folthret.spec import Spec

SPECS = {
    "lanes": random_spec(4, hardware={"bus": "axi-lite"}),
    "narrow": random_spec(3, hardware={"bus": "wishbone"}),
    "smallest": Spec.create(1, 1, network={"hidden": []}),
    "clusters": Spec.create(
        2, 1, network={"hidden": [12]}, hardware={"lanes": 12, "update": "shift"}
    ),
    "folthret": random_spec(2, "folthret", widest=2),
    "pool": Spec.create(
        1, 1, network={"hidden": [1]}, hardware={"architecture": "folthret", "elements": 6}
    ),
}


@pytest.fixture(params=SPECS)
def exported(request, tmp_path):
    spec = SPECS[request.param]
    (tmp_path / "core.v").write_text(verilog(spec), encoding="ascii")
    return spec, tmp_path


def test_no_output_is_x_after_one_cycle_of_reset(exported):
    spec, folder = exported
    ports = core_signature(spec).members
    tied = "".join(
        f", .{name}({port.shape}'d0)" for name, port in ports.items() if port.flow != Out
    )
    outputs = ", ".join(f"core.{name}" for name, port in ports.items() if port.flow == Out)
    (folder / "bench.v").write_text(
        f"module bench; reg clk = 0, rst = 1; folthret_core core(.clk(clk), .rst(rst){tied});"
        f" initial repeat (40) begin #1 clk = 1; #1 clk = 0; rst = 0;"
        f' $display("%b", {{{outputs}}}); end endmodule'
    )
    for standard in ("-g2005", "-g2012"):
        subprocess.run(["iverilog", standard, "core.v", "bench.v"], cwd=folder, check=True)
        shown = subprocess.check_output(["vvp", "a.out"], cwd=folder, text=True)
        assert len(shown.split()) == 40
        assert set(shown) == set("01\n")


def test_verilator_lint_is_clean(exported):
    lint = subprocess.run(
        ["verilator", "--lint-only", "-Wall", "core.v"],
        cwd=exported[1],
        capture_output=True,
        text=True,
    )
    assert (lint.returncode, lint.stderr) == (0, "")


def test_the_bytes_depend_on_the_input_alone():
    script = "from folthret import hdl, spec; print(end=hdl.verilog(spec.Spec.create(3, 2)))"
    other = subprocess.check_output(
        [sys.executable, "-c", script], env={"PYTHONHASHSEED": "7"}, text=True
    )
    assert other == verilog(Spec.create(3, 2))
    assert ".py" not in other


def test_every_module_carries_the_prefix_and_every_name_is_plain():
    text = verilog(Spec.create(3, 2, hardware={"name": "left_net"}))
    top, *others = re.findall(r"^module (\S+)", text, re.MULTILINE)
    assert top == "left_net"
    assert len(others) > 10
    assert all(name.startswith("left_net__") for name in others)
    assert not re.search(r"\\|\b_\d+_\b|always @\*", text)
