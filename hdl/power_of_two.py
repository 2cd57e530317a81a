"""`update = "shift"`: δ as a signed power of two, so that its product with a step is a shift."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.utils import ceil_log2

from folthret.hdl.arithmetic import magnitude
from folthret.hdl.pipeline import Stage, register

ENCODE_LATENCY = 2


def code_bits(delta_bits: int) -> int:
    """A code is, from bit 0: nonzero, negative, exponent."""
    return 2 + ceil_log2(delta_bits)


def encoded(m: Module, delta: Value) -> Value:
    """The code of the power of two nearest to δ, ties upward, `ENCODE_LATENCY` cycles later."""
    size = register(m, "delta_size", magnitude(delta))
    negative = register(m, "delta_negative", delta[-1])
    exponent = Signal(range(len(delta)))
    for position in range(1, len(delta)):
        rounds_up = size[position - 2 : position].all() if position > 1 else 0
        with m.If(size[position] | rounds_up):
            m.d.comb += exponent.eq(position)
    return register(m, "delta_code", Cat(size.any(), negative, exponent))


def sign_and_size(step: Value) -> Value:
    """A step as `shifted_product` takes it, so that no lane has to look for ties."""
    return Cat(step[-1], magnitude(step))


def shifted_product(first: Stage, second: Stage, code: Value, step: Value, shift: int) -> Value:
    """The coded δ × `step` / 2^shift through two stages, in the form of `with_rounding_bit`."""
    nonzero, distance = code[0], ~code[2:]
    largest = Mux(nonzero, step[1:], 0).shift_left((1 << len(distance)) - shift)
    # The last halving shares its gates with the negation.
    coarse = first.hold("change_coarse", Cat(largest, 0, 0) >> Cat(0, distance[1:]))
    halve, negative = first.hold("halve", distance[0]), first.hold("negative", code[1] ^ step[0])
    halves = Mux(halve, coarse[1:], coarse)
    # -(floor + up) is ~floor + ~up.
    return second.hold("change", (halves ^ negative.replicate(len(halves))).as_signed())
