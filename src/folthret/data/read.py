"""Opening a data file and handing it to the reader for its format."""

import difflib
import gzip
import io
import os
import re
import zlib
from dataclasses import replace
from pathlib import Path

from folthret.data.formats import is_fann, is_idx, parse_idx, read_fann, read_npz
from folthret.data.settings import DataSettings
from folthret.data.table import Table
from folthret.errors import FolthretError

MAX_BYTES = 1 << 29
_FOREIGN = {".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".npy", ".zip", ".pkl"}


def read_table(path: str | os.PathLike[str], settings: DataSettings | None = None) -> Table:
    """Read a CSV, TSV, .npz, IDX or FANN file, gzipped or not.

    Of `settings`, only those on the file's form apply: `decimal`, `delimiter`, `header`,
    `missing` and `charset`, and `target` as a sign of which line is the header.
    """
    file, settings = Path(path).expanduser(), settings or DataSettings()
    data = _read_bytes(file)
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    if suffix in _FOREIGN:
        raise FolthretError(f"{file}: {suffix} files are not read. Save the table as CSV or .npz")
    if suffix == ".npz":
        return read_npz(data, str(file), MAX_BYTES)
    if is_idx(data):
        return _read_idx(file, data)
    text = _decode(data, file, settings.charset)
    if settings.delimiter is None and is_fann(text):
        return read_fann(text, str(file))
    from folthret.data.delimited import read_delimited  # Polars is slow to import.

    return read_delimited(text, str(file), settings)


def _read_bytes(file: Path) -> bytes:
    try:
        if file.stat().st_size <= MAX_BYTES:
            with (gzip.open if file.suffix.lower() == ".gz" else open)(file, "rb") as stream:
                data = stream.read(MAX_BYTES + 1)
            if len(data) <= MAX_BYTES:
                return data
    except FileNotFoundError:
        near = difflib.get_close_matches(file.name, [p.name for p in file.parent.glob("*")], 1, 0.8)
        hint = f". Did you mean {file.with_name(near[0])}?" if near else ""
        raise FolthretError(f"there is no data file {file}{hint}") from None
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise FolthretError(
            f"cannot read {file}: {getattr(error, 'strerror', 0) or error}"
        ) from None
    raise FolthretError(f"{file} holds more than {MAX_BYTES >> 20} MiB, the limit. Use fewer rows")


def _decode(data: bytes, file: Path, charset: str) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), charset).read()
        if "\0" not in text:
            return text
    except UnicodeError:
        pass
    raise FolthretError(
        f"{file} is not {charset.removesuffix('-sig')} text. Save it as CSV in UTF-8, or set "
        'data.charset to its encoding, such as "cp1252" or "utf-16"'
    )


def _read_idx(file: Path, data: bytes) -> Table:
    """Images, with the labels that MNIST's naming puts beside them if they are there."""
    images = parse_idx(data, str(file))
    if images.ndim == 1:
        raise FolthretError(f"{file} holds labels. Give the images file; its labels are then found")
    name = re.sub(r"idx\d", "idx1", file.name.replace("images", "labels")).removesuffix(".gz")
    for beside in (file.with_name(name), file.with_name(name + ".gz")):
        if "images" in file.name and beside.exists():
            labels = parse_idx(_read_bytes(beside), str(beside))
            table = Table.from_arrays(images, labels, source=str(file))
            return replace(table, has_classes=labels.dtype.kind != "f")
    note = f"No labels file {name} is beside {file.name}."
    return replace(Table.from_arrays(images, source=str(file)), notes=(note,))
