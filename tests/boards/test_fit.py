"""Planning a build, and all that `build` refuses before it starts the tools."""

import dataclasses
import re
import shlex

import pytest
from support.commands import refusal

import folthret
from folthret import hdl
from folthret.boards import BOARDS, flow, toolchain
from folthret.boards.fit import fit
from folthret.config import parse_assignment
from folthret.errors import FolthretError
from folthret.workflows.source import open_source


def spec_of(source, *settings):
    return open_source(source, None, dict(map(parse_assignment, settings))).project().start.spec


def test_lanes_are_chosen_to_fit():
    plan = fit(spec_of("digits", "network.hidden=[16]"), BOARDS["icebreaker"], choose_lanes=True)
    assert (plan.spec.lanes, plan.estimate.dsps) == (2, 5)
    plan = fit(spec_of("digits"), BOARDS["ulx3s-85f"], 1348, choose_lanes=True)
    assert (plan.spec.lanes, plan.estimate.dsps) == (32, 65)
    assert plan.replay_rows >= 1348


def test_only_a_crowded_design_changes_the_placer():
    def options(source, clock_mhz=None):
        plan = fit(spec_of(source, "hardware.architecture=folthret"), BOARDS["ulx3s-85f"])
        return " ".join(flow.prepare(plan, clock_mhz=clock_mhz).commands[1])

    assert "--placer static --no-tmdriv" in options("parity8")
    assert "--placer static --freq 50" in options("parity8", 50)
    assert "--placer" not in options("xor")


@pytest.mark.parametrize(("source", "is_slow"), [("xor", False), ("digits", True)])
def test_a_long_build_says_so_first(source, is_slow, tmp_path):
    said = []

    def until_the_tools_start(line):
        if line.startswith("running"):
            raise KeyboardInterrupt
        said.append(line)

    with pytest.raises(KeyboardInterrupt):
        folthret.build(source, "ulx3s-85f", tmp_path, announce=until_the_tools_start)
    assert any("ten minutes" in line for line in said) == is_slow


def test_a_set_that_cannot_fit_leaves_the_memory_small():
    plan = fit(spec_of("digits"), BOARDS["ulx3s-85f"], 60_000)
    assert plan.memory.cells == 8192


@pytest.mark.parametrize(
    ("source", "board", "settings", "cause"),
    [
        ("iris", "icebreaker", ["hardware.lanes=8"], "17 DSPs of 8"),
        ("digits", "icebreaker", ["network.hidden=[200]"], "block RAMs of 30"),
        ("digits", "tang-nano-9k", ["network.hidden=[2000,2000]"], "block RAMs of 26"),
        ("parity8", "tang-nano-9k", ["hardware.architecture=folthret"], "143 DSPs of 20"),
        (
            "xor",
            "ulx3s-85f",
            ["hardware.architecture=folthret", "hardware.elements=50"],
            "200 DSPs",
        ),
    ],
)
def test_a_refusal_names_settings_that_do_fit(source, board, settings, cause, here):
    message = refusal("build", source, "--board", board, *(f"--set={each}" for each in settings))
    assert cause in message
    assert not list(here.iterdir())
    for advice in re.split("This fits[^:]*: ", message)[1].split("; or "):
        fit(spec_of(source, *settings, *shlex.split(advice)[1::2]), BOARDS[board])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--board", "icebraker"], "did you mean icebreaker"),
        (["--board", "icebreaker", "--clock", "24"], "runs at its own 12 MHz"),
        (["--board", "ulx3s-85f", "--clock", "77"], "the PLL cannot make 77 MHz"),
        (["--board", "ulx3s-85f", "--clock", "nan"], "cannot time the UART"),
        (["--board", "ulx3s-85f", "--clock", "0"], "cannot time the UART"),
        (["--board", "arty-a7", "--program"], "cannot program arty-a7"),
    ],
)
def test_bad_options_are_refused(words, message, here):
    assert message in refusal("build", "xor", *words)


def test_a_missing_programmer_is_found_before_the_build(here, monkeypatch):
    monkeypatch.setenv("PATH", str(here))
    assert "iceprog is not installed" in refusal("build", "xor", "--board=icebreaker", "--program")


def test_a_users_file_is_not_overwritten(here):
    (here / "core.v").write_text("mine")
    assert "folthret did not write it" in refusal("build", "xor", "--board=icebreaker", "-o", here)


@pytest.mark.parametrize("name", BOARDS)
def test_a_project_holds_the_very_verilog_that_is_exported(name):
    spec = spec_of("xor", "hardware.lanes=1", "hardware.bus=wishbone")
    assert flow.prepare(fit(spec, BOARDS[name])).files["core.v"] == hdl.verilog(spec)


def test_another_board_takes_a_few_lines():
    platform = "amaranth_boards.ulx3s.ULX3S_25F_Platform"
    board = dataclasses.replace(BOARDS["ulx3s-85f"], platform=platform, dsps=28, brams=56)
    plan = fit(spec_of("digits"), board, choose_lanes=True)
    assert plan.spec.lanes == 11
    assert "--25k" in flow.prepare(plan).commands[1]


def test_native_tools_are_used_only_as_a_whole_set(here, monkeypatch):
    monkeypatch.setenv("PATH", str(here))
    (here / "yosys").touch(0o755)
    assert toolchain.locate(["yosys"]) == [str(here / "yosys")]
    assert all("yowasp-" in path for path in toolchain.locate(["yosys", "icepack"]))
    with pytest.raises(FolthretError, match=r"pip install 'folthret\[fpga\]'"):
        toolchain.locate(["nextpnr-nexus"])
