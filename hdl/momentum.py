"""α v, rounded toward zero so that an idle weight comes to rest."""

from amaranth import Value

from folthret.hdl import shift_add
from folthret.hdl.pipeline import Stage
from folthret.spec import MOMENTUM_FRAC


def decayed(first: Stage, second: Stage, v: Value, alpha_digits: Value) -> Value:
    """α v, through two stages."""
    exact = shift_add.product(first, "decay", v, alpha_digits, (1 << MOMENTUM_FRAC) - 1)
    return second.hold("kept", exact[MOMENTUM_FRAC : len(v) + MOMENTUM_FRAC].as_signed())
