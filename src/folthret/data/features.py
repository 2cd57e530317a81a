"""Feature columns: finding them in a table and laying them out as a matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from folthret.data.column import UNKNOWN, Column, compact, name_key, quoted
from folthret.data.table import Table, check_size, default_names, transposed
from folthret.errors import FolthretError


@dataclass(frozen=True)
class Feature:
    """A column that feeds the net: a number, or one input for each of its `categories`."""

    name: str
    categories: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        given = self.categories
        valid = given is None or (
            isinstance(given, list | tuple)
            and all(isinstance(category, str) for category in given)
            and len(set(given)) == len(given) > 0
        )
        if not valid or not isinstance(self.name, str):
            raise FolthretError(
                f"the data encoding is not valid: column {self.name!r} must have a string for a "
                "name, and different strings for any categories"
            )
        if given is not None:
            object.__setattr__(self, "categories", tuple(given))

    @property
    def input_names(self) -> tuple[str, ...]:
        """The names of the inputs that the column gives."""
        if self.categories is None:
            return (self.name,)
        return tuple(f"{self.name}={category}" for category in self.categories)


def match_columns(
    table: Table, features: Sequence[Feature], targets: Sequence[str], trained_on: Sequence[str]
) -> list[int]:
    """The index in `table` of each feature: by name or, where either side has none, by place."""
    names = tuple(feature.name for feature in features)
    all_found = all(name_key(name) in table.positions for name in names)
    if table.named and (
        all_found or not set(names) <= set(default_names(len(trained_on or names)))
    ):
        return [table.find(name, "the net takes as an input", by_number=False) for name in names]
    target_keys = set(map(name_key, targets)) if table.named else set()
    free = [
        index
        for index, name in enumerate(table.names)
        if index not in table.targets and name_key(name) not in target_keys
    ]
    for order in (names, trained_on, [name for name in trained_on if name not in targets]):
        if len(order) == len(free) and set(names) <= set(order):
            places = dict(zip(order, free, strict=True))
            return [places[name] for name in names]
    raise FolthretError(
        f"{table.source} has {len(free)} columns, but the net takes {len(names)}, and without "
        f"names on both sides they go by place. Give just those {len(names)} columns, in order"
    )


def feature_matrix(
    table: Table, features: Sequence[Feature], indices: Sequence[int]
) -> tuple[np.ndarray, tuple[str | None, ...]]:
    """The unscaled features of every row, and the first reason that each row is unusable."""
    check_size(table.source, len(table), sum(len(feature.input_names) for feature in features))
    reasons: list[str | None] = [None] * len(table)
    inputs: list[np.ndarray] = []
    for feature, index in zip(features, indices, strict=True):
        column = table.columns[index]
        if feature.categories is None:
            table.require_settled(column)
            wrong, problem = column.bad_rows, "is not a finite number"
            inputs.append(_usable_numbers(column))
        else:
            codes = column.codes(feature.categories)
            wrong, problem = np.flatnonzero(codes == UNKNOWN), "is an unknown category"
            inputs.extend((codes == code).view(np.uint8) for code in range(len(feature.categories)))
        for row in np.flatnonzero(column.missing):
            reasons[row] = reasons[row] or f"missing value in {feature.name}"
        for row in wrong:
            reasons[row] = reasons[row] or f"{quoted(column.cell(row))} {problem} in {feature.name}"
    by_input = np.stack(inputs)
    return transposed(by_input, by_input.dtype), tuple(reasons)


def _usable_numbers(column: Column) -> np.ndarray:
    numbers = column.numbers
    if numbers.dtype.kind == "f":
        # Adding zero turns -0.0 into 0.0, which not every form of a file keeps apart.
        numbers = np.where(column.missing, 0, numbers) + 0
        numbers[column.bad_rows] = 0
    return compact(numbers)
