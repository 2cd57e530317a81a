"""Where a unit separates its inputs, and how sharply."""

import math

import numpy as np

from folthret.errors import FolthretError
from folthret.scaling.net import Net
from folthret.spec.fixed import Array


def normals(net: Net) -> tuple[Array, ...]:
    """For each layer, a row a unit: h = -b w / |w|², the point of u = 0 nearest the origin.

    A unit whose weights are all zero has no hyperplane, and gets NaN.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        return tuple(
            -net.drive * m[:, -1:] * m[:, :-1] / np.sum(m[:, :-1] ** 2, axis=1, keepdims=True)
            for m in net.state.weights
        )


def active_widths(net: Net, rho: float = 0.1) -> tuple[Array, ...]:
    """For each layer, the width g = 2 G ln((1-ρ)/ρ) / |w| of the slab in which ρ < f_U < 1-ρ.

    ReLU and linear units never level off, so theirs is infinite.
    """
    if not 0 < rho < 0.5:
        raise FolthretError(f"rho is {rho}; it must be above 0 and below 0.5")
    sigmoid = 2 * math.log((1 - rho) / rho)
    with np.errstate(divide="ignore"):
        return tuple(
            (sigmoid if units.kind.is_sigmoid else math.inf)
            * units.gain
            / np.linalg.norm(matrix[:, :-1], axis=1)
            for units, matrix in zip(net.layers, net.state.weights, strict=True)
        )
