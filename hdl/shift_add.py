"""Products with a five-bit factor, α or a rate's mantissa, as three signed shifts."""

from amaranth import Cat, Mux, Value

from folthret.hdl.pipeline import Stage

DIGITS_BITS = 6


def digits(factor: Value) -> Value:
    """Recode a factor as 16 a + 4 (b - 2) + (c - 2): three fields of two bits, c lowest."""
    return (factor + 0b1010)[:DIGITS_BITS]


def product(stage: Stage, name: str, value: Value, digits: Value, negative_bias: int = 0) -> Value:
    """Signed `value` × the factor, plus `negative_bias` if `value` is negative.

    It is the sum of two registers of `stage`.
    """
    c, b, a = digits[0:2], digits[2:4], digits[4:6]

    def term(digit: Value) -> Value:
        """(digit - 2) × value, less 1 where that is negative: the 1 is owed."""
        return Mux(digit[1], Mux(digit[0], value, 0), Mux(digit[0], ~value, ~value.shift_left(1)))

    owed = Cat(~c[1], 0, ~b[1])
    owed = Mux(value[-1], owed + negative_bias, owed) if negative_bias else owed
    whole = Mux(a[1], value.shift_left(1), Mux(a[0], value, 0)).shift_left(4)
    low = stage.hold(f"{name}_low", term(c) + term(b).shift_left(2))
    return low + stage.hold(f"{name}_high", whole + owed)
