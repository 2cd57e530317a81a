"""What a core must answer, worked out from nothing but the traffic on its ports.

A register write takes effect between two samples. While results wait in the core, its ports do not
show how many of the frames that it has taken have started. So every order that is possible is
followed as a `_History`, until the core's answers have ruled out all but one.
"""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from folthret.errors import FolthretError, VerificationError
from folthret.pymodel import model
from folthret.sim.ports import after_write, signed
from folthret.sim.scoreboard import Mismatch
from folthret.spec import Controls, Spec, State
from folthret.spec.registers import REGISTERS, registers_of, reset_words
from folthret.spec.wiring import assignments

_MOST_HISTORIES = 4096


class _Frame(NamedTuple):
    words: list[int]
    learn: bool


class _History(NamedTuple):
    #: `State.words` as int32.
    state: bytes
    controls: Controls
    #: Frames that have been computed, and those of their results that have not left the core.
    started: int = 0
    results: tuple[tuple[int, ...], ...] = ()
    #: The frames that a Folthret may pipeline.
    burst: range = range(0)


class Predictor:
    """Takes a core's handshakes in their order, and raises `VerificationError` at a wrong one."""

    def __init__(self, spec: Spec, state: State) -> None:
        self._spec, self._model = spec, model(spec)
        self._registers = {each.address: each for each in registers_of(spec)}
        words = state.words().astype(np.int32)
        self._histories = [_History(words.tobytes(), spec.controls)]
        self._size = len(words)
        self._frames: list[_Frame] = []
        #: Results that have been compared, those of them that were learnt from, and bad frames.
        self.results = self.steps = self.dropped = 0
        self._update_pending = False
        #: How many words of the state are known, from the first on.
        self._known = self._size
        self.reset()

    @property
    def outstanding(self) -> int:
        """Good frames whose results have not left the core."""
        return len(self._frames) - self.results

    def reset(self) -> None:
        if self._update_pending or any(each.learn for each in self._frames[self.results :]):
            self._known = 0
        del self._frames[self.results :]
        controls = self._spec.controls
        self._keep(_History(each.state, controls, self.results) for each in self._histories)
        self._learn = self._update_pending = False
        self._cursor = self._element = 0
        self._sample = _Frame([], False)
        self._unit = 0
        #: What the register `dropped` counts from.
        self.dropped_at_clear = self.dropped

    def sample_word(self, tdata: int, last: bool) -> None:
        spec, signal = self._spec, self._spec.formats.signal
        if not self._sample.words:
            self._sample = _Frame([], self._learn)
        frame = self._sample
        frame.words.append(min(max(signed(tdata, spec.stream_bits), signal.low), signal.high))
        if last:
            self._sample = _Frame([], False)
            if len(frame.words) == spec.inputs + frame.learn * spec.outputs:
                self._frames.append(frame)
            else:
                self.dropped += 1

    def result_word(self, tdata: int, last: bool) -> None:
        if not self.outstanding:
            raise VerificationError(f"result {self.results} came, but no good frame asked for it")
        if self._known < self._size:
            raise VerificationError(
                "a reset may have cut an update short, so the weights are unknown; read `learn`"
                " before the reset, or write the whole state after it"
            )
        unit, word = self._unit, signed(tdata, self._spec.stream_bits)
        if last != (unit == self._spec.outputs - 1):
            raise VerificationError(f"TLAST is {last:d} on word {unit} of result {self.results}")
        self._keep(self._advanced(each, self.results + 1) for each in self._histories)
        self._require(f"word {unit} of result {self.results}", word, lambda h: h.results[0][unit])
        self._unit += 1
        if last:
            self._keep(each._replace(results=each.results[1:]) for each in self._histories)
            self._update_pending = self._frames[self.results].learn
            self.steps += self._update_pending
            self.results, self._unit = self.results + 1, 0

    def access(self, address: int, write: bool, word: int, results_wait: bool) -> str | None:
        """A register access that has just been acknowledged. Returns the register's name."""
        register = self._registers.get(address & ~3)
        if register is None or ("w" if write else "r") not in register.access:
            return None
        name = register.name
        self._update_pending &= register.live
        if name in ("state", "burst") or (write and name in self._spec.controls.words()):
            self._branch(results_wait)
        if name == "state":
            self._state_word(write, word)
        elif write:
            self._write(name, word)
        elif name == "id":
            self._require("the id", word, lambda _: self._spec.core_id)
        elif name in self._spec.controls.words():
            self._require(f"the register {name}", word, lambda h: h.controls.words()[name])
        return name

    def _write(self, name: str, word: int) -> None:
        histories = self._histories
        if name == "learn":
            self._learn = bool(word & 1)
        elif name == "rewind":
            self._cursor = 0
        elif name == "clear":
            self.dropped_at_clear = self.dropped
        elif name == "burst":
            self._keep(h._replace(burst=range(h.started, h.started + word)) for h in histories)
        elif name == "element":
            self._element = word
        elif REGISTERS[name].scope == "pool":
            self._refuse_rewiring(name, word)
        else:
            self._keep(h._replace(controls=after_write(h.controls, name, word)) for h in histories)

    def _refuse_rewiring(self, name: str, word: int) -> None:
        spec = self._spec
        wiring = reset_words(spec)
        for part in assignments(spec)[self._element : self._element + 1]:
            wiring |= {each: REGISTERS[each].pack(**asdict(part)) for each in ("role", "tuning")}
        if wiring.get(name, word) != word:
            raise FolthretError(
                f"a write to {name} rewires the pool, but the monitor watches the net {spec};"
                " stop it first, and start one for the new net"
            )

    def _state_word(self, write: bool, word: int) -> None:
        index, formats = self._cursor, self._spec.formats
        if index == self._size:
            raise VerificationError(f"the state has only {index} words; write `rewind` first")
        self._cursor += 1
        at = slice(4 * index, 4 * index + 4)
        if write:
            value = signed(word, (formats.momentum if index % 2 else formats.weight).bits)
            new = np.int32(value).tobytes()
            self._keep(
                each._replace(state=each.state[: at.start] + new + each.state[at.stop :])
                for each in self._histories
            )
            self._known += index == self._known
        elif index < self._known:
            self._require(
                f"word {index} of the state",
                signed(word, 32),
                lambda history: int(np.frombuffer(history.state[at], np.int32)[0]),
            )

    def _branch(self, results_wait: bool) -> None:
        """The core is between samples, and has finished all that it started."""
        counts = range(self.results + 1, len(self._frames) + 1) if results_wait else [self.results]
        self._keep(self._advanced(each, count) for each in self._histories for count in counts)

    def _advanced(self, history: _History, started: int) -> _History:
        if history.started >= started:
            return history
        learner, inputs = self._model, self._spec.inputs
        learner.load(State.from_words(self._spec, np.frombuffer(history.state, np.int32)))
        learner.set_controls(history.controls)
        results, burst = list(history.results), history.burst
        for index in range(history.started, started):
            row = np.array([self._frames[index].words])
            if self._frames[index].learn:
                outputs, burst = learner.train(row[:, :inputs], row[:, inputs:])[0], range(0)
            elif index in burst:
                # A result leaves only when all the frames that touch it are in.
                frames = takewhile(lambda f: not f.learn, self._frames[burst.start : burst.stop])
                outputs = learner.burst(np.array([f.words for f in frames]))[index - burst.start]
            else:
                outputs = learner.infer(row)[0]
            results.append(tuple(outputs.tolist()))
        state = learner.state().words().astype(np.int32).tobytes()
        return _History(state, history.controls, started, tuple(results), burst)

    def _keep(self, histories: Iterable[_History]) -> None:
        self._histories = list(dict.fromkeys(histories))
        if len(self._histories) > _MOST_HISTORIES:
            raise FolthretError(
                "too many register writes came while results waited in the core, so their order"
                " among the samples is unknown; take the results first"
            )

    def _require(self, what: str, got: int, wanted: Callable[[_History], int]) -> None:
        agreeing = [each for each in self._histories if wanted(each) == got]
        if not agreeing:
            raise Mismatch(self.steps, what, got, wanted(self._histories[0]))
        self._histories = agreeing
