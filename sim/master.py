"""Drives a core's pins cycle by cycle, in cocotb or in Amaranth's simulator."""

from typing import Protocol

import numpy as np

from folthret.sim.simulation import Beats, hang, patience, pin_names
from folthret.spec import Spec
from folthret.spec.fixed import Array


class Pins(Protocol):
    """A core's ports, by their names in `core_signature`, and `rst`."""

    #: Rising edges so far.
    cycle: int

    def set(self, **values: int) -> None: ...

    async def edge(self, strobes: tuple[str, ...], data: tuple[str, ...], most: int) -> list[int]:
        """Wait for a rising edge, and return the `strobes` and `data` as that edge saw them.

        It may skip edges at which no strobe is high, up to `most` edges in all.
        """


class Master:
    """The register bus and both streams, from the side of the design around the core."""

    def __init__(self, spec: Spec, pins: Pins) -> None:
        self._pins, self._patience = pins, patience(spec)
        self._axi, self._bits = spec.hardware.bus == "axi-lite", spec.stream_bits
        self._inputs, self._outputs = pin_names(spec)

    def rest(self) -> None:
        """Drive every input, and ask for nothing."""
        pins = self._pins
        pins.set(s_axis_tvalid=0, s_axis_tdata=0, s_axis_tlast=0, m_axis_tready=0)
        if self._axi:
            pins.set(s_axil_awvalid=0, s_axil_awaddr=0, s_axil_wvalid=0, s_axil_wdata=0)
            pins.set(s_axil_arvalid=0, s_axil_araddr=0)
            pins.set(s_axil_wstrb=0xF, s_axil_bready=1, s_axil_rready=1)
        else:
            pins.set(wb_cyc=0, wb_stb=0, wb_we=0, wb_adr=0, wb_dat_w=0, wb_sel=0xF)

    async def reset(self, after_cycles: int) -> None:
        self.rest()
        for level in [0] * after_cycles + [1]:
            self._pins.set(rst=level)
            await self._pins.edge((), (), 1)
        self._pins.set(rst=0)

    async def cycle(self, levels: dict[str, int]) -> dict[str, int]:
        self._pins.set(**dict.fromkeys(self._inputs, 0) | levels)
        seen = await self._pins.edge(self._outputs, (), 1)
        self.rest()
        self._pins.set(rst=0)
        return dict(zip(self._outputs, seen, strict=True))

    async def _until(self, strobe: str, *data: str) -> int:
        """Wait for an edge with `strobe` high; return any data beside it."""
        deadline = self._pins.cycle + self._patience
        while self._pins.cycle < deadline:
            seen = await self._pins.edge((strobe,), data, self._patience)
            if seen[0]:
                return seen[-1]
        raise hang(self._patience, strobe)

    async def _read(self, address: int) -> int:
        if not self._axi:
            return await self._wishbone(address, 0, 0)
        self._pins.set(s_axil_araddr=address, s_axil_arvalid=1)
        await self._until("s_axil_arready")
        self._pins.set(s_axil_arvalid=0)
        return await self._until("s_axil_rvalid", "s_axil_rdata")

    async def _wishbone(self, address: int, write: int, word: int) -> int:
        self._pins.set(wb_cyc=1, wb_stb=1, wb_we=write, wb_adr=address, wb_dat_w=word)
        word = await self._until("wb_ack", "wb_dat_r")
        self._pins.set(wb_cyc=0, wb_stb=0)
        return word

    async def read(self, address: int, count: int) -> Array:
        return np.array([await self._read(address) for _ in range(count)], dtype=np.uint32)

    async def write(self, address: int, words: Array) -> None:
        for word in words.tolist():
            if self._axi:
                # The core takes the address and the data in the same cycle.
                self._pins.set(
                    s_axil_awaddr=address, s_axil_awvalid=1, s_axil_wdata=word, s_axil_wvalid=1
                )
                await self._until("s_axil_awready")
                self._pins.set(s_axil_awvalid=0, s_axil_wvalid=0)
                await self._until("s_axil_bvalid")
            else:
                await self._wishbone(address, 1, word)

    async def exchange(self, sent: Beats, result_pauses: Array) -> Beats:
        pins, sign = self._pins, 1 << self._bits - 1
        words = (sent.words.astype(np.int64) & 2 * sign - 1).tolist()
        lasts, pauses = sent.lasts.tolist(), [*sent.cycles.tolist(), 0]
        waits = [*result_pauses.tolist(), 0]
        got: list[tuple[int, int, int]] = []
        position, active = 0, pins.cycle
        while position < len(words) or len(got) < len(result_pauses):
            sending, taking = position < len(words), len(got) < len(result_pauses)
            paused = pauses[position] > 0
            offer, accept = sending and not paused, taking and not waits[len(got)]
            pins.set(s_axis_tvalid=offer, m_axis_tready=accept)
            if offer:
                pins.set(s_axis_tdata=words[position], s_axis_tlast=lasts[position])
            before = pins.cycle
            strobes = ("m_axis_tvalid", "s_axis_tready") if offer else ("m_axis_tvalid",)
            most = pauses[position] if paused else self._patience
            *seen, word, last = await pins.edge(strobes, ("m_axis_tdata", "m_axis_tlast"), most)

            if paused:
                pauses[position] -= pins.cycle - before
                active = pins.cycle
            elif offer and seen[1]:
                position, active = position + 1, pins.cycle
            if seen[0] and taking:
                if accept:
                    got.append(((word ^ sign) - sign, last, pins.cycle))
                else:
                    waits[len(got)] -= 1
                active = pins.cycle
            if pins.cycle - active >= self._patience:
                raise hang(self._patience, "word on either stream")
        pins.set(s_axis_tvalid=0, m_axis_tready=0)
        results, ends, cycles = np.array(got, dtype=np.int64).reshape(-1, 3).T
        return Beats(results.astype(np.int32), ends, cycles)
