"""The lane core's schedule, worked out without simulating it."""

from collections import deque

from folthret.hdl import power_of_two
from folthret.hdl.activation import Activation
from folthret.hdl.delta import Delta
from folthret.hdl.lanes.array import drain_cycles, gather_latency
from folthret.hdl.lanes.lane import ACCUMULATE
from folthret.hdl.lanes.layout import Layout, Placement
from folthret.hdl.lanes.sequencer import rest_cycles
from folthret.hdl.synapses import WEIGHT_READ
from folthret.spec import Spec


class Schedule:
    """Follows `Sequencer` through samples that arrive and leave at full rate.

    Times are the cycles in which it decides on an operation; the first frame begins at 0.
    """

    def __init__(self, spec: Spec, learn: bool) -> None:
        self._layout, self._learn = Layout(spec), learn
        self._frame = spec.inputs + learn * spec.outputs
        encoding = power_of_two.ENCODE_LATENCY if spec.hardware.update == "shift" else 0
        self._to_credit = Delta.latency + encoding + 1
        self._now = self._drained = self._loaded = self._rested = -1
        #: When each group's δ may first be used, and when each sample's last sum came out.
        self._deltas: deque[int] = deque()
        self._last_sums = [-100, -100]

    def next_result(self) -> int:
        """The cycle in which the next sample's last output is on the stream."""
        bank_free, queue_free = self._last_sums[-2] + 4, self._last_sums[-2] + 10
        self._loaded = max(self._loaded + 1, bank_free) + self._frame - 1
        self._now = max(max(self._now + 1, self._loaded + 1, queue_free), self._rested)
        sums: list[int] = []
        for place in self._layout.placements:
            sums = self._forward(place, sums)
        self._last_sums.append(sums[-1])
        if self._learn:
            self._credit([each + Activation.latency + 1 for each in sums])
            deep = len(self._layout.placements) > 1
            self._rested = self._now + rest_cycles(self._layout)
            self._now = self._rested if deep else self._now
            for place in self._layout.placements[:0:-1]:
                self._backward(place)
        return sums[-1] + Activation.latency + 3

    def _issue(self, *ready: int) -> None:
        self._now = max(self._now + 1, *ready, 0)

    def _forward(self, place: Placement, arrivals: list[int]) -> list[int]:
        """One layer, given when the sums of the layer before came out; returns when its own do."""
        sums, lanes, is_first = [], self._layout.lanes, not arrivals
        for group in range(place.groups):
            if group or is_first:
                self._issue(self._deltas.popleft() if is_first and self._deltas else 0)
                self._now += place.layer.inputs - 1
            else:
                for arrival in arrivals:
                    self._issue(arrival + 2)
            self._issue(self._drained)
            units = place.tail if group == place.groups - 1 else lanes
            self._drained = self._now + drain_cycles(units)
            sums += [self._now + ACCUMULATE + 2 + drain_cycles(n + 1) for n in range(units)]
        return sums

    def _backward(self, place: Placement) -> None:
        for _ in range(place.groups):
            self._issue(self._deltas.popleft())
        blamed = self._now + 3 + ACCUMULATE - WEIGHT_READ + gather_latency(self._layout.lanes)
        self._credit([blamed + row * place.groups for row in range(place.layer.inputs)])
        self._now += (place.layer.inputs - 1) * place.groups

    def _credit(self, errors: list[int]) -> None:
        lanes = self._layout.lanes
        groups = (errors[n : n + lanes] for n in range(0, len(errors), lanes))
        self._deltas.extend(group[-1] + self._to_credit for group in groups)
