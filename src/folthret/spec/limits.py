"""Checks that span several settings, cheapest first, so that a refusal comes at once."""

from typing import TYPE_CHECKING

from folthret.errors import FolthretError
from folthret.spec.carriers import DITHER_BITS
from folthret.spec.fixed import Format
from folthret.spec.settings import MAX_CONNECTIONS, MAX_ELEMENTS, MAX_PERIOD, MAX_UNITS
from folthret.spec.validation import whole

if TYPE_CHECKING:
    from folthret.spec.net import Spec

#: The model computes in 64-bit integers; this leaves room to add the half that rounds.
MAX_EXACT_BITS = 62


def check(spec: "Spec") -> None:
    check_ends(spec.inputs, spec.outputs)
    _check_shape(spec)
    _check_architecture(spec)
    _check_signal(spec)
    _check_exactness(spec)
    _ = spec.controls


def check_ends(inputs: int, outputs: int) -> None:
    rule = whole(1, MAX_UNITS)
    for name, count in (("inputs", inputs), ("outputs", outputs)):
        if rule.clean(count) is None:
            raise FolthretError(f"the net has {count!r} {name}; that must be {rule.wanted}")


def _check_shape(spec: "Spec") -> None:
    hidden, kinds = spec.network.hidden, spec.network.activation
    if len(kinds) not in (1, len(hidden)):
        raise FolthretError(
            f"network.activation names {len(kinds)} kinds for {len(hidden)} hidden layers;"
            " give one for all, or one for each"
        )
    if spec.connections > MAX_CONNECTIONS:
        raise FolthretError(
            f"the net {spec} has {spec.connections:,} weights and biases; the limit is"
            f" {MAX_CONNECTIONS:,}. Make network.hidden smaller"
        )
    if max(spec.learning.frozen, default=0) > len(spec.layers):
        raise FolthretError(
            f"learning.frozen names layer {max(spec.learning.frozen)}, but the net {spec} has"
            f" weight layers 1 to {len(spec.layers)}"
        )


def _check_architecture(spec: "Spec") -> None:
    hardware = spec.hardware
    if not spec.is_folthret:
        if hardware.elements:
            raise FolthretError('hardware.elements needs hardware.architecture = "folthret"')
        return
    if hardware.update == "shift":
        raise FolthretError('hardware.update = "shift" needs hardware.architecture = "lanes"')
    if spec.elements > (hardware.elements or MAX_ELEMENTS):
        room = f"the pool has {hardware.elements}" if hardware.elements else None
        raise FolthretError(
            f"the net {spec} needs {spec.elements:,} elements (inputs, biases and units);"
            f" {room or f'the limit is {MAX_ELEMENTS:,}'}"
        )
    if spec.carriers.period > MAX_PERIOD:
        raise FolthretError(
            f"this Folthret needs a period of {spec.carriers.period:,} samples; the limit is"
            f" {MAX_PERIOD:,}, which holds {MAX_PERIOD - 2:,} carriers. Use fewer units, or lanes"
        )


def _check_signal(spec: "Spec") -> None:
    signal, net = spec.formats.signal, spec.network
    peak = max(spec.drive, net.k + abs(net.offset))
    if signal.outside(peak + signal.lsb):
        raise FolthretError(
            f"signals of {signal} cannot reach {peak:g}, which k = {net.k:g} needs;"
            " lower formats.signal_frac"
        )
    if signal.lsb > net.k / 2:
        raise FolthretError(
            f"signals of {signal} move in steps of {signal.lsb:g}, too coarse for k = {net.k:g};"
            " raise formats.signal_bits or formats.signal_frac"
        )


def _check_exactness(spec: "Spec") -> None:
    """No value may pass 64 bits, before or after it is shifted to the format that it goes to."""
    formats, transfer = spec.formats, spec.transfer

    def product(a: Format, b: Format, terms: int = 1) -> Format:
        return Format(a.bits + b.bits + (terms - 1).bit_length(), a.frac + b.frac)

    gain = Format(transfer.gain_mantissa.bit_length(), transfer.gain_frac)
    paths = [
        ("sum", spec.sum, transfer.index),
        ("sum", product(spec.sum, gain), formats.signal),
        ("error", spec.error_sum, formats.error),
        ("error", Format(formats.signal.bits + 1, formats.signal.frac), formats.error),
        ("delta", product(formats.error, formats.slope), formats.delta),
        ("update", product(spec.feedback, formats.step, 2), formats.weight),
    ]
    if spec.is_folthret:
        senders = spec.hardware.elements or spec.elements
        paths += [
            ("ZW bus", product(formats.operand, formats.signal, senders), formats.zw),
            ("R bus", product(formats.delta, spec.carriers.format, senders), formats.r),
        ]
    for name, exact, target in paths:
        shift = exact.frac - target.frac
        needed = max(exact.bits, exact.bits - shift, shift + (name == "R bus") * DITHER_BITS)
        if needed > MAX_EXACT_BITS:
            raise FolthretError(
                f"with these formats the {name} needs {needed} bits, and the model is exact only to"
                f" {MAX_EXACT_BITS}; shorten the words in [formats], or unpin their binary points"
            )
