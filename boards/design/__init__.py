"""The design that every board runs: a core, a memory for jobs, and the link to the host."""

from dataclasses import dataclass
from importlib.resources import files

import jinja2
from amaranth.utils import ceil_log2

from folthret import hdl
from folthret.boards.design.endpoint import Endpoint
from folthret.spec import Spec, State

#: The link works a bit at a time, and gives the memory part of a byte's time to answer.
LEAST_DIVISOR, MOST_BANKS = 4, 24


@dataclass(frozen=True)
class JobMemory:
    """Banks of 16-bit cells. `bank_cells` is a power of two, and `style` Yosys's `ram_style`."""

    banks: int
    bank_cells: int
    style: str = "block"

    @property
    def cells(self) -> int:
        return self.banks * self.bank_cells

    @property
    def latency(self) -> int:
        return self.banks + 2


def top_name(spec: Spec) -> str:
    """The module with the ports `clk`, `rst`, `rx`, `tx` and `busy`."""
    return f"{spec.hardware.name}_board"


def sources(spec: Spec, state: State | None, memory: JobMemory, divisor: int) -> dict[str, str]:
    """The design's Verilog files by name. A bit on the UART lasts `divisor` cycles."""
    spec, top = spec.changed(hardware={"bus": "wishbone"}), top_name(spec)
    endpoint = Endpoint(spec, memory.cells, memory.latency, divisor)
    template = files(__package__).joinpath("board.v.j2").read_text(encoding="utf-8")
    board = jinja2.Template(template, trim_blocks=True, keep_trailing_newline=True).render(
        top=top,
        spec=spec,
        divisor=divisor,
        memory=memory,
        address_bits=ceil_log2(memory.cells),
        bank_bits=ceil_log2(memory.bank_cells),
        link_ports=endpoint.signature.members,
        core_ports={name: port.shape for name, port in hdl.core_signature(spec).members.items()},
    )
    return {
        "core.v": hdl.verilog(spec, state),
        "link.v": hdl.convert(endpoint, f"{top}_link", "the board's end of the host link"),
        "board.v": board,
    }
