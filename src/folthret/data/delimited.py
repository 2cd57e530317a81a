"""CSV and its relatives. Polars reads the cells; a row-by-row pass runs only to find a line."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

import polars as pl

from folthret.data.cells import parse_columns
from folthret.data.column import quoted
from folthret.data.layout import PADDING, Layout, Record, find_layout, records
from folthret.data.settings import DataSettings
from folthret.data.table import Table, check_size, default_names
from folthret.errors import FolthretError

# A cell of text takes far more memory than a cell of an array.
MAX_TEXT_CELLS = 60_000_000

_TOTALS = re.compile(r"(grand |sub)?totals?:?|sum|summe|gesamt", re.IGNORECASE)


def read_delimited(text: str, source: str, settings: DataSettings) -> Table:
    """The table in a text whose lines end in a line feed."""
    layout = find_layout(text, source, settings)
    check_size(source, text.count("\n"), layout.width, MAX_TEXT_CELLS)
    frame = _read_cells(text, source, layout)
    names = list(default_names(layout.width))
    if layout.header is not None:
        names = [given or f"unnamed{i + 1}" for i, given in enumerate(layout.header)]
    # Delimiters at the end of every line make no columns.
    while not (layout.header and layout.header[len(names) - 1]) and _is_blank(frame[:, -1]):
        frame = frame.drop(frame.columns[-1])
        names.pop()
    notes = []
    if layout.title_lines:
        notes.append(f"Skipped {layout.title_lines} line(s) of title above the table in {source}.")
    if _ends_in_totals(frame):
        notes.append(f"Skipped the last row of {source}, which holds totals.")
        frame = frame.head(-1)
    columns = parse_columns(
        frame, names, settings.decimal, settings.missing, point_is_usual=layout.delimiter != ";"
    )
    table = Table(
        source,
        tuple(columns),
        named=layout.header is not None,
        notes=tuple(notes),
        locate=partial(_locate, text, source, layout),
    )
    _refuse_second_header(table, frame)
    return table


def _is_blank(cells: pl.Series) -> bool:
    return bool((cells == "").all())


def _body(text: str, source: str, layout: Layout) -> Iterator[Record]:
    return (r for r in records(text, layout.delimiter, source) if r.line >= layout.first_line)


def _locate(text: str, source: str, layout: Layout, row: int) -> str:
    return f"line {next(islice(_body(text, source, layout), row, None)).line}"


def _read_cells(text: str, source: str, layout: Layout) -> pl.DataFrame:
    """The stripped cells of the rows that are not blank."""
    body = text.split("\n", layout.first_line - 1)[-1]
    schema = dict.fromkeys(default_names(layout.width), pl.String)
    # Polars takes quotes only where RFC 4180 allows them, and delimiters one at a time.
    mark = re.escape(layout.delimiter)
    field = rf'"(?:[^"]|"")*"(?:[{mark}\n]|$)'
    is_strict = (
        '"' not in body
        or pl.Series([body])
        .str.contains(rf'^(?:{field}|[^"{mark}\n]*[{mark}\n])*[^"{mark}\n]*$')
        .item()
    )
    if is_strict and layout.delimiter != " ":
        try:
            frame = pl.read_csv(
                body.encode(), has_header=False, separator=layout.delimiter, schema=schema
            )
        except pl.exceptions.PolarsError:
            pass  # The pass below names the line at fault.
        else:
            frame = frame.select(pl.all().str.strip_chars(PADDING).fill_null(""))
            frame = frame.filter(pl.any_horizontal(pl.all() != ""))
            # Polars pads short rows, so an empty last cell may hide one.
            if (frame[:, -1] == "").any():
                for record in _body(text, source, layout):
                    _checked_cells(record, source, layout)
            return frame
    rows = [_checked_cells(record, source, layout) for record in _body(text, source, layout)]
    _refuse_open_quote(text, source, layout, rows[-1])
    return pl.DataFrame(rows, schema=schema, orient="row")


def _checked_cells(record: Record, source: str, layout: Layout) -> list[str]:
    if len(record.cells) < layout.width or any(record.cells[layout.width :]):
        raise FolthretError(
            f"{source}, line {record.line} has {len(record.cells)} field(s) where the table has "
            f"{layout.width}: {quoted(layout.delimiter.join(record.cells))}. Complete or remove "
            f"the line, and put quotes around any value that contains {layout.delimiter!r}"
        )
    return record.cells[: layout.width]


def _refuse_open_quote(text: str, source: str, layout: Layout, last_row: list[str]) -> None:
    """An open quote in the last column would swallow the rest of the file as one cell."""
    if "\n" in last_row[-1] and not text.rstrip().endswith('"'):
        *_, last = _body(text, source, layout)
        raise FolthretError(f"{source}, line {last.line}: a quote is opened and never closed")


def _ends_in_totals(frame: pl.DataFrame) -> bool:
    """Whether the last row is labelled as totals, by a word that no other row has there."""
    for cells in frame:
        if cells[-1] and _TOTALS.fullmatch(cells[-1]):
            return frame.height > 2 and (cells == cells[-1]).sum() == 1
    return False


def _refuse_second_header(table: Table, frame: pl.DataFrame) -> None:
    if table.named and frame.width > 1:
        again = frame[:, 0] == table.names[0]
        for cells, name in zip(frame[:, 1:], table.names[1:], strict=True):
            if not again.any():
                return
            again &= cells == name
        if again.any():
            place = table.locate(again.arg_max() or 0)
            raise FolthretError(f"{table.source}, {place} repeats the header. Remove that line")
