"""Verilator with a compiled loop, for long runs."""

import ctypes
import os
import tempfile
from importlib.resources import files
from pathlib import Path

import numpy as np

from folthret.sim import tools
from folthret.sim.simulation import Beats, Simulation, hang, patience, pin_names
from folthret.spec import Spec
from folthret.spec.fixed import Array


def compile_library(verilog: str, top: str, harness: str, *flags: str) -> ctypes.CDLL:
    """Verilate `top` as the class `Vcore`, and load it with the C++ `harness`."""
    tools.require("verilator", "make", "g++")
    with tempfile.TemporaryDirectory(prefix="folthret-") as name:
        folder = Path(name)
        tools.write(folder / "core.v", verilog)
        tools.write(folder / "harness.cpp", harness)
        command = ["verilator", "--cc", "--exe", "--build", "-j", str(os.cpu_count() or 1)]
        command += ["--prefix", "Vcore", "--top-module", top]
        command += ["-Wno-fatal", "-O3", "--x-assign", "fast"]
        command += ["-CFLAGS", "-fPIC -fvisibility=hidden", "-LDFLAGS", "-shared", "-o", "core.so"]
        command += ["-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-O0", *flags, "core.v", "harness.cpp"]
        tools.run(command, folder)
        return ctypes.CDLL(str(folder / "obj_dir" / "core.so"))


def _pointer(array: Array) -> ctypes.c_void_p:
    return array.ctypes.data_as(ctypes.c_void_p)


class Verilator(Simulation):
    """Simulates exported Verilog in this process."""

    def __init__(self, spec: Spec, verilog: str, waves: Path | None = None) -> None:
        super().__init__(spec)
        self._patience = patience(spec)
        flags = [
            "-CFLAGS",
            f"-DAXI_LITE={spec.hardware.bus == 'axi-lite':d} -DSTREAM_BITS={spec.stream_bits}",
        ]
        harness = files(__package__).joinpath("loop.cpp").read_text(encoding="utf-8")
        self._inputs, self._outputs = pin_names(spec)
        for macro, names in (("INPUTS", self._inputs), ("OUTPUTS", self._outputs)):
            harness = f"#define {macro}(X) {' '.join(f'X({name})' for name in names)}\n{harness}"
        self._library = compile_library(
            verilog, spec.hardware.name, harness, *flags, *(["--trace"] if waves else [])
        )
        self._library.open_core.restype = ctypes.c_void_p
        self.power_on(waves)

    def power_on(self, waves: Path | None = None) -> None:
        """Start a new core, as after `close`, without compiling again."""
        self._core = ctypes.c_void_p(
            self._library.open_core(self._patience, os.fsencode(waves or ""))
        )
        self.reset()

    def reset(self, after_cycles: int = 0) -> None:
        self._library.reset_core(self._core, after_cycles)

    def cycle(self, levels: dict[str, int]) -> dict[str, int]:
        words = np.array([levels.get(name, 0) for name in self._inputs + self._outputs], np.uint32)
        self._library.run_cycle(self._core, _pointer(words))
        return dict(zip(self._outputs, words[len(self._inputs) :].tolist(), strict=True))

    def _access(self, address: int, words: Array, write: bool) -> None:
        if not self._library.access_register(
            self._core, address, write, _pointer(words), len(words)
        ):
            raise hang(self._patience, "answer on the register bus")

    def read(self, address: int, count: int) -> Array:
        words = np.zeros(count, dtype=np.uint32)
        self._access(address, words, write=False)
        return words

    def write(self, address: int, words: Array) -> None:
        self._access(address, np.array(words, dtype=np.uint32), write=True)

    def exchange(self, sent: Beats, result_pauses: Array) -> Beats:
        given = [np.ascontiguousarray(each, dtype=np.int32) for each in (*sent, result_pauses)]
        got = Beats(
            *(np.zeros(len(result_pauses), dtype=kind) for kind in (np.int32, np.int32, np.int64))
        )
        counts = ctypes.c_int64(len(sent.words)), ctypes.c_int64(len(result_pauses))
        if not self._library.exchange(self._core, *counts, *map(_pointer, (*given, *got))):
            raise hang(self._patience, "word on either stream")
        return got

    def close(self) -> None:
        self._library.close_core(self._core)
        self._core = ctypes.c_void_p()
