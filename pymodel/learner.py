"""What the four models share: a `Net`, and the compiled loop that runs it."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache

import numpy as np

from folthret.pymodel import folthret, lanes
from folthret.pymodel.compiler import kernel
from folthret.pymodel.layout import Net, read_matrix, write_matrix
from folthret.pymodel.streams import Replay, replayer
from folthret.pymodel.survey import Survey, read_gauges
from folthret.spec import Counters, Learner, Spec, State
from folthret.spec.fixed import Array
from folthret.spec.learner import check_samples, counters_type

#: Connection updates in one compiled call, so that Ctrl-C is seen several times a second.
_UPDATES_PER_CALL = 1 << 28
#: A sample takes about as long as this many updates, however small the net.
_SAMPLE_OVERHEAD = 256


@cache
def _compiled(waveforms: bool, word: str) -> Replay:
    passes = folthret if waveforms else lanes
    variant = f"{'folthret' if waveforms else 'lanes'}_{word}"
    return kernel(replayer(passes.forward, passes.backward), variant)


class Model(Learner):
    """A net in software. Its compiled code releases the GIL, so models can run in threads."""

    def __init__(self, spec: Spec, net: Net, survey: bool) -> None:
        self.spec, self._net = spec, net
        self._is_real = net.weights.dtype.kind == "f"
        self._sample_type = np.float64 if self._is_real else np.int32
        self._rows = self._steps = 0
        net.layers["is_surveyed"] = survey
        self._freeze(spec.controls.frozen)
        self.clear_counters()

    def survey(self) -> Survey:
        """The peak, count and saturations of each signal of each layer, and the updates lost."""
        return read_gauges(self._net, self._units(), self._rows, self._steps)

    def train(self, inputs: Array, targets: Array) -> Array:
        return self._outputs(*self._samples(inputs, targets))

    def infer(self, inputs: Array) -> Array:
        return self._outputs(*self._samples(inputs))

    def _replay(self, inputs: Array, targets: Array, tolerance: float) -> Callable[[int], Array]:
        samples, nothing = self._samples(inputs, targets), np.empty(0, self._sample_type)
        work = max(1, len(inputs)) * (len(self._net.weights) + _SAMPLE_OVERHEAD)

        def some(most: int) -> Array:
            log = self._run(*samples, nothing, min(most, _UPDATES_PER_CALL // work + 1), tolerance)
            self._counters = Counters(*log[-1].item())
            return log

        return some

    def counters(self) -> Counters:
        return self._counters

    def clear_counters(self) -> None:
        self._counters = Counters(0, 0, 0, 0)

    @abstractmethod
    def _units(self) -> dict[str, float]:
        """What a 1 in each signal is worth."""

    def _freeze(self, frozen: int) -> None:
        self._net.layers["is_frozen"] = [frozen >> n & 1 for n in range(len(self.spec.layers))]

    def _write(self, stored: State) -> None:
        """Take matrices that are `[unit, input]`, or a Folthret's `[sender, sample]`."""
        net = self._net
        for words, matrices in ((net.weights, stored.weights), (net.momentum, stored.momentum)):
            for layer, matrix, turned in zip(net.layers, matrices, self._turned(), strict=True):
                write_matrix(words, layer.matrix, matrix.T if turned else matrix)

    def _read(self) -> State:
        """The inverse of `_write`."""

        def matrices(words: Array) -> tuple[Array, ...]:
            stored = (read_matrix(words, layer.matrix) for layer in self._net.layers)
            return tuple(
                np.array(matrix.T if turned else matrix, self._sample_type, order="C")
                for matrix, turned in zip(stored, self._turned(), strict=True)
            )

        return State(matrices(self._net.weights), matrices(self._net.momentum))

    def _turned(self) -> Array:
        return ~self._net.layers["is_by_unit"] & (len(self._net.bus) == 0)

    def _samples(self, inputs: Array, targets: Array | None = None) -> tuple[Array, Array]:
        check_samples(self.spec, inputs, targets, real=self._is_real)
        return self._flat(inputs), self._flat(np.empty(0) if targets is None else targets)

    def _flat(self, rows: Array) -> Array:
        flat = np.require(rows, self._sample_type, ("C", "A", "E")).reshape(-1)
        # Numba would compile once for arrays that can be written and again for those that cannot.
        flat.flags.writeable = False
        return flat

    def _outputs(self, inputs: Array, targets: Array) -> Array:
        outputs = np.empty((len(inputs) // self.spec.inputs, self.spec.outputs), self._sample_type)
        self._count(Counters(*self._run(inputs, targets, outputs.reshape(-1), 1, 0).item()))
        return outputs

    def _count(self, more: Counters) -> None:
        so_far = self._counters
        self._counters = Counters(
            so_far.steps + more.steps,
            so_far.error_sum + more.error_sum,
            max(so_far.worst_error, more.worst_error),
            so_far.saturations + more.saturations,
        )

    def _run(
        self, inputs: Array, targets: Array, outputs: Array, epochs: int, tolerance: float
    ) -> Array:
        net = self._net
        history = np.zeros(epochs, counters_type(np.float64 if self._is_real else np.int64))
        replay = _compiled(len(net.bus) > 0, net.weights.dtype.name)
        done = replay(net, inputs, targets, outputs, history, float(tolerance))
        self._rows += done * len(inputs) // self.spec.inputs
        self._steps += done * len(targets) // self.spec.outputs
        return history[:done]
