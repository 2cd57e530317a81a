"""Rounding and saturation, a block at a time. On floats, nothing rounds and nothing clips."""

from folthret.pymodel.blocks import (
    WIDTH,
    Block,
    Record,
    largest,
    load,
    places,
    rarely,
    spread,
    total,
    where,
    zeros,
)
from folthret.pymodel.compiler import equation, unless_real
from folthret.spec import MOMENTUM_FRAC
from folthret.spec.carriers import DITHER_BITS
from folthret.spec.fixed import Array


def _unshifted(values: Block, shift: int) -> Block:
    return values


@unless_real(_unshifted)
def rounded(words: Block, shift: int) -> Block:
    """words / 2^shift to nearest, ties away from zero."""
    if shift <= 0:
        return words << -shift
    return (words - (words < 0) + (1 << (shift - 1))) >> shift


@unless_real(lambda values, shift, noise: values)
def dithered(words: Block, shift: int, noise: int) -> Block:
    """Words that `rounded` takes down or up as the low bits of `noise`, reversed, decide."""
    if shift <= 0:
        return words
    dither = 0
    for bit in range(DITHER_BITS):
        dither = dither << 1 | noise >> bit & 1
    return (words + ((2 * dither + 1) << shift >> DITHER_BITS + 1)) >> shift << shift


@unless_real(_unshifted)
def truncated(words: Block, shift: int) -> Block:
    """The top bits of each word."""
    return words >> shift


def _decayed_real(v: Block, alpha: float) -> Block:
    # Momentum left to sink among the denormal numbers would slow some processors a hundredfold.
    return where(abs(v) < 1e-200, 0.0, v * alpha)


@unless_real(_decayed_real)
def decayed(v: Block, alpha: int) -> Block:
    """α v, rounded toward zero so that momentum comes to rest."""
    kept = v * alpha
    return where(v < 0, kept + ((1 << MOMENTUM_FRAC) - 1), kept) >> MOMENTUM_FRAC


@unless_real(lambda values: values)
def power_of_two(words: Block) -> Block:
    """The nearest signed power of two, ties away from zero. Zero stays zero."""
    ones: Block = abs(words)
    for reach in (1, 2, 4, 8, 16):
        ones = ones | ones >> reach
    top = ones - (ones >> 1)
    power = where(2 * abs(words) >= 3 * top, 2 * top, top)
    return where(words < 0, 0 - power, power)


@equation
def clipped(words: Block, gauge: Record) -> Block:
    """Saturate to the gauge's format, keeping its peak and its count of saturations."""
    if rarely(abs(words) > gauge.quiet):
        gauge.peak = max(gauge.peak, largest(abs(words)))
        gauge.quiet = min(gauge.peak, gauge.high)
        under, over = words < gauge.low, words > gauge.high
        gauge.saturations += total(under | over)
        return where(under, gauge.low, where(over, gauge.high, words))
    return words


@equation
def narrowed(words: Block, gauge: Record) -> Block:
    """Round an exact result to the gauge's format, and saturate it."""
    return clipped(rounded(words, gauge.shift), gauge)


@equation
def first(block: Block, count: int) -> Block:
    """The first `count` places, and zeros after them."""
    return where(places() < count, block, 0)


@equation
def load_first(array: Array, at: int, count: int) -> Block:
    """`first` of a block in an array that has no padding at its end."""
    block = zeros(array)
    if at + WIDTH <= len(array):
        return block + first(load(array, at), count)
    for place in range(min(count, WIDTH)):
        block = where(places() == place, spread(array, at + place), block)
    return block


@equation
def then_drive(signals: Block, count: int, layer: Record) -> Block:
    """`count` signals, and the bias drive after them.

    Storing that again is faster than leaving it: a load has to wait for a partial store.
    """
    return where(places() == count, layer.drive, signals)
