"""A table of named columns, whatever form it came in."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from folthret.data.column import Column, name_key, quoted
from folthret.errors import FolthretError

MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000


def default_names(count: int) -> tuple[str, ...]:
    """The names of columns that have none."""
    return tuple(f"column{number}" for number in range(1, count + 1))


def default_targets(count: int) -> tuple[str, ...]:
    """The names of targets that have none."""
    return ("y",) if count == 1 else tuple(f"y{number}" for number in range(1, count + 1))


def check_size(source: str, rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    """Refuse a table past the limits."""
    if columns > MAX_COLUMNS or rows * columns > max_cells:
        raise FolthretError(
            f"{source} makes {rows:,} rows of {columns:,} columns; the limits are "
            f"{MAX_COLUMNS:,} columns and {max_cells:,} cells. Use fewer rows or columns"
        )


def _row_number(row: int) -> str:
    return f"row {row + 1}"


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length. Make one with `read_table` or `Table.from_arrays`.

    Attributes:
        source: What messages call the table.
        named: Whether the names are the user's own.
        targets: The indices of the columns that the format itself marks as targets.
        has_classes: Whether the format itself says that the target holds classes.
        notes: What the reader skipped.
        locate: Says where a row is in the file, as in "line 12".
        cache: Work that does not depend on the seed, kept between splits.
    """

    source: str
    columns: tuple[Column, ...] = field(repr=False)
    named: bool = True
    targets: tuple[int, ...] = ()
    has_classes: bool = False
    notes: tuple[str, ...] = ()
    locate: Callable[[int], str] = field(default=_row_number, repr=False)
    cache: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        for index, name in enumerate(self.names):
            last = self.positions[name_key(name)]
            if last != index:
                raise FolthretError(
                    f"{self.source}: columns {index + 1} and {last + 1} are both named "
                    f"{quoted(name)} (case and spacing aside). Rename one"
                )

    def __len__(self) -> int:
        return len(self.columns[0].numbers)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the columns."""
        return tuple(column.name for column in self.columns)

    @cached_property
    def positions(self) -> dict[str, int]:
        """The index of each column, by the `name_key` of its name."""
        return {name_key(name): index for index, name in enumerate(self.names)}

    def find(self, name: str, wanted_by: str, by_number: bool = True) -> int:
        """The index of a column, by name or else by number from 1 (-1 is the last)."""
        if name_key(name) in self.positions:
            return self.positions[name_key(name)]
        count = len(self.columns)
        if by_number and re.fullmatch(r"-?[1-9]\d{0,8}", name) and abs(int(name)) <= count:
            return int(name) - 1 if int(name) > 0 else count + int(name)
        raise FolthretError(
            f"{self.source} has no column {quoted(name)}, which {wanted_by}. {self.hint(name)}"
        )

    def hint(self, name: str = "") -> str:
        """A sentence on what could be meant by a name that is not in the table."""
        if not self.named:
            return f"It has no header, so its columns go by number, 1 to {len(self.columns)}"
        near = difflib.get_close_matches(name_key(name), self.positions, n=1, cutoff=0.7)
        if near:
            return f"Did you mean {quoted(self.names[self.positions[near[0]]])}?"
        shown = [quoted(name) for name in self.names]
        return "Its columns are " + ", ".join(
            shown if len(shown) <= 12 else [*shown[:8], "...", *shown[-3:]]
        )

    def fault(self, column: Column, row: int, problem: str) -> FolthretError:
        """An error about one cell."""
        return FolthretError(
            f"{self.source}, {self.locate(int(row))}, column {quoted(column.name)}: "
            f"{quoted(column.cell(row))} {problem}"
        )

    def require_numbers(self, column: Column, way_out: str) -> None:
        """Refuse a column unless each cell is a finite number or missing."""
        self.require_settled(column)
        if column.bad_rows.size:
            row, others = column.bad_rows[0], column.bad_rows.size - 1
            more = f" (nor are {others:,} more in this column)" if others else ""
            if re.fullmatch(r"-?\d+[.,]\d+", column.cell(row)) and np.isnan(column.numbers[row]):
                more += " with the decimal mark of the rest of the file, or of data.decimal"
            if np.isnan(column.numbers[row]):
                raise self.fault(column, row, f"is not a number{more}. Correct it{way_out}")
            raise self.fault(column, row, "is infinite or too large. Correct it, or leave it empty")

    def require_settled(self, column: Column) -> None:
        """Refuse a column whose numbers can be read in two ways."""
        if column.ambiguous is not None:
            raise self.fault(
                column,
                column.ambiguous,
                'may have a decimal mark or a thousands mark. Set data.decimal to "." or ","',
            )

    @classmethod
    def from_arrays(
        cls,
        x: ArrayLike,
        y: ArrayLike | None = None,
        names: Sequence[str] | None = None,
        *,
        source: str = "the data",
    ) -> Table:
        """A table of the rows of `x`, flattened, with `y` as its target. NaN is a missing value.

        `names` names the columns of `x`, or those of `x` and then `y`. The arrays are copied.
        """
        blocks = [_block(x, "x", source)] + ([] if y is None else [_block(y, "y", source)])
        rows, inputs = blocks[0].shape
        if len(blocks[-1]) != rows:
            raise FolthretError(f"{source}: x has {rows:,} rows but y has {len(blocks[-1]):,}")
        outputs = 0 if y is None else blocks[1].shape[1]
        given = default_names(inputs) if names is None else tuple(str(n).strip() for n in names)
        if len(given) == inputs:
            given += default_targets(outputs)
            given = given[:inputs] + tuple(_unused(n, given[:inputs]) for n in given[inputs:])
        if len(given) != inputs + outputs:
            raise FolthretError(f"{source}: x has {inputs} columns but names has {len(given)}")
        columns = _columns(blocks[0], given[:inputs])
        if y is not None:
            # True and False are labels in y, but the numbers 1 and 0 in x.
            labels = (
                blocks[1].astype(str) if blocks[1].dtype == bool and outputs == 1 else blocks[1]
            )
            columns += _columns(labels, given[inputs:])
        targets = tuple(range(inputs, inputs + outputs))
        return cls(source, tuple(columns), named=names is not None, targets=targets)


def _unused(name: str, taken: Sequence[str]) -> str:
    return _unused(f"target {name}", taken) if name in map(name_key, taken) else name


def _block(values: ArrayLike, name: str, source: str) -> np.ndarray:
    try:
        array = np.asarray(values)
    except ValueError:
        raise FolthretError(f"{source}: the rows of {name} differ in length") from None
    if array.ndim == 0 or array.size == 0 or array.dtype.kind not in "biufUSO":
        raise FolthretError(
            f"{source}: {name} must hold rows of real numbers or text, "
            f"but has shape {array.shape} and type {array.dtype}"
        )
    check_size(source, len(array), array.size // len(array))
    return array.reshape(len(array), -1)


def _columns(block: np.ndarray, names: Sequence[str]) -> list[Column]:
    if block.dtype.kind in "biuf":
        dtype = np.uint8 if block.dtype == bool else block.dtype.newbyteorder("=")
        return list(map(Column, names, transposed(block, np.dtype(dtype))))
    import polars as pl

    from folthret.data.cells import parse_columns

    text = np.where(np.equal(block, np.array(None)), "", block) if block.dtype == object else block
    frame = pl.DataFrame({str(i): cells for i, cells in enumerate(text.astype(str).T.tolist())})
    return parse_columns(frame.select(pl.all().str.strip_chars()), names, decimal=".")


def transposed(matrix: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """A contiguous transposed copy, made in tiles that fit the processor's cache."""
    result = np.empty(matrix.shape[::-1], dtype)
    tile = 512
    for i in range(0, matrix.shape[0], tile):
        for j in range(0, matrix.shape[1], tile):
            result[j : j + tile, i : i + tile] = matrix[i : i + tile, j : j + tile].T
    return result
