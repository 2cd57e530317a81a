"""The float64 references: the same equations as the cores, with nothing rounded or clipped."""

from collections.abc import Callable

import numpy as np

from folthret.errors import FolthretError
from folthret.pymodel.learner import Model
from folthret.pymodel.plan import real_net, steer_real
from folthret.pymodel.survey import SIGNALS
from folthret.spec import Controls, Layer, Spec, State, initial_weights
from folthret.spec.fixed import Array


class FloatModel(Model):
    """Plain backpropagation at the exact `spec.rates`. Samples and states are real numbers."""

    _waveforms = False

    def __init__(self, spec: Spec, survey: bool = False) -> None:
        super().__init__(spec, real_net(spec, self._waveforms), survey)
        steer_real(self._net, spec, spec.rates)
        self.load(initial_weights(spec))

    def load(self, state: State) -> None:
        shapes = [(layer.units, layer.rows) for layer in self.spec.layers]
        for matrices in (state.weights, state.momentum):
            if [matrix.shape for matrix in matrices] != shapes or not state.is_real:
                raise FolthretError(
                    f"a float model needs real weights in the shape of the net {self.spec};"
                    " `to_weights` makes them from words"
                )
        self._write(self._converted(state, self._stored))

    def state(self) -> State:
        return self._converted(self._read(), self._real)

    def set_controls(self, controls: Controls) -> None:
        steer_real(self._net, self.spec, controls.rates)
        self._freeze(controls.frozen)

    def _units(self) -> dict[str, float]:
        return dict.fromkeys(SIGNALS, 1.0)

    def _stored(self, layer: Layer, matrix: Array) -> Array:
        return np.column_stack([matrix[:, :-1], matrix[:, -1] / self.spec.bias_unit])

    def _real(self, layer: Layer, stored: Array) -> Array:
        stored[:, -1] *= self.spec.bias_unit
        return stored

    def _converted(self, state: State, convert: Callable[[Layer, Array], Array]) -> State:
        parts = (state.weights, state.momentum)
        return State(*(tuple(map(convert, self.spec.layers, part)) for part in parts))


class FloatFolthret(FloatModel):
    """The same, with every weight held in a sampled waveform and every signal sent over a bus."""

    _waveforms = True

    def _stored(self, layer: Layer, matrix: Array) -> Array:
        return super()._stored(layer, matrix).T @ self.spec.band(layer)

    def _real(self, layer: Layer, stored: Array) -> Array:
        return super()._real(layer, self.spec.band(layer) @ stored.T)
