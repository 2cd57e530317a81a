"""The report: one HTML page that needs no other file and no network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True)
class BitRow:
    """A word, its spare top bits (or missing ones, if negative), and its cells in the table."""

    bits: int
    spare: int
    cells: Mapping[str, str]


@dataclass(frozen=True)
class Page:
    """All text is escaped, except `curves`, which is an `<svg>` element."""

    title: str
    passed: bool
    verdict: str
    facts: Mapping[str, str]
    curves: str
    bits: Sequence[BitRow]
    notes: Sequence[str] = ()

    def html(self) -> str:
        from jinja2 import Environment, StrictUndefined

        environment = Environment(autoescape=True, trim_blocks=True, undefined=StrictUndefined)
        template = environment.from_string(
            files(__package__).joinpath("page.html").read_text("utf-8")
        )
        # A file's name may hold bytes that are not text.
        return template.render(vars(self)).encode(errors="replace").decode()
