"""What commands share: their options, their progress bars and the form of their replies."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from folthret.spec import Spec
    from folthret.workflows.training.pacing import OnProgress


@dataclass(frozen=True)
class Reply:
    """What a command has to say. `fields` are printed with --json, and `text` without."""

    fields: Mapping[str, Any]
    text: str
    #: Remarks for standard error.
    notes: Sequence[str] = ()
    #: Why a verification or check failed, which makes the exit status 1.
    failure: str | None = None


def summary(rows: Mapping[str, object]) -> str:
    """Labelled lines, without those whose value is None. A list takes a line for each item."""
    width = max(map(len, rows)) + 2
    lines = []
    for label, value in rows.items():
        items = value if isinstance(value, list) else [] if value is None else [value]
        lines += [f"{'' if n else label:<{width}}{item}\n" for n, item in enumerate(items)]
    return "".join(lines)


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Rows of cells, aligned to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.rjust, row, widths)).rstrip() + "\n" for row in rows)


def written(spec: "Spec", files: Mapping[str, Path], notes: Sequence[str]) -> Reply:
    """The reply of a command that only writes files for a net."""
    fields = {"net": str(spec), "connections": spec.connections, "files": dict(files)}
    net = f"{spec}, {spec.connections:,} weights and biases"
    return Reply(fields, summary({"net": net, "wrote": list(files.values())}), notes)


def add_source(parser: ArgumentParser) -> None:
    """SOURCE, --target and --set. `source_options` reads the last two."""
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="a .toml file, an example (xor, parity8, iris, digits), a data file or a checkpoint",
    )
    add_settings(parser)


def add_data(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--data", type=Path, metavar="FILE", help="new rows to adapt a checkpoint to"
    )


def add_settings(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--target", action="append", metavar="COLUMN", help="the column to learn; repeatable"
    )
    add_set(parser)


def add_set(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="SECTION.KEY=VALUE",
        help="change a setting; repeatable",
    )


def source_options(args: Namespace) -> dict[str, Any]:
    """The `target` and `settings` arguments of a workflow."""
    return {"target": args.target, "settings": settings(args)}


def settings(args: Namespace) -> dict[str, Any]:
    """What --set gave."""
    from folthret.config import parse_assignment

    return dict(map(parse_assignment, args.set))


def add_output(parser: ArgumentParser, metavar: str, what: str, *, required: bool = False) -> None:
    """-o and --force."""
    parser.add_argument("-o", "--output", type=Path, metavar=metavar, help=what, required=required)
    parser.add_argument(
        "--force", action="store_true", help="replace files that folthret did not write"
    )


def add_backend(parser: ArgumentParser) -> None:
    """--on and --port."""
    parser.add_argument(
        "--on",
        default="model",
        metavar="BACKEND",
        help="float, model (the default), amaranth, icarus, verilator or board",
    )
    parser.add_argument("--port", help="the serial port, with --on board")


@contextmanager
def progress_bar(unit: str = "step") -> Iterator["OnProgress"]:
    """A bar on standard error, which shows only once the work has taken a second."""
    from tqdm import tqdm

    # In a log, a line now and then is enough.
    interval = 0.2 if sys.stderr.isatty() else 10
    options = {"mininterval": interval, "miniters": 0, "delay": 1, "leave": False}
    with tqdm(unit=f" {unit}s", unit_scale=True, **options) as bar:

        def update(done: int, total: int, remark: str = "") -> None:
            bar.total = total
            bar.set_postfix_str(remark, refresh=False)
            bar.update(done - bar.n)

        yield update
