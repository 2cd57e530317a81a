"""`folthret sweep`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from folthret.cli import common


def configure(parser: ArgumentParser) -> None:
    add_trials(parser)
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="KEY=A,B,C",
        help="values of a setting, as in network.hidden=[8],[16]; repeatable",
    )
    parser.add_argument("--steps", type=int, metavar="N", help="take exactly N steps in each trial")
    add_grid(parser, 5, "NAME-sweep.csv")


def execute(args: Namespace) -> common.Reply:
    from folthret.workflows.grid import value_text
    from folthret.workflows.sweep import parse_vary, sweep

    with common.progress_bar("trial") as progress:
        result = sweep(
            args.source,
            parse_vary(args.vary),
            **common.source_options(args),
            **grid_options(args),
            data=args.data,
            steps=args.steps,
            progress=progress,
        )
    form = ".1%" if result.measure == "accuracy" else ".4g"
    scores = [f"train_{result.measure}", f"test_{result.measure}"]
    rows = [
        [
            *(value_text(cell[key]) for key in result.keys),
            f"{cell['converged']}/{cell['trials']}",
            shown(cell["mean_epochs"], ".0f"),
            *(shown(cell[key], form) for key in scores),
            str(cell["failed"]),
        ]
        for cell in result.cells
    ]
    header = [*result.keys, "converged", "epochs", *scores, "failed"]
    resumed = f"{result.resumed:,} of {len(result.rows):,} trials" if result.resumed else None
    ending = common.summary({"resumed": resumed, "wrote": list(result.files.values())})
    return common.Reply(result.to_json(), f"{columns([header, *rows])}\n{ending}", result.notes)


def add_trials(parser: ArgumentParser) -> None:
    """SOURCE and its options, for the commands that train it many times."""
    common.add_source(parser)
    parser.add_argument("--data", type=Path, metavar="FILE", help="new rows for a checkpoint")


def add_grid(parser: ArgumentParser, trials: int, table: str) -> None:
    """The options that `sweep` and `reproduce` share. `grid_options` reads them."""
    parser.add_argument(
        "--trials", type=int, default=trials, metavar="N", help=f"seeds a cell (default: {trials})"
    )
    parser.add_argument(
        "--on", default="model", metavar="BACKEND", help="float, or model (the default)"
    )
    add_jobs(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    common.add_output(parser, "CSV", f"the plot goes beside it (default: {table})")


def add_jobs(parser: ArgumentParser) -> None:
    parser.add_argument("--jobs", type=int, metavar="N", help="cores to use (default: all)")


def grid_options(args: Namespace) -> dict[str, Any]:
    names = ("trials", "jobs", "scheduler", "output", "force")
    return {name: getattr(args, name) for name in names} | {"backend": args.on, "save": True}


def shown(value: float | None, form: str) -> str:
    """A figure for a table, or a dash if there is none."""
    return "-" if value is None else format(value, form)


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Rows of cells, aligned to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.rjust, row, widths)).rstrip() + "\n" for row in rows)
