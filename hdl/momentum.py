"""α v as three signed shifts, rounded toward zero so that an idle weight comes to rest."""

from amaranth import Cat, Mux, Value

from folthret.hdl.pipeline import Stage
from folthret.spec import MOMENTUM_FRAC

DIGITS_BITS = 6


def digits(alpha: Value) -> Value:
    """Recode α, in 32nds, as 16 a + 4 (b - 2) + (c - 2): three fields of two bits, c lowest."""
    return (alpha + 0b1010)[:DIGITS_BITS]


def decayed(first: Stage, second: Stage, v: Value, digits: Value) -> Value:
    """α v, through two stages."""
    c, b, a = digits[0:2], digits[2:4], digits[4:6]

    def term(digit: Value) -> Value:
        """(digit - 2) v, less 1 where that is negative: the 1 is added with the rounding."""
        return Mux(digit[1], Mux(digit[0], v, 0), Mux(digit[0], ~v, ~v.shift_left(1)))

    owed = Cat(~c[1], 0, ~b[1])
    toward_zero = Mux(v[-1], owed + ((1 << MOMENTUM_FRAC) - 1), owed)
    whole = Mux(a[1], v.shift_left(1), Mux(a[0], v, 0)).shift_left(4)
    low = first.hold("decay_low", term(c) + term(b).shift_left(2))
    high = first.hold("decay_high", whole + toward_zero)
    return second.hold("kept", (low + high)[MOMENTUM_FRAC : len(v) + MOMENTUM_FRAC].as_signed())
