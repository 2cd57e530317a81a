"""The bit-accurate models: words in, words out, and every bit as the cores have it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np

from folthret.errors import FolthretError
from folthret.pymodel import folthret
from folthret.pymodel.compiler import kernel
from folthret.pymodel.learner import Model
from folthret.pymodel.plan import signal_formats, steer_words, word_net
from folthret.pymodel.streams import saturations
from folthret.spec import Controls, Counters, Spec, State, initial_state
from folthret.spec.fixed import Array


class _WordModel(Model):
    _architecture: str

    def __init__(self, spec: Spec, survey: bool = False) -> None:
        if spec.hardware.architecture != self._architecture:
            raise FolthretError(
                f'a {type(self).__name__} needs hardware.architecture = "{self._architecture}";'
                " `model(spec)` picks the class that suits a net"
            )
        super().__init__(spec, word_net(spec), survey)
        self.set_controls(spec.controls)
        self._write(initial_state(spec))

    def load(self, state: State) -> None:
        state.check_words(self.spec)
        self._write(state)

    def state(self) -> State:
        return self._read()

    def set_controls(self, controls: Controls) -> None:
        steer_words(self._net, self.spec, controls)
        self._freeze(controls.frozen)

    def _units(self) -> dict[str, float]:
        return {name: each.lsb for name, each in signal_formats(self.spec).items()}


class LaneModel(_WordModel):
    """The lane core. `survey` also counts the updates that round to zero, which takes time."""

    _architecture = "lanes"


@cache
def _burst() -> Callable[..., None]:
    return kernel(folthret.burst, "words")


class FolthretModel(_WordModel):
    """The Folthret core, sample by sample of its buses.

    With `record`, `buses` collects ("zw" or "r", samples) for each period that carries a signal.
    """

    _architecture = "folthret"

    def __init__(self, spec: Spec, survey: bool = False, record: bool = False) -> None:
        super().__init__(spec, survey)
        self.record = record
        self.buses: list[tuple[str, list[int]]] = []

    def burst(self, inputs: Array) -> Array:
        """Pipelined inference, with all layers on ZW at once and one result a period."""
        rows, _ = self._samples(inputs)
        outputs = np.empty((len(inputs), self.spec.outputs), np.int32)
        before = saturations(self._net)
        with self._recording(["zw"], len(inputs) + 2 * len(self.spec.layers)):
            _burst()(self._net, np.tile(self._net.signals, (2, 1)), rows, outputs.reshape(-1))
        self._count(Counters(0, 0, 0, int(saturations(self._net) - before)))
        self._rows += len(inputs)
        return outputs

    def _run(
        self, inputs: Array, targets: Array, outputs: Array, epochs: int, tolerance: float
    ) -> Array:
        depth = len(self.spec.layers)
        names = ["zw"] * depth + ["r"] * (depth if len(targets) else 0)
        with self._recording(names, epochs * len(inputs) // self.spec.inputs):
            return super()._run(inputs, targets, outputs, epochs, tolerance)

    @contextmanager
    def _recording(self, names: list[str], repeats: int) -> Iterator[None]:
        """Add to `buses` what is sent meanwhile: these periods, at most `repeats` times over."""
        net = self._net
        tape = np.zeros((len(names) * repeats if self.record else 0, len(net.bus)), net.bus.dtype)
        self._net = net._replace(tape=tape.reshape(-1), tape_end=np.zeros_like(net.tape_end))
        yield
        periods = tape[: self._net.tape_end[0] // len(net.bus), : self.spec.carriers.period]
        self.buses += [(names[n % len(names)], each) for n, each in enumerate(periods.tolist())]
        self._net = net


def model(spec: Spec, survey: bool = False) -> LaneModel | FolthretModel:
    """The bit-accurate model of the architecture that `spec` names."""
    return (FolthretModel if spec.is_folthret else LaneModel)(spec, survey)
