"""What the simulators share: framing, random stalls and the count of cycles."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
from amaranth.lib.wiring import In

from folthret.errors import VerificationError
from folthret.hdl import core_signature
from folthret.host import Transport
from folthret.spec import Spec
from folthret.spec.fixed import Array

#: So many frames at the start of a stream run without stalls, and their pace is measured.
_TIMED_FRAMES = 6


class Beats(NamedTuple):
    """Words on a stream, their TLAST, and for each a number of cycles.

    Going in, that is the pause before the word; coming out, it is the time of its arrival.
    """

    words: Array
    lasts: Array
    cycles: Array


def patience(spec: Spec) -> int:
    """Cycles without a handshake after which a core has hung: far more than any sample takes."""
    period = spec.carriers.period if spec.is_folthret else 0
    return 8 * spec.connections // spec.lanes + len(spec.layers) * (400 + 8 * period) + 1000


def pin_names(spec: Spec) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A core's inputs, but for the clock, and its outputs."""
    ports = core_signature(spec).members
    inputs = tuple(name for name, port in ports.items() if port.flow == In)
    return ("rst", *inputs), tuple(name for name in ports if name not in inputs)


def hang(cycles: int, waiting_for: str) -> VerificationError:
    return VerificationError(f"the core hung: no {waiting_for} in {cycles:,} cycles")


class Simulation(Transport):
    """A transport to a simulated core, which can also reset it and send it any beats."""

    #: The share of words before which each stream pauses.
    stall = 0.0
    #: The net that the core was made for, if `provoke` may reset it and misuse its ports.
    built_for: Spec | None = None

    def __init__(self, spec: Spec) -> None:
        self._random = np.random.default_rng(spec.learning.seed)
        self._pace = 20

    @abstractmethod
    def exchange(self, sent: Beats, result_pauses: Array) -> Beats:
        """Send beats while taking one result word for each pause, which is counted from TVALID."""

    @abstractmethod
    def reset(self, after_cycles: int = 0) -> None:
        """Let the core run on, and then assert `rst` for one cycle."""

    @abstractmethod
    def cycle(self, levels: dict[str, int]) -> dict[str, int]:
        """One cycle with these inputs, `rst` among them, and all others 0. Returns the outputs."""

    def stream(self, frames: Array, outputs: int) -> tuple[Array, float | None]:
        count, width = frames.shape
        sent = Beats(frames.ravel(), frame_ends(count, width), self._pauses(count, width))
        got = self.exchange(sent, self._pauses(count, outputs))
        wrong = np.flatnonzero(got.lasts != frame_ends(count, outputs))
        if len(wrong):
            result, word = divmod(int(wrong[0]), outputs)
            raise VerificationError(
                f"TLAST is {got.lasts[wrong[0]]} on word {word} of result {result},"
                f" which has {outputs} words"
            )
        # The first results come early, while the pipeline is empty.
        ends = got.cycles[outputs - 1 :: outputs][: _TIMED_FRAMES if self.stall else None]
        ends = ends[min(len(ends) // 2, _TIMED_FRAMES // 2) - 1 :] if len(ends) > 1 else ends
        pace = float(np.diff(ends).mean()) if len(ends) > 1 else None
        self._pace = int(pace or self._pace)
        return got.words.reshape(count, outputs), pace

    def _pauses(self, count: int, width: int) -> Array:
        """Short pauses anywhere, and some long enough to starve the core or to fill its queue."""
        pauses = np.zeros((count, width), dtype=np.int32)
        if self.stall:
            random = self._random
            # The core runs two frames ahead, so these must not hold up the timed ones.
            late = pauses[_TIMED_FRAMES:]
            late += random.integers(1, 4, late.shape) * (random.random(late.shape) < self.stall)
            rows = np.flatnonzero(random.random(len(late)) < self.stall / 8)
            late[rows, random.integers(width, size=len(rows))] = random.integers(
                4 * self._pace, size=len(rows)
            )
        return pauses.ravel()


def frame_ends(count: int, width: int) -> Array:
    """TLAST for `count` frames of `width` words."""
    return np.tile(np.arange(width) == width - 1, count).astype(np.int32)


class Forwarding(Simulation):
    """A simulation whose pins a `Master` drives, somewhere that `call` can reach."""

    @abstractmethod
    def call(self, method: str, *arguments: Any) -> Any:
        """Run a method of the master to its end."""

    def read(self, address: int, count: int) -> Array:
        return self.call("read", address, count)

    def write(self, address: int, words: Array) -> None:
        self.call("write", address, words)

    def exchange(self, sent: Beats, result_pauses: Array) -> Beats:
        return self.call("exchange", sent, result_pauses)

    def reset(self, after_cycles: int = 0) -> None:
        self.call("reset", after_cycles)

    def cycle(self, levels: dict[str, int]) -> dict[str, int]:
        return self.call("cycle", levels)
