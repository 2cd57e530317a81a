"""`folthret predict`."""

from argparse import ArgumentParser, Namespace

import folthret
from folthret.cli import common


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("checkpoint", metavar="CHECKPOINT", help="a trained net")
    parser.add_argument("data", metavar="DATA", help="the rows; columns are matched by name")
    common.add_set(parser)
    common.add_backend(parser)
    common.add_output(parser, "CSV", "default: standard output")


def execute(args: Namespace) -> common.Reply:
    with common.progress_bar("row") as progress:
        result = folthret.predict(
            args.checkpoint,
            args.data,
            settings=common.settings(args),
            backend=args.on,
            port=args.port,
            output=args.output,
            force=args.force,
            progress=progress,
        )
    count = len(result.predictions)
    rows = {"predicted": f"{count - result.unpredicted:,} of {count:,} rows", "wrote": result.path}
    text = common.summary(rows) if result.path or args.json else result.to_csv()
    return common.Reply(result.to_json(), text, result.notes)
