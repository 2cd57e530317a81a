"""What may be wrong with a net's formats, likeliest first, and the settings that would mend it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from folthret.errors import FolthretError
from folthret.spec import FormatSettings, Spec
from folthret.spec.fixed import ceil_log2
from folthret.workflows.checking.usage import Usage, percent, usage
from folthret.workflows.converting.words import allowed, lengths, pins_of
from folthret.workflows.training.trials import Outcome

#: The word whose settings give a signal its range, if it has another name.
_WORDS = {"input": "signal", "activation": "signal", "zw": "bus", "r": "delta"}
#: What is added to a word that is already as fine as it would be by default.
_MORE_BITS = 4
#: A smaller share of saturations is seldom the cause of anything.
_FREQUENT = 1e-3


@dataclass(frozen=True, eq=False)
class Suspect:
    """A signal that may have too little `cause`: "range" or "resolution"."""

    signal: str
    cause: str
    evidence: str
    #: Above 1, there is evidence; below, it is only worth a try.
    weight: float
    #: What to add to `[formats]` settings.
    steps: dict[str, int]
    other: dict[str, Any] = field(default_factory=dict)


def suspects(spec: Spec, fixed: Sequence[Outcome], real: Sequence[Outcome]) -> list[Suspect]:
    """From surveyed runs of `spec`, and of the same net in float."""
    used, usual = usage(spec, fixed), replace(spec, pins=FormatSettings())
    found = [*_clipped(spec, usual, used, usage(spec, real), fixed), *_coarse(spec, usual, used)]
    if spec.hardware.update == "shift":
        evidence = 'hardware.update = "shift" rounds delta to a power of two'
        found.append(
            Suspect("delta", "resolution", evidence, 1, {}, {"hardware.update": "multiply"})
        )
    return sorted(found, key=lambda suspect: -suspect.weight)


def remedy(spec: Spec, chosen: Sequence[Suspect]) -> dict[str, Any]:
    """The fewest settings that do what all these suspects ask for."""
    steps, now = Counter[str](), pins_of(spec)
    for suspect in chosen:
        steps.update(suspect.steps)
    pins = {key: now[key] + step for key, step in steps.items()}
    for word in lengths(spec):
        excess = pins.get(f"{word}_bits", 0) - allowed(word)[-1]
        if excess > 0:
            pins |= {key: n - excess for key, n in pins.items() if key.startswith(word)}
    for key in sorted(pins, key=lambda key: key.endswith("_bits")):
        fewer = {name: value for name, value in pins.items() if name != key}
        if (wanted := _resulting(spec, pins)) and _resulting(spec, fewer) == wanted:
            pins = fewer
    other = {key: value for suspect in chosen for key, value in suspect.other.items()}
    return {f"formats.{key}": value for key, value in pins.items()} | other


def _resulting(spec: Spec, pins: dict[str, int]) -> dict[str, int] | None:
    try:
        return pins_of(spec.changed(formats=pins))
    except FolthretError:
        return None


def _clipped(
    spec: Spec, usual: Spec, used: list[Usage], real: list[Usage], fixed: Sequence[Outcome]
) -> Iterator[Suspect]:
    """A suspect for each word that saturates, from the signal and layer where it does so most."""

    def needs(signal: str) -> float:
        return max((row.peak for row in used + real if row.signal == signal), default=0)

    if problem := next((each.problem for each in fixed if each.problem), None):
        # All that stops a fixed-point trial is first weights that do not fit.
        steps = _more_range(spec, usual, "weight", needs("weight") / spec.formats.weight.span)
        evidence = f"the weights have too few integer bits: {problem.partition(';')[0]}"
        yield Suspect("weight", "range", evidence, 9, steps)
        used = [row for row in used if row.signal != "weight"]
    rows = sorted((row for row in used if row.saturations), key=lambda row: row.saturated)
    for word, row in {_WORDS.get(row.signal, row.signal): row for row in rows}.items():
        evidence = (
            f"{row.signal} has too few integer bits: {percent(row.saturated)} of its values in"
            f" layer {row.layer} saturate at ±{row.format.span:.4g}, where it would reach"
            f" {needs(row.signal):.3g}"
        )
        steps = _more_range(spec, usual, word, needs(row.signal) / row.format.span)
        weight = row.saturated + (2 if row.saturated > _FREQUENT else 0.9)
        yield Suspect(row.signal, "range", evidence, weight, steps)


def _more_range(spec: Spec, usual: Spec, word: str, excess: float) -> dict[str, int]:
    """Room for twice the peak. It comes from fraction bits as far as there are more than usual."""
    needed, key = ceil_log2(2 * max(1, excess)), f"{word}_frac"
    if word == "momentum":
        return {"momentum_bits": needed}
    if word == "error":
        return {key: -needed}
    taken = min(needed, max(0, pins_of(spec)[key] - pins_of(usual)[key]))
    return {f"{word}_bits": needed - taken, key: -taken}


def _coarse(spec: Spec, usual: Spec, used: list[Usage]) -> Iterator[Suspect]:
    """A suspect for each word that rounds: a likely one if it is set coarser than usual."""
    now, normal, pinned = pins_of(spec), pins_of(usual), spec.pins.to_dict()
    lost, layer = max(((r.lost_updates or 0, r.layer) for r in used), default=(0, 1))
    for word, bits in lengths(spec).items():
        keys = [key for key in (f"{word}_bits", f"{word}_frac") if key in now]
        if word == "momentum":  # It has the weight's binary point.
            continue
        evidence = f"{word} is too coarse at {bits} bits"
        weight, short = 0.0, normal[keys[-1]] - now[keys[-1]]
        if word == "weight":
            evidence = (
                f"the weights are too short for the updates: {percent(lost)} of those in layer"
                f" {layer} round to zero at {spec.formats.weight}"
            )
            weight, keys = lost, keys + ["momentum_bits"] * ("momentum_bits" in pinned)
        elif word == "delta":
            keys.append("error_frac")
            short = max(short, normal["error_frac"] - now["error_frac"])
        if short > 0 and pinned.keys() & keys:
            weight = 1 + (weight + short / 16) / 3
        steps = dict.fromkeys(keys, short if short > 0 else _MORE_BITS)
        yield Suspect(word, "resolution", evidence, weight, steps)
