"""The words whose length `[formats]` sets, by the stems of their keys."""

from dataclasses import fields
from functools import cache

from folthret.spec import FormatSettings, Spec

_RULES = {entry.name: entry.metadata["rule"] for entry in fields(FormatSettings)}


def pins_of(spec: Spec) -> dict[str, int]:
    """Every `[formats]` setting that matters to this net, as pinned or derived."""
    pins = spec.all_pins().items()
    return {key: value for key, value in pins if spec.is_folthret or not key.startswith("bus")}


def lengths(spec: Spec) -> dict[str, int]:
    """The bits of each word of this net."""
    pins = pins_of(spec).items()
    return {key.removesuffix("_bits"): bits for key, bits in pins if key.endswith("_bits")}


@cache
def allowed(word: str) -> list[int]:
    """The lengths that a word may have, from the shortest."""
    return [bits for bits in range(1, 65) if _RULES[f"{word}_bits"].clean(bits)]


def state_bits(spec: Spec) -> int:
    """The memory that the weights and their momentum take."""
    return spec.stored_weights * (spec.formats.weight.bits + spec.formats.momentum.bits)
