"""What the build needs to know of a board."""

from dataclasses import dataclass
from typing import Any

from folthret import extras
from folthret.boards.families import Family


@dataclass(frozen=True)
class Board:
    """A board whose Amaranth platform has a default clock, a `uart` and a `led`."""

    name: str
    #: The platform's class, as in "amaranth_boards.icebreaker.ICEBreakerPlatform".
    platform: str
    family: Family
    luts: int
    dsps: int
    brams: int
    #: The command that loads a bitstream, but for the file's name.
    programmer: tuple[str, ...] = ()
    #: 16-bit cells of an iCE40 UltraPlus's SPRAM, which then holds the jobs.
    spram_cells: int = 0
    #: The clock of a lane core, if the family has a PLL. Otherwise it is the board's own.
    lanes_mhz: float | None = None

    def open_platform(self) -> Any:
        module, _, name = self.platform.rpartition(".")
        return getattr(extras.require(module, "fpga"), name)()
