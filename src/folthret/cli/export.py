"""`folthret export`."""

from argparse import ArgumentParser, Namespace

import folthret
from folthret.cli import common


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("checkpoint", metavar="CHECKPOINT", help="a trained net")
    common.add_output(parser, "MODEL.onnx", "the model to write", required=True)


def execute(args: Namespace) -> common.Reply:
    result = folthret.export_onnx(args.checkpoint, args.output, force=args.force)
    return common.written(result.checkpoint.spec, {"model": args.output}, result.notes)
