"""Predictions for new rows, in the user's labels or units."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from folthret.checkpoint import Checkpoint
from folthret.config import Settings, merged
from folthret.data import DataSettings, Encoding, Table, csv_text, read_table
from folthret.files import Outputs, PathLike
from folthret.spec import Learner
from folthret.spec.fixed import Array
from folthret.workflows.converting.convert import converted
from folthret.workflows.source import open_checkpoint
from folthret.workflows.training.backends import check_backend, open_learner
from folthret.workflows.training.pacing import OnProgress, Pace
from folthret.workflows.training.signals import Signals, clipping_notes


@dataclass(frozen=True, eq=False)
class Predictions:
    """One entry for each row that was given."""

    backend: str
    encoding: Encoding = field(repr=False)
    #: A label, a number, or with several targets a list of numbers. None if there is a problem.
    predictions: list[Any] = field(repr=False)
    #: Why a row could not be predicted, or None.
    problems: tuple[str | None, ...] = field(repr=False)
    clipped_inputs: int
    notes: tuple[str, ...]
    path: Path | None = None

    @property
    def unpredicted(self) -> int:
        return len(self.problems) - self.problems.count(None)

    def to_csv(self) -> str:
        """`prediction`, a column for each further target, and `problem` if any row has one."""
        further = self.encoding.target_names[1:] if self.encoding.labels is None else ()
        header = ["prediction", *(f"prediction_{name}" for name in further)]
        blank = [None] * len(header)
        rows = ((each or blank) if further else [each] for each in self.predictions)
        if self.unpredicted:
            header.append("problem")
            rows = ([*row, problem] for row, problem in zip(rows, self.problems, strict=True))
        return csv_text(header, rows)

    def to_json(self) -> dict[str, Any]:
        """The fields that `--json` prints. The rows are left out once they are in a file."""
        rows = {"predictions": self.predictions, "problems": self.problems}
        return {
            "backend": self.backend,
            "rows": len(self.predictions),
            "unpredicted": self.unpredicted,
            "clipped_inputs": self.clipped_inputs,
            **({"files": {"predictions": str(self.path)}} if self.path else rows),
        }


def predict(
    checkpoint: Checkpoint | PathLike,
    data: PathLike | Table | ArrayLike,
    *,
    settings: Settings | None = None,
    backend: str = "model",
    port: str | None = None,
    output: PathLike | None = None,
    force: bool = False,
    progress: OnProgress | None = None,
) -> Predictions:
    """Predict each row of a file, table or array. Named columns are matched by name.

    `settings` may say how to read the file, as in `{"data.decimal": ","}`. With `output`, the
    predictions are also written there as CSV.
    """
    check_backend(backend, port)
    config = merged(settings)
    form = DataSettings(**config.pop("data"))
    stored, files = open_checkpoint(checkpoint)
    outputs = Outputs((*files, Path(data)) if isinstance(data, PathLike) else files, force)
    net, notes = converted(stored, config, real=backend == "float")
    if output is not None:
        outputs.claim(Path(output))

    table = _table(data, form)
    features, problems = net.encoding.features(table)
    usable = np.array([problem is None for problem in problems], bool)
    signals = Signals.of(net)
    inputs, clipped = signals.inputs(features if usable.all() else features[usable])
    with open_learner(backend, net.spec, net.state, port) as learner:
        learner.clear_counters()
        answers = signals.answers(_inferred(learner, inputs, progress))
        saturations = learner.counters().saturations
    values = iter(_readable(net.encoding, answers))
    predictions = [next(values) if problem is None else None for problem in problems]
    notes += table.notes + _problem_notes(problems) + clipping_notes(clipped)
    if saturations:
        notes += (
            f"{saturations:,} value(s) inside the net were clipped to their format, which can"
            " change a prediction; --on float clips nothing.",
        )
    result = Predictions(backend, net.encoding, predictions, problems, clipped, notes)
    if output is None:
        return result
    return replace(result, path=outputs.write(Path(output), result.to_csv()))


def _table(data: PathLike | Table | ArrayLike, form: DataSettings) -> Table:
    if isinstance(data, PathLike):
        return read_table(data, form)
    return data if isinstance(data, Table) else Table.from_arrays(data)


def _inferred(learner: Learner, inputs: Array, progress: OnProgress | None) -> Array:
    outputs, pace, done = np.empty((len(inputs), learner.spec.outputs)), Pace(), 0
    while done < len(inputs):
        rows = inputs[done : done + pace.steps]
        pace.start()
        outputs[done : done + len(rows)] = learner.infer(rows)
        pace.finish(len(rows))
        done += len(rows)
        if progress:
            progress(done, len(inputs), "")
    return outputs


def _readable(encoding: Encoding, answers: Array) -> list[Any]:
    if encoding.labels is not None:
        return np.array(encoding.labels, object)[answers].tolist()
    return (answers[:, 0] if encoding.output_count == 1 else answers).tolist()


def _problem_notes(problems: tuple[str | None, ...]) -> tuple[str, ...]:
    counts = Counter(filter(None, problems))
    return tuple(
        f"{counts.total():,} of {len(problems):,} rows could not be predicted, and are marked in"
        f" the column `problem`. The commonest cause: {problem}"
        for problem, _ in counts.most_common(1)
    )
