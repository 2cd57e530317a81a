"""Clocks other than a board's own."""

from fractions import Fraction

from amaranth import ClockSignal, Instance, Module, Signal, Value
from amaranth.lib.cdc import ResetSynchronizer

from folthret.errors import FolthretError

_VCO_MHZ = 600
_LEAST_PHASE_DETECTOR_MHZ = 3.125
_MOST_MHZ = 200


def ecp5_pll(reference: Value, reference_mhz: float, clock_mhz: float) -> Module:
    """Drives the `sync` domain at exactly `clock_mhz`, and holds it in reset until it locks."""
    ratio, divider = Fraction(clock_mhz) / Fraction(reference_mhz), round(_VCO_MHZ / clock_mhz)
    if clock_mhz > _MOST_MHZ or reference_mhz / ratio.denominator < _LEAST_PHASE_DETECTOR_MHZ:
        raise FolthretError(
            f"the PLL cannot make {clock_mhz:g} MHz from {reference_mhz:g} MHz; choose a"
            f" multiple of {reference_mhz / 5:g} up to {_MOST_MHZ}"
        )
    m = Module()
    locked = Signal()
    m.submodules.pll = Instance(
        "EHXPLLL",
        a_ICP_CURRENT="12",
        a_LPF_RESISTOR="8",
        a_MFG_ENABLE_FILTEROPAMP="1",
        a_MFG_GMCREF_SEL="2",
        p_CLKI_DIV=ratio.denominator,
        p_CLKFB_DIV=ratio.numerator,
        p_FEEDBK_PATH="CLKOP",
        p_CLKOP_ENABLE="ENABLED",
        p_CLKOP_DIV=divider,
        p_CLKOP_CPHASE=divider // 2,
        i_CLKI=reference,
        i_CLKFB=ClockSignal(),
        i_RST=0,
        i_STDBY=0,
        o_CLKOP=ClockSignal(),
        o_LOCK=locked,
    )
    m.submodules.reset = ResetSynchronizer(~locked)
    return m
