"""Frozen sections of settings, each checked against rules that stand beside its fields."""

import difflib
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Self

from folthret.errors import FolthretError


@dataclass(frozen=True)
class Rule:
    """What a setting may be. `clean` gives its canonical value, or None if it breaks the rule."""

    wanted: str
    clean: Callable[[Any], Any]


def whole(low: int, high: int) -> Rule:
    def clean(value: Any) -> int | None:
        good = isinstance(value, Integral) and not isinstance(value, bool)
        return int(value) if good and low <= value <= high else None

    return Rule(f"a whole number from {low:,} to {high:,}", clean)


def number(low: float, high: float) -> Rule:
    def clean(value: Any) -> float | None:
        good = isinstance(value, Real) and not isinstance(value, bool)
        return float(value) if good and low <= value <= high and math.isfinite(value) else None

    return Rule(f"a number from {low:g} to {high:g}", clean)


def choice(*words: str) -> Rule:
    wanted = "one of " + ", ".join(words)
    return Rule(wanted, lambda value: value if isinstance(value, str) and value in words else None)


def several(each: Rule, most: int) -> Rule:
    """A list of values; a lone value is a list of one."""

    def clean(value: Any) -> tuple[Any, ...] | None:
        items = tuple(map(each.clean, value if isinstance(value, list | tuple) else [value]))
        return None if None in items or len(items) > most else items

    return Rule(f"a list of at most {most}, each {each.wanted}", clean)


def setting(default: Any, rule: Rule) -> Any:
    """A field of a `Section`. A default of None means that the value is derived."""
    return field(default=default, metadata={"rule": rule})


def suggest(word: str, known: list[str]) -> str:
    """The tail of a message about an unknown word."""
    near = difflib.get_close_matches(word, known, n=1)
    return f"did you mean {near[0]}?" if near else "choose from " + ", ".join(known)


@dataclass(frozen=True)
class Section:
    """One `[section]` of a configuration."""

    title: ClassVar[str]

    def __post_init__(self) -> None:
        for entry in fields(self):
            value, rule = getattr(self, entry.name), entry.metadata["rule"]
            if value is None and entry.default is None:
                continue
            cleaned = rule.clean(value)
            if cleaned is None:
                raise FolthretError(
                    f"{self.title}.{entry.name} is {value!r}; it must be {rule.wanted}"
                )
            object.__setattr__(self, entry.name, cleaned)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        known = [entry.name for entry in fields(cls)]
        for key in values:
            if key not in known:
                raise FolthretError(f"unknown setting {cls.title}.{key}; {suggest(key, known)}")
        return cls(**values)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON and TOML types, without the settings that are left to be derived."""
        return {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in asdict(self).items()
            if value is not None
        }
