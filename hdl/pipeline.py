"""Pipeline registers.

Single bits steer, so reset clears them. Wider values are data, and are left alone: that keeps the
reset net small.
"""

from amaranth import Const, Module, Signal, Value


def register(m: Module, name: str, value: Value, *, reset: bool = False) -> Signal:
    """`value` one cycle later."""
    value = Value.cast(value)
    signal = Signal(value.shape(), name=name, reset_less=not reset and len(value) > 1)
    m.d.sync += signal.eq(value)
    return signal


def taps(m: Module, name: str, value: Value, depth: int, *, reset: bool = False) -> list[Value]:
    """A delay line: entry n is `value` n cycles later, up to `depth`."""
    line = [value]
    for n in range(1, depth + 1):
        line.append(register(m, f"{name}_d{n}", line[-1], reset=reset))
    return line


def delayed(m: Module, name: str, value: Value, cycles: int) -> Value:
    """`value`, `cycles` later."""
    return taps(m, name, value, cycles)[-1]


def wire(m: Module, name: str, value: Value) -> Signal:
    """Give `value` a name, and build its logic once however often it is used."""
    signal = Signal(Value.cast(value).shape(), name=name)
    m.d.comb += signal.eq(value)
    return signal


class Stages:
    """A pipeline whose registers move only with `valid`, so its results stay until the next."""

    def __init__(self, m: Module, valid: Value) -> None:
        self._m, self._depth = m, 0
        #: High while the registers made before the last `advance` hold a new item.
        self.valid = valid

    def hold(self, name: str, value: Value) -> Value:
        """A register of the stage that is being built."""
        if isinstance(value, Const):
            return value
        signal = Signal(value.shape(), name=f"{name}_{self._depth + 1}", reset_less=True)
        with self._m.If(self.valid):
            self._m.d.sync += signal.eq(value)
        return signal

    def advance(self) -> None:
        """End the stage."""
        self._depth += 1
        self.valid = register(self._m, f"valid_{self._depth}", self.valid)
