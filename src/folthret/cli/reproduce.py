"""`folthret reproduce`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from folthret.cli import common, trials


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--k", metavar="A,B", help="only these scales (default: 1,3,5,10)")
    parser.add_argument("--widths", metavar="A,B", help="only these widths W (default: 0.3 to 5)")
    parser.add_argument(
        "--architecture", default="lanes", metavar="NAME", help="lanes (the default) or folthret"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the first (default: 0)")
    trials.add_grid(parser, 50, "parity-BACKEND.csv")


def execute(args: Namespace) -> common.Reply:
    from folthret.config import parse_value
    from folthret.workflows.reproduce import reproduce

    given = {"scales": args.k, "widths": args.widths}
    subsets: dict[str, Any] = {
        name: list(map(parse_value, text.split(",")))
        for name, text in given.items()
        if text is not None
    }
    with common.progress_bar("trial") as progress:
        options = trials.grid_options(args) | {"seed": args.seed}
        result = reproduce(**subsets, **options, architecture=args.architecture, progress=progress)
    by_width: dict[float, list[str]] = {}
    for cell in result.cells:
        epochs = f" ({cell['mean_epochs']:.0f})" if cell["converged"] else ""
        by_width.setdefault(cell["init_width"], []).append(f"{cell['converged']}{epochs}")
    header = ["W", *dict.fromkeys(f"k = {cell['k']:g}" for cell in result.cells)]
    table = common.columns([header, *([f"{width:g}", *row] for width, row in by_width.items())])
    best = ", ".join(f"{width:g} at k = {k:g}" for k, width in result.best_widths.items())
    ending = common.summary({"best W": best or None, "wrote": list(result.files.values())})
    heading = f"Trials of {args.trials:,} that converged on {result.backend} (mean epochs)"
    return common.Reply(result.to_json(), f"{heading}\n{table}\n{ending}")
