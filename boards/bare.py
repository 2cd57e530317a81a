"""Measurements of a core alone, with no board design around it."""

import numpy as np

from folthret import hdl
from folthret.boards import toolchain
from folthret.boards.families import ECP5
from folthret.boards.toolchain import Routed
from folthret.spec import Spec, State


def route_core(
    spec: Spec, state: State | None = None, *, clock_mhz: float = 100, seed: int = 1
) -> Routed:
    """Place and route the core on an ECP5 85F of speed grade 6, aiming at `clock_mhz`.

    Its Fmax covers every path between registers, those through multipliers included.
    """
    synth = f"{ECP5.script(spec.hardware.name)}; write_json core.json"
    route = ["nextpnr-ecp5", "--85k", "--package", "CABGA381", "--speed", "6"]
    route += ["--json", "core.json", "--freq", str(clock_mhz), "--seed", str(seed)]
    route += ["--log", toolchain.TIMING_LOG, *ECP5.crowded_options]
    commands = [
        toolchain.yosys(f"read_verilog core.v; {synth}"),
        [*route, *toolchain.NEXTPNR_OPTIONS],
    ]
    with toolchain.workspace({"core.v": hdl.verilog(spec, state)}) as folder:
        toolchain.run(commands, folder)
        return Routed.read(folder)


def count_multipliers(spec: Spec) -> int:
    """The multipliers that Yosys finds in the core's Verilog, of whatever width."""
    # Yosys takes minutes to read a large net's weights, and none to read zeros.
    blank = State.from_words(spec, np.zeros(spec.state_words, np.int32))
    script = f"hierarchy -top {spec.hardware.name}; proc; flatten; opt_expr; opt_clean"
    return toolchain.count_cells({"core.v": hdl.verilog(spec, blank)}, script).get("$mul", 0)
