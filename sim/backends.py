"""Start a core in a simulator."""

import shutil
from pathlib import Path

from folthret import hdl
from folthret.errors import FolthretError
from folthret.host import Driver
from folthret.sim.backdoor import BackdoorDriver
from folthret.sim.embedded import Embedded
from folthret.sim.icarus import Icarus
from folthret.sim.simulation import Simulation
from folthret.sim.verilator import Verilator
from folthret.spec import Spec, State

SIMULATORS = ("icarus", "verilator", "amaranth")


def default_simulator() -> str:
    """Icarus if it is installed, and else the simulator that comes with Amaranth."""
    return "icarus" if shutil.which("iverilog") else "amaranth"


def simulate(
    spec: Spec,
    backend: str = "icarus",
    state: State | None = None,
    *,
    verilog: Path | None = None,
    stall: float = 0.0,
    waves: Path | None = None,
) -> Driver:
    """A driver for a simulated core that starts with `state`. Close it, or use it in `with`.

    `verilog` is a file that has been exported already; Amaranth's simulator runs the design itself
    instead. `stall` is the share of words before which each stream pauses. `waves` is a VCD file.
    """
    if backend not in SIMULATORS:
        raise FolthretError(f"unknown simulator {backend!r}; choose from {', '.join(SIMULATORS)}")
    if not 0 <= stall <= 1:
        raise FolthretError(f"stall is {stall}; it must be from 0 to 1")
    simulation: Simulation
    if backend == "amaranth":
        simulation = Embedded(spec, state, waves)
    else:
        text = verilog.read_text(encoding="utf-8") if verilog else hdl.verilog(spec, state)
        simulation = (Icarus if backend == "icarus" else Verilator)(spec, text, waves)
        # Amaranth's simulator is too slow for what this lets in.
        simulation.built_for = spec
    simulation.stall = stall
    return (Driver if backend == "verilator" else BackdoorDriver)(spec, simulation)
