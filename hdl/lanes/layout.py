"""Where the lanes keep each weight."""

import math
from dataclasses import dataclass

import numpy as np

from folthret.spec import Layer, Spec
from folthret.spec.fixed import Array


@dataclass(frozen=True)
class Placement:
    """A layer's units are dealt to the lanes in groups; a group takes `layer.rows` addresses."""

    layer: Layer
    groups: int
    #: Units in the last group.
    tail: int
    #: The layer's first address, its first group (a "slot") and its first row, over the whole net.
    address: int
    slot: int
    row: int


class Layout:
    """Lane j holds unit j of every group, layer after layer, in the order of a forward pass."""

    def __init__(self, spec: Spec) -> None:
        self.lanes = spec.lanes
        self.placements: list[Placement] = []
        self.depth = self.slots = self.rows = 0
        for layer in spec.layers:
            groups = math.ceil(layer.units / self.lanes)
            tail = layer.units - (groups - 1) * self.lanes
            self.placements.append(
                Placement(layer, groups, tail, self.depth, self.slots, self.rows)
            )
            self.depth += groups * layer.rows
            self.slots += groups
            self.rows += layer.rows

    def contents(self, matrices: tuple[Array, ...]) -> list[list[int]]:
        """Each lane's memory, from `[unit, row]` matrices. A place with no unit holds 0."""
        parts = []
        for place, matrix in zip(self.placements, matrices, strict=True):
            padded = np.pad(matrix, ((0, self.lanes - place.tail), (0, 0)))
            parts.append(
                padded.reshape(place.groups, self.lanes, -1).swapaxes(0, 1).reshape(self.lanes, -1)
            )
        return np.hstack(parts).tolist()
