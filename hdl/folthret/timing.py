"""When things happen in a Folthret, counted from a sample's turn in its period."""

from dataclasses import dataclass

from folthret.hdl import synapses
from folthret.hdl.activation import Activation
from folthret.hdl.delta import Delta
from folthret.hdl.folthret.bus import FAN_IN, SummingBus
from folthret.hdl.folthret.correlator import Correlator
from folthret.hdl.folthret.element import LAUNCH, R_MEETS_WAVEFORM, SENT
from folthret.hdl.step import Step
from folthret.hdl.tree import tree_depth
from folthret.spec import Spec


@dataclass(frozen=True)
class Gaps:
    """Idle cycles after each kind of period, until what the next one sends is ready."""

    forward: int
    turn: int
    backward: int
    learnt: int
    burst: int


class Delays:
    """Cycles until the sample is on a `line`, and until the correlators have `heard` it."""

    def __init__(self, spec: Spec) -> None:
        period, pool = spec.carriers.period, spec.hardware.elements
        # A rate is applied while the first sample of R is on its way, so that must take as long.
        self.bus = max(SummingBus.shortest_latency(pool or spec.elements), Step.latency - SENT)
        self.line = SENT + self.bus
        self.heard = self.line + Correlator.latency
        self.readout = max(1, tree_depth(pool or spec.outputs, FAN_IN))
        fired = self.heard + Activation.latency - 1 - LAUNCH
        read = self.line + synapses.WEIGHT_READ - synapses.UPDATE
        written = self.line + synapses.WEIGHT_WRITE - synapses.UPDATE + 1
        self.gaps = Gaps(
            forward=fired,
            turn=fired + 1 + Delta.latency,
            backward=self.heard + R_MEETS_WAVEFORM + Delta.latency - 1 - LAUNCH,
            learnt=max(read, written - period),
            burst=max(0, fired - period),
        )


class Schedule:
    """Follows `Sequencer` through samples that arrive and leave at full rate."""

    def __init__(self, spec: Spec, learn: bool) -> None:
        delays, period, depth = Delays(spec), spec.carriers.period, len(spec.layers)
        gaps = delays.gaps
        self._loading = spec.inputs + learn * spec.outputs + 2
        self._busy = depth * period + (depth - 1) * gaps.forward
        self._to_result = (
            self._busy + delays.heard + Activation.latency + spec.outputs + delays.readout + 2
        )
        if learn:
            self._busy += gaps.turn + depth * period + (depth - 1) * gaps.backward + gaps.learnt
        self._taken, self._free = -1, 0
        self._results = [-100] * 3

    def next_result(self) -> int:
        """The cycle in which the next sample's last output is on the stream."""
        self._taken = max(self._taken + self._loading, self._free, self._results[-3] + 2)
        self._free = self._taken + self._busy
        self._results.append(self._taken + self._to_result)
        return self._results[-1]
