"""How `run` shares out its time, from a short measurement of the simulator."""

import time
from dataclasses import dataclass

from folthret.host import Driver
from folthret.spec.fixed import Array
from folthret.workflows.training.pacing import FIRST_STEPS

#: Shares of the time.
_DIRECTED, _INFERENCE = 0.25, 0.1
#: `provoke` moves the whole state four times. Each of its rounds trains on and infers its samples.
_DIRECTED_STATES, _DIRECTED_SAMPLES = 4, 8
DIRECTED_ROUNDS = 4
#: The drills move the state so often, and each of their steps takes as long as so many rows.
_DRILL_STATES, _DRILL_ROWS = 20, 3


@dataclass(frozen=True)
class Budget:
    """All in seconds: the time for the job, and what the simulator takes."""

    seconds: float
    #: To read the whole state.
    state: float
    #: To infer one row; to learn from one takes up to twice as long.
    row: float

    @classmethod
    def measured(cls, seconds: float, core: Driver, inputs: Array) -> "Budget":
        began = time.monotonic()
        core.state()
        between = time.monotonic()
        core.infer(inputs[:1])
        row = time.monotonic() - between
        core.clear_counters()
        return cls(seconds, between - began, row)

    @property
    def directed_samples(self) -> int:
        """For each round of directed stimulus; 0 if there is no time for any."""
        left = _DIRECTED * self.seconds - _DIRECTED_STATES * self.state
        return max(0, min(_DIRECTED_SAMPLES, int(left / (DIRECTED_ROUNDS * 3 * self.row))))

    @property
    def drill_steps(self) -> int:
        """What fits in the time that those rounds leave."""
        left = _DIRECTED * self.seconds - (_DIRECTED_STATES + _DRILL_STATES) * self.state
        return int((left / self.row - DIRECTED_ROUNDS * 3 * _DIRECTED_SAMPLES) / _DRILL_ROWS)

    @property
    def first_steps(self) -> int:
        """Training steps that are safe to take before their pace is known."""
        return max(1, min(FIRST_STEPS, int(self.seconds / 4 / self.row)))

    @property
    def compare_interval(self) -> float:
        return max(10, 10 * self.state)

    @property
    def inference(self) -> float:
        return _INFERENCE * self.seconds

    def training(self, held_out_rows: int) -> float:
        """The time from the start of the job at which training should stop."""
        inference = min(self.inference, held_out_rows * self.row)
        return self.seconds - inference - self.state
