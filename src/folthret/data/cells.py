"""From cells of text to columns: missing values, decimal marks and what counts as a number."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from folthret.data.column import Column

MARKERS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "?")
# Among text these are often real categories.
NUMBER_MARKERS = ("none", "nil", "missing", "n.a.", "-", "--", "–", "—", ".", "-nan")

# A number, perhaps with a currency, a percent sign or a unit. A column of these is meant as
# numbers, so it must never become categories.
NUMBER_LIKE = (
    r"^[-+−(<>~']?\s?[$€£¥]?\s?[-+−]?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?"
    r"(\s?[-%$€£¥)]|\s?°[CF]?|\s[A-Za-zµ/]{1,3})?$"
)
_GROUPED = r"^[-+]?[1-9]\d{{0,2}}({mark}\d{{3}})+({decimal}\d*)?$"
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_DATE = r"^\d+\.\d\d?\.\d+$"
_OTHER = {".": ",", ",": "."}


def parse_columns(
    frame: pl.DataFrame,
    names: Sequence[str],
    decimal: str | None = None,
    missing: Sequence[str] | None = None,
    point_is_usual: bool = True,
) -> list[Column]:
    """Interpret a frame of stripped strings.

    Without `decimal`, the numbers that can be read in only one way settle the mark for the file.
    If there are none, 1,234 is ambiguous, and so is 1.234 unless `point_is_usual`. They also are
    in a column that does not look as if it were written with that mark.
    """
    plain = frame.select(pl.all().cast(pl.Float64, strict=False))
    mark = decimal
    if mark is None:
        leftovers = [s for s, p in zip(frame, plain, strict=True) if p.has_nulls()]
        if not point_is_usual or any(_has(s, r"^[-+−]?[\d.,\s]*,\d") for s in leftovers):
            mark = _vote(frame)
    columns = []
    for name, cells, numbers in zip(names, frame, plain, strict=True):
        doubtful = None
        if numbers.has_nulls() or mark == ",":
            numbers = _numbers(cells, mark or ".", trust_groups=decimal is not None)
        if mark is None and (not point_is_usual or plain[cells.name].has_nulls()):
            either = cells.str.contains(_EITHER.replace("[.,]", ",") if point_is_usual else _EITHER)
            doubtful = either.arg_max() if either.any() else None
        elif mark and decimal is None and (mark == "," or not point_is_usual):
            doubtful = _against_the_mark(cells, mark)
        columns.append(_column(name, cells, numbers, missing, doubtful))
    return columns


def _has(cells: pl.Series, pattern: str) -> bool:
    return bool(cells.str.contains(pattern).any())


def _grouped(mark: str, decimal: str) -> str:
    return _GROUPED.format(mark=f"[{mark}]", decimal=f"[{decimal}]")


def _vote(frame: pl.DataFrame) -> str | None:
    """The decimal mark that most numbers can only be read with."""
    votes = {}
    for mark, other in _OTHER.items():
        pattern = rf"^[-+−]?[\d\s'’]*[{mark}]\d+([eE][-+]?\d+)?$|{_grouped(other, mark)}"
        telling = pl.all().str.contains(pattern) & ~pl.all().str.contains(_EITHER)
        votes[mark] = sum(frame.select(telling.sum()).row(0))
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def _against_the_mark(cells: pl.Series, mark: str) -> int | None:
    """The first number like 5,370 in a column whose other cells leave the file's mark in doubt."""
    either = cells.str.contains(_EITHER)
    if not either.any():
        return None
    unsure, sure = cells.filter(either), cells.filter(~either)
    if _has(unsure, f"[{mark}]"):
        # A program writes 5,370 beside 47,500, or 5,37 beside 47,5 and 950. It does not mix them.
        short = _has(sure, rf"^[-+−]?\d+([{mark}]\d\d?)?$")
        mixed = _has(unsure, "0$") or not _has(sure, rf"[{mark}]\d")
        doubt = short and mixed and not _has(sure, rf"[{mark}]\d{{3}}")
    else:
        # Only a number below a thousand, or one with more marks, shows that 1.234 is grouped.
        doubt = mark == "," and not _has(sure, r"\d")
    return either.arg_max() if doubt else None


def _numbers(cells: pl.Series, decimal: str, trust_groups: bool) -> pl.Series:
    """Cells as numbers, with thousands marks and typographic minus signs; null for the rest."""
    other = _OTHER[decimal]
    cells = cells.str.replace("−", "-", literal=True)
    marks = r"\s'’"
    # One 1,234 among 1.233 and 1.235 is more likely a slip than a thousand times larger.
    if (
        trust_groups
        or not _has(cells, rf"\d[{decimal}]\d")
        or _has(cells, rf"\d[{other}]\d{{3}}[.,]")
    ):
        marks += other
    grouped = cells.str.contains(_grouped(marks, decimal))
    if grouped.any():
        cells = cells.str.replace_all(f"[{marks}]", "").zip_with(grouped, cells)
    if decimal == ",":
        # A point that is left over must not parse.
        cells = cells.str.replace(".", "!", literal=True).str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def _column(
    name: str,
    cells: pl.Series,
    numbers: pl.Series,
    missing: Sequence[str] | None,
    ambiguous: int | None,
) -> Column:
    values = numbers.to_numpy()
    if missing is None and not np.isnan(values).any():
        return Column(name, values, cells, ambiguous=ambiguous)
    lower = cells.fill_null("").str.to_lowercase()
    markers = MARKERS if missing is None else ["", *(marker.lower() for marker in missing)]
    absent = lower.is_in(markers).to_numpy()
    maybe_absent = lower.is_in(NUMBER_MARKERS).to_numpy() & (missing is None)
    words = np.isnan(values) & ~absent
    like_numbers = ~np.isnan(values) & ~absent
    if words.any():
        like_numbers |= (
            words & (lower.str.contains(NUMBER_LIKE) & ~lower.str.contains(_DATE)).to_numpy()
        )
    prose = words & ~like_numbers
    is_text = prose.any() and not like_numbers.any()
    is_text = is_text or (prose & ~maybe_absent).sum() > like_numbers.sum()
    if not is_text:
        absent, words = absent | maybe_absent, words & ~maybe_absent
    written = cells.clone().scatter(np.flatnonzero(absent), None) if absent.any() else cells
    values = np.where(absent, np.nan, values)
    return Column(name, values, written, words if words.any() else None, bool(is_text), ambiguous)
