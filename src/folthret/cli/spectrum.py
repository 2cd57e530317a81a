"""`folthret spectrum`."""

from argparse import ArgumentParser, Namespace

import folthret
from folthret.cli import common


def configure(parser: ArgumentParser) -> None:
    common.add_source(parser)
    common.add_output(parser, "FILE.png", "the picture to write", required=True)


def execute(args: Namespace) -> common.Reply:
    options = common.source_options(args)
    result = folthret.spectrum(args.source, args.output, **options, force=args.force)
    return common.written(result.spec, result.files, result.notes)
