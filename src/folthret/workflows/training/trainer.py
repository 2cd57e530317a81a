"""The training loop. However it is cut into pieces, the bits and the history are the same."""

import math
import time
from array import array
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from folthret.checkpoint import NO_STEPS, Checkpoint, Progress
from folthret.errors import FolthretError
from folthret.spec import Counters, Learner
from folthret.spec.fixed import Array
from folthret.spec.learner import counters_log
from folthret.spec.validation import whole
from folthret.workflows.training.pacing import FIRST_STEPS, OnProgress, Pace, deferred_interrupt
from folthret.workflows.training.signals import Signals

SAVE_SECONDS = 30.0
_STEPS = whole(0, 10**15)
_DIVERGED = 1e30


class Trainer:
    """Takes a checkpoint's rows through a learner that holds its state."""

    def __init__(self, start: Checkpoint, steps: int | None = None) -> None:
        """Plan exactly `steps` more steps, or else the epochs that are left."""
        if steps is not None and _STEPS.clean(steps) is None:
            raise FolthretError(f"steps is {steps!r}; it must be {_STEPS.wanted}")
        if start.dataset is None:
            raise FolthretError("this checkpoint holds no rows to train on; give some with --data")
        self.start, self.dataset, self.signals = start, start.dataset, Signals.of(start)
        self.inputs, self.clipped = self.signals.inputs(self.dataset.train_x)
        self.targets = self.signals.targets(self.dataset.train_y)

        progress, self._rows = start.progress, len(self.inputs)
        self.steps, self._saturations = progress.steps, progress.saturations
        self._history = array("f", progress.history.astype(np.float32).tobytes())
        self._partial, self._converged = progress.partial, progress.converged_epoch
        self._stops_early = steps is None
        epochs_left = start.spec.learning.epochs - len(self._history)
        left = max(0, epochs_left * self._rows - self._partial.steps)
        #: The step count at which training ends, unless it converges first.
        self.end = self.steps + (left if steps is None else steps)

    @property
    def is_done(self) -> bool:
        return self.steps >= self.end or (self._stops_early and self._converged is not None)

    @property
    def notes(self) -> tuple[str, ...]:
        """Before training: why a checkpoint will take no more steps, and how to make it."""
        if not (self.is_done and self._stops_early and self.steps):
            return ()
        reason = f"has had its {self.start.spec.learning.epochs:,} epochs"
        setting = "more learning.epochs"
        if self._converged:
            reason = f"converged in epoch {self._converged:,}"
            setting = "a lower learning.tolerance"
        way_on = f"To go on, give --steps N or --set {setting}."
        return (f"Nothing is left to do: the net {reason}. {way_on}",)

    def train(
        self,
        learner: Learner,
        progress: OnProgress | None = None,
        save: Callable[[Checkpoint], Path] | None = None,
        *,
        save_seconds: float = SAVE_SECONDS,
        deadline: float = math.inf,
        first_steps: int = FIRST_STEPS,
    ) -> Checkpoint:
        """Train to the end, or to a `time.monotonic` deadline, and return the checkpoint.

        `save` is called at intervals, on Ctrl-C and at the end.
        """
        pace = Pace(max(first_steps, learner.least_steps(self._rows)))
        first, saved = self.steps, time.monotonic()
        with deferred_interrupt() as interrupt:
            while not (self.is_done or interrupt.is_set()):
                before = self.steps
                pace.start()
                self._advance(learner, min(pace.steps, self.end - self.steps))
                pace.finish(self.steps - before)
                if progress:
                    progress(self.steps - first, self.end - first, self._remark())
                if time.monotonic() >= deadline:
                    break
                if save and time.monotonic() - saved >= save_seconds and not self.is_done:
                    save(self.checkpoint(learner))
                    saved = time.monotonic()
            checkpoint = self.checkpoint(learner)
            path = save(checkpoint) if save else None
        if interrupt.is_set():
            way_on = f"; `folthret train` resumes from {path}" if path else ""
            raise KeyboardInterrupt(f"interrupted at step {self.steps:,}{way_on}")
        return checkpoint

    def checkpoint(self, learner: Learner) -> Checkpoint:
        """Where training stands now."""
        state = learner.state()
        if state.is_real:
            self._require_finite(float(np.abs(state.words()).max()))
        history = np.array(self._history, np.float32)
        progress = Progress(self.steps, history, self._partial, self._saturations, self._converged)
        return replace(self.start, state=state, progress=progress)

    def _advance(self, learner: Learner, most: int) -> None:
        """Take up to `most` steps: whole epochs in one call, or else a part of one."""
        before, unit = self._partial, self.signals.unit
        if (row := before.steps) == 0 and most >= self._rows:
            tolerance = self._tolerance / unit if self._converged is None else 0
            log = learner.epoch_log(self.inputs, self.targets, most // self._rows, tolerance)
        else:
            learner.clear_counters()
            learner.train(self.inputs[row : row + most], self.targets[row : row + most])
            log = counters_log([learner.counters()])
        # Only a log of one entry can carry on from a part of an epoch.
        errors = before.error_sum + log["error_sum"] * unit
        worst = np.maximum(before.worst_error, log["worst_error"] * unit)
        sound = np.append(errors < _DIVERGED, False).argmin()
        steps, saturations = (int(log[name][:sound].sum()) for name in ("steps", "saturations"))
        self.steps, self._saturations = self.steps + steps, self._saturations + saturations
        if 0 < steps < self._rows - row:
            saturations += before.saturations
            self._partial = Counters(row + steps, errors.item(), worst.item(), saturations)
        else:
            self._end_epochs(errors[:sound], worst[:sound])
        self._require_finite(errors.max())

    @property
    def _tolerance(self) -> float:
        return self.start.spec.learning.tolerance * self.start.spec.network.k

    def _end_epochs(self, errors: Array, worst: Array) -> None:
        spec, within = self.start.spec, np.flatnonzero(worst < self._tolerance)
        if self._converged is None and len(within):
            self._converged = len(self._history) + int(within[0]) + 1
        means = errors / (self._rows * spec.outputs * spec.network.k)
        self._history.frombytes(means.astype(np.float32).tobytes())
        self._partial = NO_STEPS

    def _require_finite(self, value: float) -> None:
        if not value < _DIVERGED:
            raise FolthretError(
                f"training diverged in epoch {len(self._history) + 1:,}: the error grows without"
                " bound. Lower learning.eta or learning.momentum"
            )

    def _remark(self) -> str:
        return (
            f"epoch {len(self._history):,}, error {self._history[-1]:.4f}" if self._history else ""
        )
