"""FPGA families: what their multipliers and RAMs hold, and what their tools need."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from amaranth import Elaboratable, Value

from folthret.boards.pll import ecp5_pll
from folthret.boards.toolchain import SYNTH_OPTIONS


@dataclass(frozen=True)
class Ram:
    """A kind of RAM block, and what Yosys reckons that one costs against a flip-flop."""

    #: (depth, width, bits that can be written apart) for each way to set it up.
    shapes: tuple[tuple[int, int, int], ...]
    cost: int


@dataclass(frozen=True)
class Family:
    #: The signed operands of one DSP block.
    multiplier_bits: tuple[int, int]
    block_ram: Ram
    lut_ram: Ram | None
    #: Logic cells for each of an ECP5, as measured on the same designs.
    logic_factor: float
    #: The share of its logic cells beyond which placing a core fails or hardly ends.
    fill: float
    #: The Yosys command and its options.
    synth: str
    synth_options: str
    #: Yosys commands that come first; `{top}` is the top module.
    prelude: tuple[str, ...]
    #: The bitstream's suffix. None if only the vendor's tools can make it.
    suffix: str | None
    #: Whether nextpnr's Fmax covers the paths through multipliers.
    times_multipliers: bool = False
    #: Takes the board's clock, its MHz and the MHz wanted, and drives the `sync` domain.
    pll: Callable[[Value, float, float], Elaboratable] | None = None
    #: What nextpnr needs to route a crowded design, and what more it needs if the clock is slow.
    crowded_options: tuple[str, ...] = ()
    unhurried_options: tuple[str, ...] = ()
    #: Whether `prelude` puts a Folthret's sine tables in block RAM.
    sines_in_blocks: bool = False

    def script(self, top: str) -> str:
        """The Yosys commands that synthesise the module `top`."""
        synth = f"{self.synth} {self.synth_options} -top {{top}}"
        return "; ".join([*self.prelude, synth]).format(top=top)

    def sparing_logic(self) -> "Family":
        """The same, but spending block RAM and some speed to save logic cells."""
        if not self.lut_ram:
            return self
        return replace(
            self,
            lut_ram=None,
            sines_in_blocks=True,
            prelude=(*self.prelude, 'setattr -set rom_style "block" m:sine'),
            synth_options=f"{self.synth_options} -nolutram -nowidelut",
        )


_NARROW = ((16384, 1, 1), (8192, 2, 2), (4096, 4, 4))
_RAM_18K = Ram((*_NARROW, (2048, 9, 9), (1024, 18, 9), (512, 36, 9)), 128)
_RAM_16X4 = Ram(((16, 4, 4),), 4)

ICE40 = Family(
    multiplier_bits=(16, 16),
    block_ram=Ram(((2048, 2, 2), (1024, 4, 4), (512, 8, 8), (256, 16, 1)), 64),
    lut_ram=None,
    logic_factor=1.35,
    fill=0.95,
    synth="synth_ice40",
    synth_options="-dsp -run map_ram:",
    # Yosys 0.71 reorders a RAM's contents with XORs, so the undefined bits of a half-used block
    # wipe out weights beside them. They must become zeros between its two steps of mapping.
    prelude=(
        f"synth_ice40 -dsp {SYNTH_OPTIONS} -top {{top}} -run :map_ram",
        "memory_libmap -lib +/ice40/brams.txt -lib +/ice40/spram.txt -no-auto-huge",
        "setundef -zero -params t:$__ICE40_RAM4K_",
    ),
    suffix=".bin",
)
ECP5 = Family(
    multiplier_bits=(18, 18),
    block_ram=_RAM_18K,
    lut_ram=_RAM_16X4,
    logic_factor=1.0,
    fill=0.9,
    synth="synth_ecp5",
    synth_options=SYNTH_OPTIONS,
    prelude=(),
    suffix=".bit",
    times_multipliers=True,
    pll=ecp5_pll,
    # Its usual placer, and shortening paths that are short enough, leave too many long wires.
    crowded_options=("--placer", "static"),
    unhurried_options=("--no-tmdriv",),
)
GOWIN = Family(
    multiplier_bits=(18, 18),
    block_ram=_RAM_18K,
    lut_ram=_RAM_16X4,
    logic_factor=1.1,
    # A quarter of the cells have no flip-flop, and a core has about as many as it has LUTs.
    fill=0.7,
    synth="synth_gowin",
    synth_options=f"{SYNTH_OPTIONS} -nowidelut",
    prelude=(),
    suffix=".fs",
)
XILINX_7 = Family(
    multiplier_bits=(25, 18),
    block_ram=_RAM_18K,
    lut_ram=Ram(((32, 6, 6), (64, 3, 3)), 8),
    logic_factor=0.8,
    fill=0.9,
    synth="synth_xilinx",
    synth_options="-flatten",
    # A parameter that Vivado wants and Yosys does not know.
    prelude=("setparam -unset SIM_DEVICE t:BUFGCTRL",),
    suffix=None,
)
