"""How close a checkpoint is to an ONNX model, in float and in fixed point."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from folthret.checkpoint import Checkpoint
from folthret.exchange.dense import Dense, probabilities, sigmoid
from folthret.exchange.scaling import gives_sigmoids
from folthret.spec.fixed import Array
from folthret.workflows.converting.calibrate import in_arithmetic
from folthret.workflows.training.inference import Inference

if TYPE_CHECKING:
    from folthret.exchange.reader import Original

#: What the original's own float32 arithmetic may lose, of the outputs' range and of their size.
_OF_RANGE, _OF_SIZE = 1e-3, 1e-6


@dataclass(frozen=True)
class Fidelity:
    """Differences from the original: in a classifier's probabilities, or in the user's units."""

    rows: int
    #: Whether the float net is the original, but for rounding.
    is_faithful: bool
    #: The largest difference.
    float_error: float
    fixed_error: float
    #: The RMS difference of fixed point, as a share of the standard deviation of the outputs.
    fixed_relative_rms: float
    #: The share of rows to which fixed point gives the original's class.
    label_agreement: float | None
    #: Inputs and inner values that fixed point clipped.
    clipped: int
    #: Of fixed point against the rows' own targets.
    accuracy: float | None = None
    rmse: float | None = None

    def notes(self) -> tuple[str, ...]:
        """A warning if fixed point is not a fair copy."""
        agreement = self.label_agreement
        if self.fixed_relative_rms <= 0.01 if agreement is None else agreement >= 0.99:
            return ()
        harm = (
            f"errs by {self.fixed_relative_rms:.1%} of the outputs' standard deviation"
            if agreement is None
            else f"changes {1 - agreement:.1%} of the labels"
        )
        return (f"Fixed point {harm}. Give it more formats.signal_bits or formats.weight_bits.",)


def compare(
    original: "Original", net: Checkpoint, features: Array, y: Array | None = None
) -> Fidelity:
    """Run the original, and the checkpoint in both arithmetics, on the same rows."""
    features = original.rounded(features).astype(np.float64)
    wanted, classes = original.run(features)
    real, fixed = (Inference.of(in_arithmetic(net, each), features) for each in (True, False))
    classify = net.encoding.labels is not None
    if classify:
        wanted, own = _scores(original.net, wanted)
        classes = own if classes is None else classes
        got, words = (_probabilities(original.net, net, run.outputs) for run in (real, fixed))
        limit = np.full(1, _OF_RANGE)
        # The evaluator may break a near tie the other way, but no more than that.
        pairs = np.hstack([1 - got, got]) if got.shape[1] == 1 else got
        missed = pairs.max(axis=1) - pairs[np.arange(len(got)), classes]
        same_classes = bool((missed <= 2 * _OF_RANGE).all())
    else:
        got, words, same_classes = real.answers, fixed.answers, True
        spread = 1 / np.abs(np.asarray(net.encoding.target_gain))
        limit = _OF_RANGE * spread + _OF_SIZE * np.abs(got).max(axis=0)
    rms = np.sqrt(np.mean((words - wanted) ** 2, axis=0))
    return Fidelity(
        rows=len(features),
        is_faithful=same_classes and bool((np.abs(got - wanted) <= limit).all()),
        float_error=float(np.abs(got - wanted).max()),
        fixed_error=float(np.abs(words - wanted).max()),
        fixed_relative_rms=float((rms / np.maximum(wanted.std(axis=0), limit)).max()),
        label_agreement=float(np.mean(fixed.answers == classes)) if classify else None,
        clipped=fixed.clipped,
        accuracy=float(np.mean(fixed.answers == y)) if classify and y is not None else None,
        rmse=None if classify or y is None else float(np.sqrt(np.mean((fixed.answers - y) ** 2))),
    )


def _scores(dense: Dense, values: Array) -> tuple[Array, Array]:
    """The original's outputs as probabilities, and the classes that they choose."""
    if gives_sigmoids(dense):
        scores = dense.from_sigmoids().inverse()(values)
    else:
        scores = probabilities(values)
    return scores, (scores[:, 0] > 0.5) * 1 if dense.outputs == 1 else scores.argmax(axis=1)


def _probabilities(dense: Dense, net: Checkpoint, outputs: Array) -> Array:
    """A checkpoint's centred outputs as the probabilities that the original would make of them."""
    if net.spec.layers[-1].kind.is_sigmoid:
        outputs = 2 * np.arctanh(np.clip(2 * outputs, -1 + 1e-16, 1 - 1e-16))
    return sigmoid(outputs) if gives_sigmoids(dense) else probabilities(outputs)
