"""How columns become a net's inputs and targets, and how its outputs become answers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from folthret.data.features import Feature, feature_matrix, match_columns
from folthret.data.table import Table
from folthret.errors import FolthretError

REGRESSION_AMPLITUDE = 0.4
"""Regression targets span ±0.4, clear of the sigmoid's limits of ±0.5."""


@dataclass(frozen=True, eq=False)
class Encoding:
    """The map between a user's table and a net with k = 1. It is stored with the net.

    Inputs are p = (x - offset) * gain and then, if there is a `matrix`, q = matrix @ p + shift.
    Regression targets are (y - target_offset) * target_gain. `Encoding.numeric` is the short way
    to make one by hand.

    Attributes:
        columns: The feature columns. A one-hot column gives one entry of x for each category.
        labels: The classes as the user wrote them, or None for regression.
        output_per_class: Gives two classes two outputs, as some imported nets have, not one.
        table_names: All the columns of the training table, for files that have no header.
    """

    columns: tuple[Feature, ...]
    offset: np.ndarray
    gain: np.ndarray
    target_names: tuple[str, ...] = ("y",)
    labels: tuple[str, ...] | None = None
    target_offset: np.ndarray | None = None
    target_gain: np.ndarray | None = None
    matrix: np.ndarray | None = None
    shift: np.ndarray | None = None
    output_per_class: bool = False
    table_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(self.columns))
        self._set_names("target_names", least=1)
        self._set_names("table_names", least=0)
        _require(bool(self.columns), "columns", "at least one column")
        _require(isinstance(self.output_per_class, bool), "output_per_class", "true or false")
        width = len(self.input_names)
        self._set_array("offset", width)
        self._set_array("gain", width)
        if self.labels is None:
            self._set_array("target_offset", len(self.target_names))
            gain = self._set_array("target_gain", len(self.target_names))
            _require(bool(gain.all()), "target_gain", "other than zero")
        else:
            self._set_names("labels", least=2)
            unscaled = self.target_offset is None and self.target_gain is None
            _require(unscaled, "target_offset and target_gain", "absent when there are labels")
        if self.matrix is not None or self.shift is not None:
            self._set_array("shift", len(self._set_array("matrix", None, width)))

    def _set_names(self, key: str, least: int) -> None:
        names = getattr(self, key)
        valid = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
        valid = valid and len(set(names)) == len(names) >= least
        _require(valid, key, f"a list of at least {least} different strings")
        object.__setattr__(self, key, tuple(names))

    def _set_array(self, key: str, *shape: int | None) -> np.ndarray:
        array = _array(getattr(self, key), key, *shape)
        object.__setattr__(self, key, array)
        return array

    @classmethod
    def numeric(
        cls,
        names: Sequence[str],
        offset: ArrayLike = 0.0,
        gain: ArrayLike = 1.0,
        *,
        labels: Sequence[object] | None = None,
        target_names: Sequence[str] = ("y",),
        target_offset: ArrayLike = 0.0,
        target_gain: ArrayLike = 1.0,
        output_per_class: bool = False,
    ) -> Encoding:
        """An encoding of numeric columns with given scaling. One number serves every column."""

        def spread(values: ArrayLike, count: int) -> np.ndarray:
            return np.full(count, values) if np.ndim(values) == 0 else np.asarray(values)

        return cls(
            tuple(map(Feature, names)),
            spread(offset, len(names)),
            spread(gain, len(names)),
            tuple(target_names),
            None if labels is None else tuple(map(str, labels)),
            spread(target_offset, len(target_names)) if labels is None else None,
            spread(target_gain, len(target_names)) if labels is None else None,
            output_per_class=output_per_class,
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Encoding) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash((self.columns, self.labels))

    @property
    def input_names(self) -> tuple[str, ...]:
        """The name of each unscaled feature; a category's is `column=category`."""
        return tuple(name for column in self.columns for name in column.input_names)

    @property
    def input_count(self) -> int:
        """The number of inputs of the net."""
        return len(self.offset if self.matrix is None else self.matrix)

    @property
    def measure(self) -> str:
        """How predictions are scored: "accuracy" or "rmse"."""
        return "rmse" if self.labels is None else "accuracy"

    @property
    def output_count(self) -> int:
        """The number of outputs of the net."""
        if self.labels is None:
            return len(self.target_names)
        return 1 if len(self.labels) == 2 and not self.output_per_class else len(self.labels)

    def source_columns(self, table: Table) -> list[int]:
        """The index in `table` of each feature column."""
        return match_columns(table, self.columns, self.target_names, self.table_names)

    def features(self, table: Table) -> tuple[np.ndarray, tuple[str | None, ...]]:
        """The unscaled features of every row, and why each row cannot be predicted, or None.

        Cells that cannot be used are zero in the matrix, so leave out the rows that have a reason.
        """
        return feature_matrix(table, self.columns, self.source_columns(table))

    def scale(self, features: ArrayLike) -> np.ndarray:
        """The net's inputs for k = 1, as float64, from unscaled features."""
        inputs = np.subtract(features, self.offset, dtype=np.float64)
        inputs *= self.gain
        return inputs if self.matrix is None else inputs @ self.matrix.T + self.shift

    def mapped(self, matrix: ArrayLike, shift: ArrayLike) -> Encoding:
        """This encoding with its inputs q replaced by matrix @ q + shift."""
        outer = _array(matrix, "matrix", None, self.input_count)
        added = _array(shift, "shift", len(outer))
        if self.matrix is None or self.shift is None:
            return replace(self, matrix=outer, shift=added)
        return replace(self, matrix=outer @ self.matrix, shift=outer @ self.shift + added)

    def targets(self, y: ArrayLike, amplitude: float) -> np.ndarray:
        """Centred targets for k = 1, one row each, from class indices or unscaled values.

        With two classes on one output, the second class is the positive one.
        """
        if self.labels is None:
            values = np.asarray(y, np.float64).reshape(-1, self.output_count)
            return (values - np.asarray(self.target_offset)) * np.asarray(self.target_gain)
        classes = np.arange(len(self.labels))[-self.output_count :]
        return np.where(np.reshape(y, (-1, 1)) == classes, float(amplitude), -float(amplitude))

    def decode(self, outputs: ArrayLike) -> np.ndarray:
        """Class indices, or rows of values in the user's units, from centred outputs for k = 1."""
        values = np.asarray(outputs, np.float64).reshape(-1, self.output_count)
        if self.labels is None:
            return values / np.asarray(self.target_gain) + np.asarray(self.target_offset)
        return (values[:, 0] > 0).astype(np.int64) if values.shape[1] == 1 else values.argmax(1)

    def to_json(self) -> dict[str, Any]:
        """The encoding in plain JSON types."""
        plain = {field.name: _plain(getattr(self, field.name)) for field in fields(self)}
        plain["columns"] = [
            {"name": column.name, "categories": _plain(column.categories)}
            for column in self.columns
        ]
        return plain

    @classmethod
    def from_json(cls, plain: Any) -> Encoding:
        """The inverse of `to_json`. Anything malformed is refused."""
        keys = [field.name for field in fields(cls)]
        valid = isinstance(plain, dict) and set(plain) == set(keys)
        _require(valid, "keys", ", ".join(keys))
        columns = plain["columns"]
        valid = isinstance(columns, list) and all(
            isinstance(column, dict) and set(column) == {"name", "categories"} for column in columns
        )
        _require(valid, "columns", "a list of names with their categories")
        return cls(**{**plain, "columns": tuple(Feature(**column) for column in columns)})


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tolist()
    return list(value) if isinstance(value, tuple) else value


def _require(holds: bool, key: str, wanted: str) -> None:
    if not holds:
        raise FolthretError(f"the data encoding is not valid: its {key} must be {wanted}")


def _array(values: Any, key: str, *shape: int | None) -> np.ndarray:
    """A read-only float64 copy of the given shape, in which None is any size."""
    try:
        array = np.array(values)
    except ValueError:
        array = np.array(None)
    valid = array.dtype.kind in "iuf" and array.ndim == len(shape) and array.size > 0
    valid = valid and all(n in (None, size) for n, size in zip(shape, array.shape, strict=True))
    sizes = " by ".join(str(n or "n") for n in shape)
    _require(valid and bool(np.isfinite(array).all()), key, f"{sizes} finite number(s)")
    array = array.astype(np.float64)
    array.flags.writeable = False
    return array
