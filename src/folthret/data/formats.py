"""The formats that hold arrays: NumPy's .npz, MNIST's IDX and FANN's training files."""

import io
import math
import re
import zipfile
import zlib

import numpy as np

from folthret.data.column import quoted
from folthret.data.table import Table, check_size
from folthret.errors import FolthretError

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_FANN_HEADER = re.compile(r"\s*(\d{1,12}) +(\d{1,12}) +(\d{1,12}) *\n")
_X_NAMES = ("x", "x_train", "train_x", "data", "features", "inputs", "images", "arr_0")
_Y_NAMES = ("y", "y_train", "train_y", "target", "targets", "labels", "outputs", "arr_1")


def read_npz(data: bytes, source: str, max_bytes: int) -> Table:
    """The arrays `x`, `y` and `names` of an archive, under those or other usual names."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
            if (
                sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist())
                > max_bytes
            ):
                raise FolthretError(
                    f"{source} unpacks to more than {max_bytes >> 20} MiB, the limit"
                )
            keys = {key.lower(): key for key in archive.files}
            used = [
                next((keys[name] for name in names if name in keys), "")
                for names in (_X_NAMES, _Y_NAMES, ("names", "feature_names"))
            ]
            if not used[0]:
                raise FolthretError(
                    f"{source} holds {', '.join(map(quoted, archive.files)) or 'nothing'} but no "
                    "array x. Save it with numpy.savez(file, x=features, y=targets)"
                )
            x, y, names = (archive[key] if key else None for key in used)
    except (ValueError, OSError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise FolthretError(
            f"cannot read {source}: {error}. Save arrays of numbers or strings, not of objects, "
            "with numpy.savez"
        ) from None
    names = None if names is None else np.ravel(names).astype(str).tolist()
    return Table.from_arrays(np.asarray(x), y, names, source=source)


def is_idx(data: bytes) -> bool:
    """Whether the bytes start as an IDX file does."""
    return len(data) >= 4 and data[:2] == b"\0\0" and data[2] in _IDX_TYPES and 0 < data[3] <= 8


def parse_idx(data: bytes, source: str) -> np.ndarray:
    """The array in an IDX file: a type code, a rank, big-endian sizes and then the values."""
    if not is_idx(data):
        raise FolthretError(f"{source} is not an IDX file")
    dtype, start = np.dtype(_IDX_TYPES[data[2]]), 4 + 4 * data[3]
    shape = [int.from_bytes(data[i : i + 4], "big") for i in range(4, start, 4)]
    size = start + math.prod(shape) * dtype.itemsize
    if len(data) != size:
        raise FolthretError(
            f"{source} has {len(data):,} bytes where its IDX header promises {size:,}. "
            "Fetch the file again"
        )
    return np.frombuffer(data, dtype, offset=start).reshape(shape)


def is_fann(text: str) -> bool:
    """Whether a text starts with FANN's counts of rows, inputs and outputs."""
    return _FANN_HEADER.match(text) is not None


def read_fann(text: str, source: str) -> Table:
    """A FANN training file: three counts, then each row's inputs and outputs, however spaced."""
    words = text.split()
    rows, inputs, outputs = map(int, words[:3])
    check_size(source, rows, inputs + outputs)
    try:
        values = np.array(words[3:], dtype=np.float64)
    except ValueError:
        raise _bad_word(text, source) from None
    if values.size != rows * (inputs + outputs):
        raise FolthretError(
            f"{source} starts as a FANN file of {rows:,} rows with {inputs} inputs and {outputs} "
            f"outputs, which is {rows * (inputs + outputs):,} numbers, but holds {values.size:,}. "
            'Correct the counts or, if it is a plain table, set data.delimiter to " "'
        )
    matrix = values.reshape(rows, inputs + outputs)
    targets = matrix[:, inputs:] if outputs else None
    return Table.from_arrays(matrix[:, :inputs], targets, source=source)


def _bad_word(text: str, source: str) -> FolthretError:
    for number, line in enumerate(text.split("\n"), 1):
        for word in line.split():
            try:
                float(word)
            except ValueError:
                return FolthretError(f"{source}, line {number}: {quoted(word)} is not a number")
    raise AssertionError("NumPy refused a number that Python takes")
