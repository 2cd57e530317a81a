"""A core's pins in cocotb."""

from typing import Any

from cocotb.simtime import get_sim_time
from cocotb.triggers import First, Timer

from folthret.errors import FolthretError, VerificationError


class CocotbPins:
    """The signals of `scope` that are called `prefix` and then a port's name.

    With the clock's `period_steps` known, it sleeps through cycles in which no strobe is high.
    """

    def __init__(
        self, scope: Any, clock: Any, prefix: str = "", period_steps: int | None = None
    ) -> None:
        self._scope, self._prefix, self._period = scope, prefix, period_steps
        self._rising = clock.rising_edge
        self._handles: dict[str, Any] = {}
        self._driven: dict[str, int] = {}
        self._quiet = 0
        self.cycle = 0

    def _handle(self, name: str) -> Any:
        if name not in self._handles:
            try:
                self._handles[name] = getattr(self._scope, self._prefix + name)
            except AttributeError:
                raise FolthretError(
                    f"{self._scope._path} has no signal {self._prefix}{name}"
                ) from None
        return self._handles[name]

    def get(self, name: str) -> int:
        value = self._handle(name).value
        try:
            return int(value)
        except ValueError:
            raise VerificationError(
                f"{self._prefix}{name} is {value} in cycle {self.cycle}"
            ) from None

    def set(self, **values: int) -> None:
        for name, value in values.items():
            if self._driven.get(name) != value:
                self._handle(name).value = self._driven[name] = int(value)

    async def edge(self, strobes: tuple[str, ...], data: tuple[str, ...], most: int) -> list[int]:
        # Setting up a sleep costs as much as a few cycles, so short waits are not worth it.
        if self._period and self._quiet > 3 and most > 3:
            await self._sleep(strobes, most, self._period)
        await self._rising
        self.cycle += 1
        seen = [self.get(name) for name in strobes]
        self._quiet = 0 if any(seen) else self._quiet + 1
        return seen + [self.get(name) if any(seen) else 0 for name in data]

    async def _sleep(self, strobes: tuple[str, ...], most: int, period: int) -> None:
        """Return in the cycle before an edge that sees a strobe, or before the `most`-th."""
        began = get_sim_time()
        await Timer(1)
        if not any(self.get(name) for name in strobes):
            changes = [self._handle(name).value_change for name in strobes]
            await First(Timer((most - 1) * period), *changes)
        self.cycle += (get_sim_time() - began) // period
