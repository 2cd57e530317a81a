"""A net in float64 in which every unit has its own scale, gain and offset."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from folthret.errors import FolthretError
from folthret.spec import Kind, Spec, State
from folthret.spec.fixed import Array


@dataclass(frozen=True, eq=False)
class Units:
    """A layer whose units give y = k f(u / gain) + offset. Each array has an entry a unit."""

    kind: Kind
    k: Array
    gain: Array
    offset: Array

    def changed(self, **values: ArrayLike | None) -> "Units":
        """With another `k`, `gain` or `offset`: one number for all units, or one for each."""
        arrays = {name: getattr(self, name) for name in ("k", "gain", "offset")}
        for name, value in values.items():
            array = np.asarray(arrays[name] if value is None else value, np.float64)
            wanted = "finite" if name == "offset" else "positive"
            good = np.isfinite(array) & ((array > 0) | (name == "offset"))
            if array.shape not in ((), self.k.shape) or not good.all():
                raise FolthretError(
                    f"{name} must be one {wanted} number, or one for each of {len(self.k)} units"
                )
            arrays[name] = np.broadcast_to(array, self.k.shape)
        return Units(self.kind, **arrays)

    @property
    def centre(self) -> Array:
        """The outputs at u = 0."""
        return self.offset + self.k / 2 * (self.kind == Kind.UNIPOLAR)

    def respond(self, u: Array) -> tuple[Array, Array]:
        """The outputs for the sums u, and their slopes."""
        z = u / self.gain
        if self.kind.is_sigmoid:
            f = np.tanh(z / 2) / 2
            slope = 0.25 - f * f
        else:
            slope = ((z > 0) | (self.kind == Kind.LINEAR)).astype(np.float64)
            f = z * slope
        return self.k * f + self.centre, self.k / self.gain * slope


@dataclass(frozen=True, eq=False)
class Net:
    """Real weights, their units and how they learn. Matrices are [unit, input], bias last."""

    state: State
    layers: tuple[Units, ...]
    #: The signal that the biases multiply.
    drive: float
    #: η of each weight and, in the last column, μ of each bias.
    rates: tuple[Array, ...]
    alpha: float
    cross_entropy: bool = False
    #: Weight layers that do not learn, counted from 1.
    frozen: tuple[int, ...] = ()

    @classmethod
    def of(cls, spec: Spec, weights: State) -> "Net":
        """The net that a spec describes, with real weights such as `Checkpoint.weights`."""
        if not weights.is_real:
            raise FolthretError("a Net takes real weights, not words; use Checkpoint.weights")
        net, rates = spec.network, spec.rates
        layers, matrices = [], []
        for n, layer in enumerate(spec.layers):
            values = (np.full(layer.units, each) for each in (net.k, net.gain, net.offset))
            layers.append(Units(layer.kind, *values))
            row = np.append(np.full(layer.inputs, rates.eta if n else rates.eta_input), rates.mu)
            matrices.append(np.broadcast_to(row, (layer.units, layer.rows)))
        drive = net.k if net.bias_drive == "k" else 1.0
        entropy, frozen = spec.learning.loss == "cross_entropy", spec.learning.frozen
        return cls(weights, tuple(layers), drive, tuple(matrices), rates.momentum, entropy, frozen)

    def forward(self, inputs: ArrayLike) -> Array:
        """The outputs for each row of inputs."""
        y = np.asarray(inputs, np.float64)
        for units, matrix in zip(self.layers, self.state.weights, strict=True):
            y, _ = units.respond(y @ matrix[:, :-1].T + matrix[:, -1] * self.drive)
        return y

    def trained(self, inputs: ArrayLike, targets: ArrayLike) -> "Net":
        """The net after one online update for each row."""
        state = State(*(tuple(map(np.array, part)) for part in vars(self.state).values()))
        for sample, target in zip(np.asarray(inputs), np.asarray(targets), strict=True):
            self._learn(state, sample, target)
        return replace(self, state=state)

    def _learn(self, state: State, y: Array, target: Array) -> None:
        xs, slopes = [], []
        for units, w in zip(self.layers, state.weights, strict=True):
            xs.append(np.append(y, self.drive))
            u = w @ xs[-1]
            y, slope = units.respond(u)
            slopes.append(slope)
        if self.cross_entropy:
            # The loss takes the sigmoid of the sum, whatever the output, and cancels its slope.
            y, _ = replace(units, kind=Kind.BIPOLAR, offset=units.centre).respond(u)
            slopes[-1] = units.k / units.gain
        error = target - y
        for n in reversed(range(len(xs))):
            w, change, delta = state.weights[n], state.momentum[n], error * slopes[n]
            error = delta @ w[:, :-1]
            if n + 1 not in self.frozen:
                change[:] = self.rates[n] * np.outer(delta, xs[n]) + self.alpha * change
                w += change
