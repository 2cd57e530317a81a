"""Yosys, nextpnr and the packers: finding them, running them and reading their reports."""

import json
import os
import re
import shutil
import sysconfig
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from folthret.errors import FolthretError
from folthret.sim import tools

#: nextpnr writes its figures here, and leaves the verdict on timing to us.
NEXTPNR_OPTIONS = ("--report", "report.json", "--timing-allow-fail")

#: No core uses a word that it reads while writing it, so RAMs need no logic to define that case.
SYNTH_OPTIONS = "-no-rw-check"

TIMING_LOG = "top.tim"

#: nextpnr's names for each resource, and how many of it each stands for.
_RESOURCES = (
    {"ICESTORM_LC": 1, "TRELLIS_COMB": 1, "LUT4": 1},
    {"ICESTORM_DSP": 1, "MULT18X18D": 1, "MULT9X9": 1, "MULT18X18": 1, "MULT36X36": 4},
    {"ICESTORM_RAM": 1, "DP16KD": 1, "BSRAM": 1},
)


@dataclass(frozen=True)
class Routed:
    """What nextpnr reports. `luts` counts logic cells, with those of carry chains and LUT RAM."""

    fmax_mhz: float
    luts: int
    dsps: int
    brams: int

    @classmethod
    def read(cls, folder: Path) -> "Routed":
        report = json.loads((folder / "report.json").read_bytes())
        fmax = min(clock["achieved"] for clock in report["fmax"].values())
        # On Gowin the report leaves out some cells that the log counts as taken.
        log = (folder / TIMING_LOG).read_text(errors="replace")
        used = {name: int(count) for name, count in re.findall(r"(\w+): +(\d+)/ *\d+ +\d+%", log)}
        counts = (sum(n * used.get(name, 0) for name, n in each.items()) for each in _RESOURCES)
        return cls(round(fmax, 2), *counts)


def locate(names: Sequence[str]) -> list[str]:
    """The native programs if all are on the PATH, and else those of the `fpga` extra."""
    native = [path for name in names if (path := shutil.which(name))]
    if len(native) == len(names):
        return native
    folders = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    found = []
    for name in names:
        path = shutil.which(f"yowasp-{name}", path=folders) or shutil.which(name, path=folders)
        if not path:
            raise FolthretError(f"{name} comes with the fpga extra: pip install 'folthret[fpga]'")
        found.append(path)
    return found


@contextmanager
def workspace(files: Mapping[str, str]) -> Iterator[Path]:
    """A temporary folder that holds `files`. YoWASP programs need paths relative to it."""
    with tempfile.TemporaryDirectory(prefix="folthret-") as name:
        for file, text in files.items():
            tools.write(Path(name, file), text)
        yield Path(name)


def run(
    commands: Sequence[Sequence[str]], folder: Path, announce: Callable[[str], None] | None = None
) -> None:
    """Run each command in `folder`. `announce` is told each program's name as it starts."""
    programs = locate([command[0] for command in commands])
    for program, (name, *arguments) in zip(programs, commands, strict=True):
        if announce:
            announce(name)
        tools.run([program, *arguments], folder)


def yosys(script: str) -> list[str]:
    """The command that runs a Yosys script."""
    return ["yosys", "-q", "-l", "yosys.log", "-p", script]


def count_cells(sources: Mapping[str, str], script: str) -> dict[str, int]:
    """Cells by type, after Yosys has read the Verilog `sources` and run `script`."""
    with workspace(sources) as folder:
        steps = f"read_verilog {' '.join(sources)}; {script}; tee -q -o cells.json stat -json"
        run([yosys(steps)], folder)
        return json.loads((folder / "cells.json").read_bytes())["design"]["num_cells_by_type"]
