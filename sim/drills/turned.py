"""Other nets on a Folthret pool, placed so that each element gets to play each part."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from folthret.errors import FolthretError
from folthret.host import Driver, Transport
from folthret.spec import Spec, State

#: Hidden layers, their kind, the output's kind and the loss.
_NETS: tuple[tuple[list[int], str, str, str], ...] = (
    ([1], "relu", "unipolar", "squared"),
    ([], "bipolar", "linear", "cross_entropy"),
    ([1], "unipolar", "linear", "squared"),
)


def other_nets(pool: Spec) -> Iterator[Spec]:
    """Nets with every kind of unit, as far as the pool can be rewired to them."""
    for hidden, activation, output, loss in _NETS:
        spare = (pool.hardware.elements or 0) - 2 * len(hidden) - 1
        network = {"hidden": hidden, "activation": activation, "output": output}
        settings = pool.to_dict()
        settings.update(inputs=spare // 2, outputs=spare - spare // 2)
        settings["network"] |= network
        settings["learning"] |= {"loss": loss, "frozen": []}
        with suppress(FolthretError):
            yield pool.rewired(Spec.create(**settings))


class TurnedDriver(Driver):
    """Gives the part of a pool's element n to element n + `turn`, round the end."""

    def __init__(self, spec: Spec, transport: Transport, turn: int) -> None:
        self._turn, self._elements = turn, spec.hardware.elements or 0
        self._stride = 2 * spec.carriers.period
        super().__init__(spec, transport)

    def write(self, name: str, word: int) -> None:
        super().write(name, (word + self._turn) % self._elements if name == "element" else word)

    def load(self, state: State) -> None:
        words = np.zeros(self._elements * self._stride, dtype=np.int32)
        words[: self.spec.state_words] = state.words()
        self.write("rewind", 1)
        words = np.roll(words, self._turn * self._stride)
        self.transport.write(self._address("state"), words.view(np.uint32))

    def state(self) -> State:
        # A load ends where the state begins again, so this also tries a read with no rewind.
        words = self.transport.read(self._address("state"), self._elements * self._stride)
        words = np.roll(words.view(np.int32), -self._turn * self._stride)
        return State.from_words(self.spec, words[: self.spec.state_words])
