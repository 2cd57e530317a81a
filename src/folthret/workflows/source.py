"""From any SOURCE to a project: a net, its rows and where its training stands."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from folthret.checkpoint import Checkpoint, Progress, is_checkpoint
from folthret.config import (
    PATH_KEYS,
    Config,
    Settings,
    example_config,
    merged,
    read_config,
    sections,
)
from folthret.data import (
    BUNDLED,
    Dataset,
    DataSettings,
    Encoding,
    Table,
    make_dataset,
    read_table,
)
from folthret.errors import FolthretError
from folthret.files import PathLike
from folthret.spec import Learning, Spec, initial_state, initial_weights
from folthret.workflows.converting.calibrate import awaits_rows, recalibrated
from folthret.workflows.converting.convert import converted

#: A data file, a table, or the arrays (x, y).
Rows = PathLike | Table | tuple[ArrayLike, ArrayLike]
#: Rows, a .toml file, the name of an example, or a checkpoint or its file.
SourceLike = Rows | Checkpoint
Target = str | Sequence[str] | None


@dataclass(frozen=True, eq=False)
class Project:
    """A net that is ready to train. `start` has its spec, encoding, dataset, state and progress."""

    start: Checkpoint
    #: What the user should know about the rows, or about a conversion.
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Source:
    """A SOURCE whose files have been read. It pickles, and makes any number of projects cheaply."""

    #: For default file names.
    name: str
    #: What the user set; for a checkpoint, only the changes.
    config: Config
    checkpoint: Checkpoint | None = None
    #: Rows that came from Python and not from `data.path`.
    table: Table | None = None
    #: The configuration or checkpoint file.
    file: Path | None = None
    _tables: dict[Any, Table] = field(default_factory=dict, repr=False)

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The files that no output may replace."""
        data = self.config["data"]
        paths = [Path(data[key]).expanduser() for key in PATH_KEYS if key in data]
        return (*paths, self.file) if self.file else tuple(paths)

    @property
    def has_new_rows(self) -> bool:
        """Whether there are rows other than those that a checkpoint holds."""
        return self.table is not None or "path" in self.config["data"]

    @property
    def data_settings(self) -> DataSettings:
        return DataSettings(**self.config["data"])

    def tables(self) -> tuple[Table, Table | None]:
        """The rows as they were read, and those of any `data.test_path`."""
        return self._read(self.data_settings)

    def project(self, settings: Settings | None = None, *, real: bool = False) -> Project:
        """The project with further `settings`. Its state is words, or with `real`, real weights."""
        config = merged(self.config, settings)
        data = DataSettings(**config.pop("data"))
        if self.checkpoint is None:
            return self._fresh(config, data, real)
        start, notes = converted(self.checkpoint, config, real)
        if self.has_new_rows:
            dataset = self._dataset(data, start.spec.learning.seed, start.encoding)
            start = replace(start, dataset=dataset, progress=Progress())
            if awaits_rows(start):
                start = recalibrated(self.checkpoint, dataset, config, real)
                notes = ("The net was imported without rows; these set its scaling and rates.",)
            notes += dataset.notes
        elif data != DataSettings():
            raise FolthretError(
                "a checkpoint holds its rows already split and encoded, so --target and [data]"
                " settings apply only together with a data file; give one with --data"
            )
        return Project(start, notes)

    def _fresh(self, config: Config, data: DataSettings, real: bool) -> Project:
        dataset = self._dataset(data, Learning.from_dict(config["learning"]).seed)
        return Project(untrained(dataset, config, real), dataset.notes)

    def _dataset(self, data: DataSettings, seed: int, encoding: Encoding | None = None) -> Dataset:
        table, test_table = self._read(data)
        return make_dataset(table, data, seed, test_table, encoding)

    def _read(self, data: DataSettings) -> tuple[Table, Table | None]:
        def read(path: str) -> Table:
            form = (data.decimal, data.delimiter, data.header, data.missing, data.charset)
            key = (path, data.target, *form)
            if key not in self._tables:
                self._tables[key] = read_table(path, data)
            return self._tables[key]

        table = self.table
        if table is None:
            if data.path is None:
                raise FolthretError(f'{self.file} names no data; add path = "FILE" under [data]')
            table = read(data.path)
        return table, read(data.test_path) if data.test_path else None


def untrained(dataset: Dataset, config: Config, real: bool) -> Checkpoint:
    """A new net for these rows. `config` has every section but [data]."""
    encoding = dataset.encoding
    if encoding.labels is None:
        # An error that is small enough to tell classes apart is still a poor fit to numbers.
        config["learning"].setdefault("tolerance", 0)
    spec = Spec.create(
        encoding.input_count,
        encoding.output_count,
        rows=len(dataset.train_y),
        regression=encoding.labels is None,
        **config,
    )
    state = initial_weights(spec) if real else initial_state(spec)
    return Checkpoint(spec, encoding, state, dataset)


def open_checkpoint(given: Checkpoint | PathLike) -> tuple[Checkpoint, tuple[Path, ...]]:
    """A checkpoint, and any file of it, which no output may replace."""
    if isinstance(given, Checkpoint):
        return given, ()
    return Checkpoint.load(given), (Path(given),)


def open_source(
    source: SourceLike,
    target: Target = None,
    settings: Settings | None = None,
    data: Rows | None = None,
) -> Source:
    """Read a SOURCE. `data` gives other rows than its own, to which a stored net then adapts."""
    opened = _opened(source)
    changes = sections(settings)
    if data is not None:
        rows = _rows(data)
        opened = replace(opened, table=rows.table)
        changes["data"] |= rows.config["data"]
    if target is not None:
        single = isinstance(target, list) and len(target) == 1
        changes["data"]["target"] = target[0] if single else target
    opened = replace(opened, config=merged(opened.config, changes))
    # Bad settings are refused before a large file is read.
    Learning.from_dict(opened.config["learning"])
    data_settings = DataSettings(**opened.config["data"])
    if opened.checkpoint is None or opened.has_new_rows:
        opened._read(data_settings)
    return opened


def _opened(source: SourceLike) -> Source:
    if isinstance(source, Checkpoint):
        return Source("net", merged(), checkpoint=source)
    if isinstance(source, Table | tuple):
        return _rows(source)
    path = _path(source)
    if isinstance(source, str) and source in BUNDLED and not path.is_file():
        return Source(source, example_config(source))
    if not path.exists():
        known = [*BUNDLED, *(str(each) for each in path.parent.glob("*"))]
        near = difflib.get_close_matches(str(path), known, 1, 0.7)
        hint = f"did you mean {near[0]}?" if near else "the examples are " + ", ".join(BUNDLED)
        raise FolthretError(f"there is no file or example {source}; {hint}")
    if is_checkpoint(path):
        return Source(path.stem, merged(), checkpoint=Checkpoint.load(path), file=path)
    if path.suffix.lower() == ".toml":
        return Source(path.stem, read_config(path), file=path)
    return _rows(path)


def _rows(rows: Rows) -> Source:
    if isinstance(rows, tuple) and len(rows) == 2:
        rows = Table.from_arrays(*rows)
    if isinstance(rows, Table):
        return Source("net", merged(), table=rows)
    path = _path(rows)
    return Source(Path(path.name.removesuffix(".gz")).stem, merged({"data.path": str(path)}))


def _path(value: Any) -> Path:
    try:
        return Path(value)
    except TypeError:
        raise FolthretError(
            f"a source is a path, an example's name, a Table, a Checkpoint or the arrays (x, y),"
            f" not this {type(value).__name__}"
        ) from None
