"""Fixed-point scaling validation: does this net still learn at these word lengths and this k?"""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from folthret.config import Settings
from folthret.errors import FolthretError
from folthret.files import Outputs, PathLike
from folthret.reports.page import Page
from folthret.reports.plots import curves_svg
from folthret.spec import Spec
from folthret.workflows.checking.comparison import SEEDS, TOLERANCE, Comparison, Trials
from folthret.workflows.checking.diagnosis import (
    LAW_STEPS,
    LAW_TOLERANCE,
    Fault,
    diagnose,
    law_deviation,
)
from folthret.workflows.checking.report import bit_rows, net_facts
from folthret.workflows.checking.usage import Usage, usage
from folthret.workflows.converting.words import pins_of, state_bits
from folthret.workflows.source import Rows, SourceLike, Target, open_source
from folthret.workflows.training.pacing import OnProgress
from folthret.workflows.training.trials import Outcome


@dataclass(frozen=True, eq=False, repr=False)
class CheckResult:
    """Float against fixed point, the evidence, and the verdict."""

    name: str
    spec: Spec
    #: "accuracy" or "rmse".
    measure: str
    comparison: Comparison
    signals: list[Usage]
    #: How far the outputs stray from the k = 1 net's in the first steps, as a share of k.
    law_deviation: float
    faults: list[Fault]
    #: Settings with which the check was run again, and passed.
    advice: dict[str, Any]
    #: `rows` and `epochs` of each trial, and the `planned_rows` and `planned_epochs` of training.
    covered: dict[str, int]
    notes: tuple[str, ...]
    files: dict[str, Path] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return not self.faults

    @property
    def is_whole(self) -> bool:
        """Whether the trials were as long as training is."""
        return all(self.covered[n] == self.covered[f"planned_{n}"] for n in ("rows", "epochs"))

    @property
    def advice_text(self) -> str:
        return " ".join(f"--set {key}={value}" for key, value in self.advice.items())

    @property
    def verdict(self) -> str:
        if self.passed:
            return f"fixed point learns as float does at k = {self.spec.network.k:g}"
        way_out = f". Mend it with {self.advice_text}" if self.advice else ""
        return "; and ".join(fault.evidence for fault in self.faults) + way_out

    def facts(self) -> dict[str, str]:
        """The findings, a labelled line each."""
        compared, covered = self.comparison, self.covered
        extent = _extent(covered["epochs"], covered["rows"])
        if not self.is_whole:
            planned = _extent(covered["planned_epochs"], covered["planned_rows"])
            extent += f", where training has {planned}; --steps covers more"
        loss, noise = compared.loss
        unit = "points" if self.measure == "accuracy" else "% of the targets' spread"
        return net_facts(self.spec) | {
            "covered": f"{len(compared.tried)} seeds, each up to {extent}",
            "float": self._outcome(compared.reference),
            "fixed": self._outcome(compared.tried),
            "loss": f"{100 * loss:z.2f}"
            + (f" ± {100 * noise:.2f}" if math.isfinite(noise) else "")
            + f" {unit}; the tolerance is {100 * compared.tolerance:g}",
            "scaling law": f"{'holds' if self.law_deviation <= LAW_TOLERANCE else 'does not hold'}:"
            f" within {self.law_deviation:.2g} k of the net with k = 1 over {LAW_STEPS} steps",
        }

    def to_json(self) -> dict[str, Any]:
        """The fields that `--json` prints."""
        compared, holds = self.comparison, self.law_deviation <= LAW_TOLERANCE
        return {
            "passed": self.passed,
            "verdict": self.verdict,
            "faults": [vars(fault) for fault in self.faults],
            "advice": self.advice,
            "net": str(self.spec),
            "architecture": self.spec.hardware.architecture,
            "formats": pins_of(self.spec),
            "state_bits": state_bits(self.spec),
            "seeds": [each.seed for each in compared.tried],
            "covered": self.covered,
            "float": self._figures(compared.reference),
            "fixed": self._figures(compared.tried),
            "loss": compared.loss.mean,
            "tolerance": compared.tolerance,
            "law": {"k": self.spec.network.k, "holds": holds, "deviation": self.law_deviation},
            "signals": [row.to_json() for row in self.signals],
            "files": self.files,
        }

    def to_html(self, facts: dict[str, str] | None = None) -> str:
        """The report, with any further `facts`."""
        runs = {"float": self.comparison.reference, "fixed point": self.comparison.tried}
        curves = curves_svg({name: [run.history for run in each] for name, each in runs.items()})
        facts = self.facts() | (facts or {})
        title, bits = f"check {self.name}", bit_rows(self.signals)
        return Page(title, self.passed, self.verdict, facts, curves, bits, self.notes).html()

    def _figures(self, outcomes: list[Outcome]) -> dict[str, Any]:
        scores = [each.score for each in outcomes if each.score is not None]
        return {
            self.measure: fmean(scores) if scores else None,
            "scores": [each.score for each in outcomes],
            "converged": sum(each.converged_epoch is not None for each in outcomes),
            "failed": sum(each.problem is not None for each in outcomes),
        }

    def _outcome(self, outcomes: list[Outcome]) -> str:
        figures, count = self._figures(outcomes), len(outcomes)
        score, parts = figures[self.measure], []
        if score is not None:
            rows = "held-out" if any(o.test_score is not None for o in outcomes) else "training"
            shown = f"{score:.1%} accuracy" if self.measure == "accuracy" else f"RMSE {score:.4g}"
            parts = [f"{shown} on {rows} rows"]
        if any(each.converged_epoch for each in self.comparison.reference + self.comparison.tried):
            parts.append(f"{figures['converged']} of {count} converged")
        if figures["failed"]:
            parts.append(f"{figures['failed']} of {count} could not train")
        return ", ".join(parts)


