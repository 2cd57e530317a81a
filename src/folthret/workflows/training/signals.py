"""Between a user's rows and a learner's signals: words, or real numbers for the float backend."""

from dataclasses import dataclass

import numpy as np

from folthret.checkpoint import Checkpoint
from folthret.data import Encoding
from folthret.spec import Spec
from folthret.spec.fixed import Array

#: Cells converted at a time; few enough that the float64 intermediates stay in the cache.
_BLOCK_CELLS = 1 << 14


@dataclass(frozen=True)
class Signals:
    """The scaling and rounding at both ends of one net."""

    spec: Spec
    encoding: Encoding
    real: bool = False

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> "Signals":
        return cls(checkpoint.spec, checkpoint.encoding, checkpoint.state.is_real)

    @property
    def unit(self) -> float:
        """What a signal of 1 is worth."""
        return 1.0 if self.real else self.spec.formats.signal.lsb

    def inputs(self, features: Array) -> tuple[Array, int]:
        """The net's inputs for unscaled features, and how many had to be clipped."""
        signal, k = self.spec.formats.signal, self.spec.input_k
        inputs = np.empty((len(features), self.spec.inputs), np.float64 if self.real else np.int32)
        clipped, rows = 0, max(1, _BLOCK_CELLS // self.spec.inputs)
        for first in range(0, len(features), rows):
            values = self.encoding.scale(features[first : first + rows])
            values *= k
            if not self.real:
                if signal.outside([values.min(), values.max()]).any():
                    clipped += int(signal.outside(values).sum())
                values = signal.words(values)
            inputs[first : first + rows] = values
        return inputs, clipped

    def targets(self, y: Array) -> Array:
        """The net's targets for class indices or unscaled values."""
        spec = self.spec
        values = self.encoding.targets(y, spec.target_amplitude) * spec.network.k
        values += spec.output_centre
        return values if self.real else spec.formats.signal.words(values)

    def centred(self, outputs: Array) -> Array:
        """The net's outputs as they would be for k = 1 and no offset."""
        return (outputs * self.unit - self.spec.output_centre) / self.spec.network.k

    def answers(self, outputs: Array) -> Array:
        """Class indices, or rows of values in the user's units, for the net's outputs."""
        return self.encoding.decode(self.centred(outputs))

    def score(self, outputs: Array, y: Array) -> float | None:
        """The accuracy, or for regression the RMSE in the user's units. None without rows."""
        if not len(y):
            return None
        answers = self.answers(outputs)
        if self.encoding.labels is None:
            return float(np.sqrt(np.mean((answers - y) ** 2)))
        return float(np.mean(answers == y))


def clipping_notes(clipped: int) -> tuple[str, ...]:
    """What to tell the user about clipped inputs."""
    note = f"{clipped:,} input value(s) lay beyond the range of the signals and were clipped."
    return (note,) if clipped else ()
