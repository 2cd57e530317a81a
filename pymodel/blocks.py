"""Blocks: runs of 16 numbers, on which all of the model's arithmetic is done.

In Python a block is a NumPy array, and these functions say what can be done with one besides
arithmetic. Compiled, a block is a SIMD value; `vectors` teaches Numba the same functions. Left to
vectorise loops by itself, a compiler spends a small net's time on loop tails and overlap checks.
"""

from typing import Any

import numpy as np

from folthret.spec.fixed import Array

WIDTH = 16

Block = Array
#: A row of one of the tables in `layout`.
Record = Any


def load(array: Array, at: int) -> Block:
    return array[at : at + WIDTH].copy()


def store(array: Array, at: int, block: Block) -> None:
    array[at : at + WIDTH] = block


def spread(array: Array, at: int) -> Block:
    """One element, in every place."""
    return np.full(WIDTH, array[at])


def lookup(table: Array, index: Block, count: int) -> Block:
    """The entries for the first `count` places. The others may hold anything."""
    return table[index]


def zeros(like: Array) -> Block:
    """A wide block of zeros, for sums of the elements of `like`."""
    return wide(np.zeros(WIDTH, like.dtype))


def places() -> Block:
    return np.arange(WIDTH, dtype=np.int32)


def wide(block: Block) -> Block:
    """The same numbers in 64 bits."""
    return block if block.dtype.kind == "f" else block.astype(np.int64)


def where(mask: Block, chosen: Block | float, other: Block | float) -> Block:
    return np.where(mask, chosen, other)


def exp(block: Block) -> Block:
    return np.exp(block)


def total(block: Block) -> Any:
    return block.sum()


def largest(block: Block) -> Any:
    return block.max()


def rarely(mask: Block) -> bool:
    """Whether any place is set, which seldom happens."""
    return bool(mask.any())
