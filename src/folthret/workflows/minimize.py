"""The cheapest formats with which a net still learns as it does in float."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from folthret.checkpoint import SUFFIX
from folthret.config import Settings, merged
from folthret.errors import FolthretError
from folthret.files import Outputs, PathLike, numbered
from folthret.spec import Spec
from folthret.workflows.check import CheckResult, checked
from folthret.workflows.checking.comparison import MORE_SEEDS, SEEDS, TOLERANCE, Trials
from folthret.workflows.converting.words import allowed, lengths, pins_of, state_bits
from folthret.workflows.init import write_config
from folthret.workflows.source import Rows, Source, SourceLike, Target, open_source
from folthret.workflows.training.pacing import OnProgress

Pins = dict[str, int]

#: What falls by one with each bit that a word loses. Memory comes first, and then multipliers.
_CUTS = {
    "weight": ("weight_bits", "weight_frac", "momentum_bits"),
    "momentum": ("momentum_bits",),
    "operand": ("operand_bits",),
    "signal": ("signal_bits", "signal_frac"),
    "delta": ("delta_bits", "delta_frac", "error_frac"),
    "step": ("step_bits", "step_frac"),
    "bus": ("bus_bits", "bus_frac"),
    "carrier": ("carrier_bits",),
    "table": ("table_bits",),
}
#: The share of the tolerance that the search spends, so that new seeds keep within the whole. The
#: first words get less, or chance alone would stop the rest from shrinking.
_SHARE, _FIRST_SHARE = 0.5, 0.3
#: Bits given back to every word, in turn, until new seeds confirm the result.
_RETREATS = (0, 1, 2, 4, 32)


@dataclass(frozen=True, eq=False, repr=False)
class MinimizeResult:
    """`check` is that of the new formats, on seeds that the search did not use.

    If the source fails its check and nothing mends it, `check` is that failure.
    """

    check: CheckResult
    original: Spec
    #: What to set on the source to get the new net.
    settings: dict[str, Any]
    search_seeds: list[int]
    files: dict[str, Path] = field(default_factory=dict)

    @property
    def saved(self) -> float:
        """The share of the bits of weights and momentum that is saved."""
        return 1 - state_bits(self.check.spec) / state_bits(self.original)

    def facts(self) -> dict[str, str]:
        """What the search found, a labelled line each."""
        if not self.check.passed:
            return {}
        before, after = lengths(self.original), lengths(self.check.spec)
        seeds = [each.seed for each in self.check.comparison.tried]
        was, now = state_bits(self.original), state_bits(self.check.spec)
        change = f"{abs(self.saved):.0%} {'fewer' if self.saved >= 0 else 'more'}"
        return {
            "words": ", ".join(
                f"{word} {before[word]} to {after[word]}" for word in _ordered(after)
            ),
            "state bits": f"{was:,} to {now:,}, {change}",
            "seeds": f"searched on {self.search_seeds[0]} to {self.search_seeds[-1]},"
            f" confirmed on {seeds[0]} to {seeds[-1]}",
        }

    def to_json(self) -> dict[str, Any]:
        """The fields that `--json` prints."""
        return self.check.to_json() | {
            "original_formats": pins_of(self.original),
            "original_state_bits": state_bits(self.original),
            "saved": self.saved,
            "settings": self.settings,
            "search_seeds": self.search_seeds,
            "files": self.files,
        }


def minimize(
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
) -> MinimizeResult:
    """Shorten one word after another while fixed point stays within `tolerance` of float.

    The arguments are those of `check`, but `output` is the new configuration or, from a
    checkpoint, the converted checkpoint. The report goes beside it.
    """
    opened = open_source(source, target, settings, data)
    trials = Trials(opened, seeds, tolerance, steps, jobs, progress)
    outputs = Outputs(opened.inputs, force)
    path = _claimed(opened, output, outputs) if save or output is not None else None
    first = checked(trials, {})
    used = [each.seed for each in first.comparison.tried]
    result = MinimizeResult(first, first.spec, {}, used)
    if first.passed or first.advice:
        check, chosen = _confirmed(trials, first)
        result = replace(result, check=check, settings=chosen)
    if path is None:
        return result
    files = {}
    if result.check.passed and opened.checkpoint:
        files["checkpoint"] = outputs.write(path, opened.project(result.settings).start.to_bytes())
    elif result.check.passed:
        files["configuration"] = write_config(opened, result.check.spec, path, force=force)
    files["report"] = outputs.write(path.with_suffix(".html"), result.check.to_html(result.facts()))
    return replace(result, files=files)


def _confirmed(trials: Trials, first: CheckResult) -> tuple[CheckResult, dict[str, Any]]:
    """Search from formats that pass, and retreat towards them until unseen seeds agree."""
    start = checked(trials, first.advice) if first.advice else first
    smallest, notes = _search(trials, first.advice, start), tuple[str, ...]()
    if first.advice:
        notes = (f"The search began from {first.advice_text}, as the source fails its check.",)
    for attempt, pins in enumerate(_retreats(smallest, pins_of(start.spec))):
        settings = _settings(first.advice, pins)
        # Each attempt has seeds of its own, beyond all that a close result may have added.
        beyond = (1 + 2 * attempt) * MORE_SEEDS * trials.seeds
        unseen = replace(trials, seeds=2 * trials.seeds, first=beyond)
        unseen.outcomes(settings, "fixed", survey=True)
        if unseen.paired(settings).is_within:
            break
    check = checked(unseen, settings)
    return replace(check, notes=check.notes + notes), settings


def _search(trials: Trials, base: Settings, start: CheckResult) -> Pins:
    def serves(pins: Pins, share: float) -> bool:
        times = len(start.comparison.tried) // trials.seeds
        compared = trials.paired(_settings(base, pins), times=times)
        # The first seed is the one that the configuration will train with.
        first_is_close = compared.losses[0] <= max(trials.tolerance, start.comparison.losses[0])
        started = not any(each.problem for each in compared.tried)
        return started and first_is_close and compared.spends_at_most(share, start.comparison)

    pins = pins_of(start.spec)
    # Weights go on growing, so only the whole of training shows which top bits are spare.
    if start.is_whole and serves(trimmed := _trimmed(pins, start), _FIRST_SHARE):
        pins = trimmed
    for word in _ordered(lengths(start.spec)):
        share = _FIRST_SHARE if word in ("weight", "momentum") else _SHARE
        pins = _shortest(pins, word, partial(serves, share=share))
    return pins


def _shortest(pins: Pins, word: str, serves: Callable[[Pins], bool]) -> Pins:
    """Bisect on the bits that one word can lose."""

    def cut(count: int) -> Pins:
        return _legal(pins | {key: pins[key] - count for key in _CUTS[word]})

    good, bad = 0, pins[f"{word}_bits"] - allowed(word)[0] + 1
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if serves(cut(middle)) else (good, middle)
    return cut(good)


def _trimmed(pins: Pins, start: CheckResult) -> Pins:
    """Without the top bits that no layer used. A signal keeps them, for the rows yet to come."""
    trimmed = dict(pins)
    for word in ("weight", "step"):
        spare = min((row.spare_bits for row in start.signals if row.signal == word), default=0)
        trimmed[f"{word}_bits"] -= max(0, spare)
    return _legal(trimmed)


def _retreats(smallest: Pins, largest: Pins) -> Iterator[Pins]:
    for bits in _RETREATS:
        pins = {key: min(largest[key], value + bits) for key, value in smallest.items()}
        yield _legal(pins)
        if pins == largest:
            return


def _legal(pins: Pins) -> Pins:
    """With no word shorter than it may be, and none that is part of a weight longer than that."""
    pins = dict(pins)
    for word in _CUTS:
        if (key := f"{word}_bits") in pins:
            most = pins["weight_bits"] if word in ("momentum", "operand") else pins[key]
            pins[key] = max(allowed(word)[0], min(pins[key], most))
    return pins


def _ordered(words: dict[str, int]) -> list[str]:
    return [word for word in _CUTS if word in words]


def _settings(base: Settings, pins: Pins) -> dict[str, Any]:
    config = merged(base, {"formats": pins})
    return {f"{title}.{key}": value for title in config for key, value in config[title].items()}


def _claimed(source: Source, output: PathLike | None, outputs: Outputs) -> Path:
    """Where the result goes, refused before the search if it cannot."""
    suffix = SUFFIX if source.checkpoint else ".toml"
    if not source.checkpoint and source.table is not None:
        raise FolthretError(
            "a configuration needs a data file; use the result's `settings` instead"
        )
    if output is None:
        output = next(n for n in numbered(Path(f"{source.name}-min"), suffix) if not n.exists())
    path = Path(output)
    if path.suffix.lower() != suffix:
        raise FolthretError(f"the name of the minimised net must end in {suffix}, unlike {path}")
    outputs.claim(path, path.with_suffix(".html"))
    return path
