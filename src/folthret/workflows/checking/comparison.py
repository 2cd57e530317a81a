"""The same net in float and in fixed point, seed by seed, and whether one does worse."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from folthret.checkpoint import Checkpoint
from folthret.config import Settings, merged
from folthret.errors import FolthretError
from folthret.spec import Spec
from folthret.spec.validation import number
from folthret.workflows.converting.equivalent import Change, real_equivalent
from folthret.workflows.source import Source
from folthret.workflows.sweeping.workers import MAX_JOBS, on_threads
from folthret.workflows.training.pacing import OnProgress
from folthret.workflows.training.trials import (
    Outcome,
    require_count,
    run_trial,
    shortened,
    trial_start,
)

SEEDS = 5
TOLERANCE = 0.01
#: Learning is chaotic, so up to this share of trials may stop converging by chance.
CONVERGENCE_TOLERANCE = 0.25
#: How many times as many seeds a close result gets.
MORE_SEEDS = 4

#: Weight updates in a trial, unless told otherwise, and what a step costs besides its updates.
_UPDATES, _STEP_COST = 500_000_000, 200
_LEAST_STEPS = 200
_TEST_ROWS = 4000
#: A net has learnt something if it has less than this share of the error of a constant guess.
_LEARNT = 0.95


class Gap(NamedTuple):
    """The mean of some differences, seed by seed, and its standard error."""

    mean: float
    noise: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Gap":
        spread = float(np.std(values, ddof=1)) if len(values) > 1 else math.inf
        return cls(float(np.mean(values)), spread / math.sqrt(len(values)))


@dataclass(frozen=True, eq=False)
class Comparison:
    """Trials of a net, each beside that of a reference with the same seed."""

    reference: list[Outcome]
    tried: list[Outcome]
    #: For each seed, the accuracy lost, or the RMSE gained as a share of the targets' spread.
    losses: list[float]
    tolerance: float

    @property
    def loss(self) -> Gap:
        return Gap.of(self.losses)

    @property
    def stalled(self) -> Gap:
        """The share of trials that converge only in the reference."""
        pairs = zip(self.reference, self.tried, strict=True)
        return Gap.of([bool(a.converged_epoch) - bool(b.converged_epoch) for a, b in pairs])

    @property
    def is_within(self) -> bool:
        """Whether the means keep within the tolerances."""
        return all(gap.mean <= limit for gap, limit in self._limits)

    def spends_at_most(self, share: float, start: "Comparison") -> bool:
        """Whether the means use up at most this share of the tolerances that `start` has left."""
        spent = (max(0, gap.mean) for gap, _ in start._limits)
        return all(
            gap.mean <= before + share * max(0, limit - before)
            for (gap, limit), before in zip(self._limits, spent, strict=True)
        )

    @property
    def is_clear(self) -> bool:
        """Whether more seeds are unlikely to change the judgement."""
        return self.is_within or any(gap.mean - 3 * gap.noise > top for gap, top in self._limits)

    @property
    def is_worse(self) -> bool:
        """Beyond a tolerance, and by more than chance explains."""
        return any(gap.mean > max(limit, 2 * gap.noise) for gap, limit in self._limits)

    @property
    def _limits(self) -> list[tuple[Gap, float]]:
        return [(self.loss, self.tolerance), (self.stalled, CONVERGENCE_TOLERANCE)]


@dataclass(frozen=True, eq=False)
class Trials:
    """Runs a source under changed settings, on all cores, and never the same trial twice.

    An arithmetic is "fixed", "float", or "unit": float on the equivalent net with k = 1.
    """

    source: Source
    seeds: int = SEEDS
    tolerance: float = TOLERANCE
    steps: int | None = None
    jobs: int | None = None
    progress: OnProgress | None = None
    #: The number of the first trial.
    first: int = 0
    _done: dict[tuple[str, str, int], Outcome] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        require_count("seeds", self.seeds, 1000)
        require_count("steps", self.steps, 10**15)
        require_count("jobs", self.jobs, MAX_JOBS)
        if (rule := number(0, 1)).clean(self.tolerance) is None:
            raise FolthretError(
                f"tolerance is {self.tolerance!r}; it must be {rule.wanted}, as 0.01 is one point"
            )

    @cached_property
    def whole(self) -> Checkpoint:
        """The first trial's net in float, before it is shortened."""
        return trial_start(self.source, {}, 0, real=True)

    @cached_property
    def most_steps(self) -> int:
        fitting = _UPDATES // (self.whole.spec.stored_weights + _STEP_COST)
        return self.steps or max(_LEAST_STEPS, fitting)

    @property
    def is_regression(self) -> bool:
        return self.whole.encoding.labels is None

    def start(self, settings: Settings, arithmetic: str, trial: int = 0) -> Checkpoint:
        if arithmetic == "unit":
            settings = merged(settings, {"learning.scaling": "equivalent"})
        start = trial_start(self.source, settings, trial, real=arithmetic != "fixed")
        start = shortened(start, self.most_steps, _TEST_ROWS)
        if arithmetic == "unit":
            return real_equivalent(start, Change(k=1, input_k=1, gain=1))[0]
        return start

    def spec(self, settings: Settings) -> Spec:
        """The fixed-point net, even if its first weights do not fit."""
        try:
            return self.source.project(settings).start.spec
        except FolthretError:
            return self.source.project(settings, real=True).start.spec

    def outcomes(
        self, settings: Settings, arithmetic: str, count: int | None = None, survey: bool = False
    ) -> list[Outcome]:
        config = merged(settings)
        if arithmetic != "fixed":
            config |= {"formats": {}, "hardware": {}}
        name = repr([sorted(section.items()) for section in config.values()])
        keys = [(name, arithmetic, self.first + n) for n in range(count or self.seeds)]

        def work(_: None, key: tuple[str, str, int], heed: OnProgress | None) -> Outcome:
            try:
                start = self.start(config, arithmetic, key[2])
            except FolthretError as error:
                return Outcome(self.whole.spec.learning.seed + key[2], problem=str(error))
            return run_trial(start, heed, survey=survey)

        left = [k for k in keys if k not in self._done or (survey and not self._done[k].survey)]
        total = len(self._done) + len(left)
        with on_threads(work, None, left, self.jobs) as finished:
            for key, outcome in finished:
                self._done[key] = outcome
                if self.progress:
                    self.progress(len(self._done), total, "")
        return [self._done[key] for key in keys]

    def paired(
        self, settings: Settings, reference: str = "float", tried: str = "fixed", times: int = 1
    ) -> Comparison:
        """Both arithmetics, on `times` the usual number of seeds."""
        first, second = (self.outcomes(settings, a, times * self.seeds) for a in (reference, tried))
        pairs = zip(first, second, strict=True)
        losses = [self._error(b.score) - self._error(a.score) for a, b in pairs]
        return Comparison(first, second, losses, self.tolerance)

    def settled(
        self, settings: Settings, reference: str = "float", tried: str = "fixed"
    ) -> Comparison:
        """`paired`, with more seeds if the result is close."""
        comparison = self.paired(settings, reference, tried)
        if comparison.is_clear:
            return comparison
        return self.paired(settings, reference, tried, MORE_SEEDS)

    def learns(self, settings: Settings) -> bool:
        """Whether float does better on its training rows than a constant guess."""
        errors = [self._error(each.train_score) for each in self.outcomes(settings, "float")]
        guess = 1.0 if self.is_regression else 1 - np.bincount(self._y).max() / len(self._y)
        return bool(np.mean(errors) <= _LEARNT * guess)

    @property
    def _y(self) -> np.ndarray:
        assert self.whole.dataset is not None
        return self.whole.dataset.train_y

    @cached_property
    def _spread(self) -> float:
        return math.sqrt(self._y.var(axis=0).mean()) or 1.0

    def _error(self, score: float | None) -> float:
        """From 0 to 1, which is also what a trial that failed gets."""
        if score is None:
            return 1.0
        return min(1.0, score / self._spread) if self.is_regression else 1 - score