def check(
    source: SourceLike,
    *,
    target: Target = None,
    settings: Settings | None = None,
    data: Rows | None = None,
    seeds: int = SEEDS,
    tolerance: float = TOLERANCE,
    steps: int | None = None,
    jobs: int | None = None,
    output: PathLike | None = None,
    save: bool = False,
    force: bool = False,
    progress: OnProgress | None = None,
) -> CheckResult:
    """Train in float and in fixed point, and find the fault if fixed point does worse.

    Args:
        seeds: Trials of each. A close result gets four times as many.
        tolerance: The accuracy that may be lost, or RMSE gained as a share of the targets' spread.
        steps: The most steps in a trial. By default that follows from the size of the net.
        output: Write the HTML report here.
        save: Without `output`, write it under a default name. Otherwise nothing is written.
    """
    opened = open_source(source, target, settings, data)
    trials = Trials(opened, seeds, tolerance, steps, jobs, progress)
    outputs, path = Outputs(opened.inputs, force), None
    if save or output is not None:
        path = Path(f"{opened.name}-check.html" if output is None else output)
        if path.suffix.lower() not in (".html", ".htm"):
            raise FolthretError(f"the report's name must end in .html, unlike {path}")
        outputs.claim(path)
    result = checked(trials, {})
    if path is None:
        return result
    return replace(result, files={"report": outputs.write(path, result.to_html())})


def checked(trials: Trials, settings: Settings) -> CheckResult:
    """The check of a source under further settings."""
    whole, short = trials.whole, trials.start(settings, "float")
    assert whole.dataset
    assert short.dataset
    spec = trials.spec(settings)
    signals = usage(spec, trials.outcomes(settings, "fixed", survey=True))
    faults, advice = diagnose(trials, settings)
    # Where float itself is at fault, more seeds would tell nothing about the formats.
    judged = not any(fault.cause in ("scaling", "learning") for fault in faults)
    comparison = trials.settled(settings) if judged else trials.paired(settings)
    notes = whole.dataset.notes
    if not (faults or comparison.is_within):
        notes += (
            "The seeds differ so much that this loss may be chance; more --seeds would tell.",
        )
    return CheckResult(
        name=trials.source.name,
        spec=spec,
        measure=whole.encoding.measure,
        comparison=comparison,
        signals=signals,
        law_deviation=law_deviation(trials, settings),
        faults=faults,
        advice=advice,
        covered={
            "rows": len(short.dataset.train_y),
            "epochs": short.spec.learning.epochs,
            "planned_rows": len(whole.dataset.train_y),
            "planned_epochs": whole.spec.learning.epochs,
        },
        notes=notes,
    )


def _extent(epochs: int, rows: int) -> str:
    return f"{epochs:,} epoch{'' if epochs == 1 else 's'} of {rows:,} rows"
