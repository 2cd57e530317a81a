"""Result tables as CSV that is safe to open in a spreadsheet."""

import csv
import os
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TextIO

from folthret.errors import FolthretError

_FORMULA = re.compile(r"[\t\r]|\s*[-+=@]")
_HARMLESS = re.compile(r"[-+]((\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?)?")


def write_csv(
    destination: str | os.PathLike[str] | TextIO,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
) -> None:
    """Write UTF-8 CSV to a text stream, or to a path, replacing any file there.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers, and text
    such as "-1" or "+", are left alone. None is an empty cell.
    """
    if not isinstance(destination, str | os.PathLike):
        writer = csv.writer(destination, lineterminator="\n")
        writer.writerows(map(_as_text, row) for row in chain([header], rows))
        return
    try:
        with open(destination, "w", encoding="utf-8", newline="") as stream:
            write_csv(stream, header, rows)
    except OSError as error:
        raise FolthretError(f"cannot write {destination}: {error.strerror}") from None


def _as_text(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell):
        cell = "'" + cell
    # Before Python 3.13 a lone carriage return is not quoted, and would start a new row.
    return cell.replace("\r\n", "\n").replace("\r", "\n")
