"""Splitting examples into training and test rows, and fitting the scaling."""

from dataclasses import dataclass, replace

import numpy as np

from folthret.data.column import MAX_MAGNITUDE
from folthret.data.encoding import REGRESSION_AMPLITUDE, Encoding
from folthret.data.examples import Examples, encoded_examples, fresh_examples
from folthret.data.read import read_table
from folthret.data.settings import DataSettings
from folthret.data.table import Table
from folthret.errors import FolthretError

# Keeps the split independent of anything else that is drawn from the same seed.
_SPLIT_STREAM = 0xDA7A


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows to train and test on. Every epoch replays the training rows in this order.

    x is unscaled, in the smallest type that loses nothing; `encoding.scale` makes net inputs of
    it. y is a vector of class indices, or a float64 matrix with a column for each target.
    `notes` are sentences for the user on what was dropped or left out.
    """

    encoding: Encoding
    train_x: np.ndarray
    train_y: np.ndarray
    test_x: np.ndarray
    test_y: np.ndarray
    notes: tuple[str, ...] = ()
    dropped_rows: int = 0


def load_dataset(settings: DataSettings, seed: int, encoding: Encoding | None = None) -> Dataset:
    """Read the files that the settings name, and call `make_dataset`."""
    if settings.path is None:
        raise FolthretError("data.path is not set. Give the path of a data file")
    table = read_table(settings.path, settings)
    test_table = None if settings.test_path is None else read_table(settings.test_path, settings)
    return make_dataset(table, settings, seed, test_table, encoding)


def make_dataset(
    table: Table,
    settings: DataSettings,
    seed: int,
    test_table: Table | None = None,
    encoding: Encoding | None = None,
) -> Dataset:
    """Split a table by a seed, class by class, and fit the scaling on the training rows.

    With `test_table`, that is the test set and all of `table` trains. With `encoding`, nothing is
    fitted. Splitting the same table again reuses all the work that does not depend on the seed.
    """
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise FolthretError(f"the seed must be a whole number from 0 up, not {seed!r}")
    examples = _examples(table, settings, encoding)
    held_out = (
        examples if test_table is None else _examples(test_table, settings, examples.encoding)
    )
    rng = np.random.default_rng([seed, _SPLIT_STREAM])
    train, test = _split(examples, settings.test_fraction if test_table is None else 0, rng)
    if settings.shuffle:
        train = rng.permutation(train)
    train_x, train_y = examples.x[train], examples.y[train]
    notes, dropped = examples.notes, examples.dropped_rows
    if test_table is not None:
        test = np.arange(len(held_out.y))
        notes, dropped = notes + held_out.notes, dropped + held_out.dropped_rows
    elif settings.test_fraction and not len(test):
        notes += (f"With only {len(train)} rows, none is held out for testing.",)
    encoding = encoding or fitted(examples.encoding, train_x, train_y)
    return Dataset(encoding, train_x, train_y, held_out.x[test], held_out.y[test], notes, dropped)


def _examples(table: Table, settings: DataSettings, encoding: Encoding | None) -> Examples:
    key = (settings.target, settings.task, settings.ignore, settings.categorical, encoding)
    if key not in table.cache:
        table.cache.clear()
        table.cache[key] = (
            fresh_examples(table, settings)
            if encoding is None
            else encoded_examples(table, settings, encoding)
        )
    return table.cache[key]


def _split(
    examples: Examples, fraction: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Training and test rows, in the file's order. Every class keeps a row to train on."""
    count = len(examples.y)
    classify = examples.encoding.labels is not None
    groups = examples.y.astype(np.int16) if classify else np.zeros(count, np.int16)
    sizes = np.bincount(groups)
    room = np.maximum(sizes - (1 if classify else 2), 0)
    shares = sizes * fraction
    quotas = np.minimum(shares.astype(np.int64), room)
    # The rows that rounding down leaves over go to the classes with the largest remainders.
    by_remainder = np.lexsort((rng.random(len(sizes)), quotas - shares))
    open_groups = by_remainder[(quotas < room)[by_remainder]]
    quotas[open_groups[: max(0, round(count * fraction) - quotas.sum())]] += 1
    order = rng.permutation(count)
    order = order[np.argsort(groups[order], kind="stable")]
    is_test = np.zeros(count, bool)
    is_test[order] = np.arange(count) < np.repeat(np.cumsum(sizes) - sizes + quotas, sizes)
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def fitted(encoding: Encoding, x: np.ndarray, y: np.ndarray) -> Encoding:
    """The encoding, with its scaling fitted to these rows."""
    offset = x.mean(axis=0, dtype=np.float64)
    encoding = replace(encoding, offset=offset, gain=1 / _spans(x))
    if encoding.labels is not None:
        return encoding
    middle = (y.min(axis=0) + y.max(axis=0)) / 2
    return replace(encoding, target_offset=middle, target_gain=2 * REGRESSION_AMPLITUDE / _spans(y))


def _spans(values: np.ndarray) -> np.ndarray:
    """Each column's range.

    A constant column gets the widest range of any column, or its own size if that is larger. If
    it moves later, the net sees the change and is not swamped by it.
    """
    low, high = values.min(axis=0).astype(np.float64), values.max(axis=0).astype(np.float64)
    spans = high - low
    stand_in = np.maximum(np.abs(high), max(spans.max(), 1.0))
    return np.where(spans > 1 / MAX_MAGNITUDE, spans, stand_in)
