"""A core's speed in cycles, without a simulation. Tests hold it equal to one."""

from dataclasses import dataclass

from folthret.hdl.folthret.timing import Schedule as FolthretSchedule
from folthret.hdl.lanes.timing import Schedule as LaneSchedule
from folthret.spec import Spec

#: Results come in a pattern that repeats within this many, as up to three samples are in flight.
_PATTERN = 6


@dataclass(frozen=True)
class Timing:
    """With both streams at full rate."""

    #: Between samples that are learnt, and between samples that are only inferred.
    train_cycles: float
    infer_cycles: float
    #: In an idle core, from a sample's last word to its result's last word.
    latency_cycles: int


def timing(spec: Spec) -> Timing:
    def results(learn: bool) -> list[int]:
        schedule = (FolthretSchedule if spec.is_folthret else LaneSchedule)(spec, learn)
        return [schedule.next_result() for _ in range(2 * _PATTERN + 1)]

    learnt, inferred = results(learn=True), results(learn=False)
    train, infer = ((each[-1] - each[_PATTERN]) / _PATTERN for each in (learnt, inferred))
    return Timing(train, infer, inferred[0] - (spec.inputs - 1))
