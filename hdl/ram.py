"""Block RAM."""

from collections.abc import Sequence

from amaranth import Shape
from amaranth.lib.memory import Memory


def ram(shape: Shape, depth: int, init: Sequence[int] = ()) -> Memory:
    """A memory from which no word is ever used in the cycle in which it is written.

    Saying so spares the bypass logic that synthesis would otherwise build around the block.
    """
    return Memory(shape=shape, depth=depth, init=init, attrs={"no_rw_check": 1})
