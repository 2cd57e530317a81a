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
from folthret.spec.validation import whole
from folthret.workflows.pacing import FIRST_STEPS, OnProgress, Pace, deferred_interrupt
from folthret.workflows.signals import Signals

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
        row = self._partial.steps
        if row == 0 and most >= self._rows:
            tolerance = self._tolerance / self.signals.unit if self._converged is None else 0
            pieces = learner.epochs(self.inputs, self.targets, most // self._rows, tolerance)
        else:
            learner.clear_counters()
            learner.train(self.inputs[row : row + most], self.targets[row : row + most])
            pieces = [learner.counters()]
        unit = self.signals.unit
        for piece in pieces:
            self._count(piece, unit)

    @property
    def _tolerance(self) -> float:
        return self.start.spec.learning.tolerance * self.start.spec.network.k

    def _count(self, piece: Counters, unit: float) -> None:
        self._require_finite(piece.error_sum)
        self.steps += piece.steps
        self._saturations += piece.saturations
        before = self._partial
        steps = before.steps + piece.steps
        error = before.error_sum + piece.error_sum * unit
        worst = max(before.worst_error, piece.worst_error * unit)
        if steps < self._rows:
            self._partial = Counters(steps, error, worst, before.saturations + piece.saturations)
            return
        spec = self.start.spec
        self._history.append(error / (steps * spec.outputs * spec.network.k))
        self._partial = NO_STEPS
        if self._converged is None and worst < self._tolerance:
            self._converged = len(self._history)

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
