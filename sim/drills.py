"""What only a simulation can do to a core: misuse its ports, count its cycles and reset it."""

from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from folthret.hdl import timing
from folthret.host import Driver
from folthret.pymodel import model
from folthret.sim import extremes
from folthret.sim.scoreboard import Mismatch, Scoreboard
from folthret.sim.simulation import Beats, Simulation, frame_ends
from folthret.sim.turned import TurnedDriver, other_nets
from folthret.spec import Controls, Rate
from folthret.spec.fixed import Array
from folthret.spec.registers import ADDRESS_BITS, REGISTERS, registers_of, reset_words

#: Cycles times lanes or elements that the drills may take: some seconds of Icarus.
_WORK = 300_000
#: The steps that the short drills take, and the most that the longer ones share.
_SHORT_STEPS, _LONG_STEPS = 50, 320
#: `timing` averages over the second half of so many results.
_TIMED = 13
_STILL = Controls(Rate(0, 0), Rate(0, 0), Rate(0, 0), momentum=0, frozen=0)
_NOTHING = np.zeros(0, dtype=np.int32)


class Drills:
    """Each drill compares with the model. Larger cores get shorter ones, and the largest none."""

    def __init__(
        self, bench: Scoreboard, core: Driver, pins: Simulation, random: np.random.Generator
    ) -> None:
        self._bench, self._core, self._pins, self._random = bench, core, pins, random
        self._spec = spec = bench.spec
        self._timing = timing(spec)
        parts = spec.hardware.elements or (spec.elements if spec.is_folthret else spec.lanes)
        affordable = int(_WORK / (parts * self._timing.train_cycles))
        self._steps = min(_LONG_STEPS, affordable - _SHORT_STEPS)

    @classmethod
    def of(cls, bench: Scoreboard, random: np.random.Generator) -> "Drills | None":
        """None unless the core is alone in its simulation, and is the net that it was made as."""
        core = bench.core
        if isinstance(core, Driver) and isinstance(pins := core.transport, Simulation):
            return cls(bench, core, pins, random) if pins.built_for == bench.spec else None
        return None

    def run(self) -> None:
        """Leaves the state, the controls and the counters changed."""
        if self._steps < 0:
            return
        self._table(max(_TIMED, self._steps // 2))
        self._settings(self._bench, self._steps // 20)
        self._bench.set_controls(self._spec.controls)
        self._bad_frames()
        self._full_queue()
        if self._spec.hardware.elements:
            self._other_nets(self._steps // 20)
        self._registers()
        self._wild_resets(self._steps // 16)
        self._bench.load(extremes.ramp(self._random, self._spec, 1)[0])
        self._resets(self._steps // 8)
        self._bench.state()
        if not self._spec.is_folthret:
            self._ties()

    def _expect(self, what: str, got: float, wanted: float) -> None:
        if got != wanted:
            raise Mismatch(self._bench.compared_steps, what, int(got), int(wanted))

    def _frames(self, count: int, learn: bool) -> Array:
        inputs, targets = extremes.samples(self._random, self._spec, count)
        return np.hstack([inputs, targets]) if learn else inputs

    def _send(self, words: Array, lasts: Array, result_pauses: Array = _NOTHING) -> Beats:
        return self._pins.exchange(Beats(words.ravel(), lasts, 0 * lasts), result_pauses)

    def _compare(self, got: Beats, *batches: Array) -> Array:
        """Give the model the frames that the core has had; return when each result ended."""
        spec, bench, wanted = self._spec, self._bench, []
        for frames in batches:
            inputs, targets = frames[:, : spec.inputs], frames[:, spec.inputs :]
            wanted += [
                bench.model.train(inputs, targets) if targets.size else bench.model.infer(inputs)
            ]
            bench.compared_steps += len(frames) if targets.size else 0
        self._match(got, np.vstack(wanted))
        return got.cycles[spec.outputs - 1 :: spec.outputs]

    def _match(self, got: Beats, outputs: Array) -> None:
        for what, ours, theirs in (
            ("a result word", got.words, outputs.ravel()),
            ("TLAST", got.lasts, frame_ends(*outputs.shape)),
        ):
            first = np.argmax(ours != theirs)
            self._expect(what, ours[first], theirs[first])

    def _pauses(self, results: int, first: int = 0) -> Array:
        return first * (np.arange(results * self._spec.outputs) == 0)

    def _stream(self, frames: Array, first_pause: int = 0) -> Array:
        pauses = self._pauses(len(frames), first_pause)
        return self._compare(self._send(frames, frame_ends(*frames.shape), pauses), frames)

    def _table(self, count: int) -> None:
        """Walk the sigmoid table at full rate, which is also the time to count cycles."""
        spec, bench, wanted = self._spec, self._bench, self._timing
        state, controls, inputs = extremes.ramp(self._random, spec, count)
        signal = spec.formats.signal
        targets = self._random.choice([signal.low, signal.high], (count, spec.outputs))
        bench.load(state)
        bench.set_controls(controls)
        for learn, frames, pace in (
            (1, np.hstack([inputs, targets]), wanted.train_cycles),
            (0, self._frames(_TIMED, learn=False), wanted.infer_cycles),
        ):
            self._core.write("learn", learn)
            ends = self._stream(frames)
            self._expect("the cycle count of 6 samples", ends[12] - ends[6], round(6 * pace))
        bench.counters()
        first, second = (self._stream(inputs[:1])[0] for _ in range(2))
        self._expect("the latency", second - first - spec.inputs, wanted.latency_cycles)

    def _ties(self) -> None:
        """The low bits of a sum only ever decide a tie."""
        state, controls, inputs = extremes.ties(self._random, self._spec)
        self._bench.load(state)
        self._bench.set_controls(controls)
        self._bench.train(inputs, extremes.samples(self._random, self._spec, len(inputs))[1])
        self._bench.state()

    def _settings(self, bench: Scoreboard, count: int) -> None:
        """Two steps under each of many rates and α, on weights of ordinary size."""
        for alpha in self._random.permutation(32)[:count].tolist():
            controls = extremes.controls(self._random, bench.spec, 0)
            bench.set_controls(replace(controls, momentum=alpha))
            bench.train(*extremes.samples(self._random, bench.spec, 2))
        bench.counters()
        bench.state()

    def _bad_frames(self) -> None:
        """Frames of the wrong length are counted, and leave no mark on the good one behind them."""
        spec, core, dropped = self._spec, self._core, 0
        self._bench.clear_counters()
        for learn in (False, True):
            core.write("learn", learn)
            good = self._frames(1, learn)
            right = good.size
            lengths = {1, spec.inputs, right - 1, right + 1, right + spec.outputs, 2 * right}
            lengths -= {0, right}
            lasts = np.concatenate([frame_ends(1, n) for n in [*sorted(lengths), right]])
            noise = extremes.words(self._random, spec.formats.signal, (1, sum(lengths)))
            self._compare(self._send(np.hstack([noise, good]), lasts, self._pauses(1)), good)
            dropped += len(lengths)
            self._expect("the counter dropped", core.read("dropped"), dropped)
        self._bench.counters()
        self._bench.clear_counters()
        self._expect("the counter dropped", core.read("dropped"), 0)

    def _full_queue(self) -> None:
        """Stall the results until the core backs up, and change `learn` with frames under way."""
        core, stall = self._core, int(6 * self._timing.train_cycles)
        if self._spec.is_folthret:
            frames = self._frames(7, learn=False)
            core.write("learn", 0)
            core.write("burst", len(frames))
            got = self._send(frames, frame_ends(*frames.shape), self._pauses(len(frames), stall))
            self._match(got, self._bench.model.burst(frames))
        for learn in (True, False):
            core.write("learn", learn)
            self._stream(self._frames(7, learn), first_pause=stall)
            # A frame keeps the `learn` of its first word.
            before, after = self._frames(2, learn), self._frames(2, not learn)
            words = np.append(before, after)
            lasts = np.append(frame_ends(*before.shape), frame_ends(*after.shape))
            cut = before.shape[1] + 1
            self._send(words[:cut], lasts[:cut])
            core.write("learn", not learn)
            self._compare(self._send(words[cut:], lasts[cut:], self._pauses(4)), before, after)
        self._bench.counters()
        # This makes the next rewind start from the middle of the state.
        self._pins.read(REGISTERS["state"].address, self._spec.state_words // 2 + 1)
        self._bench.state()

    def _other_nets(self, count: int) -> None:
        """Leaves a pool wired wrongly, for a reset to put right."""
        for turn, net in enumerate(islice(cycle(other_nets(self._spec)), count)):
            bench = Scoreboard(TurnedDriver(net, self._pins, turn), model(net))
            bench.clear_counters()
            bench.load(extremes.ramp(self._random, net, 1)[0])
            self._settings(bench, 3)

    def _registers(self) -> None:
        """Every bit of every setting both ways, no register where none is, and then a reset."""
        spec, core = self._spec, self._core
        registers = registers_of(spec)
        settings = [each for each in registers if each.access == "rw" and each.name != "state"]
        drawn = self._random.integers(1 << 32, size=len(settings))
        for written in (drawn.tolist(), (drawn ^ 0xFFFF_FFFF).tolist()):
            for each, word in zip(settings, written, strict=True):
                core.write(each.name, word)
            for each, word in zip(settings, written, strict=True):
                mask = each.pack(**{field.name: -1 for field in each.fields})
                self._expect(f"the register {each.name}", core.read(each.name), word & mask)
        readable = {each.address for each in registers if "r" in each.access}
        for address in sorted(set(range(0, 1 << ADDRESS_BITS, 4)) - readable):
            self._expect(f"the word at {address:#x}", self._pins.read(address, 1)[0], 0)
        self._reset(0)
        for each in settings:
            wanted = reset_words(spec).get(each.name, 0)
            self._expect(f"the register {each.name} after reset", core.read(each.name), wanted)

    def _reset(self, after_cycles: int) -> None:
        self._pins.reset(after_cycles)
        self._bench.model.clear_counters()
        self._bench.model.set_controls(self._spec.controls)

    def _cut_short(self, moment: int) -> None:
        """Start on two samples, or on one and most of the next, and reset `moment` cycles later."""
        frames = self._frames(2, learn=True)
        sent = frames.size - moment % 2
        self._send(frames.ravel()[:sent], frame_ends(*frames.shape)[:sent])
        self._reset(moment)

    def _moments(self, count: int) -> list[int]:
        span = int(self._timing.train_cycles) + self._timing.latency_cycles
        return self._random.permutation(span)[:count].tolist()

    def _wild_resets(self, count: int) -> None:
        """Nothing that was saturating at a reset is counted after it. Leaves the state unknown."""
        self._core.load(extremes.state(self._random, self._spec))
        for moment in self._moments(count):
            self._core.set_controls(extremes.controls(self._random, self._spec, 0))
            self._core.write("learn", 1)
            self._cut_short(moment)
            self._bench.counters()

    def _resets(self, count: int) -> None:
        """A core works after a reset at any time. No rate moves a weight, so the state is known."""
        bench, core = self._bench, self._core
        for turn, moment in enumerate(self._moments(count)):
            bench.set_controls(_STILL)
            bench.train(*extremes.samples(self._random, self._spec, 1))
            # This waits for that update, which empties the momentum, and moves along the state.
            core.read("state")
            self._pins.read(REGISTERS["state"].address, turn % 4)
            self._cut_short(moment)
            if turn % 3 == 0:
                self._stream(self._frames(1, learn=False))
            bench.train(*extremes.samples(self._random, self._spec, 1))
            bench.counters()
            self._expect("the counter dropped", core.read("dropped"), 0)
            first = int(bench.model.state().weights[0][0, 0]) % (1 << 32)
            self._expect("the first word of the state", core.read("state"), first)
