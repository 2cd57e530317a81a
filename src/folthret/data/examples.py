"""The usable rows of a table as features and targets: all that does not depend on the seed."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from folthret.data import roles
from folthret.data.column import UNKNOWN, Column, compact, name_key, quoted
from folthret.data.encoding import Encoding
from folthret.data.features import Feature, feature_matrix
from folthret.data.settings import DataSettings
from folthret.data.table import Table
from folthret.errors import FolthretError


@dataclass(frozen=True, eq=False)
class Examples:
    """Complete rows, in the file's order, with the encoding that laid them out."""

    encoding: Encoding
    x: np.ndarray
    y: np.ndarray
    notes: tuple[str, ...]
    dropped_rows: int


def fresh_examples(table: Table, settings: DataSettings) -> Examples:
    """Choose the columns and classes. The encoding's scaling is left as the identity."""
    indices = roles.target_indices(table, settings)
    classes = roles.class_column(table, indices, settings)
    targets = [table.columns[index] for index in indices] if classes is None else [classes]
    inputs = roles.choose_inputs(table, indices, settings, classify=classes is not None)
    used = [table.columns[index] for index in inputs.indices] + targets
    rows = np.flatnonzero(_complete(used))
    if len(rows) < 2:
        raise _too_few(table, len(rows), _missing_counts(used))
    features = []
    for index in inputs.indices:
        column, categories = table.columns[index], None
        if index in inputs.one_hot:
            categories = roles.categories_of(table, column, rows, settings, inputs.notes)
        features.append(Feature(column.name, categories))
    labels = None
    if classes is not None:
        labels = roles.categories_of(table, classes, rows, settings, inputs.notes)
        _check_labels(table, classes, labels, len(rows))
    width = sum(len(feature.input_names) for feature in features)
    encoding = Encoding(
        tuple(features),
        np.zeros(width),
        np.ones(width),
        tuple(table.names[index] for index in indices),
        labels,
        None if labels else np.zeros(len(targets)),
        None if labels else np.ones(len(targets)),
        table_names=table.names,
    )
    examples = _collect(table, encoding, inputs.indices, targets)
    return replace(examples, notes=(*examples.notes, *inputs.notes))


def encoded_examples(table: Table, settings: DataSettings, encoding: Encoding) -> Examples:
    """Lay a table out as an existing encoding says."""
    if settings.target is None and not table.targets:
        settings = replace(settings, target=_stored_targets(table, encoding))
    indices = roles.target_indices(table, settings)
    targets = [table.columns[index] for index in indices]
    if encoding.labels is not None and len(targets) > 1:
        winners = roles.one_hot_classes(targets)
        targets = targets if winners is None else [winners]
    wanted = 1 if encoding.labels else encoding.output_count
    if len(targets) != wanted:
        raise FolthretError(
            f"the net has {wanted} target column(s), but {table.source} gives {len(targets)}. "
            "Set data.target to match"
        )
    places = encoding.source_columns(replace(table, targets=tuple(indices)))
    if set(places) & set(indices):
        raise FolthretError("data.target names a column that the net takes as an input")
    for feature, index in zip(encoding.columns, places, strict=True):
        if feature.categories is None:
            table.require_numbers(table.columns[index], ", or leave it empty")
    examples = _collect(table, encoding, places, targets)
    if not len(examples.y):
        raise _too_few(table, 0, " ".join(examples.notes))
    return examples


def _stored_targets(table: Table, encoding: Encoding) -> tuple[str, ...] | None:
    """The net's own targets in a new table, by name or, with no header, by place."""
    names, before = encoding.target_names, encoding.table_names
    if not table.named and len(before) == len(table.names) and set(names) <= set(before):
        return tuple(table.names[before.index(name)] for name in names)
    return names if all(name_key(name) in table.positions for name in names) else None


def _collect(
    table: Table, encoding: Encoding, places: list[int], targets: list[Column]
) -> Examples:
    x, reasons = feature_matrix(table, encoding.columns, places)
    used = [table.columns[index] for index in places] + targets
    complete = _complete(used)
    keep = complete & np.array([reason is None for reason in reasons])
    y = _target_values(table, targets, encoding.labels, keep)
    notes = list(table.notes)
    for lost, why in (
        (~complete, f"missing values ({_missing_counts(used)})"),
        (complete & ~keep, "categories that the net does not know"),
    ):
        if lost.any():
            notes.append(
                f"Dropped {lost.sum():,} of {len(table):,} rows of {table.source} for {why}."
            )
    if not keep.all():
        x, y = x[keep], y[keep]
    return Examples(encoding, compact(x), y, tuple(notes), len(table) - len(y))


def _target_values(
    table: Table, targets: list[Column], labels: tuple[str, ...] | None, keep: np.ndarray
) -> np.ndarray:
    if labels is None:
        for column in targets:
            table.require_numbers(column, ", as regression needs numbers")
        return np.stack([column.numbers for column in targets], axis=1, dtype=np.float64) + 0.0
    codes = targets[0].codes(labels)
    unknown = np.flatnonzero((codes == UNKNOWN) & keep)
    if unknown.size:
        known = ", ".join([*map(quoted, labels[:12]), *["..."] * (len(labels) > 12)])
        problem = f"is not one of the net's classes ({known}). Correct or remove the row"
        raise table.fault(targets[0], unknown[0], problem)
    return codes


def _check_labels(table: Table, column: Column, labels: tuple[str, ...], rows: int) -> None:
    where = f"{table.source}: the target {quoted(column.name)}"
    if len(labels) < 2:
        raise FolthretError(
            f"{where} has only one class, {quoted(labels[0])}. It needs at least two"
        )
    if column.is_text and len(labels) == rows > roles.MAX_NUMBERED_CLASSES:
        raise FolthretError(f"{where} is different in every row. Choose a column of classes")


def _complete(columns: list[Column]) -> np.ndarray:
    complete = np.ones(len(columns[0].numbers), bool)
    for column in columns:
        if np.count_nonzero(column.missing):
            complete &= ~column.missing
    return complete


def _missing_counts(columns: list[Column]) -> str:
    counts = +Counter({column.name: np.count_nonzero(column.missing) for column in columns})
    worst = [f"{count:,} in {quoted(name)}" for name, count in counts.most_common(5)]
    return ", ".join(worst + ["..."] * (len(counts) > 5))


def _too_few(table: Table, count: int, detail: str) -> FolthretError:
    why = f" Unusable: {detail}" if detail else ""
    return FolthretError(f"{table.source} has {count} complete row(s), too few to learn from.{why}")
