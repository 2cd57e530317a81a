"""Training on any backend, from any source."""

from dataclasses import replace
from pathlib import Path

from folthret.checkpoint import SUFFIX, Checkpoint
from folthret.config import Settings
from folthret.files import Outputs, PathLike, explained, numbered
from folthret.workflows.backends import check_backend, open_learner
from folthret.workflows.pacing import OnProgress
from folthret.workflows.result import TrainResult, curve_svg, figures
from folthret.workflows.source import Rows, Source, SourceLike, Target, open_source
from folthret.workflows.trainer import SAVE_SECONDS, Trainer

CURVE_SUFFIX = ".curve.svg"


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
    start, notes = project.start, project.notes
    trainer = Trainer(start, steps)
    if trainer.is_done and steps is None and start.progress.steps:
        notes += (nothing_left(start),)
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


def nothing_left(start: Checkpoint) -> str:
    """Why a checkpoint takes no more steps, and how to make it."""
    epoch = start.progress.converged_epoch
    if epoch:
        reason, setting = f"converged in epoch {epoch:,}", "a lower learning.tolerance"
    else:
        reason, setting = (
            f"has had its {start.spec.learning.epochs:,} epochs",
            "more learning.epochs",
        )
    return f"Nothing is left to do: the net {reason}. To go on, give --steps N or --set {setting}."


class Saver:
    """Writes a run's checkpoint and learning curve, each time that it is called."""

    def __init__(
        self, source: Source, start: Checkpoint, output: PathLike | None, force: bool
    ) -> None:
        self.files: dict[str, Path] = {}
        self._name, self._outputs = source.name, Outputs(source.inputs, force)
        stored = source.file if source.checkpoint else None
        if output is None and _only_resumes(source, start):
            output = stored
        self._path = None if output is None else Path(output)
        self._stem = stored.with_suffix("") if stored else Path(source.name)
        if self._path and stored and self._path.exists() and self._path.samefile(stored):
            # Resuming in place, which a copy of a checkpoint may do too.
            self._outputs = Outputs(tuple(set(source.inputs) - {stored}), force, (self._path,))
        self._outputs.claim(*_pair(self._path or self._vacant(b"")))

    def __call__(self, checkpoint: Checkpoint) -> Path:
        content = checkpoint.to_bytes()
        self._path = self._path or self._vacant(content)
        path, curve = _pair(self._path)
        self.files["checkpoint"] = self._outputs.write(path, content)
        self.files["curve"] = self._outputs.write(curve, curve_svg(checkpoint, self._name))
        return path

    def _vacant(self, content: bytes) -> Path:
        """The first default name under which no other net would be lost."""
        careful = replace(self._outputs, force=False)

        def is_vacant(path: Path) -> bool:
            with explained("write", path):
                if path.is_file() and path.stat().st_size != len(content):
                    return False
                if any(map(careful.obstacle, _pair(path))):
                    return False
                return not path.exists() or path.read_bytes() == content

        return next(filter(is_vacant, numbered(self._stem, SUFFIX)))


def _pair(checkpoint: Path) -> tuple[Path, Path]:
    return checkpoint, checkpoint.parent / (checkpoint.name.removesuffix(SUFFIX) + CURVE_SUFFIX)


def _only_resumes(source: Source, start: Checkpoint) -> bool:
    """Whether this run just carries a checkpoint on: the same net on the same rows, for longer."""
    stored = source.checkpoint
    if stored is None or source.has_new_rows or stored.state.is_real != start.state.is_real:
        return False
    stopping = {key: getattr(start.spec.learning, key) for key in ("epochs", "tolerance")}
    return stored.spec.changed(learning=stopping) == start.spec
