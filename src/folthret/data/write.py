"""Result tables as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from folthret.files import Outputs, PathLike

_FORMULA = re.compile(r"[\t\r]|\s*[-+=@]")
_HARMLESS = re.compile(r"[-+]((\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?)?")


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe.

    Numbers, and text such as "-1" or "+", are left alone. None is an empty cell.
    """
    text = io.StringIO()
    lines = (map(_as_text, row) for row in chain([header], rows))
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue()


def write_csv(
    path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]], *, force: bool = False
) -> None:
    """`csv_text` to a file. Only `force` replaces one that folthret did not write."""
    Outputs(force=force).write(Path(path), csv_text(header, rows))


def _as_text(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell):
        cell = "'" + cell
    # Before Python 3.13 a lone carriage return is not quoted, and would start a new row.
    return cell.replace("\r\n", "\n").replace("\r", "\n")
