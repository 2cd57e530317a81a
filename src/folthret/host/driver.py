"""The driver of a core. It moves words and does no arithmetic."""

from dataclasses import asdict

import numpy as np

from folthret.errors import FolthretError
from folthret.host.transport import Transport
from folthret.spec import Controls, Counters, Learner, Spec, State
from folthret.spec.fixed import Array
from folthret.spec.learner import check_samples
from folthret.spec.registers import REGISTERS, registers_of, shape_words
from folthret.spec.wiring import assignments


class Driver(Learner):
    """A core as a `Learner`. It refuses a core that was built for another net.

    The core keeps its weights; its controls, and a pool's wiring, are set to the spec's.
    """

    #: Cycles between inference results at full rate, once a simulation has counted them.
    cycles_per_result: float | None = None

    def __init__(self, spec: Spec, transport: Transport) -> None:
        self.spec, self.transport = spec, transport
        try:
            self._configure()
        except BaseException:
            transport.close()
            raise

    def _configure(self) -> None:
        spec, found = self.spec, self.read("id")
        if found != spec.core_id:
            raise FolthretError(
                f"the core was built for another net or other formats: its id is {found:08x}, and"
                f" this {spec} net needs {spec.core_id:08x}. Generate or build it again"
            )
        self.set_controls(spec.controls)
        if spec.hardware.elements:
            self._wire()

    def _wire(self) -> None:
        for name, word in shape_words(self.spec).items():
            self.write(name, word)
        for element, part in enumerate(assignments(self.spec)):
            self.write("element", element)
            for name in ("role", "tuning"):
                self.write(name, REGISTERS[name].pack(**asdict(part)))

    def rewire(self, spec: Spec, state: State) -> None:
        """Turn a Folthret pool into the net `spec`, from `Spec.rewired`, by register writes."""
        if spec.core_id != self.spec.core_id:
            raise FolthretError(f"the net {spec} is not laid out for this pool; use Spec.rewired")
        state.check_words(spec)
        self.spec = spec
        self._configure()
        self.load(state)

    def _address(self, name: str) -> int:
        if REGISTERS.get(name) not in registers_of(self.spec):
            raise FolthretError(f"this core has no register called {name!r}")
        return REGISTERS[name].address

    def read(self, name: str) -> int:
        """One register, by its name in the register map."""
        return int(self.transport.read(self._address(name), 1)[0])

    def write(self, name: str, word: int) -> None:
        self.transport.write(self._address(name), np.array([word], dtype=np.uint32))

    def load(self, state: State) -> None:
        state.check_words(self.spec)
        self.write("rewind", 1)
        self.transport.write(self._address("state"), state.words().astype(np.int32).view(np.uint32))

    def state(self) -> State:
        self.write("rewind", 1)
        words = self.transport.read(self._address("state"), self.spec.state_words)
        return State.from_words(self.spec, words.view(np.int32))

    def set_controls(self, controls: Controls) -> None:
        for name, word in controls.words().items():
            self.write(name, word)

    def train(self, inputs: Array, targets: Array) -> Array:
        check_samples(self.spec, inputs, targets)
        outputs, cycles = self._stream(np.hstack([inputs, targets]), learn=True)
        self.cycles_per_sample = max(filter(None, [cycles, self.cycles_per_sample]), default=None)
        return outputs

    def infer(self, inputs: Array) -> Array:
        check_samples(self.spec, inputs)
        outputs, self.cycles_per_result = self._stream(inputs, learn=False)
        return outputs

    def burst(self, inputs: Array) -> Array:
        check_samples(self.spec, inputs)
        if self.spec.is_folthret:
            self.write("burst", len(inputs))
        return self.infer(inputs)

    def _stream(self, frames: Array, learn: bool) -> tuple[Array, float | None]:
        self.write("learn", learn)
        return self.transport.stream(
            np.ascontiguousarray(frames, dtype=np.int32), self.spec.outputs
        )

    def counters(self) -> Counters:
        error_sum = self.read("error_low") | self.read("error_high") << 32
        return Counters(
            self.read("steps"), error_sum, self.read("worst_error"), self.read("saturations")
        )

    def clear_counters(self) -> None:
        self.write("clear", 1)

    def close(self) -> None:
        self.transport.close()
