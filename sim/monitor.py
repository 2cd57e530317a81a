"""A scoreboard that only watches, while the user's own logic drives a core."""

from collections import deque
from typing import Any

import cocotb

from folthret.errors import VerificationError
from folthret.sim.ports import DROP_CYCLES, Net, Ports, spec_and_state
from folthret.sim.predictor import Predictor
from folthret.sim.scoreboard import Mismatch
from folthret.sim.simulation import hang, patience
from folthret.spec import Spec


class Monitor:
    """Watches the signals of `scope` that are called `prefix` and then a port's name.

    It follows samples, register writes and resets in the model, and fails the test at the first
    result, state word or count of dropped frames that differs. Start it before any traffic, while
    the core holds the net's state. The arguments are those of `Kit`.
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
    ) -> None:
        self.spec, state = spec_and_state(net)
        self._ports = Ports(scope, prefix, clock, reset, reset_active_low)
        self._predictor = Predictor(self.spec, state)
        self._recent_drops = deque([0], maxlen=DROP_CYCLES)
        #: Frames that ended so near to the last `clear` that they may count after it.
        self._unsure = 0
        #: The watching task. A test that expects a failure awaits it.
        self.task = cocotb.start_soon(self._watch())

    @property
    def results(self) -> int:
        """Results that have been compared."""
        return self._predictor.results

    @property
    def steps(self) -> int:
        """Those of the results whose samples were learnt from."""
        return self._predictor.steps

    @property
    def dropped(self) -> int:
        """Frames that were too short or too long."""
        return self._predictor.dropped

    async def finish(self) -> None:
        """Wait for the result of every good frame so far, and stop. Fails if there were none."""
        limit, waited, seen = patience(self.spec), 0, self.results
        await self._ports.clock.rising_edge
        while self._predictor.outstanding:
            await self._ports.clock.rising_edge
            waited, seen = waited + 1 if seen == self.results else 0, self.results
            if waited > limit and self._ports.high("m_axis_tvalid"):
                raise VerificationError(f"the design has not taken result {seen} from the core")
            if waited > limit:
                raise hang(limit, "result")
        self.task.cancel()
        if not self.results:
            raise VerificationError(f"no result passed {self._ports.name}, so nothing was checked")

    async def _watch(self) -> None:
        ports, predictor = self._ports, self._predictor
        while True:
            await ports.clock.rising_edge
            ports.cycle += 1
            if ports.in_reset:
                predictor.reset()
                continue
            # A write is in force by the edge that acknowledges it, so it goes first.
            self._watch_bus()
            if ports.high("m_axis_tvalid", "m_axis_tready"):
                predictor.result_word(ports.get("m_axis_tdata"), bool(ports.get("m_axis_tlast")))
            if ports.high("s_axis_tvalid", "s_axis_tready"):
                predictor.sample_word(ports.get("s_axis_tdata"), bool(ports.get("s_axis_tlast")))
            self._recent_drops.append(predictor.dropped)

    def _watch_bus(self) -> None:
        ports = self._ports
        if self.spec.hardware.bus == "wishbone":
            if ports.high("wb_ack"):
                write = ports.high("wb_we")
                self._access("wb_adr", write, "wb_dat_w" if write else "wb_dat_r")
        # The core takes a write's address and data together, and has a read's data as it takes
        # the address.
        elif ports.high("s_axil_awready"):
            self._access("s_axil_awaddr", True, "s_axil_wdata")
        elif ports.high("s_axil_arready"):
            self._access("s_axil_araddr", False, "s_axil_rdata")

    def _access(self, address: str, write: bool, data: str) -> None:
        ports, predictor = self._ports, self._predictor
        word = ports.get(data)
        name = predictor.access(ports.get(address), write, word, ports.high("m_axis_tvalid"))
        if name == "clear":
            self._unsure = predictor.dropped - self._recent_drops[0]
        elif name == "dropped":
            base = predictor.dropped_at_clear
            least, most = self._recent_drops[0] - base, predictor.dropped - base
            if not least <= word <= most + self._unsure:
                raise Mismatch(self.steps, "the counter dropped", word, most)
