"""The `[data]` section of a configuration, and the bundled examples."""

import io
import os
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from folthret.errors import FolthretError


@dataclass(frozen=True)
class DataSettings:
    """Where the data is, which columns to use and how to split it.

    A column is given by name, or by number from 1 (-1 is the last). Lists become tuples, and
    numbers and paths become strings. Settings left at None are worked out from the file.
    """

    path: str | None = None
    target: str | tuple[str, ...] | None = None
    test_fraction: float = 0.25
    test_path: str | None = None
    task: str = "auto"
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    shuffle: bool = True
    decimal: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    missing: tuple[str, ...] | None = None
    charset: str = "utf-8-sig"

    def __post_init__(self) -> None:
        for key in ("path", "test_path"):
            value = getattr(self, key)
            if value is not None:
                self._require(key, isinstance(value, str | os.PathLike) and value != "", "a path")
                object.__setattr__(self, key, os.fspath(value))
        for key in ("ignore", "categorical"):
            object.__setattr__(self, key, self._strings(key, "a list of column names or numbers"))
        if self.missing is not None:
            object.__setattr__(self, "missing", self._strings("missing", "a list of markers"))
        if self.target is not None:
            wanted = "a column name or number, or a list of them"
            names = self._strings("target", wanted)
            self._require("target", bool(names), wanted)
            is_list = isinstance(self.target, list | tuple)
            object.__setattr__(self, "target", names if is_list else names[0])
        self._check_choices()
        object.__setattr__(self, "test_fraction", float(self.test_fraction))

    def _check_choices(self) -> None:
        share: Any = self.test_fraction
        is_share = isinstance(share, Real) and not isinstance(share, bool) and 0 <= float(share) < 1
        self._require("test_fraction", is_share, "a number from 0 up to, but not including, 1")
        tasks = ("auto", "classify", "regress")
        self._require("task", self.task in tasks, '"auto", "classify" or "regress"')
        self._require("shuffle", isinstance(self.shuffle, bool), "true or false")
        self._require("header", isinstance(self.header, bool | None), "true or false")
        self._require("decimal", self.decimal in (None, ".", ","), '"." or ","')
        delimiters = (None, ",", ";", "\t", "|", ":", " ")
        self._require("delimiter", self.delimiter in delimiters, 'one of , ; | : " " and "\\t"')
        self._require("charset", _is_charset(self.charset), 'a text encoding such as "cp1252"')

    def _require(self, key: str, holds: bool, wanted: str) -> None:
        if not holds:
            raise FolthretError(f"data.{key} must be {wanted}, not {getattr(self, key)!r}")

    def _strings(self, key: str, wanted: str) -> tuple[str, ...]:
        value = getattr(self, key)
        items: Iterable[object] = value if isinstance(value, list | tuple) else [value]
        for item in items:
            is_name = isinstance(item, str | Integral) and not isinstance(item, bool)
            self._require(key, is_name, wanted)
        return tuple(str(item) for item in items)


def _is_charset(name: object) -> bool:
    try:
        return isinstance(name, str) and io.TextIOWrapper(io.BytesIO(), name).readable()
    except (LookupError, ValueError):
        return False


_FOLDER = Path(__file__).parent / "bundled"

BUNDLED: dict[str, DataSettings] = {
    "xor": DataSettings(str(_FOLDER / "xor.csv"), "xor", test_fraction=0, shuffle=False),
    "parity8": DataSettings(str(_FOLDER / "parity8.csv"), "parity", test_fraction=0, shuffle=False),
    "iris": DataSettings(str(_FOLDER / "iris.csv"), "species"),
    "digits": DataSettings(str(_FOLDER / "digits.csv.gz"), "digit"),
}
"""The examples that ship with the package, by name."""
