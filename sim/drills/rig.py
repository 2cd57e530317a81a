"""What the drills share: a core's pins and driver, and the model beside them."""

import numpy as np

from folthret.hdl import timing
from folthret.host import Driver
from folthret.sim import extremes
from folthret.sim.scoreboard import Mismatch, Scoreboard
from folthret.sim.simulation import Beats, Simulation, frame_ends
from folthret.spec.fixed import Array


class Rig:
    """Sends frames past the driver, and keeps the model in step."""

    def __init__(
        self, bench: Scoreboard, core: Driver, pins: Simulation, random: np.random.Generator
    ) -> None:
        self.bench, self.core, self.pins, self.random = bench, core, pins, random
        self.spec, self.timing = bench.spec, timing(bench.spec)

    def expect(self, what: str, got: float, wanted: float) -> None:
        if got != wanted:
            raise Mismatch(self.bench.compared_steps, what, int(got), int(wanted))

    def samples(self, count: int) -> tuple[Array, Array]:
        return extremes.samples(self.random, self.spec, count)

    def frames(self, count: int, learn: bool) -> Array:
        inputs, targets = self.samples(count)
        return np.hstack([inputs, targets]) if learn else inputs

    def send(self, words: Array, lasts: Array, results: int = 0, first_pause: int = 0) -> Beats:
        """Send at full rate, and take so many results, the first of them after a pause."""
        pauses = first_pause * (np.arange(results * self.spec.outputs) == 0)
        return self.pins.exchange(Beats(words.ravel(), lasts, 0 * lasts), pauses)

    def stream(self, frames: Array, first_pause: int = 0) -> Array:
        """Send whole frames, and `compare` their results."""
        got = self.send(frames, frame_ends(*frames.shape), len(frames), first_pause)
        return self.compare(got, frames)

    def compare(self, got: Beats, *batches: Array) -> Array:
        """Give the model the frames that the core has had; return when each result ended."""
        spec, model, wanted = self.spec, self.bench.model, []
        for frames in batches:
            inputs, targets = frames[:, : spec.inputs], frames[:, spec.inputs :]
            wanted.append(model.train(inputs, targets) if targets.size else model.infer(inputs))
            self.bench.compared_steps += len(frames) if targets.size else 0
        self.match(got, np.vstack(wanted))
        return got.cycles[spec.outputs - 1 :: spec.outputs]

    def match(self, got: Beats, outputs: Array) -> None:
        for what, ours, theirs in (
            ("a result word", got.words, outputs.ravel()),
            ("TLAST", got.lasts, frame_ends(*outputs.shape)),
        ):
            first = np.argmax(ours != theirs)
            self.expect(what, ours[first], theirs[first])

    def reset(self, after_cycles: int = 0) -> None:
        self.pins.reset(after_cycles)
        self.bench.model.clear_counters()
        self.bench.model.set_controls(self.spec.controls)
