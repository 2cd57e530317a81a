"""The learning rate, applied once to each signal and never to each weight."""

from typing import Any

from amaranth import Cat, Module, Mux, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl.arithmetic import saturated, total
from folthret.hdl.pipeline import Stages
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
        stages = Stages(m, self.valid)

        # Working on the magnitude makes rounding away from zero a plain add at any shift.
        size, mantissa = stages.hold("size", abs(self.x)), stages.hold("mantissa", self.mantissa)
        negative, far = stages.hold("negative", self.x[-1]), stages.hold("distance", self.distance)
        stages.advance()

        terms = [Mux(bit, size, 0).shift_left(n) for n, bit in enumerate(mantissa)]
        low, high = stages.hold("low", total(terms[:2])), stages.hold("high", total(terms[2:4]))
        top = stages.hold("top", terms[4])
        negative, far = stages.hold("negative", negative), stages.hold("distance", far)
        stages.advance()

        product = stages.hold("product", (low + high + top)[: len(size) + MANTISSA_BITS])
        negative, far = stages.hold("negative", negative), stages.hold("distance", far)
        stages.advance()

        halves = stages.hold("halves", product.shift_left(bits + 1) >> far)
        negative = stages.hold("negative", negative)
        stages.advance()

        # The bits that can only mean saturation fold into one.
        halves = Cat(halves[: bits + 1], halves[bits + 1 :].any(), 0)
        flipped = (halves ^ negative.replicate(len(halves))).as_signed()
        step = stages.hold("step", (flipped + 1).shift_right(1))
        stages.advance()

        step, clipped = saturated(m, "step", step, bits)
        m.d.comb += self.step.eq(stages.hold("step", step))
        m.d.sync += self.done.eq(stages.valid), self.saturated.eq(stages.valid & clipped)
        return m
