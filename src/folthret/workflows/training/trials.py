"""A trial: one net trained from one seed, with its outcome boiled down to a few figures."""

import math
import threading
from dataclasses import dataclass, field, replace

import numpy as np

from folthret.checkpoint import Checkpoint, Progress
from folthret.config import Settings, merged
from folthret.errors import FolthretError
from folthret.pymodel import FloatModel, Survey, model
from folthret.spec.fixed import Array
from folthret.spec.validation import whole
from folthret.workflows.source import Source
from folthret.workflows.training.pacing import OnProgress
from folthret.workflows.training.trainer import Trainer

MODELS = ("float", "model")

#: Weight updates in a trial's first piece: about a tenth of a second, so most trials are one piece.
_FIRST_UPDATES = 30_000_000
#: A table keeps the rows of its last layout only, so threads take turns to split it.
_SPLITTING = threading.Lock()


@dataclass(frozen=True, eq=False)
class Outcome:
    """How a trial ended. Scores are accuracies or, for regression, RMSEs in the user's units."""

    seed: int
    steps: int = 0
    converged_epoch: int | None = None
    train_score: float | None = None
    test_score: float | None = None
    saturations: int = 0
    clipped_inputs: int = 0
    state_sha256: str | None = None
    #: The mean absolute error of each epoch, divided by k.
    history: Array = field(default_factory=lambda: np.zeros(0, np.float32))
    survey: Survey | None = None
    #: Why the trial could not start or finish.
    problem: str | None = None

    @property
    def score(self) -> float | None:
        """On the held-out rows, if there are any."""
        return self.train_score if self.test_score is None else self.test_score


def trial_start(source: Source, settings: Settings, trial: int, real: bool) -> Checkpoint:
    """The net of trial 0, 1, ..., whose seed is `learning.seed` plus that number.

    A seed draws the weights and splits the rows. A checkpoint brings both along, so there the
    seed orders the rows.
    """
    first = source.checkpoint.spec.learning.seed if source.checkpoint else 0
    seed = merged(source.config, settings)["learning"].get("seed", first)
    with _SPLITTING:
        seeded = merged(settings, {"learning.seed": seed + trial} if trial else None)
        start = source.project(seeded, real=real).start
    rows = start.dataset
    if rows is None:
        raise FolthretError("this checkpoint holds no rows to train on; give some with --data")
    if source.checkpoint and not source.has_new_rows and (trial or seed != first):
        order = np.random.default_rng(seed + trial).permutation(len(rows.train_y))
        rows = replace(rows, train_x=rows.train_x[order], train_y=rows.train_y[order])
    return replace(start, dataset=rows, progress=Progress())


def shortened(start: Checkpoint, steps: int, test_rows: int | None = None) -> Checkpoint:
    """A net whose training takes at most `steps` steps: fewer epochs and, if need be, rows."""
    rows, epochs = start.dataset, start.spec.learning.epochs
    assert rows is not None
    train = _spread(len(rows.train_y), steps)
    test = _spread(len(rows.test_y), test_rows or len(rows.test_y))
    rows = replace(
        rows,
        train_x=rows.train_x[train],
        train_y=rows.train_y[train],
        test_x=rows.test_x[test],
        test_y=rows.test_y[test],
    )
    fitting = steps // len(rows.train_y)
    spec = start.spec if epochs <= fitting else start.spec.changed(learning={"epochs": fitting})
    return replace(start, spec=spec, dataset=rows)


def run_trial(
    start: Checkpoint,
    progress: OnProgress | None = None,
    *,
    survey: bool = False,
    steps: int | None = None,
) -> Outcome:
    """Train on the model that suits the state. A net that diverges is an outcome, not an error."""
    spec, trainer = start.spec, Trainer(start, steps)
    rows, signals = trainer.dataset, trainer.signals
    with FloatModel(spec, survey) if start.state.is_real else model(spec, survey) as learner:
        learner.load(start.state)
        try:
            first_steps = math.ceil(_FIRST_UPDATES / max(spec.connections, 300))
            end = trainer.train(learner, progress, first_steps=first_steps)
        except FolthretError as error:
            return Outcome(spec.learning.seed, trainer.steps, problem=str(error))
        test_inputs, clipped = signals.inputs(rows.test_x)
        return Outcome(
            seed=spec.learning.seed,
            steps=end.progress.steps,
            converged_epoch=end.progress.converged_epoch,
            train_score=signals.score(learner.infer(trainer.inputs), rows.train_y),
            test_score=signals.score(learner.infer(test_inputs), rows.test_y),
            saturations=end.progress.saturations,
            clipped_inputs=trainer.clipped + clipped,
            state_sha256=end.state.sha256(),
            history=end.progress.history,
            survey=learner.survey() if survey else None,
        )


def require_count(name: str, value: int | None, most: int) -> None:
    """Refuse an option that is given and is not a whole number from 1 to `most`."""
    rule = whole(1, most)
    if value is not None and rule.clean(value) is None:
        raise FolthretError(f"{name} is {value!r}; it must be {rule.wanted}")


def _spread(count: int, most: int) -> Array | slice:
    """Rows from all over, as a file that is not shuffled may be sorted by class."""
    if count <= most:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))
