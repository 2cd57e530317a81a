"""What a net has learnt, and its conversion between real weights, words and waveforms."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from folthret.errors import FolthretError
from folthret.spec.fixed import Array, Format
from folthret.spec.net import Layer, Spec


@dataclass(frozen=True, eq=False)
class State:
    """Weights and their momentum, one matrix for each layer.

    Real weights are float64 `[unit, input]`, with the bias in the last column. Words are int32,
    shaped as `Spec.state_shapes` says.
    """

    weights: tuple[Array, ...]
    momentum: tuple[Array, ...]

    @classmethod
    def at_rest(cls, weights: list[Array]) -> "State":
        """These weights, with no momentum."""
        return cls(tuple(weights), tuple(map(np.zeros_like, weights)))

    @classmethod
    def from_words(cls, spec: Spec, words: Array) -> "State":
        """The inverse of `words`."""
        shapes = spec.state_shapes
        ends = np.cumsum([rows * columns for rows, columns in shapes])[:-1]
        weights, momentum = (
            tuple(
                part.reshape(shape)
                for part, shape in zip(np.split(half, ends), shapes, strict=True)
            )
            for half in (words[0::2].astype(np.int32), words[1::2].astype(np.int32))
        )
        return cls(weights, momentum)

    @property
    def is_real(self) -> bool:
        return self.weights[0].dtype.kind == "f"

    def words(self) -> Array:
        """Net order, as the `state` register takes it: each weight, and then its momentum."""
        pairs = zip(self.weights, self.momentum, strict=True)
        return np.concatenate([np.stack(pair, axis=-1).ravel() for pair in pairs])

    def sha256(self) -> str:
        """The hash of `words`, as little-endian int32 (or float64)."""
        words = self.words().astype("<f8" if self.is_real else "<i4")
        return hashlib.sha256(words.tobytes()).hexdigest()

    def check_words(self, spec: Spec) -> None:
        """Refuse a state that a core for `spec` cannot hold."""
        for name in ("weights", "momentum"):
            matrices = getattr(self, name)
            if tuple(matrix.shape for matrix in matrices) != spec.state_shapes:
                raise FolthretError(f"the {name} do not have the shape of the net {spec}")
            holder = spec.formats.weight if name == "weights" else spec.formats.momentum
            for matrix in matrices:
                check_words(name, matrix, holder)


def check_words(name: str, words: Array, holder: Format) -> None:
    """Refuse anything but integers that fit `holder`."""
    if words.dtype.kind not in "iu":
        raise FolthretError(f"the {name} must be integer words, not {words.dtype}")
    if words.size and not holder.low <= words.min() <= words.max() <= holder.high:
        raise FolthretError(f"the {name} do not fit in {holder.bits} bits")


def initial_weights(spec: Spec) -> State:
    """Real weights, drawn from `learning.seed`. Every k draws the same numbers and scales them."""
    random = np.random.default_rng(spec.learning.seed)
    matrices = []
    for n, layer in enumerate(spec.layers):
        weight, bias = spec.initial_widths(n)
        widths = np.append(np.full(layer.inputs, weight), bias)
        matrices.append(random.uniform(-1, 1, (layer.units, layer.rows)) * widths)
    return State.at_rest(matrices)


def initial_state(spec: Spec) -> State:
    """`initial_weights` as the words of a core."""
    return to_state(spec, initial_weights(spec))


def stored_values(spec: Spec, layer: Layer, matrix: Array) -> Array:
    """A layer's real weights as a core stores them, before rounding."""
    values = matrix / _column_units(spec, layer)
    return values.T @ spec.band(layer) if spec.is_folthret else values


def to_state(spec: Spec, real: State) -> State:
    """Round real weights to words, or to a Folthret's waveforms. Refuses any that do not fit."""
    formats = spec.formats

    def weights(layer: Layer, matrix: Array) -> Array:
        values = stored_values(spec, layer, matrix)
        peak = np.abs(values).max()
        if not peak <= formats.weight.span:
            raise FolthretError(
                f"weights reach {peak:g}, beyond their format of {formats.weight};"
                " lower formats.weight_frac"
            )
        return formats.weight.words(values)

    def momentum(layer: Layer, matrix: Array) -> Array:
        values = stored_values(spec, layer, matrix)
        if spec.is_folthret:
            # Clipping a waveform would move energy out of its band; shrinking it does not.
            peaks = np.abs(values).max(axis=1, keepdims=True)
            values = values / np.maximum(1, peaks / formats.momentum.span)
        return formats.momentum.words(values)

    return State(_by_layer(spec, weights, real.weights), _by_layer(spec, momentum, real.momentum))


def to_weights(spec: Spec, state: State) -> State:
    """The real weights that words or waveforms stand for."""

    def real(layer: Layer, words: Array) -> Array:
        values = spec.formats.weight.real(words)
        if spec.is_folthret:
            values = spec.band(layer) @ values.T
        return values * _column_units(spec, layer)

    return State(_by_layer(spec, real, state.weights), _by_layer(spec, real, state.momentum))


def _by_layer(
    spec: Spec, convert: Callable[[Layer, Array], Array], matrices: tuple[Array, ...]
) -> tuple[Array, ...]:
    return tuple(convert(layer, each) for layer, each in zip(spec.layers, matrices, strict=True))


def _column_units(spec: Spec, layer: Layer) -> Array:
    return np.append(np.ones(layer.inputs), spec.bias_unit)
