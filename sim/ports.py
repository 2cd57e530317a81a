"""Finding a core's ports in a user's design, and what the kit and the monitor are told of it."""

from dataclasses import replace
from typing import Any, Protocol

from folthret.errors import FolthretError
from folthret.sim.cocotb_pins import CocotbPins
from folthret.spec import Controls, Rate, Spec, State, initial_state
from folthret.spec.registers import REGISTERS

#: So many cycles after a bad frame's last word, a read of `dropped` is sure to count it.
DROP_CYCLES = 6


class Net(Protocol):
    """A `Checkpoint`, or what `folthret.load_net` makes of any source."""

    @property
    def spec(self) -> Spec: ...

    @property
    def state(self) -> State: ...


def spec_and_state(net: Spec | Net) -> tuple[Spec, State]:
    """A net's description, and the words that its core starts with."""
    if isinstance(net, Spec):
        return net, initial_state(net)
    if not hasattr(net, "state") or net.state.is_real:
        raise FolthretError(
            "the net must be a Spec, or hold a state in words; folthret.load_net(SOURCE) gives"
            " one for any source"
        )
    return net.spec, net.state


def signed(word: int, bits: int) -> int:
    """The value of a word's low `bits`, in two's complement."""
    sign = 1 << bits - 1
    return (word & 2 * sign - 1 ^ sign) - sign


def after_write(controls: Controls, name: str, word: int) -> Controls:
    """The controls, once `word` has been written to the one called `name`."""
    values = {
        field.name: signed(word >> field.offset, field.bits)
        if field.signed
        else word >> field.offset & (1 << field.bits) - 1
        for field in REGISTERS[name].fields
    }
    changes: dict[str, Any] = {name: values["value"] if "value" in values else Rate(**values)}
    return replace(controls, **changes)


class Ports(CocotbPins):
    """The ports under `prefix`. Clock and reset need not have it, and reset may be active low."""

    def __init__(
        self, scope: Any, prefix: str, clock: Any, reset: Any, reset_active_low: bool
    ) -> None:
        def shared(name: str, given: Any) -> Any:
            found = (getattr(scope, each, None) for each in (prefix + name, name))
            return next((each for each in (given, *found) if each is not None), None)

        self.clock, self._low = shared("clk", clock), reset_active_low
        if self.clock is None:
            raise FolthretError(f"{scope._path} has no signal clk; give the core's as clock=")
        super().__init__(scope, self.clock, prefix)
        self._reset = shared("rst", reset)
        self.name = f"{scope._path}.{prefix}*"

    def _handle(self, name: str) -> Any:
        if name != "rst":
            return super()._handle(name)
        if self._reset is None:
            raise FolthretError(f"{self._scope._path} has no signal rst; give the core's as reset=")
        return self._reset

    def set(self, **values: int) -> None:
        if "rst" in values:
            values["rst"] ^= self._low
        super().set(**values)

    def forget(self) -> None:
        """Others may have driven the pins, so assume nothing of their levels."""
        self._driven.clear()

    def high(self, *names: str) -> bool:
        """Whether all are 1. Undriven pins are not."""
        return all(self._handle(name).value == 1 for name in names)

    @property
    def in_reset(self) -> bool:
        return bool(self._handle("rst").value == (not self._low))
