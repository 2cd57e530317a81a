"""From a plan to a bitstream, or to a project for the vendor's tools."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from amaranth import ClockDomain, ClockSignal, Instance, Module, ResetSignal, Signal
from amaranth.lib import io

from folthret.boards import design, toolchain
from folthret.boards.board import Board
from folthret.boards.estimate import Use
from folthret.boards.fit import Plan
from folthret.boards.toolchain import TIMING_LOG, Routed
from folthret.errors import FolthretError
from folthret.host.protocol import BAUD
from folthret.sim import tools
from folthret.spec import State

TOP = "top"
SYNTHESIS_LOG = f"{TOP}.rpt"

#: How far the UART's rate may be from the host's.
_BAUD_TOLERANCE = 0.02
#: The share of the logic cells from which a design is hard to route.
_CROWDED = 1 / 3


@dataclass(frozen=True)
class Project:
    """The files that the tools read, and the commands that make a bitstream of them."""

    board: Board
    clock_mhz: float
    files: dict[str, str]
    commands: list[list[str]]

    @property
    def bitstream(self) -> str | None:
        """The bitstream's name, unless only the vendor's tools can make it."""
        suffix = self.board.family.suffix
        return TOP + suffix if suffix else None


def prepare(plan: Plan, state: State | None = None, clock_mhz: float | None = None) -> Project:
    """The project for a plan. The core starts with `state`."""
    board, platform = plan.board, plan.board.open_platform()
    own_mhz = platform.default_clk_frequency / 1e6
    if clock_mhz is None:
        clock_mhz = own_mhz if plan.spec.is_folthret else board.lanes_mhz or own_mhz
    divisor = _divisor(clock_mhz)
    top = _top(plan, platform, own_mhz, clock_mhz)
    placing: tuple[str, ...] = ()
    if plan.estimate.luts > _CROWDED * board.luts:
        family = board.family
        placing = family.crowded_options + family.unhurried_options * (clock_mhz <= own_mhz)
    options: dict[str, Any] = {
        "script_after_read": "\n".join(board.family.prelude).format(top=TOP),
        "synth_opts": board.family.synth_options,
        "nextpnr_opts": [*toolchain.NEXTPNR_OPTIONS, *placing, "--freq", f"{clock_mhz:g}"],
    }
    for name, text in design.sources(plan.spec, state, plan.memory, divisor).items():
        platform.add_file(name, text)
    files = dict(platform.prepare(top, TOP, emit_src=False, **options).files)
    commands = json.loads(files.pop(f"build_{TOP}.json"))["commands"]
    # Amaranth's scripts name programs that may not be there; `top.tcl` is all that Vivado needs.
    for name in (f"build_{TOP}.sh", f"build_{TOP}.bat", f"{TOP}.debug.v"):
        del files[name]
    return Project(board, clock_mhz, files, [_modernised(command) for command in commands])


def implement(
    project: Project, announce: Callable[[str], None] | None = None
) -> tuple[Routed, dict[str, bytes]]:
    """Run the tools; return nextpnr's figures, and the logs and the bitstream by name."""
    assert project.bitstream
    with toolchain.workspace(project.files) as folder:
        toolchain.run(project.commands, folder, announce)
        names = SYNTHESIS_LOG, TIMING_LOG, project.bitstream
        return Routed.read(folder), {name: (folder / name).read_bytes() for name in names}


def synthesise(project: Project) -> Use:
    """Check a Vivado project with Yosys, and count what it makes of it."""
    sources = {name: text for name, text in project.files.items() if name.endswith(".v")}
    script = f"{project.board.family.script(TOP)}; check -assert"
    cells = toolchain.count_cells(sources, script)
    luts = sum(count for name, count in cells.items() if name.startswith(("LUT", "SRL")))
    luts += 4 * (cells.get("RAM32M", 0) + cells.get("RAM64M", 0))
    return Use(
        luts, cells.get("DSP48E1", 0), cells.get("RAMB18E1", 0) + 2 * cells.get("RAMB36E1", 0)
    )


def program(board: Board, bitstream: Path) -> None:
    """Load a bitstream into the board that is plugged in."""
    with toolchain.workspace({}) as folder:
        tools.run([*board.programmer, str(bitstream.resolve())], folder)


def _divisor(clock_mhz: float) -> int:
    exact = clock_mhz * 1e6 / BAUD
    if (
        not design.LEAST_DIVISOR <= exact < math.inf
        or abs(round(exact) / exact - 1) > _BAUD_TOLERANCE
    ):
        raise FolthretError(
            f"a clock of {clock_mhz:g} MHz cannot time the UART's {BAUD:,} baud; choose a whole"
            f" number of MHz, at least {design.LEAST_DIVISOR * BAUD / 1e6:g}"
        )
    return round(exact)


def _top(plan: Plan, platform: Any, own_mhz: float, clock_mhz: float) -> Module:
    """The design on the board's pins. The first LED shows that a job is running."""
    pll, reference = None, Signal()
    if clock_mhz != own_mhz:
        if not plan.board.family.pll:
            raise FolthretError(
                f"{plan.board.name} runs at its own {own_mhz:g} MHz; leave out --clock"
            )
        pll = plan.board.family.pll(reference, own_mhz, clock_mhz)
    m = Module()
    if pll:
        m.domains.sync = ClockDomain()
        m.submodules.pll = pll
        m.submodules.clock = clock = io.Buffer("i", platform.request(platform.default_clk, dir="-"))
        m.d.comb += reference.eq(clock.i)
    uart = platform.request("uart", dir="-")
    m.submodules.rx = rx = io.Buffer("i", uart.rx)
    m.submodules.tx = tx = io.Buffer("o", uart.tx)
    m.submodules.led = led = io.Buffer("o", platform.request("led", dir="-"))
    m.submodules.board = Instance(
        design.top_name(plan.spec),
        i_clk=ClockSignal(),
        i_rst=ResetSignal(allow_reset_less=True),
        i_rx=rx.i,
        o_tx=tx.o,
        o_busy=led.o,
    )
    return m


def _modernised(command: list[str]) -> list[str]:
    """Amaranth still calls nextpnr-gowin, whose successor takes two of its options another way."""
    if command[0] != "nextpnr-gowin":
        return command
    command = ["nextpnr-himbaechel-gowin", *command[1:]]
    for option in ("family", "cst"):
        place = command.index(f"--{option}")
        command[place : place + 2] = "--vopt", f"{option}={command[place + 1]}"
    return command
