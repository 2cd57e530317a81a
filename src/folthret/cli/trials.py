"""The options of the commands that train a net many times."""

from argparse import ArgumentParser, Namespace
from typing import Any

from folthret.cli import common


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
