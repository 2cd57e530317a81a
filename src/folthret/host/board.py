"""A core on a board, behind a serial port."""

from collections.abc import Callable

import numpy as np

from folthret.host import jobs
from folthret.host.driver import Driver
from folthret.host.link import PATIENCE_SECONDS, Link
from folthret.host.protocol import MOST_COUNT
from folthret.host.transport import Transport
from folthret.spec import Counters, Spec, State
from folthret.spec.fixed import Array
from folthret.spec.learner import check_samples, counters_log

#: Streamed in one go, so that the line's round trips are a small part of the time.
_STREAMED_CELLS = 8192


class SerialTransport(Transport):
    """Turns accesses into jobs. Writes wait for the next job, as a round trip is slow."""

    def __init__(self, spec: Spec, link: Link) -> None:
        self._spec, self.link = spec, link
        self._writes: list[Array] = []
        #: The most register words in one job.
        self._batch = link.cells // 8

    def run(self, program: Array, room: int) -> Array:
        """Run the writes that are waiting and then `program`; return its output."""
        writes, self._writes = self._writes, []
        return self.link.run(np.concatenate([*writes, program, jobs.STOP]), room)

    def flush(self) -> None:
        """Carry out the writes that are waiting."""
        if self._writes:
            self.run(jobs.STOP, 0)

    def read(self, address: int, count: int) -> Array:
        counts = (min(self._batch, count - done) for done in range(0, count, self._batch))
        return np.concatenate([self.run(jobs.read(address, n), 2 * n) for n in counts]).view("<u4")

    def write(self, address: int, words: Array) -> None:
        for start in range(0, len(words), self._batch):
            self._writes.append(jobs.write(address, words[start : start + self._batch]))
            if sum(map(len, self._writes)) > jobs.SPARE_CELLS // 2:
                self.flush()

    def stream(self, frames: Array, outputs: int) -> tuple[Array, float | None]:
        spec = self._spec
        result_cells = outputs * jobs.word_cells(spec)
        row_cells = jobs.frame_cells(spec, frames.shape[1]) + result_cells
        pieces, sent, owed = [np.zeros(0, "<u2")], 0, 0
        while sent < len(frames):
            room = self.link.cells - jobs.SPARE_CELLS - owed
            rows = frames[sent : sent + max(1, room // row_cells)]
            sent, owed = sent + len(rows), owed + len(rows) * result_cells
            # In a burst a result needs the frames after it, so only the last job may wait.
            ending = jobs.WAIT if sent == len(frames) else jobs.STOP
            pieces.append(self.run(np.concatenate([jobs.send(spec, rows), ending]), owed))
            owed -= len(pieces[-1])
        return jobs.signals(spec, np.concatenate(pieces)).reshape(-1, outputs), None

    def close(self) -> None:
        self.link.close()


class BoardDriver(Driver):
    """A `Driver` whose board replays a training set from its own memory, if the set fits."""

    transport: SerialTransport

    def replays(self, rows: int) -> bool:
        """Whether the board's memory holds a set of `rows`."""
        return jobs.replay_cells(self.spec, rows) <= self.transport.link.cells

    def least_steps(self, rows: int) -> int:
        """The fewest steps of a set of `rows` that are worth a call: an epoch, if it replays."""
        row_cells = jobs.frame_cells(self.spec, self.spec.inputs + self.spec.outputs)
        return rows if self.replays(rows) else max(1, _STREAMED_CELLS // row_cells)

    def load(self, state: State) -> None:
        super().load(state)
        self.transport.flush()

    def counters(self) -> Counters:
        return _counters(self.transport.run(jobs.read_counters(), jobs.LOG_CELLS))[0]

    def _replay(self, inputs: Array, targets: Array, tolerance: float) -> Callable[[int], Array]:
        if not self.replays(len(inputs)):
            return super()._replay(inputs, targets, tolerance)
        check_samples(self.spec, inputs, targets)
        self.write("learn", 1)
        self.transport.flush()
        link = self.transport.link
        program = jobs.epoch(self.spec, np.hstack([inputs, targets]), tolerance)
        room = min(MOST_COUNT, (link.cells - len(program)) // jobs.LOG_CELLS)

        def some(most: int) -> Array:
            laps = min(most, room)
            return counters_log(_counters(link.run(program, laps * jobs.LOG_CELLS, laps)))

        return some


def _counters(log: Array) -> list[Counters]:
    rows = log.view("<u4").reshape(-1, len(jobs.COUNTERS)).tolist()
    return [
        Counters(steps, high << 32 | low, worst, saturations)
        for low, high, worst, saturations, steps in rows
    ]


def connect(
    spec: Spec, state: State, port: str, patience_seconds: float = PATIENCE_SECONDS
) -> BoardDriver:
    """A driver for the board on `port`, loaded with `state`. Close it, or use it in `with`."""
    driver = BoardDriver(spec, SerialTransport(spec, Link(port, patience_seconds)))
    try:
        # A board keeps the weights of whatever ran on it last.
        driver.load(state)
    except BaseException:
        driver.close()
        raise
    return driver
