"""Why a net fails its check, and settings that mend it. Advice is run before it is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from folthret.config import Settings, merged
from folthret.pymodel import FloatModel
from folthret.workflows.checking.comparison import Trials
from folthret.workflows.checking.suspects import Suspect, remedy, suspects
from folthret.workflows.training.signals import Signals

LAW_STEPS = 32
#: Float64 rounding, with room for what those steps make of it.
LAW_TOLERANCE = 1e-9

#: Suspects that are tried alone, before all are tried together.
_ALONE = 2


@dataclass(frozen=True)
class Fault:
    """`cause` is "range", "resolution", "scaling" or "learning"."""

    signal: str
    cause: str
    evidence: str
    #: Empty if nothing that was tried helps.
    settings: dict[str, Any]


def diagnose(trials: Trials, given: Settings) -> tuple[list[Fault], dict[str, Any]]:
    """The faults, and settings with which the check passes if any were found."""
    faults: list[Fault] = []
    advice: dict[str, Any] = {}
    for stage in (_scaling, _learning, _formats):
        found = stage(trials, merged(given, advice))
        faults += found
        if not all(fault.settings for fault in found):
            return faults, {}
        advice |= {key: value for fault in found for key, value in fault.settings.items()}
    return faults, advice


def law_deviation(trials: Trials, settings: Settings) -> float:
    """How far the outputs stray from those of the net with k = 1 as both learn, as a share of k."""
    outputs = []
    for arithmetic in ("float", "unit"):
        start = trials.start(settings, arithmetic)
        spec, signals, rows = start.spec, Signals.of(start), start.dataset
        assert rows is not None
        chosen = np.arange(LAW_STEPS) % len(rows.train_y)
        with FloatModel(spec) as learner, np.errstate(all="ignore"):
            learner.load(start.state)
            inputs, _ = signals.inputs(rows.train_x[chosen])
            y = learner.train(inputs, signals.targets(rows.train_y[chosen]))
            outputs.append(signals.centred(y))
    with np.errstate(all="ignore"):
        deviation = np.abs(outputs[0] - outputs[1]).max() / max(1, np.abs(outputs[1]).max())
    return float(np.nan_to_num(deviation, nan=np.inf, posinf=np.inf))


def _scaling(trials: Trials, settings: Settings) -> list[Fault]:
    spec = trials.spec(settings)
    if spec.learning.scaling == "equivalent" or law_deviation(trials, settings) <= LAW_TOLERANCE:
        return []
    if not trials.settled(settings, "unit", "float").is_worse:
        return []
    lawful = spec.changed(learning={"scaling": "equivalent"})
    evidence = (
        f"the rates and first weights do not follow the scaling law at k = {spec.network.k:g}: with"
        f' learning.scaling = "{spec.learning.scaling}" eta is {spec.rates.eta:.3g} and mu'
        f" {spec.rates.mu:.3g}, where the law gives {lawful.rates.eta:.3g} and"
        f" {lawful.rates.mu:.3g}, and even float does worse than at k = 1"
    )
    return [Fault("update", "scaling", evidence, {"learning.scaling": "equivalent"})]


def _learning(trials: Trials, settings: Settings) -> list[Fault]:
    if trials.learns(settings):
        return []
    evidence = "even in float the net learns no more than a constant guess, whatever the formats"
    mending = (
        each for each in _retunings(trials, settings) if trials.learns(merged(settings, each))
    )
    return [Fault("update", "learning", evidence, next(mending, {}))]


def _retunings(trials: Trials, settings: Settings) -> Iterator[dict[str, Any]]:
    learning = trials.spec(settings).learning
    rates = ("eta",) if learning.mu is None else ("eta", "mu")
    for eta in (0.25, 1 / 32, 1 / 256):
        if eta != learning.eta:
            yield {f"learning.{rate}": eta for rate in rates}
    if trials.source.checkpoint is None:
        yield from ({"learning.init_width": w} for w in (0.5, 4) if w != learning.init_width)


def _formats(trials: Trials, settings: Settings) -> list[Fault]:
    if not trials.settled(settings).is_worse:
        return []
    spec = trials.spec(settings)
    surveys = (trials.outcomes(settings, each, survey=True) for each in ("fixed", "float"))
    ranked = suspects(spec, *surveys)

    def mends(chosen: list[Suspect]) -> bool:
        return not trials.settled(merged(settings, remedy(spec, chosen))).is_worse

    guilty = _fewest(ranked, mends)
    if not guilty:
        evidence = f"no longer words that were tried mend it; most suspect, {ranked[0].evidence}"
        return [Fault(ranked[0].signal, ranked[0].cause, evidence, {})]
    # Remedies for one word add up, so each fault carries the whole.
    advice = remedy(spec, guilty)
    return [Fault(each.signal, each.cause, each.evidence, advice) for each in guilty]


def _fewest(ranked: list[Suspect], mends: Callable[[list[Suspect]], bool]) -> list[Suspect]:
    """Suspects whose remedies mend the net together, and of which none can be left out."""
    alone = ([suspect] for suspect in ranked[:_ALONE])
    likely = [suspect for suspect in ranked if suspect.weight >= 1]
    groups = (group for group in (*alone, likely, ranked) if group and mends(group))
    chosen = next(groups, [])
    for suspect in reversed(chosen):
        fewer = [each for each in chosen if each is not suspect]
        if fewer and mends(fewer):
            chosen = fewer
    return chosen
