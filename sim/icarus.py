"""Icarus Verilog, with the cocotb bench in a process of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from itertools import groupby
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import cocotb_tools.config
import find_libpython

from folthret.errors import FolthretError
from folthret.sim import tools
from folthret.sim.simulation import Forwarding
from folthret.spec import Spec

_DUMP = """`timescale 1ns / 1ps
module dump_waves;
  initial begin $dumpfile("waves.vcd"); $dumpvars(0, {top}); end
endmodule
"""


class Icarus(Forwarding):
    """Simulates exported Verilog. The simulator ends with this object, or with this process."""

    def __init__(self, spec: Spec, verilog: str, waves: Path | None = None) -> None:
        super().__init__(spec)
        self._spec, self._waves = spec, waves
        with ExitStack() as stack:
            self._folder = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="folthret-"))
            )
            top = spec.hardware.name
            tools.write(self._folder / "core.v", verilog + (_DUMP.format(top=top) if waves else ""))
            roots = ["-s", top, *(["-s", "dump_waves"] if waves else [])]
            tools.run(["iverilog", "-g2012", *roots, "-o", "core.vvp", "core.v"], self._folder)

            self._bench, theirs = Pipe()
            stack.enter_context(self._bench)
            with theirs:
                self._process = tools.start(
                    ["vvp", "-n", "-m", cocotb_tools.config.lib_entry("vpi", "icarus"), "core.vvp"],
                    self._folder,
                    env=_environment(top, theirs.fileno()),
                    pass_fds=[theirs.fileno()],
                )
            stack.callback(tools.stop, self._process)
            self._ask(spec, answered=False)
            self.reset()
            self._resources = stack.pop_all()

    def _ask(self, message: Any, answered: bool = True) -> Any:
        try:
            self._bench.send(message)
            return self._bench.recv() if answered else None
        except (EOFError, OSError):
            raise tools.failure(self._process, self._folder, "the Icarus simulation") from None

    def call(self, method: str, *arguments: Any) -> Any:
        reply = self._ask((method, arguments))
        if isinstance(reply, FolthretError):
            raise reply
        return reply

    def listen(self) -> None:
        """Record a Folthret's two lines from now on."""
        self.call("listen")

    def buses(self) -> list[tuple[str, list[int]]]:
        """Each period since the last call, as ("zw" or "r", its samples)."""
        period, periods = self._spec.carriers.period, []
        for name, run in groupby(self.call("heard"), key=lambda heard: heard[0]):
            samples = [sample for _, sample in run]
            periods += [(name, samples[n : n + period]) for n in range(0, len(samples), period)]
        return periods

    def close(self) -> None:
        with self._resources:
            self._bench.close()
            if self._waves:
                # The bench ends when its pipe does, and only then is the dump complete.
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(timeout=10)
                shutil.move(self._folder / "waves.vcd", self._waves)
                self._waves = None


def _environment(top: str, host_fd: int) -> dict[str, str]:
    library = find_libpython.find_libpython()
    if library is None:
        raise FolthretError(
            "cocotb needs Python's shared library, which this Python lacks; install it (as in"
            " `apt install python3-dev`), or use another simulator with --on"
        )
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("COCOTB_")
    }
    return inherited | {
        "GPI_USERS": f"{library};{cocotb_tools.config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "COCOTB_TOPLEVEL": top,
        "COCOTB_TEST_MODULES": "folthret.sim.bench",
        "COCOTB_REWRITE_ASSERTION_FILES": "",
        "FOLTHRET_HOST_FD": str(host_fd),
    }
