"""Holds a core against the model."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np

from folthret.errors import VerificationError
from folthret.spec import Controls, Counters, Learner, State
from folthret.spec.fixed import Array

#: The hardware's counters wrap at these widths.
_COUNTER_BITS = {"steps": 32, "error_sum": 48, "worst_error": 32, "saturations": 32}


class Mismatch(VerificationError):
    """The first word in which a core differs from the model.

    Steps and layers count from 1, as in a configuration; units and inputs count from 0.
    """

    def __init__(
        self,
        step: int,
        what: str,
        core: int,
        model: int,
        layer: int | None = None,
        unit: int | None = None,
    ) -> None:
        super().__init__(step, what, core, model, layer, unit)
        self.step, self.what, self.core, self.model = step, what, core, model
        self.layer, self.unit = layer, unit

    def __str__(self) -> str:
        place = "" if self.layer is None else f", layer {self.layer}, unit {self.unit}"
        return (
            f"mismatch at step {self.step}{place}:"
            f" {self.what} is {self.core} in the core and {self.model} in the model"
        )


class Scoreboard(Learner):
    """Gives a core and the model the same work, and raises `Mismatch` when they differ.

    Every output is compared; `state` and `counters` compare all that they return.
    """

    def __init__(self, core: Learner, model: Learner) -> None:
        self.core, self.model, self.spec = core, model, model.spec
        self.controls = self.spec.controls
        #: Training steps whose outputs have been compared.
        self.compared_steps = 0

    def load(self, state: State) -> None:
        self.core.load(state)
        self.model.load(state)

    def set_controls(self, controls: Controls) -> None:
        self.core.set_controls(controls)
        self.model.set_controls(controls)
        self.controls = controls

    def clear_counters(self) -> None:
        self.core.clear_counters()
        self.model.clear_counters()

    def train(self, inputs: Array, targets: Array) -> Array:
        got, wanted = self.core.train(inputs, targets), self.model.train(inputs, targets)
        self._compare_outputs(
            got, wanted, lambda row: (self.compared_steps + row + 1, "the output")
        )
        self.compared_steps += len(inputs)
        self.cycles_per_sample = self.core.cycles_per_sample
        return got

    def infer(self, inputs: Array) -> Array:
        return self._inferred(self.core.infer(inputs), self.model.infer(inputs))

    def burst(self, inputs: Array) -> Array:
        return self._inferred(self.core.burst(inputs), self.model.burst(inputs))

    def _inferred(self, got: Array, wanted: Array) -> Array:
        self._compare_outputs(
            got, wanted, lambda row: (self.compared_steps, f"the inference of row {row}")
        )
        return got

    def _compare_outputs(
        self, got: Array, wanted: Array, describe: Callable[[int], tuple[int, str]]
    ) -> None:
        for row, unit in np.argwhere(got != wanted)[:1].tolist():
            raise Mismatch(
                *describe(row),
                int(got[row, unit]),
                int(wanted[row, unit]),
                len(self.spec.layers),
                unit,
            )

    def state(self) -> State:
        got, wanted = self.core.state(), self.model.state()
        for n, layer in enumerate(self.spec.layers):
            for name, noun in (("weights", "weight"), ("momentum", "momentum")):
                ours, theirs = getattr(got, name)[n], getattr(wanted, name)[n]
                for unit, column in np.argwhere(ours != theirs)[:1].tolist():
                    if self.spec.is_folthret:
                        sender = "the bias" if unit == layer.inputs else "that sending unit"
                        what = f"sample {column} of the {noun} waveform of {sender}"
                    else:
                        what = f"the {noun} of " + (
                            "the bias" if column == layer.inputs else f"input {column}"
                        )
                    values = int(ours[unit, column]), int(theirs[unit, column])
                    raise Mismatch(self.compared_steps, what, *values, n + 1, unit)
        return got

    def counters(self) -> Counters:
        got, wanted = asdict(self.core.counters()), self.model.counters()
        for name, count in asdict(wanted).items():
            if got[name] != count % (1 << _COUNTER_BITS[name]):
                raise Mismatch(self.compared_steps, f"the counter {name}", got[name], count)
        return wanted
