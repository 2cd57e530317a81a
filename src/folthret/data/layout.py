"""Where the table is in a delimited text: its delimiter, title lines and header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from folthret.data.cells import MARKERS, NUMBER_LIKE, NUMBER_MARKERS
from folthret.data.column import name_key
from folthret.data.settings import DataSettings
from folthret.errors import FolthretError

# On a tie the comma loses, as it also turns up inside numbers.
_DELIMITERS = "\t;|,"
PADDING = " \t\n\xa0\u3000\ufeff"
"""What is stripped from cells. Both passes over a file must agree on which rows are blank."""
_SAMPLE_ROWS = 60
_SAMPLE_CHARACTERS = 2_000_000


class Record(NamedTuple):
    """The stripped cells of one row, and the line that it starts on."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        """The number of cells that are not empty."""
        return sum(map(bool, self.cells))

    @property
    def reach(self) -> int:
        """The number of cells up to the last one that is not empty."""
        return next(i for i in range(len(self.cells), 0, -1) if self.cells[i - 1])


@dataclass(frozen=True)
class Layout:
    """The shape of a delimited text. `first_line` is that of the first row of data."""

    delimiter: str
    width: int
    header: list[str] | None
    first_line: int
    title_lines: int


def records(text: str, delimiter: str, source: str) -> Iterator[Record]:
    """The rows that are not blank, with their lines."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip(PADDING):
                yield Record(line, [cell.strip(PADDING) for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        raise FolthretError(f"{source}, line {line}: {error}. Is a quote left open?") from None


def find_layout(text: str, source: str, settings: DataSettings) -> Layout:
    """Work out the layout from the first rows."""
    sample = text[:_SAMPLE_CHARACTERS]
    candidates = settings.delimiter or [d for d in _DELIMITERS if d in sample] or ","
    samples = {d: list(islice(records(sample, d, source), _SAMPLE_ROWS)) for d in candidates}
    delimiter = max(samples, key=lambda d: _regularity(samples[d]))
    rows = samples[delimiter]
    if not rows:
        raise FolthretError(f"{source} is empty")
    start = _first_full_row(rows)
    has_header = settings.header
    if has_header is None:
        has_header = _is_header(rows[start], rows[start + 1 :], source, settings)
    if not has_header:
        # With no header to mark where the table starts, only a lone piece of text is a title.
        start = next((i for i in range(start) if not _is_title(rows[i])), start)
    if has_header and start + 1 == len(rows):
        raise FolthretError(f"{source} has a header but no rows of data")
    first, body = rows[start], rows[start + has_header :]
    width = max(first.reach, min(len(first.cells), _usual_width(body)))
    if not has_header:
        width = _usual_width(body)
    return Layout(
        delimiter, width, first.cells[:width] if has_header else None, body[0].line, start
    )


def _usual_width(rows: list[Record]) -> int:
    # Counted from the end, so that a tie goes to the data and not to the title.
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def _regularity(rows: list[Record]) -> int:
    width = _usual_width(rows) if rows else 0
    return sum(len(row.cells) == width for row in rows) if width > 1 else 0


def _is_number(cell: str) -> bool:
    return re.match(NUMBER_LIKE, cell) is not None


def _is_word(cell: str) -> bool:
    return not _is_number(cell) and cell.lower() not in (*MARKERS, *NUMBER_MARKERS, "inf", "-inf")


def _is_title(row: Record) -> bool:
    return row.cells[0].startswith("#") or (row.filled == 1 and _is_word("".join(row.cells)))


def _first_full_row(rows: list[Record]) -> int:
    """The first row that spans the table, which a title does not even when padded with commas."""
    usual = Counter(row.reach for row in reversed(rows)).most_common(1)[0][0]
    for index, row in enumerate(rows):
        spans = row.reach >= usual and (row.filled > usual / 2 or not row.cells[0])
        if spans or (row.filled > usual / 2 and _precedes_numbers(rows, index)):
            return index
    return 0


def _precedes_numbers(rows: list[Record], index: int) -> bool:
    return index + 1 < len(rows) and any(map(_is_number, rows[index + 1].cells))


def _is_header(first: Record, body: list[Record], source: str, settings: DataSettings) -> bool:
    """A header has words above columns of numbers, or else words that do not come again."""
    words = numbers = repeats = 0
    for index, cell in enumerate(first.cells):
        below = [row.cells[index] for row in body if index < len(row.cells)]
        if sum(map(_is_number, below)) > sum(map(_is_word, below)):
            words += _is_word(cell)
            numbers += _is_number(cell)
        elif cell:
            repeats += cell in below
    if not body:
        return not any(map(_is_number, first.cells))
    targets = [settings.target] if isinstance(settings.target, str) else settings.target or ()
    if {name_key(t) for t in targets if _is_word(t)} & set(map(name_key, first.cells)):
        return True
    if not words and not numbers:
        return repeats <= first.filled / 2
    counts_up = numbers > 2 and first.cells[:numbers] == [str(n) for n in range(numbers)]
    if counts_up or 0 < words <= numbers:
        raise FolthretError(
            f"{source}, line {first.line} could be a header or a row of data. "
            "Set data.header to true or false"
        )
    return words > 0
