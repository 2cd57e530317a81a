"""`folthret train`."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

import folthret
from folthret.cli import common

if TYPE_CHECKING:
    from folthret.workflows.training.result import TrainResult


def configure(parser: ArgumentParser) -> None:
    add_training(parser)
    common.add_backend(parser)
    parser.add_argument(
        "--save-every", type=float, default=30, metavar="SECONDS", help="default: 30"
    )
    common.add_output(parser, "CHECKPOINT", "default: NAME.ckpt, or the checkpoint that is resumed")


def execute(args: Namespace) -> common.Reply:
    with common.progress_bar() as progress:
        result = folthret.train(
            **training_options(args),
            port=args.port,
            save=True,
            save_seconds=args.save_every,
            progress=progress,
        )
    return common.Reply(result.to_json(), common.summary(result_rows(result)), result.notes)


def add_training(parser: ArgumentParser) -> None:
    """The options that `train` and `run` share."""
    common.add_source(parser)
    common.add_data(parser)
    parser.add_argument("--steps", type=int, metavar="N", help="take exactly N more steps")


def training_options(args: Namespace) -> dict[str, Any]:
    names = ("source", "data", "steps", "output", "force")
    return {name: getattr(args, name) for name in names} | {
        "backend": args.on,
        **common.source_options(args),
    }


def result_rows(result: "TrainResult", **more: object) -> dict[str, object]:
    """The summary of a training run, with `more` rows before the files."""
    rates, cycles = result.rates, result.cycles_per_sample
    converged = f", converged in epoch {result.converged_epoch:,}" if result.converged_epoch else ""
    first = f" ({rates.eta_input:.4g} in layer 1)" if rates.eta_input != rates.eta else ""
    return {
        "net": f"{result.net}, {result.connections:,} weights and biases, on {result.backend}",
        "trained": f"{result.steps:,} steps, {result.epochs:,} epochs{converged}",
        "accuracy": _scores(result, result.train_accuracy, result.test_accuracy, ".1%"),
        "RMSE": _scores(result, result.train_rmse, result.test_rmse, ".4g"),
        "rates": f"eta {rates.eta:.4g}{first}, mu {rates.mu:.4g}, momentum {rates.momentum:.4g}",
        "saturations": None if result.backend == "float" else f"{result.saturations:,}",
        "cycles": cycles and f"{cycles:,.1f} per training sample",
        **more,
        "wrote": list(result.files.values()),
    }


def _scores(
    result: "TrainResult", train: float | None, test: float | None, form: str
) -> str | None:
    scores = ((test, result.test_rows, "held-out"), (train, result.train_rows, "training"))
    parts = [f"{x:{form}} on {rows:,} {kind} rows" for x, rows, kind in scores if x is not None]
    return ", ".join(parts) or None
