"""One column of a table, seen as numbers or as categories."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import polars as pl

MAX_MAGNITUDE = 1e150
"""Larger numbers are refused like infinity, so that sums and gains stay finite."""

MISSING, UNKNOWN = -1, -2
"""The codes of cells that are in no category."""


def name_key(name: str) -> str:
    """A column's name without the case and spacing that people vary."""
    return _plain(name.replace("_", " ")).casefold()


def spelling_key(text: str) -> str:
    """What the spellings of one category share. Case counts in short codes, such as Aa and aa."""
    plain = _plain(text).rstrip(".") or text
    return plain.casefold() if len(plain) > 2 or plain.lower() in ("no", "on", "ok") else plain


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def quoted(text: str) -> str:
    """A user's text for a message: on one line, and cut short."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


@dataclass(frozen=True, eq=False)
class Column:
    """A column's cells.

    Attributes:
        numbers: Each cell as a number, NaN where it is missing or text.
        written: Each cell as written, null where it is missing. None for numeric arrays.
        words: Which cells hold text. None if none does.
        is_text: Whether most cells are text, so that text is no mistake here.
        ambiguous: A row whose number depends on a decimal mark that the file does not settle.
    """

    name: str
    numbers: np.ndarray
    written: pl.Series | None = None
    words: np.ndarray | None = None
    is_text: bool = False
    ambiguous: int | None = None

    def cell(self, row: int) -> str:
        """One cell as the user wrote it, or "" if it is missing."""
        if self.written is not None:
            return self.written[int(row)] or ""
        value = self.numbers[row]
        return "" if np.isnan(value) else str(value).removesuffix(".0")

    @cached_property
    def missing(self) -> np.ndarray:
        """Which cells are missing."""
        if self.written is not None:
            return self.written.is_null().to_numpy()
        if self.numbers.dtype.kind == "f":
            return np.isnan(self.numbers)
        return np.broadcast_to(False, len(self.numbers))

    @cached_property
    def bad_rows(self) -> np.ndarray:
        """The rows that hold something other than a usable number or a missing value."""
        if self.numbers.dtype.kind != "f":
            return np.empty(0, np.intp)
        huge = np.abs(self.numbers) > np.float64(MAX_MAGNITUDE)
        return np.flatnonzero(huge if self.words is None else huge | self.words)

    @cached_property
    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """The first row of each distinct value, in order of value, and each row's index there."""
        keys = self.numbers
        if self.written is not None and self.words is not None:
            keys = self.written.rank("dense").to_numpy()
        present = np.flatnonzero(~self.missing)
        _, first, inverse = np.unique(keys[present], return_index=True, return_inverse=True)
        index = np.full(len(keys), MISSING)
        index[present] = inverse
        return present[first], index

    def categories(self, rows: np.ndarray, as_written: bool) -> tuple[str, ...]:
        """The distinct values of some complete rows: numbers in order, and text sorted.

        Unless `as_written`, the most common spelling of a text stands for all of them.
        """
        first, index = self.distinct
        found, counts = np.unique(index[rows], return_counts=True)
        if self.words is None:
            return tuple(map(self.cell, first[found]))
        texts = [self.cell(row) for row in first[found[np.argsort(counts, kind="stable")]]]
        kept = texts if as_written else {spelling_key(text): text for text in texts}.values()
        return tuple(sorted(kept, key=lambda text: (spelling_key(text).casefold(), text)))

    def codes(self, categories: Sequence[str]) -> np.ndarray:
        """Each cell's index in `categories`, or MISSING or UNKNOWN.

        A cell that matches none as written may match one alone by value (3 and 3.0) or in
        another spelling (TRUE and True).
        """
        exact = {category: code for code, category in enumerate(categories)}
        loose: dict[str | float, int] = {}
        for category, code in exact.items():
            key = _loose_key(category)
            loose[key] = UNKNOWN if key in loose else code
        first, index = self.distinct
        cells = map(self.cell, first)
        codes = [exact.get(cell, loose.get(_loose_key(cell), UNKNOWN)) for cell in cells]
        return np.array([*codes, MISSING])[index]


def _loose_key(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return spelling_key(text)


def compact(values: np.ndarray) -> np.ndarray:
    """Finite values in the smallest type that loses nothing."""
    if values.dtype == np.uint8 or values.size == 0:
        return values
    with np.errstate(invalid="ignore", over="ignore"):
        for dtype in (np.uint8, np.int8, np.uint16, np.int16, np.int32, np.float32):
            # The first rows rule out most types cheaply.
            if np.array_equal(values[:16].astype(dtype), values[:16]):
                narrow = values.astype(dtype)
                if np.array_equal(narrow, values):
                    return narrow
    return values.astype(np.float64, copy=False)
