"""What the reports of `check` and `run` share, and that of `run`."""

from collections.abc import Sequence

from folthret.checkpoint import Checkpoint
from folthret.reports.page import BitRow, Page
from folthret.spec import Spec
from folthret.workflows.checking.usage import Usage, usage, usage_table
from folthret.workflows.converting.words import state_bits
from folthret.workflows.training.result import TrainResult, curve_svg
from folthret.workflows.training.trials import run_trial


def net_facts(spec: Spec) -> dict[str, str]:
    """The net in one labelled line."""
    return {
        "net": f"{spec}, {spec.hardware.architecture}, k = {spec.network.k:g},"
        f" {state_bits(spec):,} bits of weights and momentum"
    }


def bit_rows(rows: Sequence[Usage]) -> list[BitRow]:
    """A survey as the report draws it."""
    header, *cells = usage_table(rows)
    return [
        BitRow(row.format.bits, row.spare_bits, dict(zip(header, each, strict=True)))
        for row, each in zip(rows, cells, strict=True)
    ]


def score_facts(result: TrainResult) -> dict[str, str]:
    """The scores that a result has, a labelled line each."""
    scores = {
        "held-out accuracy": (result.test_accuracy, ".1%"),
        "training accuracy": (result.train_accuracy, ".1%"),
        "held-out RMSE": (result.test_rmse, ".4g"),
        "training RMSE": (result.train_rmse, ".4g"),
    }
    return {label: format(x, form) for label, (x, form) in scores.items() if x is not None}


def run_report(
    name: str,
    start: Checkpoint,
    end: Checkpoint,
    verdict: str,
    facts: dict[str, str] | None = None,
    notes: Sequence[str] = (),
    *,
    passed: bool = True,
) -> str:
    """The page for training from `start` to `end`.

    The model takes the same steps again for the survey, which directed stimulus would spoil.
    """
    again = run_trial(start, survey=True, steps=end.progress.steps - start.progress.steps)
    bits, facts = bit_rows(usage(start.spec, [again])), net_facts(start.spec) | (facts or {})
    return Page(f"run {name}", passed, verdict, facts, curve_svg(end, name), bits, notes).html()
