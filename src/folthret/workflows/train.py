"""Training on any backend, from any source."""

from folthret.config import Settings
from folthret.files import PathLike
from folthret.workflows.source import Rows, SourceLike, Target, open_source
from folthret.workflows.training.backends import check_backend, open_learner
from folthret.workflows.training.pacing import OnProgress
from folthret.workflows.training.result import TrainResult, figures
from folthret.workflows.training.saver import Saver
from folthret.workflows.training.trainer import SAVE_SECONDS, Trainer


def train(
    source: SourceLike,
    *,
    target: Target = None,
    settings: Settings | None = None,
    data: Rows | None = None,
    backend: str = "model",
    port: str | None = None,
    steps: int | None = None,
    output: PathLike | None = None,
    save: bool = False,
    save_seconds: float = SAVE_SECONDS,
    force: bool = False,
    progress: OnProgress | None = None,
) -> TrainResult:
    """Train a net, or resume a checkpoint, until `learning.epochs` or `learning.tolerance`.

    Args:
        source: An example's name, a .toml or data file, a checkpoint, a `Table` or `(x, y)`.
        target: The column or columns to learn.
        settings: Changes, such as `{"learning.eta": 0.5}`.
        data: New rows, to which a checkpoint's net adapts.
        steps: Take exactly this many more steps, whatever the epochs and the tolerance.
        output: Write the checkpoint here as training goes, and the learning curve beside it.
        save: Without `output`, write them under a default name. Otherwise nothing is written.
        save_seconds: The time between saves.
        force: Replace files that folthret did not write.
    """
    check_backend(backend, port)
    opened = open_source(source, target, settings, data)
    project = opened.project(real=backend == "float")
    start = project.start
    trainer = Trainer(start, steps)
    notes = project.notes + trainer.notes
    saver = Saver(opened, start, output, force) if save or output is not None else None
    with open_learner(backend, start.spec, start.state, port) as learner:
        end = trainer.train(learner, progress, saver, save_seconds=save_seconds)
        cycles = learner.cycles_per_sample
    with open_learner("model", end.spec, end.state) as scorer:
        return TrainResult(
            **figures(trainer, end, scorer, notes),
            backend=backend,
            cycles_per_sample=cycles,
            files=saver.files if saver else {},
        )
