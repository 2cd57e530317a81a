"""Formats and learning rates for an imported net, from what its signals do on sample rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from folthret.exchange.dense import Stage
from folthret.exchange.scaling import signals_of
from folthret.spec import Format, Spec, State
from folthret.spec.fixed import Array
from folthret.spec.state import stored_values

#: Without rows, signals reach 4,096 times the assumed standard deviation of a feature.
ASSUMED_SPAN = 1024.0
#: Room for other rows, for drift and for learning.
_HEADROOM = 2.0
#: The share of its own error that one update takes out of a sample's output.
_CORRECTION = 1 / 16

_KINDS = {"Sigmoid": "bipolar", "Relu": "relu", "Identity": "linear"}


@dataclass(frozen=True)
class Sizing:
    """Native layers, with each layer's inputs on the sample rows and then the outputs."""

    stages: list[Stage]
    signals: list[Array]
    classify: bool
    ranges_assumed: bool

    @classmethod
    def measure(cls, stages: list[Stage], inputs: Array, classify: bool, assumed: bool) -> "Sizing":
        signals = [inputs]
        for stage in stages:
            signals.append(signals_of(stage, signals[-1]))
        return cls(stages, signals, classify, assumed)

    @property
    def weights(self) -> State:
        return State.at_rest([np.column_stack([s.sums.matrix, s.sums.shift]) for s in self.stages])

    def spec(self, bits: int, rows: int, hardware: Mapping[str, Any]) -> Spec:
        """The net with signals of so many bits."""
        kinds = [_KINDS[stage.activation] for stage in self.stages]
        sizes = [each.shape[1] for each in self.signals]
        eta, error_peak = self._backward()
        spec = Spec.create(
            sizes[0],
            sizes[-1],
            rows=rows,
            regression=not self.classify,
            network={
                "hidden": sizes[1:-1],
                "activation": kinds[:-1] or "bipolar",
                "output": kinds[-1],
            },
            learning={
                "eta": eta,
                "mu": None,
                "momentum": 0,
                "loss": "cross_entropy" if self.classify else "squared",
                "tolerance": 0,
                "epochs": min(50, max(2, 30_000 // rows)),
            },
            formats={"signal_bits": bits},
            hardware=hardware,
        )
        spec = spec.changed(formats=self._pins(spec, error_peak))
        # Derived for a new net, whose δ is small. After drift, errors are as large as they come.
        return spec.changed(formats={"momentum_bits": min(32, spec.formats.momentum.bits + 3)})

    def _pins(self, spec: Spec, error_peak: float) -> dict[str, int]:
        formats = spec.formats

        def frac(derived: Format, peak: float, least: float = 0.0) -> int:
            return Format.holding(derived.bits, max(derived.span, _HEADROOM * peak, least)).frac

        pairs = zip(spec.layers, self.weights.weights, strict=True)
        weight_peak = _peak([stored_values(spec, *pair) for pair in pairs])
        least = ASSUMED_SPAN if self.ranges_assumed else 4.0
        pins = {
            "signal_frac": frac(formats.signal, _peak(self.signals), least),
            # Small weights keep the span of 4 that they may grow into, and gain the other bits.
            "weight_frac": Format.holding(
                formats.weight.bits, max(4, _HEADROOM * weight_peak)
            ).frac,
            "error_frac": frac(formats.error, error_peak),
            "delta_frac": frac(formats.delta, error_peak),
        }
        if spec.is_folthret:
            sums = np.hstack([s.sums(x) for s, x in zip(self.stages, self.signals, strict=False)])
            pins["bus_frac"] = frac(formats.zw, _peak([sums @ spec.carriers.waves]), 2 * least)
        return pins

    def _backward(self) -> tuple[float, float]:
        """A rate that suits the net, and the largest error that a unit error sends back.

        An update moves an output by η times the squared norm of its gradient, which is
        Σ |δ|² (|x|² + 1) over the layers. A sigmoid on a logit passes on a quarter at most,
        and far less for a net that is mostly right.
        """
        rows, outputs = self.signals[-1].shape
        error = np.eye(outputs)[np.arange(rows) % outputs]
        gain, peak = np.zeros(rows), 1.0
        for n, stage in reversed(list(enumerate(self.stages))):
            x, y = self.signals[n : n + 2]
            slopes = {"Sigmoid": 0.25 - y * y, "Relu": y > 0, "Identity": 1}
            peak, delta = max(peak, _peak([error])), error * slopes[stage.activation]
            gain += (delta**2).sum(axis=1) * ((x**2).sum(axis=1) + 1)
            error = delta @ stage.sums.matrix if n else error
        # In regression all outputs pull at once, and they share the hidden layers.
        steepness = float(np.quantile(gain, 0.9)) * (
            1 / 16 if self.classify else math.sqrt(outputs)
        )
        return 2.0 ** round(math.log2(_CORRECTION / max(steepness, _CORRECTION))), peak


def _peak(arrays: list[Array]) -> float:
    return max(float(np.abs(each).max()) for each in arrays)
