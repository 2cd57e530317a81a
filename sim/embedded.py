"""Amaranth's own simulator: slow, but it needs no other program."""

from contextlib import ExitStack
from functools import reduce
from pathlib import Path
from typing import Any

from amaranth import ClockDomain, Fragment, Module
from amaranth.sim import Simulator

from folthret.hdl import Core
from folthret.sim.master import Master
from folthret.sim.simulation import Forwarding
from folthret.spec import Spec, State


class _Pins:
    def __init__(self, context: Any, signals: dict[str, Any]) -> None:
        self._context, self._signals, self.cycle = context, signals, 0

    def set(self, **values: int) -> None:
        for name, value in values.items():
            self._context.set(self._signals[name], int(value))

    async def edge(self, strobes: tuple[str, ...], data: tuple[str, ...], most: int) -> list[int]:
        seen = [self._context.get(self._signals[name]) for name in strobes + data]
        await self._context.tick()
        self.cycle += 1
        return seen


class _Bench(Master):
    def __init__(self, spec: Spec, pins: _Pins, context: Any, core: Fragment) -> None:
        super().__init__(spec, pins)
        self._context, self._core = context, core

    def _rows(self, path: str) -> list[Any]:
        memory = reduce(Fragment.find_subfragment, path.split("."), self._core)._data
        return [memory[n] for n in range(memory.depth)]

    async def peek(self, paths: list[str]) -> list[list[int]]:
        return [[self._context.get(row) for row in self._rows(path)] for path in paths]

    async def poke(self, contents: dict[str, list[int]]) -> None:
        for path, words in contents.items():
            for row, word in zip(self._rows(path), words, strict=True):
                self._context.set(row, word)


class Embedded(Forwarding):
    """Runs the Amaranth design, from which the Verilog is made, in this process."""

    def __init__(self, spec: Spec, state: State | None, waves: Path | None) -> None:
        super().__init__(spec)
        m = Module()
        m.domains.sync = domain = ClockDomain()
        core = Core(spec, state)
        m.submodules[spec.hardware.name] = fragment = Fragment.get(core, platform=None)
        signals = {name: getattr(core, name) for name in core.signature.members} | {
            "rst": domain.rst
        }
        self._request: tuple[str, tuple[Any, ...]] | None = None
        self._reply: Any = None

        async def serve(context: Any) -> None:
            pins = _Pins(context, signals)
            master = _Bench(spec, pins, context, fragment)
            while True:
                if self._request:
                    method, arguments = self._request
                    self._reply, self._request = await getattr(master, method)(*arguments), None
                await pins.edge((), (), 1)

        self._simulator = Simulator(m)
        self._simulator.add_clock(10e-9)
        self._simulator.add_testbench(serve)
        self._files = ExitStack()
        if waves:
            self._files.enter_context(self._simulator.write_vcd(str(waves)))
        self.reset()

    def call(self, method: str, *arguments: Any) -> Any:
        self._request = method, arguments
        while self._request:
            self._simulator.advance()
        return self._reply

    def close(self) -> None:
        self._files.close()
