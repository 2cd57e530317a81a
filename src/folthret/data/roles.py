"""Deciding what each column of a training table is: target, number, category or left out."""

import re
from dataclasses import dataclass

import numpy as np

from folthret.data.column import Column, name_key, quoted
from folthret.data.settings import DataSettings
from folthret.data.table import Table
from folthret.errors import FolthretError

MAX_NUMBERED_CLASSES = 20
MAX_GUESSED_CATEGORIES = 100
MAX_CATEGORIES = 1000

_ID_NAME = re.compile(r"(.* )?id|id .*|index|idx|(row|sample|serial)( ?(no|number|id))?|nr|no|#")
_UNNAMED = re.compile(r"unnamed:? ?\d+")


@dataclass(frozen=True)
class Inputs:
    """The indices of the input columns, those of them that are one-hot, and notes on the rest."""

    indices: list[int]
    one_hot: set[int]
    notes: list[str]


def target_indices(table: Table, settings: DataSettings) -> list[int]:
    """The target columns that the settings name, or else those that the format marks."""
    if settings.target is None:
        if table.targets:
            return list(table.targets)
        said = " ".join((*table.notes, table.hint()))
        raise FolthretError(
            f"name the column of {table.source} to predict, with --target or data.target. {said}"
        )
    names = [settings.target] if isinstance(settings.target, str) else settings.target
    indices = [table.find(name, "data.target names") for name in names]
    if len(set(indices)) < len(indices):
        raise FolthretError("data.target names the same column twice")
    return indices


def class_column(table: Table, targets: list[int], settings: DataSettings) -> Column | None:
    """The column of classes, or None if the task is regression."""
    columns = [table.columns[index] for index in targets]
    if settings.task == "regress":
        return None
    if len(columns) > 1:
        wanted = settings.task == "classify" or settings.target is None
        winners = one_hot_classes(columns) if wanted else None
        if winners is None and settings.task == "classify":
            raise FolthretError(
                'data.task = "classify" needs one target column, or several of which exactly one '
                "is 1 in each row and the others 0 or -1"
            )
        return winners
    column = columns[0]
    forced = targets[0] in forced_categorical(table, settings)
    if settings.task == "classify" or forced or column.is_text or table.has_classes:
        return column
    table.require_numbers(column, ', or set data.task = "classify" if these are labels')
    if isinstance(settings.target, tuple):
        return None
    values = column.numbers[~column.missing]
    few = max(2, min(MAX_NUMBERED_CLASSES, len(values) // 2))
    return column if _are_whole(values) and len(np.unique(values)) <= few else None


def one_hot_classes(columns: list[Column]) -> Column | None:
    """Each row's class, from 0, if exactly one column is 1 and the others are 0 or -1."""
    values = np.stack([column.numbers for column in columns], axis=1)
    hot = values == 1
    cold = values[~hot]
    if (hot.sum(axis=1) == 1).all() and ((cold == 0).all() or (cold == -1).all()):
        return Column("y", hot.argmax(axis=1))
    return None


def choose_inputs(
    table: Table, targets: list[int], settings: DataSettings, classify: bool
) -> Inputs:
    """Sort the columns that are not targets."""
    ignored = {table.find(name, "data.ignore names") for name in settings.ignore}
    forced = forced_categorical(table, settings)
    if ignored & set(targets):
        raise FolthretError("data.ignore names the target column. Take it out of the list")
    taken = {*ignored, *targets, *table.targets}
    candidates = [index for index in range(len(table.columns)) if index not in taken]
    inputs = Inputs([], set(), [])
    for index in candidates:
        column = table.columns[index]
        # As the only input, or in regression, a running number may well be the time axis.
        counts_rows = classify and len(candidates) > 1 and len(table) >= 20
        reason = None if index in forced else _reason_to_leave_out(column, counts_rows)
        if reason:
            inputs.notes.append(f"Left out column {quoted(column.name)}: {reason}.")
            continue
        inputs.indices.append(index)
        if index in forced or column.is_text:
            inputs.one_hot.add(index)
        else:
            table.require_numbers(column, ", or name the column in data.categorical or data.ignore")
    if not inputs.indices:
        raise FolthretError(
            " ".join([f"{table.source} has no column to learn from.", *inputs.notes])
        )
    return inputs


def forced_categorical(table: Table, settings: DataSettings) -> set[int]:
    """The indices of the columns in data.categorical."""
    return {table.find(name, "data.categorical names") for name in settings.categorical}


def categories_of(
    table: Table, column: Column, rows: np.ndarray, settings: DataSettings, notes: list[str]
) -> tuple[str, ...]:
    """The categories or classes in some rows of a column. Merged spellings go in `notes`."""
    count = len(column.distinct[0])
    if count > MAX_CATEGORIES:
        raise FolthretError(
            f"{table.source}: column {quoted(column.name)} has {count:,} different values, and "
            f"the limit for classes or categories is {MAX_CATEGORIES:,}. Use another column or, "
            'for numbers, take it out of data.categorical and set data.task = "regress"'
        )
    written = column.categories(rows, as_written=True)
    if any(table.columns[index] is column for index in forced_categorical(table, settings)):
        return written
    kept = column.categories(rows, as_written=False)
    if merged := sorted(set(written) - set(kept)):
        notes.append(
            f"In column {quoted(column.name)}, took {', '.join(map(quoted, merged[:5]))} for other "
            "spellings of its values (name it in data.categorical to keep them apart)."
        )
    return kept


def _are_whole(values: np.ndarray) -> bool:
    return values.dtype.kind != "f" or bool((values == np.floor(values)).all())


def _reason_to_leave_out(column: Column, counts_rows: bool) -> str | None:
    rows = len(column.numbers)
    present = rows - np.count_nonzero(column.missing)
    if present < rows / 2:
        return f"{rows - present:,} of its {rows:,} values are missing"
    key = name_key(re.sub(r"(?<=[a-z])(?=I[Dd]$)", " ", column.name)).rstrip(".")
    if column.is_text:
        count = len(column.distinct[0])
        if count > MAX_GUESSED_CATEGORIES or count > max(10, present / 2) or count == present > 3:
            return (
                f"with {count:,} different texts in {present:,} rows it looks like identifiers or "
                "free text (name it in data.categorical to keep it)"
            )
        return None
    if _ID_NAME.fullmatch(key) or _UNNAMED.fullmatch(key):
        whole = _are_whole(column.numbers[~np.isnan(column.numbers)])
        if whole and len(column.distinct[0]) == present > 2:
            return "it identifies rows (rename it to keep it)"
    return "it counts the rows" if counts_rows and _counts_up(column.numbers) else None


def _counts_up(numbers: np.ndarray) -> bool:
    first, last = numbers[0].item(), numbers[-1].item()
    ends_fit = first in (0, 1) and last == first + len(numbers) - 1
    return ends_fit and np.array_equal(numbers, first + np.arange(len(numbers)))
