"""What every backend offers: the models, the simulators and a board."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import astuple, dataclass, fields
from typing import Self

import numpy as np

from folthret.errors import FolthretError
from folthret.spec.controls import Controls
from folthret.spec.fixed import Array
from folthret.spec.net import Spec
from folthret.spec.state import State, check_words


@dataclass(frozen=True)
class Counters:
    """What a learner has counted since it was last cleared. Errors are in signal words."""

    #: Samples learnt from.
    steps: int
    #: The sum and the largest of |target - y| over all outputs of those samples.
    error_sum: float
    worst_error: float
    #: Values that were clipped to their format, in learning or inference.
    saturations: int


def counters_type(error: type) -> np.dtype:
    """`Counters` as a record, with errors of this type."""
    kinds = (np.int64, error, error, np.int64)
    names = (each.name for each in fields(Counters))
    return np.dtype((np.record, list(zip(names, kinds, strict=True))))


def counters_log(entries: list[Counters]) -> Array:
    is_real = any(isinstance(each.error_sum, float) for each in entries)
    return np.array(list(map(astuple, entries)), counters_type(np.float64 if is_real else np.int64))


class Learner(ABC):
    """A net that learns one sample at a time.

    Samples are rows of signal words and states are words, except in the float reference, where
    both are real numbers. Use it in a `with` block, which ends any process behind it.
    """

    spec: Spec
    #: Cycles between training samples at full rate, once a simulation has counted them.
    cycles_per_sample: float | None = None

    @abstractmethod
    def load(self, state: State) -> None:
        """Replace the weights and momentum."""

    @abstractmethod
    def state(self) -> State:
        """A copy of the weights and momentum, with every update so far applied."""

    @abstractmethod
    def set_controls(self, controls: Controls) -> None:
        """Change the rates, momentum and frozen layers from the next sample on."""

    @abstractmethod
    def train(self, inputs: Array, targets: Array) -> Array:
        """Learn from each row in turn; return the outputs from before each update."""

    @abstractmethod
    def infer(self, inputs: Array) -> Array:
        """Return the outputs for each row."""

    def burst(self, inputs: Array) -> Array:
        """`infer`, with a Folthret pipelined to one result a period, whatever its depth.

        Samples then share ZW, so crosstalk lets neighbours touch the last bits of a result.
        """
        return self.infer(inputs)

    @abstractmethod
    def counters(self) -> Counters: ...

    @abstractmethod
    def clear_counters(self) -> None: ...

    def epochs(self, inputs: Array, targets: Array, count: int, tolerance: float) -> list[Counters]:
        """Replay the rows `count` times, or until an epoch's worst error is below `tolerance`.

        Returns each epoch's counters.
        """
        log = self.epoch_log(inputs, targets, count, tolerance)
        return [Counters(*row) for row in log.tolist()]

    def epoch_log(self, inputs: Array, targets: Array, count: int, tolerance: float) -> Array:
        """`epochs`, as records of `counters_type`: a small net takes millions."""
        replay, logs = self._replay(inputs, targets, tolerance), []
        while count > 0:
            logs.append(replay(count))
            count = 0 if logs[-1]["worst_error"][-1] < tolerance else count - len(logs[-1])
        return np.concatenate(logs) if logs else counters_log([])

    def _replay(self, inputs: Array, targets: Array, tolerance: float) -> Callable[[int], Array]:
        """A function that logs from one to so many epochs, and stops after one within tolerance.

        Backends that can take several without the host override this.
        """

        def once(_: int) -> Array:
            self.clear_counters()
            self.train(inputs, targets)
            return counters_log([self.counters()])

        return once

    def least_steps(self, rows: int) -> int:
        """The fewest steps of a set of `rows` that are worth a call."""
        return 1

    def close(self) -> None:  # noqa: B027 (only some backends hold anything)
        """Release the simulator or port."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def check_samples(
    spec: Spec, inputs: Array, targets: Array | None = None, *, real: bool = False
) -> None:
    """Refuse rows of the wrong width, or words that do not fit the signal format."""
    for name, rows, width in (("inputs", inputs, spec.inputs), ("targets", targets, spec.outputs)):
        if rows is None:
            continue
        if np.shape(rows) != (len(inputs), width):
            raise FolthretError(
                f"the {name} have shape {np.shape(rows)};"
                f" the net {spec} needs ({len(inputs)}, {width})"
            )
        if not real:
            check_words(name, np.asarray(rows), spec.formats.signal)
