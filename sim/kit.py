"""A driver and a scoreboard for a core in the user's own cocotb test."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np
from cocotb.triggers import ClockCycles, Lock
from numpy.typing import ArrayLike

from folthret.errors import FolthretError
from folthret.host import Driver
from folthret.pymodel import model
from folthret.sim.master import Master
from folthret.sim.ports import DROP_CYCLES, Net, Ports, after_write, spec_and_state
from folthret.sim.scoreboard import Mismatch, Scoreboard
from folthret.sim.simulation import Beats, Forwarding
from folthret.sim.stimulus import provoke
from folthret.spec import Controls, Counters, Spec, State
from folthret.spec.fixed import Array
from folthret.spec.registers import REGISTERS

_T = TypeVar("_T")


class _Bridged(Forwarding):
    """Runs the blocking driver in a thread, which takes turns with a coroutine of the test.

    cocotb's own `bridge` would fail a test that ends, or times out, while a call is under way.
    """

    def __init__(self, spec: Spec, master: Master) -> None:
        super().__init__(spec)
        self._master = master

    def call(self, method: str, *arguments: Any) -> Any:
        reply: Future[Any] = Future()
        self._calls.put((method, arguments, reply))
        return reply.result()

    async def run(self, job: Callable[[], _T]) -> _T:
        self._calls: SimpleQueue[Any] = SimpleQueue()
        with ThreadPoolExecutor(1) as thread:
            outcome = thread.submit(job)
            outcome.add_done_callback(lambda _: self._calls.put(None))
            for method, arguments, reply in iter(self._calls.get, None):
                try:
                    reply.set_result(await getattr(self._master, method)(*arguments))
                finally:
                    reply.cancel()  # Ends the thread, unless it has its reply.
        return outcome.result()


class Kit:
    """Drives the signals of `scope` that are called `prefix` and then a port's name.

    It gives the model the same work, and raises `Mismatch` at the first word that differs. The
    model starts with the net's state, as a core does at power-on. Samples are rows of signal words.

    The test runs the clock. `clock` and `reset` default to `clk` and `rst`, with or without the
    prefix. `stall` is the share of words before which each stream pauses. Calls on one kit take
    turns; kits for different cores run side by side.
    """

    def __init__(
        self,
        scope: Any,
        net: Spec | Net,
        prefix: str = "",
        *,
        clock: Any = None,
        reset: Any = None,
        reset_active_low: bool = False,
        stall: float = 0.0,
    ) -> None:
        self.spec, state = spec_and_state(net)
        self.model = model(self.spec)
        self.model.load(state)
        self._ports = Ports(scope, prefix, clock, reset, reset_active_low)
        self._master = Master(self.spec, self._ports)
        self._master.rest()
        self._link = _Bridged(self.spec, self._master)
        self.stall = stall
        self._turn = Lock()
        self._board: Scoreboard | None = None

    @property
    def stall(self) -> float:
        return self._link.stall

    @stall.setter
    def stall(self, share: float) -> None:
        if not 0 <= share <= 1:
            raise FolthretError(f"stall is {share}; it must be from 0 to 1")
        self._link.stall = share

    @property
    def cycles_per_sample(self) -> float | None:
        """Cycles between training samples at full rate, once `train` has had several."""
        return self._board.cycles_per_sample if self._board else None

    def _connect(self) -> Scoreboard:
        if self._board is None:
            self._driver = Driver(self.spec, self._link)
            self._board = Scoreboard(self._driver, self.model)
            self._board.set_controls(self.spec.controls)
            self._board.clear_counters()
        return self._board

    async def _take_pins(self) -> None:
        # Pins that were set in the very instant of an edge might miss it.
        await self._ports.clock.rising_edge
        self._ports.forget()
        self._master.rest()

    async def _run(self, job: Callable[[Scoreboard], _T]) -> _T:
        async with self._turn:
            await self._take_pins()
            return await self._link.run(lambda: job(self._connect()))

    async def reset(self) -> None:
        """Finish any update and pulse the reset. Controls and counters restart; weights stay."""
        if self._board:
            await self.read("learn")
        async with self._turn:
            await self._take_pins()
            await self._master.reset(0)
            self._board = None

    async def train(self, inputs: ArrayLike, targets: ArrayLike) -> Array:
        """Learn from each row in turn; return the outputs from before each update."""
        return await self._run(lambda board: board.train(np.asarray(inputs), np.asarray(targets)))

    async def infer(self, inputs: ArrayLike) -> Array:
        """Return the outputs for each row."""
        return await self._run(lambda board: board.infer(np.asarray(inputs)))

    async def burst(self, inputs: ArrayLike) -> Array:
        """`infer`, with a Folthret pipelined to one result a period."""
        return await self._run(lambda board: board.burst(np.asarray(inputs)))

    async def load(self, state: State) -> None:
        """Replace the weights and momentum."""
        await self._run(lambda board: board.load(state))

    async def state(self) -> State:
        """Read and compare every weight and its momentum."""
        return await self._run(Scoreboard.state)

    async def counters(self) -> Counters:
        """Read and compare the counters of steps, error and saturation."""
        return await self._run(Scoreboard.counters)

    async def clear_counters(self) -> None:
        await self._run(Scoreboard.clear_counters)

    async def set_controls(self, controls: Controls) -> None:
        """Change the rates, momentum and frozen layers."""
        await self._run(lambda board: board.set_controls(controls))

    async def provoke(self, seed: int = 0) -> int:
        """Compare extreme samples, states and rates, and put all back. Returns the steps taken."""
        return await self._run(lambda board: provoke(board, seed))

    async def read(self, name: str) -> int:
        """One register, by its name."""
        return await self._run(lambda _: self._driver.read(name))

    async def write(self, name: str, word: int) -> None:
        """One register, by its name. The model follows."""
        if name == "state" or (name in REGISTERS and REGISTERS[name].scope != "all"):
            raise FolthretError(
                f"the model cannot follow a lone write to {name}; use load, burst or rewire"
            )

        def job(board: Scoreboard) -> None:
            self._driver.write(name, word)
            if name in board.controls.words():
                board.controls = after_write(board.controls, name, word)
                self.model.set_controls(board.controls)
            elif name == "clear":
                self.model.clear_counters()

        await self._run(job)

    async def rewire(self, spec: Spec, state: State) -> None:
        """Turn a Folthret pool into the net `spec`, from `Spec.rewired`."""
        await self._run(lambda _: self._driver.rewire(spec, state))
        self.spec, self.model, self._board = spec, model(spec), None
        self.model.load(state)

    async def send_bad_frame(self, words: Sequence[int]) -> None:
        """Send a frame of the wrong length for `learn` as it stands, which the core must drop."""
        right = self.spec.inputs + self.spec.outputs * await self.read("learn")
        if len(words) in (0, right):
            raise FolthretError(f"a bad frame has at least 1 word, and not {right}")
        before = await self.read("dropped")
        places = np.arange(len(words))
        beats = Beats(np.asarray(words), (places == places[-1]).astype(int), 0 * places)
        await self._run(lambda _: self._link.exchange(beats, places[:0]))
        await ClockCycles(self._ports.clock, DROP_CYCLES)
        after = await self.read("dropped")
        if after != before + 1:
            raise Mismatch(self.model.counters().steps, "the counter dropped", after, before + 1)
