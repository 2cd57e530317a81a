"""What a training run reports."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from folthret.checkpoint import Checkpoint
from folthret.reports.curve import learning_curve
from folthret.spec import Learner, RealRates
from folthret.workflows.training.signals import clipping_notes
from folthret.workflows.training.trainer import Trainer


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class TrainResult:
    """A trained net and its figures. A classifier has accuracies, and a regressor RMSEs."""

    checkpoint: Checkpoint
    backend: str
    net: str
    #: Since the net began on these rows, and in this call.
    steps: int
    new_steps: int
    #: Finished epochs.
    epochs: int
    connections: int
    converged_epoch: int | None
    train_rows: int
    test_rows: int
    train_accuracy: float | None = None
    test_accuracy: float | None = None
    train_rmse: float | None = None
    test_rmse: float | None = None
    state_sha256: str
    #: As counted in a simulation.
    cycles_per_sample: float | None = None
    #: After scaling and, in fixed point, rounding.
    rates: RealRates
    saturations: int
    clipped_inputs: int
    dropped_rows: int
    notes: tuple[str, ...] = ()
    #: What was written, by kind.
    files: dict[str, Path]

    def to_json(self) -> dict[str, Any]:
        """The fields that `--json` prints."""
        other = "_accuracy" if self.checkpoint.encoding.labels is None else "_rmse"
        names = [each.name for each in fields(self) if not each.name.endswith(other)]
        plain = {name: getattr(self, name) for name in names if name != "checkpoint"}
        files = {kind: str(path) for kind, path in self.files.items()}
        return plain | {"rates": dict(vars(self.rates)), "files": files}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.to_json()})"


def figures(
    trainer: Trainer, end: Checkpoint, scorer: Learner, notes: tuple[str, ...]
) -> dict[str, Any]:
    """The fields of a result that do not depend on the backend. `scorer` holds the end state."""
    spec, progress, dataset, signals = end.spec, end.progress, trainer.dataset, trainer.signals
    measure = end.encoding.measure
    test_inputs, clipped = signals.inputs(dataset.test_x)
    clipped += trainer.clipped
    return {
        "checkpoint": end,
        "net": str(spec),
        "steps": progress.steps,
        "new_steps": progress.steps - trainer.start.progress.steps,
        "epochs": len(progress.history),
        "connections": spec.connections,
        "converged_epoch": progress.converged_epoch,
        "train_rows": len(dataset.train_y),
        "test_rows": len(dataset.test_y),
        f"train_{measure}": signals.score(scorer.infer(trainer.inputs), dataset.train_y),
        f"test_{measure}": signals.score(scorer.infer(test_inputs), dataset.test_y),
        "state_sha256": end.state.sha256(),
        "rates": spec.rates if signals.real else spec.controls.rates,
        "saturations": progress.saturations,
        "clipped_inputs": clipped,
        "dropped_rows": dataset.dropped_rows,
        "notes": notes + clipping_notes(clipped),
    }


def curve_svg(checkpoint: Checkpoint, name: str) -> str:
    """The learning curve of a checkpoint, with the epoch under way as its last point."""
    spec, progress = checkpoint.spec, checkpoint.progress
    errors = progress.history.astype(np.float64)
    epochs = np.arange(1.0, len(errors) + 1)
    if checkpoint.dataset and (rows := progress.partial.steps):
        epochs = np.append(epochs, len(errors) + rows / len(checkpoint.dataset.train_y))
        error = progress.partial.error_sum / (rows * spec.outputs * spec.network.k)
        errors = np.append(errors, error)
    return learning_curve(epochs, errors, f"{name}: {spec}")
