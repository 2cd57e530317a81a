"""`update = "shift"`: δ as a signed power of two, so that its product with a step is a shift."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.utils import ceil_log2

from folthret.hdl.arithmetic import split_for_rounding
from folthret.hdl.pipeline import Stage, register

ENCODE_LATENCY = 2


def code_bits(delta_bits: int) -> int:
    """A code is, from bit 0: nonzero, negative, exponent."""
    return 2 + ceil_log2(delta_bits)


def encoded(m: Module, delta: Value) -> Value:
    """The code of the power of two nearest to δ, ties upward, `ENCODE_LATENCY` cycles later."""
    size, negative = register(m, "delta_size", abs(delta)), register(m, "delta_negative", delta[-1])
    exponent = Signal(range(len(delta)))
    for position in range(1, len(delta)):
        rounds_up = size[position - 2 : position].all() if position > 1 else 0
        with m.If(size[position] | rounds_up):
            m.d.comb += exponent.eq(position)
    return register(m, "delta_code", Cat(size.any(), negative, exponent))


def shifted_product(first: Stage, second: Stage, code: Value, step: Value, shift: int) -> Value:
    """The coded δ × `step` / 2^shift, rounded, through two stages."""
    nonzero, negative, exponent = code[0], code[1], code[2:]
    product = first.hold("change_exact", Mux(nonzero, step, 0) << exponent)
    negative = first.hold("change_negative", negative)
    floor, up = split_for_rounding(product, shift)
    # -(floor + up) is ~floor + ~up, so one adder rounds and negates.
    return second.hold("change", Mux(negative, ~floor, floor) + (up ^ negative))
