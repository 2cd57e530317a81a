"""What an imported net's inputs and outputs stand for: columns, classes or numbers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from folthret.data import Dataset, DataSettings, Encoding, Table, make_dataset, roles
from folthret.data.column import UNKNOWN, Column, quoted
from folthret.data.table import default_names, default_targets
from folthret.errors import FolthretError
from folthret.exchange.dense import Dense
from folthret.exchange.scaling import gives_sigmoids
from folthret.spec.fixed import Array

Labels = tuple[str, ...] | None


def class_count(net: Dense) -> int:
    return max(2, net.outputs)


def numbered_labels(net: Dense) -> tuple[str, ...]:
    return tuple(map(str, range(class_count(net))))


def checked_labels(net: Dense, labels: Sequence[object]) -> tuple[str, ...]:
    """Labels that a user gave, in the order of the outputs."""
    names = tuple(str(label).strip() for label in labels)
    if not (len(set(names)) == len(names) == class_count(net) and all(names)):
        raise FolthretError(
            f"the net has {net.outputs} output(s), so --labels needs {class_count(net)} different"
            " names, in the order of the outputs"
        )
    return names


def chosen(net: Dense, rows: Array) -> Array:
    """The class that a net gives each row. With one output, the second class is the high one."""
    scores = (net.logits() if gives_sigmoids(net) else net)(rows)
    return (scores[:, 0] > 0).astype(np.int64) if net.outputs == 1 else scores.argmax(axis=1)


def unscaled(
    net: Dense, labels: Labels, names: Sequence[str] = (), targets: Sequence[str] = ()
) -> Encoding:
    """An encoding with no scaling yet."""
    return Encoding.numeric(
        names or default_names(net.inputs),
        labels=labels,
        target_names=targets or default_targets(1 if labels else net.outputs),
        output_per_class=labels is not None and net.outputs == 2,
    )


def input_columns(
    net: Dense, table: Table, settings: DataSettings, targets: list[int]
) -> list[int]:
    """The columns that feed the net, in the file's order: all, or all but identifiers."""
    taken = {table.find(name, "data.ignore names") for name in settings.ignore}
    taken |= {*targets, *table.targets}
    free = [index for index in range(len(table.columns)) if index not in taken]
    places = free
    if len(free) > net.inputs and targets:
        places = roles.choose_inputs(table, targets, settings, classify=True).indices
    if len(places) != net.inputs:
        way_out = "Name those that it does not take in data.ignore"
        way_out += "" if targets else ", and the column to predict with --target"
        raise FolthretError(
            f"the net takes {net.inputs} inputs, but {table.source} has {len(free)} columns for"
            f" them. {way_out if len(free) > net.inputs else 'Give it a column for each input'}"
        )
    for index in places:
        table.require_numbers(table.columns[index], ": an imported net takes numbers only")
    return places


def labelled_rows(
    net: Dense,
    labels: Labels,
    named_by_user: bool,
    tables: tuple[Table, Table | None],
    settings: DataSettings,
    seed: int,
) -> Dataset:
    """The rows of a table, with an unscaled encoding that says what the outputs are."""
    table, test_table = tables
    targets = roles.target_indices(table, settings)
    places = input_columns(net, table, settings, targets)
    names = [table.names[index] for index in places]
    target_names = [table.names[index] for index in targets]

    def rows(labels: Labels, notes: tuple[str, ...] = ()) -> Dataset:
        encoding = replace(unscaled(net, labels, names, target_names), table_names=table.names)
        dataset = make_dataset(table, settings, seed, test_table, encoding)
        return replace(dataset, notes=dataset.notes + notes)

    if named_by_user or settings.task == "regress":
        return rows(labels) if labels else _numbers(net, rows(None))
    # A model that names its classes, or has several outputs for one column, is a classifier.
    must_classify = labels is not None or net.outputs > len(targets)
    task = replace(settings, task="classify") if must_classify else settings
    classes = roles.class_column(table, targets, task)
    if classes is None:
        return _numbers(net, rows(None))
    labels = labels or numbered_labels(net)
    found = classes.categories(np.flatnonzero(~classes.missing), as_written=False)
    if not (must_classify or settings.task == "classify" or classes.is_text):
        numbers = rows(None)
        if len(found) != class_count(net) or _fits_as_numbers(net, numbers):
            return _numbers(net, numbers)
    if labels != numbered_labels(net) or UNKNOWN not in classes.codes(labels):
        return rows(labels)
    _require_count(net, table, classes, found)
    dataset = rows(found, (f"Took the outputs for these classes, in order: {_listed(found)}.",))
    _require_order(net, dataset)
    return dataset


def _numbers(net: Dense, dataset: Dataset) -> Dataset:
    if dataset.encoding.output_count != net.outputs:
        raise FolthretError(
            f"the net has {net.outputs} output(s), but there are {dataset.encoding.output_count}"
            " target column(s); give --target once for each output"
        )
    return dataset


def _fits_as_numbers(net: Dense, dataset: Dataset) -> bool:
    """For a target of two values: whether a lone output estimates the value, and is no logit."""
    error = net(dataset.train_x) - dataset.train_y
    return not net.ends_in_sigmoid and float(np.mean(error**2)) < float(dataset.train_y.var())


def _require_count(net: Dense, table: Table, column: Column, found: tuple[str, ...]) -> None:
    if len(found) != class_count(net):
        raise FolthretError(
            f"the net tells {class_count(net)} classes apart, but column {quoted(column.name)} of"
            f" {table.source} has {len(found):,} ({_listed(found)}); name the net's classes with"
            " --labels, in the order of its outputs"
        )


def _require_order(net: Dense, dataset: Dataset) -> None:
    """Refuse a guessed order of the classes if the net's own answers speak for another."""
    count = class_count(net)
    pairs = chosen(net, dataset.train_x) * count + dataset.train_y
    confusion = np.bincount(pairs, minlength=count**2).reshape(count, count)
    best, rows = confusion.argmax(axis=1), confusion.sum()
    gained = (confusion.max(axis=1).sum() - confusion.trace()) / rows
    if len(set(best)) == count and gained > 1.5 / np.sqrt(rows):
        labels = dataset.encoding.labels or ()
        raise FolthretError(
            "the model does not name its classes, and its outputs are not in their sorted order;"
            f" they seem to be {_listed([labels[n] for n in best])}. Give the order with --labels"
        )


def _listed(labels: Sequence[str]) -> str:
    return ", ".join([*map(quoted, labels[:12]), *["..."] * (len(labels) > 12)])
