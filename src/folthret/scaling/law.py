"""Equivalent nets. One rule covers scale, bias drive, polarity, input maps, gain and offset.

If a layer's inputs become q = A p + a, its gains grow g times and its bias drive goes from d to d',

    w' = g A⁻ᵀ w        b' d' = g (b d - wᵀ A⁻¹ a)

keeps u / G. If the outputs grow c times, δ grows c² / g times. Learning then stays in step if a = 0
and A Aᵀ = diag(r²), with η' = η g² / (r c)² and μ' = μ g² (d / d')² / c².
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from folthret.errors import FolthretError
from folthret.scaling.affine import EXACT, Affine
from folthret.scaling.net import Net, Units
from folthret.spec import Kind, State
from folthret.spec.fixed import Array

POLARITIES = ("bipolar", "unipolar")


@dataclass(frozen=True, eq=False)
class Equivalence:
    """A `net` that gives `outputs(y)` for `inputs(p)` wherever the original gives y for p."""

    net: Net
    inputs: Affine
    #: Targets go through this too.
    outputs: Affine
    #: Why learning is not equivalent. If there is any, the net's momentum is cleared.
    obstacles: tuple[str, ...]

    @property
    def learns_alike(self) -> bool:
        return not self.obstacles


def equivalent(
    net: Net,
    layers: Sequence[Units] | None = None,
    *,
    drive: float | None = None,
    matrix: ArrayLike = 1.0,
    shift: ArrayLike = 0.0,
) -> Equivalence:
    """The same net with other units, another bias drive and the inputs q = matrix @ p + shift."""
    layers = net.layers if layers is None else tuple(layers)
    drive = net.drive if drive is None else drive
    _check(net, layers, drive)
    inputs = Affine.checked(net.state.weights[0].shape[1] - 1, matrix, shift)
    *senders, outputs = inputs, *map(_between, net.layers, layers)
    gains = [(new.gain / old.gain)[:, None] for old, new in zip(net.layers, layers, strict=True)]

    def moved(stored: Array, sent: Affine, g: Array) -> Array:
        w = sent.undone(stored[:, :-1])
        return g * np.column_stack([w, (stored[:, -1] * net.drive - w @ sent.shift) / drive])

    def rate(old: Array, sent: Affine, g: Array) -> Array:
        r = np.append(sent.stretch, drive / net.drive)
        return old * (g / (r * outputs.stretch.max())) ** 2

    obstacles = _obstacles(net, senders, outputs)
    state = State.at_rest(list(map(moved, net.state.weights, senders, gains)))
    if not obstacles:
        state = replace(state, momentum=tuple(map(moved, net.state.momentum, senders, gains)))
    rates = tuple(map(rate, net.rates, senders, gains))
    new = replace(net, state=state, layers=layers, drive=drive, rates=rates)
    return Equivalence(new, inputs, outputs, obstacles)


def scaled(
    net: Net, k: float, input_k: float | None = None, bias_drive: str = "one"
) -> Equivalence:
    """With signals k times larger, and inputs `input_k` times if that differs.

    With `bias_drive = "k"` the drive of the biases grows with the signals; with "one" it stays.
    """
    if bias_drive not in ("one", "k"):
        raise FolthretError(f'bias_drive is {bias_drive!r}; it must be "one" or "k"')
    layers = [units.changed(k=k * units.k, offset=k * units.offset) for units in net.layers]
    drive = net.drive * (k if bias_drive == "k" else 1)
    return equivalent(net, layers, drive=drive, matrix=k if input_k is None else input_k)


def mapped(net: Net, matrix: ArrayLike = 1.0, shift: ArrayLike = 0.0) -> Equivalence:
    """For the inputs q = matrix @ p + shift. A singular or ill-conditioned matrix is refused."""
    return equivalent(net, matrix=matrix, shift=shift)


def with_polarity(net: Net, polarity: str, shift: ArrayLike = 0.0) -> Equivalence:
    """With every sigmoid "bipolar" or "unipolar". The paper also moves the inputs, by k/2."""
    layers = [replace(units, kind=polarised(units.kind, polarity)) for units in net.layers]
    return equivalent(net, layers, shift=shift)


def with_units(
    net: Net,
    layer: int,
    *,
    k: ArrayLike | None = None,
    gain: ArrayLike | None = None,
    offset: ArrayLike | None = None,
) -> Equivalence:
    """With new values for the units of one layer, counted from 1: one for all, or one each."""
    if not 1 <= layer <= len(net.layers):
        raise FolthretError(f"there is no layer {layer}; the net has 1 to {len(net.layers)}")
    layers = list(net.layers)
    layers[layer - 1] = layers[layer - 1].changed(k=k, gain=gain, offset=offset)
    return equivalent(net, layers)


def polarised(kind: Kind, polarity: str) -> Kind:
    """A sigmoid's kind in this polarity. Other kinds have none, and stay."""
    if polarity not in POLARITIES:
        raise FolthretError(f"polarity is {polarity!r}; it must be {' or '.join(POLARITIES)}")
    return Kind[polarity.upper()] if kind.is_sigmoid else kind


def _between(old: Units, new: Units) -> Affine:
    """From the outputs of some units to those of their counterparts."""
    ratio = new.k / old.k
    shift = new.centre - ratio * old.centre
    return Affine(ratio, np.where(np.abs(shift) < EXACT * new.k, 0, shift))


def _obstacles(net: Net, senders: list[Affine], outputs: Affine) -> tuple[str, ...]:
    inputs, *hidden = senders
    mixes = not inputs.is_diagonal and not _is_even(net.rates[0][:, :-1])
    found = {
        "the inputs are shifted": inputs.shift.any(),
        "the input map is not orthogonal": not inputs.has_orthogonal_rows,
        "the input map mixes inputs that have different rates": mixes,
        "the polarity or offset of hidden units changes": any(s.shift.any() for s in hidden),
        "the outputs are scaled by different factors": not _is_even(outputs.stretch),
    }
    return tuple(reason for reason, holds in found.items() if holds)


def _is_even(values: Array) -> bool:
    return bool(np.all(np.ptp(values, axis=-1) <= EXACT * values.max(axis=-1)))


def _check(net: Net, layers: tuple[Units, ...], drive: float) -> None:
    def shape(layers: tuple[Units, ...]) -> list[tuple[int, Kind]]:
        return [(len(units.k), polarised(units.kind, "bipolar")) for units in layers]

    if shape(layers) != shape(net.layers):
        raise FolthretError("an equivalent net has the same units, apart from their polarity")
    if not 0 < drive < np.inf:
        raise FolthretError(f"the bias drive is {drive}; it must be a positive number")
