"""`folthret import`."""

import csv
from argparse import ArgumentParser, Namespace

import folthret
from folthret.cli import common


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL.onnx", help="a net of dense layers")
    parser.add_argument(
        "--data", metavar="FILE", help="sample rows; their columns are the inputs, in order"
    )
    parser.add_argument(
        "--labels", metavar="A,B,C", help="the classes, in the order of the net's outputs"
    )
    common.add_settings(parser)
    common.add_output(parser, "CHECKPOINT", "the checkpoint to write", required=True)


def execute(args: Namespace) -> common.Reply:
    result = folthret.import_onnx(
        args.model,
        data=args.data,
        labels=None if args.labels is None else next(csv.reader(args.labels.splitlines()), [""]),
        output=args.output,
        force=args.force,
        **common.source_options(args),
    )
    fields, spec, found = result.to_json(), result.checkpoint.spec, result.fidelity
    agreement, rows = found.label_agreement, "sample rows" if args.data else "random probes"
    measure = "a prediction" if agreement is None else "a probability"
    same = "" if agreement is None else f"; {agreement:.1%} of labels are the same"
    text = {
        "net": f"{spec}, {spec.connections:,} weights and biases",
        "units": ", ".join(fields["activations"]),
        "signals": spec.formats.signal,
        "weights": spec.formats.weight,
        "compared": f"with the original on {found.rows:,} {rows}",
        "float": f"{measure} differs by at most {found.float_error:.2g}",
        "fixed point": f"{measure} differs by at most {found.fixed_error:.2g}{same}",
        "accuracy": None if found.accuracy is None else f"{found.accuracy:.1%} on those rows",
        "RMSE": None if found.rmse is None else f"{found.rmse:.4g} on those rows",
        "wrote": result.path,
    }
    return common.Reply(fields, common.summary(text), result.notes)
