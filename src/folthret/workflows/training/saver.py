"""Where a run's checkpoint goes, so that no other net is lost."""

from dataclasses import replace
from pathlib import Path

from folthret.checkpoint import SUFFIX, Checkpoint
from folthret.files import Outputs, PathLike, explained, numbered
from folthret.workflows.source import Source
from folthret.workflows.training.result import curve_svg

CURVE_SUFFIX = ".curve.svg"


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
