"""The tables and constants that turn a unit's sum u into y = k f(u/G) + o and its slope."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from folthret.spec.fixed import Array, Format, ceil_log2
from folthret.spec.formats import Formats
from folthret.spec.settings import Network

#: Significant bits of k/G in a ReLU or linear unit; exact for whole k up to 4,096.
GAIN_BITS = 12


class Kind(IntEnum):
    """The function f. The values are what a Folthret pool's `element` register takes."""

    BIPOLAR = 0
    UNIPOLAR = 1
    RELU = 2
    LINEAR = 3

    @property
    def is_sigmoid(self) -> bool:
        return self <= Kind.UNIPOLAR


@dataclass(frozen=True, eq=False)
class Transfer:
    """Sigmoids are looked up by |u|, as f_B is odd and its slope even. The rest are a gain."""

    #: u as a table index, with its sign.
    index: Format
    #: k f_B(u/G) in the signal format, and its slope in the slope format, for u >= 0.
    values: Array
    slopes: Array
    #: The output at u = 0 for each `Kind`, in the signal format.
    centres: tuple[int, ...]
    #: k/G is gain_mantissa / 2**gain_frac.
    gain_mantissa: int
    gain_frac: int
    #: k/G in the slope format: the slope of ReLU and linear units, and of cross-entropy.
    unit_slope: int

    @classmethod
    def derive(cls, network: Network, formats: Formats, table_bits: int) -> "Transfer":
        k, gain, signal = network.k, network.gain, formats.signal
        # The table ends about where the sigmoid's tail drops below one step of the signal.
        reach = 4 if signal.bits <= 8 else 8 if min(signal.bits - 6, table_bits) < 13 else 16
        index = Format(table_bits + 1, table_bits - ceil_log2(reach * gain))
        f = np.tanh(index.real(np.arange(1 << table_bits)) / gain / 2) / 2

        gain_frac = GAIN_BITS - ceil_log2(k / gain)
        mantissa = round(math.ldexp(k / gain, gain_frac))
        zeros = (mantissa & -mantissa).bit_length() - 1
        return cls(
            index=index,
            values=signal.words(k * f),
            slopes=formats.slope.words(k / gain * (0.25 - f * f)),
            centres=tuple(signal.word(centre(network, kind)) for kind in Kind),
            gain_mantissa=mantissa >> zeros,
            gain_frac=gain_frac - zeros,
            unit_slope=formats.slope.word(k / gain),
        )


def centre(network: Network, kind: Kind) -> float:
    """A unit's output at u = 0."""
    return network.offset + (network.k / 2 if kind == Kind.UNIPOLAR else 0)
