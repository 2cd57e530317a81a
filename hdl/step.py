"""The learning rate, applied once to each signal and never to each weight."""

from typing import Any

from amaranth import Cat, Module, Mux, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl import shift_add
from folthret.hdl.arithmetic import magnitude, saturated
from folthret.hdl.pipeline import stages, wire
from folthret.spec import MANTISSA_BITS, Spec


def _longest_shift(spec: Spec) -> int:
    """From this `distance` on, every step rounds to zero."""
    return spec.formats.step.bits + spec.formats.signal.bits + MANTISSA_BITS + 1


def distance_bits(spec: Spec) -> int:
    return _longest_shift(spec).bit_length()


def distance(spec: Spec, shift: Value, format_shift: int) -> Value:
    """`Step.distance` for a rate register's signed shift.

    The shifter starts so far left that any step but zero saturates, so no shift is out of reach.
    """
    wanted = shift + (format_shift + spec.formats.step.bits)
    longest = _longest_shift(spec)
    return Mux(wanted < 0, 0, Mux(wanted > longest, longest, wanted))[: distance_bits(spec)]


def _shifted_down(m: Module, value: Value, distance: Value, bits: int) -> Value:
    """The low `bits` of `value` >> `distance`, and above them whether any higher bit is set.

    The longest shift comes first, so that each later one has fewer bits to move.
    """
    left_over = []
    for n in reversed(range(len(distance))):
        in_reach = bits + (1 << n) - 1
        if len(value) > in_reach:
            left_over.append(~distance[n] & value[in_reach:].any())
        moved = Mux(distance[n], value >> (1 << n), value)[:in_reach]
        value = wire(m, f"shifted_by_{1 << n}", moved)
    return Cat(value, Cat(left_over).any())


class Step(wiring.Component):
    """step = `x` × `mantissa` / 2^shift, one a cycle, `latency` cycles after `valid`.

    It takes shifts and adds alone. The result stays until the next.
    """

    latency = 6

    def __init__(self, spec: Spec) -> None:
        super().__init__(
            {
                "valid": In(1),
                "x": In(signed(spec.formats.signal.bits)),
                "mantissa": In(MANTISSA_BITS),
                "distance": In(distance_bits(spec)),
                "done": Out(1),
                "step": Out(signed(spec.formats.step.bits)),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bits = len(self.step)
        s1, s2, s3, s4, s5, s6 = stages(m, self.valid, self.latency)

        # Working on the magnitude makes rounding away from zero a plain add at any shift.
        size = s1.hold("size", Cat(magnitude(self.x), 0).as_signed())
        digits = s1.hold("digits", shift_add.digits(self.mantissa))
        negative, far = s1.hold("negative", self.x[-1]), s1.hold("distance", self.distance)

        product = shift_add.product(s2, "product", size, digits)
        negative, far = s2.hold("negative", negative), s2.hold("distance", far)

        product = s3.hold("product", product[: len(self.x) + MANTISSA_BITS - 1])
        negative, far = s3.hold("negative", negative), s3.hold("distance", far)

        halves = s4.hold("halves", _shifted_down(m, product.shift_left(bits + 1), far, bits + 1))
        negative = s4.hold("negative", negative)

        halves = Cat(halves, 0)
        flipped = (halves ^ negative.replicate(len(halves))).as_signed()
        step = s5.hold("step", (flipped + 1).shift_right(1))

        step, clipped = saturated(m, "step", step, bits)
        m.d.comb += self.step.eq(s6.hold("step", step))
        m.d.sync += self.done.eq(s6.valid), self.saturated.eq(s6.valid & clipped)
        return m
