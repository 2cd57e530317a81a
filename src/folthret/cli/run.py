"""`folthret run`."""

from argparse import ArgumentParser, Namespace

from folthret.cli import common
from folthret.cli.train import add_training, result_rows, training_options


def configure(parser: ArgumentParser) -> None:
    add_training(parser)
    parser.add_argument(
        "--on", metavar="SIMULATOR", help="icarus (the default), verilator or amaranth"
    )
    parser.add_argument(
        "--seconds", type=float, default=60, help="the time to take without --steps (default: 60)"
    )
    parser.add_argument("--waves", action="store_true", help="also write the waveforms")
    common.add_output(parser, "DIR", "default: folthret-out/NAME")


def execute(args: Namespace) -> common.Reply:
    from folthret.workflows.run import RunMismatch, run

    try:
        with common.progress_bar() as progress:
            options = training_options(args)
            result = run(**options, seconds=args.seconds, waves=args.waves, progress=progress)
    except RunMismatch as mismatch:
        return common.Reply(mismatch.fields, "", failure=str(mismatch))
    rows = result_rows(result, **result.coverage())
    return common.Reply(result.to_json(), common.summary(rows), result.notes)
