"""A signed fixed-point format."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def ceil_log2(value: float) -> int:
    """The smallest s with 2**s >= value."""
    mantissa, exponent = math.frexp(value)
    return exponent - 1 if mantissa == 0.5 else exponent


@dataclass(frozen=True)
class Format:
    """Two's complement words of `bits` bits, worth word / 2**frac. `frac` may be any integer."""

    bits: int
    frac: int

    @classmethod
    def holding(cls, bits: int, span: float, frac: int | None = None) -> "Format":
        """The finest format that reaches ±`span`, unless `frac` pins the binary point."""
        return cls(bits, bits - 1 - ceil_log2(span) if frac is None else frac)

    @property
    def low(self) -> int:
        return -(1 << (self.bits - 1))

    @property
    def high(self) -> int:
        return (1 << (self.bits - 1)) - 1

    @property
    def lsb(self) -> float:
        return math.ldexp(1.0, -self.frac)

    @property
    def span(self) -> float:
        """The format covers [-span, span)."""
        return -self.low * self.lsb

    def words(self, values: ArrayLike) -> Array:
        """Nearest words, ties away from zero, saturated."""
        scaled = np.asarray(values, dtype=np.float64) / self.lsb
        rounded = np.clip(scaled + np.copysign(0.5, scaled), self.low, self.high)
        return rounded.astype(np.int32)

    def word(self, value: float) -> int:
        return int(self.words(value))

    def real(self, words: ArrayLike) -> Array:
        return np.asarray(words) * self.lsb

    def outside(self, values: ArrayLike) -> Array:
        """Which values `words` would saturate."""
        scaled = np.asarray(values) / self.lsb
        return (scaled <= self.low - 0.5) | (scaled >= self.high + 0.5)

    def __str__(self) -> str:
        return f"{self.bits} bits, {self.frac} fractional (±{self.span:g})"
