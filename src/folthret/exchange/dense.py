"""A dense net in the user's own units, as other frameworks see it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from folthret.checkpoint import Checkpoint
from folthret.scaling.affine import Affine
from folthret.spec import Kind
from folthret.spec.fixed import Array


def sigmoid(u: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(u / 2)


def probabilities(logits: Array) -> Array:
    """The softmax of each row, or the sigmoid of a lone logit."""
    if logits.shape[1] == 1:
        return sigmoid(logits)
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


#: By ONNX operator.
ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "Sigmoid": sigmoid,
    "Tanh": np.tanh,
    "Relu": lambda u: np.maximum(u, 0),
    "Identity": lambda u: u,
}


@dataclass(frozen=True, eq=False)
class Stage:
    """A layer: sums, and then one of `ACTIVATIONS`."""

    sums: Affine
    activation: str

    def __call__(self, rows: Array) -> Array:
        return ACTIVATIONS[self.activation](self.sums(rows))


@dataclass(frozen=True, eq=False)
class Dense:
    """Layers, and then a `tail`. Every scaler and normalisation is folded into the next sums."""

    stages: tuple[Stage, ...]
    tail: Affine

    @classmethod
    def of(cls, checkpoint: Checkpoint, scaling: Affine) -> "Dense":
        """A checkpoint's net, with `scaling` in place of its encoding's offset and gain.

        A unit gives k f(u/G) + o, and f_B is the sigmoid less a half. Classes are centred on zero.
        """
        spec, net, encoding = checkpoint.spec, checkpoint.spec.network, checkpoint.encoding
        if encoding.matrix is not None and encoding.shift is not None:
            scaling = scaling.then(Affine(encoding.matrix, encoding.shift))
        dense = cls((), scaling.scaled(spec.input_k))
        for layer, matrix in zip(spec.layers, checkpoint.weights.weights, strict=True):
            bias = matrix[:, -1] * (net.k if net.bias_drive == "k" else 1)
            dense = dense.then(Affine(matrix[:, :-1], bias).scaled(1 / net.gain))
            if layer.kind != Kind.LINEAR:
                dense = dense.activated("Sigmoid" if layer.kind.is_sigmoid else "Relu")
            centre = net.offset - net.k / 2 * (layer.kind == Kind.BIPOLAR)
            dense = dense.scaled(net.k, centre)
        dense = dense.scaled(1 / net.k, -spec.output_centre / net.k)
        if encoding.target_gain is None or encoding.target_offset is None:
            return dense
        return dense.scaled(1 / encoding.target_gain, encoding.target_offset)

    @property
    def first(self) -> Affine:
        """The map that takes the inputs."""
        return self.stages[0].sums if self.stages else self.tail

    @property
    def inputs(self) -> int:
        return int(self.first.matrix.shape[-1])

    @property
    def outputs(self) -> int:
        return len(self.tail.shift)

    @property
    def ends_in_sigmoid(self) -> bool:
        """Whether each output is one sigmoid or tanh unit, at most scaled and shifted."""
        squashed = bool(self.stages) and self.stages[-1].activation != "Relu"
        return squashed and self.tail.is_diagonal and bool(self.tail.matrix.all())

    def __call__(self, rows: Array) -> Array:
        for stage in self.stages:
            rows = stage(rows)
        return self.tail(rows)

    def then(self, outer: Affine) -> "Dense":
        return replace(self, tail=self.tail.then(outer))

    def scaled(self, factor: Array | float, shift: Array | float = 0.0) -> "Dense":
        return replace(self, tail=self.tail.scaled(factor, shift))

    def activated(self, activation: str) -> "Dense":
        return Dense((*self.stages, Stage(self.tail, activation)), Affine.identity(self.outputs))

    def after(self, inner: Affine) -> "Dense":
        """This net, fed by `inner`."""
        if not self.stages:
            return replace(self, tail=inner.then(self.tail))
        first = replace(self.stages[0], sums=inner.then(self.stages[0].sums))
        return replace(self, stages=(first, *self.stages[1:]))

    def logits(self) -> "Dense":
        """Of a net that `ends_in_sigmoid`: the v of each output's sigmoid(v).

        tanh(u) is 2 sigmoid(2u) - 1.
        """
        *before, last = self.stages
        return Dense(tuple(before), last.sums.scaled(2 if last.activation == "Tanh" else 1))

    def from_sigmoids(self) -> Affine:
        """Of a net that `ends_in_sigmoid`: the map from those sigmoids to the outputs."""
        inner = Affine.identity(self.outputs)
        return (inner.scaled(2, -1) if self.stages[-1].activation == "Tanh" else inner).then(
            self.tail
        )
