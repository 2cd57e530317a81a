"""Checkpoints: all that is needed to resume or predict, in a ZIP of JSON and .npy members."""

import io
import json
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from folthret.data import Dataset, Encoding
from folthret.errors import FolthretError
from folthret.files import Outputs, PathLike, explained
from folthret.spec import Counters, Spec, State, to_weights
from folthret.spec.fixed import Array

FORMAT_VERSION = 1
SUFFIX = ".ckpt"
NO_STEPS = Counters(0, 0.0, 0.0, 0)

_HEADER = "folthret.json"
#: Where a ZIP file has the name of its first member.
_NAME_OFFSET = 30
_ROWS = ("train_x", "train_y", "test_x", "test_y")


@dataclass(frozen=True, eq=False)
class Progress:
    """How far training has come. Errors are real numbers, whatever the formats."""

    steps: int = 0
    #: The mean absolute output error of each finished epoch, divided by k.
    history: Array = field(default_factory=lambda: np.zeros(0, np.float32))
    #: The epoch under way; its `steps` is the next row.
    partial: Counters = NO_STEPS
    #: In all steps so far.
    saturations: int = 0
    #: The first epoch, counted from 1, whose errors were all within the tolerance.
    converged_epoch: int | None = None


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A net at some step of its training. It needs a `dataset` only to train."""

    spec: Spec
    encoding: Encoding
    #: Words, or real weights from the float backend.
    state: State
    dataset: Dataset | None = None
    progress: Progress = field(default_factory=Progress)
    #: The settings in `spec` that `pinned` put there, as "section.key".
    derived: tuple[str, ...] = ()
    #: Imported without rows: the scaling and rates are guesses, which the first rows replace.
    ranges_assumed: bool = False

    @property
    def weights(self) -> State:
        """The real weights and momentum."""
        return self.state if self.state.is_real else to_weights(self.spec, self.state)

    @property
    def unpinned(self) -> Spec:
        """The spec as the user gave it. Start from this to derive other formats."""
        values = self.spec.to_dict()
        for title, _, key in (name.partition(".") for name in self.derived):
            del values[title][key]
        return Spec.create(**values)

    def pinned(self) -> "Checkpoint":
        """With the derived formats written into the spec, so that the words keep their meaning."""
        if self.state.is_real:
            return self
        spec = self.spec
        pins = {"formats": spec.all_pins()}
        if spec.is_folthret:
            pins["hardware"] = {"period": spec.carriers.period}
        given = spec.to_dict()
        added = [f"{title}.{key}" for title in pins for key in pins[title].keys() - given[title]]
        return replace(self, spec=spec.changed(**pins), derived=(*self.derived, *sorted(added)))

    def to_bytes(self) -> bytes:
        """The file. The same checkpoint always gives the same bytes."""
        header, arrays = _parts(self.pinned())
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header))
            for name, array in arrays.items():
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                    np.save(member, np.ascontiguousarray(array), allow_pickle=False)
        return buffer.getvalue()

    def save(self, path: PathLike, *, force: bool = False) -> Path:
        """Write atomically. Only `force` replaces a file that folthret did not write."""
        return Outputs(force=force).write(Path(path), self.to_bytes())

    @classmethod
    def load(cls, path: PathLike) -> "Checkpoint":
        """Read a checkpoint, refusing one that is damaged or from a newer version."""
        with explained("read", path):
            data = Path(path).read_bytes()
        return cls.from_bytes(data, path)

    @classmethod
    def from_bytes(cls, data: bytes, path: PathLike) -> "Checkpoint":
        """The inverse of `to_bytes`. Messages call the source `path`."""
        if not _is_marked(data):
            raise FolthretError(f"{path} is not a checkpoint; `folthret train` writes one")
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                header = json.loads(archive.read(_HEADER))
                if header["version"] <= FORMAT_VERSION:
                    return _checked(_assembled(header, archive))
        except MemoryError:
            raise
        except Exception as error:  # zipfile and NumPy raise a dozen kinds on damaged bytes.
            raise FolthretError(
                f"{path} is damaged or cut short ({error}); restore it from a copy, or train again"
            ) from error
        raise FolthretError(
            f"{path} has checkpoint format {header['version']}, and this folthret reads up to"
            f" {FORMAT_VERSION}; upgrade folthret"
        )


def is_checkpoint(path: Path) -> bool:
    """Whether a file is meant as a checkpoint, by its name or its first bytes."""
    if path.suffix == SUFFIX or not path.is_file():
        return path.suffix == SUFFIX
    with explained("read", path), path.open("rb") as file:
        return _is_marked(file.read(_NAME_OFFSET + len(_HEADER)))


def _is_marked(data: bytes) -> bool:
    return data.startswith(b"PK") and data.startswith(_HEADER.encode(), _NAME_OFFSET)


def _parts(checkpoint: Checkpoint) -> tuple[dict[str, Any], dict[str, Array]]:
    progress, dataset = dict(vars(checkpoint.progress)), checkpoint.dataset
    arrays = {"history": progress.pop("history")}
    for name, matrices in vars(checkpoint.state).items():
        arrays |= {f"{name}{n}": matrix for n, matrix in enumerate(matrices)}
    if dataset:
        arrays |= {name: getattr(dataset, name) for name in _ROWS}
    header = {
        "version": FORMAT_VERSION,
        "spec": checkpoint.spec.to_dict(),
        "derived": checkpoint.derived,
        "ranges_assumed": checkpoint.ranges_assumed,
        "progress": progress | {"partial": vars(progress["partial"])},
        "data": dataset and {"notes": dataset.notes, "dropped_rows": dataset.dropped_rows},
        "encoding": checkpoint.encoding.to_json(),
    }
    return header, arrays


def _assembled(header: dict[str, Any], archive: zipfile.ZipFile) -> Checkpoint:
    def array(name: str) -> Array:
        # Reading the whole member first checks its CRC.
        return np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)

    def matrices(name: str) -> tuple[Array, ...]:
        return tuple(array(f"{name}{n}") for n in range(len(spec.layers)))

    spec, encoding = Spec.create(**header["spec"]), Encoding.from_json(header["encoding"])
    dataset = None
    if data := header["data"]:
        rows = {name: array(name) for name in _ROWS}
        notes = tuple(data["notes"])
        dataset = Dataset(encoding, notes=notes, dropped_rows=data["dropped_rows"], **rows)
    counts = header["progress"] | {"partial": Counters(**header["progress"]["partial"])}
    state = State(matrices("weights"), matrices("momentum"))
    progress = Progress(history=array("history"), **counts)
    derived, assumed = tuple(header["derived"]), bool(header.get("ranges_assumed"))
    return Checkpoint(spec, encoding, state, dataset, progress, derived, assumed)


def _checked(checkpoint: Checkpoint) -> Checkpoint:
    """Refuse parts that do not belong together."""
    spec, state, encoding = checkpoint.spec, checkpoint.state, checkpoint.encoding
    if (encoding.input_count, encoding.output_count) != (spec.inputs, spec.outputs):
        raise FolthretError(f"its columns do not fit the net {spec}")
    if not state.is_real:
        state.check_words(spec)
    elif [m.shape for m in state.weights + state.momentum] != 2 * [
        (layer.units, layer.rows) for layer in spec.layers
    ]:
        raise FolthretError(f"its weights do not have the shape of the net {spec}")
    if data := checkpoint.dataset:
        width = len(encoding.offset)
        shapes = (len(data.train_y), width), (len(data.test_y), width)
        if (data.train_x.shape, data.test_x.shape) != shapes:
            raise FolthretError("its rows do not fit its columns")
        if not 0 <= checkpoint.progress.partial.steps < len(data.train_y):
            raise FolthretError("its place in the epoch is past its rows")
    return checkpoint
