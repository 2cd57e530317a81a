"""Rounding, saturation and constant factors, as combinational expressions."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed

from folthret.hdl.pipeline import wire


def split_for_rounding(value: Value, shift: int) -> tuple[Value, Value]:
    """floor(value / 2^shift), and the bit to add so that it is nearest, ties away from zero."""
    if shift <= 0:
        return value.shift_left(-shift), Const(0)
    if shift > len(value):
        return Const(0, signed(1)), Const(0)
    above_half = value[: shift - 1].any() if shift > 1 else 0
    return value.shift_right(shift), value[shift - 1] & (~value[-1] | above_half)


def with_rounding_bit(value: Value, shift: int) -> Value:
    """The two parts of `split_for_rounding` as one word, with the bit to add lowest."""
    floor, up = split_for_rounding(value, shift)
    return Cat(up, floor).as_signed()


def add_rounding(value: Value, other: Value) -> Value:
    """`value` + a word from `with_rounding_bit`. That bit is the carry in, so one adder will do."""
    return (Cat(1, value).as_signed() + other).shift_right(1)


def rounded(value: Value, shift: int) -> Value:
    """Signed `value` / 2^shift to nearest, ties away from zero. A negative shift is exact."""
    floor, up = split_for_rounding(value, shift)
    return floor + up if shift > 0 else floor


def saturated(m: Module, name: str, value: Value, bits: int) -> tuple[Value, Value]:
    """Signed `value` clipped to `bits`, and whether it was clipped."""
    if len(value) <= bits:
        return value, Const(0)
    value = value if isinstance(value, Signal) else wire(m, f"{name}_exact", value)
    top = value[bits - 1 :]
    over = wire(m, f"{name}_over", top.any() & ~top.all())
    limit = Mux(
        value[-1], Const(-1 << bits - 1, signed(bits)), Const(~(-1 << bits - 1), signed(bits))
    )
    return Mux(over, limit, value[:bits].as_signed()), over


def magnitude(value: Value) -> Value:
    """|`value`|, by its sign bit and not by a comparison."""
    return Mux(value[-1], -value, value)[: len(value)]


def scaled(value: Value, factor: int) -> Value:
    """`value` times a positive constant, as the fewest signed shifts."""
    terms: list[tuple[int, int]] = []
    for position in range(factor.bit_length() + 1):
        digit = 2 - factor % 4 if factor % 2 else 0
        factor = (factor - digit) // 2
        if digit:
            terms.append((digit, position))
    total = value.shift_left(terms.pop()[1])
    for digit, position in terms:
        term = value.shift_left(position)
        total = total + term if digit > 0 else total - term
    return total


def total(terms: Sequence[Value]) -> Value:
    """The sum of `terms` as a balanced tree, so that it is no wider than it must be."""
    if len(terms) == 1:
        return terms[0]
    half = len(terms) // 2
    return total(terms[:half]) + total(terms[half:])


def lookup(index: Value, options: Sequence[int]) -> Value:
    """`options[index]`, or a constant if they are all the same."""
    value: Value = Const(options[0])
    for n, option in enumerate(options):
        if option != options[0]:
            value = Mux(index == n, option, value)
    return value
