"""`folthret init`."""

from argparse import ArgumentParser, Namespace

import folthret
from folthret.cli import common


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a data file")
    common.add_settings(parser)
    common.add_output(parser, "FILE", "default: NAME.toml")


def execute(args: Namespace) -> common.Reply:
    options = common.source_options(args)
    result = folthret.init(args.data, **options, output=args.output, force=args.force)
    return common.written(result.spec, {"configuration": result.path}, result.notes)
