"""The cocotb test that `Icarus` runs: it drives the core's pins as the host process asks."""

import os
from functools import reduce
from multiprocessing.connection import Connection
from typing import Any

import cocotb
from cocotb.clock import Clock

from folthret.errors import FolthretError
from folthret.sim.cocotb_pins import CocotbPins
from folthret.sim.master import Master
from folthret.spec import Spec

PERIOD_NS = 10
STEPS_PER_NS = 1000


class _Bench(Master):
    def __init__(self, spec: Spec, dut: Any) -> None:
        super().__init__(spec, CocotbPins(dut, dut.clk, period_steps=PERIOD_NS * STEPS_PER_NS))
        self._dut = dut
        self._heard: list[tuple[str, int]] = []

    def _cells(self, path: str) -> Any:
        return reduce(getattr, path.split("."), self._dut)

    async def peek(self, paths: list[str]) -> list[list[int]]:
        return [[cell.value.to_signed() for cell in self._cells(path)] for path in paths]

    async def poke(self, contents: dict[str, list[int]]) -> None:
        for path, words in contents.items():
            for cell, word in zip(self._cells(path), words, strict=True):
                cell.value = word
        await self._dut.clk.rising_edge

    async def listen(self) -> None:
        cocotb.start_soon(self._record())

    async def _record(self) -> None:
        buses = {name: getattr(self._dut.engine, f"{name}_bus") for name in ("zw", "r")}
        while True:
            await self._dut.clk.rising_edge
            for name, bus in buses.items():
                if bus.line_valid.value:
                    self._heard.append((name, bus.line.value.to_signed()))

    async def heard(self) -> list[tuple[str, int]]:
        heard, self._heard = self._heard, []
        return heard


@cocotb.test()
async def serve(dut: Any) -> None:
    host = Connection(int(os.environ["FOLTHRET_HOST_FD"]))
    bench = _Bench(host.recv(), dut)
    Clock(dut.clk, PERIOD_NS, "ns", impl="gpi").start(start_high=False)
    while True:
        try:
            method, arguments = host.recv()
        except EOFError:
            return
        try:
            reply = await getattr(bench, method)(*arguments)
        except FolthretError as error:
            reply = error
        host.send(reply)
