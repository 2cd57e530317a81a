"""Pipelined trees that gather many values into one."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce

from amaranth import Module, Value

from folthret.hdl.arithmetic import total
from folthret.hdl.pipeline import register


def tree_depth(count: int, fan_in: int) -> int:
    """The stages that gather `count` terms, `fan_in` at a time."""
    depth = 0
    while fan_in**depth < count:
        depth += 1
    return depth


def _tree(
    combine: Callable[[Sequence[Value]], Value],
    m: Module,
    name: str,
    terms: Sequence[Value],
    depth: int,
    fan_in: int,
    *,
    reset: bool = False,
) -> Value:
    terms = list(terms)
    for level in range(1, depth + 1):
        terms = [
            register(
                m, f"{name}_{level}_{n // fan_in}", combine(terms[n : n + fan_in]), reset=reset
            )
            for n in range(0, len(terms), fan_in)
        ]
    (root,) = terms
    return root


#: The exact sum of `terms`, `depth` cycles later.
adder_tree = partial(_tree, total)
#: The one of `terms` that is not zero, `depth` cycles later.
or_tree = partial(_tree, partial(reduce, operator.or_))
