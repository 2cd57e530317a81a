"""`folthret sweep`."""

from argparse import ArgumentParser, Namespace

from folthret.cli import common, trials


def configure(parser: ArgumentParser) -> None:
    common.add_source(parser)
    common.add_data(parser)
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="KEY=A,B,C",
        help="values of a setting, as in network.hidden=[8],[16]; repeatable",
    )
    parser.add_argument("--steps", type=int, metavar="N", help="take exactly N steps in each trial")
    trials.add_grid(parser, 5, "NAME-sweep.csv")


def execute(args: Namespace) -> common.Reply:
    from folthret.workflows.sweep import parse_vary, sweep
    from folthret.workflows.sweeping.grid import value_text

    with common.progress_bar("trial") as progress:
        result = sweep(
            args.source,
            parse_vary(args.vary),
            **common.source_options(args),
            **trials.grid_options(args),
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
            _shown(cell["mean_epochs"], ".0f"),
            *(_shown(cell[key], form) for key in scores),
            str(cell["failed"]),
        ]
        for cell in result.cells
    ]
    header = [*result.keys, "converged", "epochs", *scores, "failed"]
    resumed = f"{result.resumed:,} of {len(result.rows):,} trials" if result.resumed else None
    ending = common.summary({"resumed": resumed, "wrote": list(result.files.values())})
    table = common.columns([header, *rows])
    return common.Reply(result.to_json(), f"{table}\n{ending}", result.notes)


def _shown(value: float | None, form: str) -> str:
    """A figure for a table, or a dash if there is none."""
    return "-" if value is None else format(value, form)
