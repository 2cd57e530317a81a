"""A driver for the slow simulators, in which the bus would take minutes to move a large state."""

import numpy as np

from folthret.hdl.memories import state_memories
from folthret.host import Driver
from folthret.sim.simulation import Forwarding
from folthret.spec import State
from folthret.spec.fixed import Array

#: A state of up to so many words still goes over the register bus.
BUS_WORDS = 1000


class BackdoorDriver(Driver):
    """Reads and writes the memories themselves, through its transport's `peek` and `poke`."""

    transport: Forwarding

    def _memories(self) -> dict[str, Array]:
        """Let the core settle, as any access to the state does."""
        self.write("rewind", 1)
        return state_memories(self.spec)

    def state(self) -> State:
        if self.spec.state_words <= BUS_WORDS:
            return super().state()
        memories, words = self._memories(), np.zeros(self.spec.state_words + 1, dtype=np.int32)
        contents = self.transport.call("peek", list(memories))
        for indices, held in zip(memories.values(), contents, strict=True):
            words[indices] = held
        return State.from_words(self.spec, words[:-1])

    def load(self, state: State) -> None:
        if self.spec.state_words <= BUS_WORDS:
            return super().load(state)
        state.check_words(self.spec)
        words = np.append(state.words(), 0)
        contents = {path: words[indices].tolist() for path, indices in self._memories().items()}
        self.transport.call("poke", contents)
