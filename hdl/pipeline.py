"""Pipeline registers.

Single bits steer, so reset clears them. Wider values are data, and are left alone: that keeps the
reset net small.
"""

from amaranth import Module, Signal, Value


def register(m: Module, name: str, value: Value, *, reset: bool = False) -> Signal:
    """`value` one cycle later."""
    value = Value.cast(value)
    signal = Signal(value.shape(), name=name, reset_less=not reset and len(value) > 1)
    m.d.sync += signal.eq(value)
    return signal


def own_register(m: Module, name: str, value: Value) -> Signal:
    """A `register` that synthesis does not merge with its equals, so it can lie near its reader."""
    signal = Signal(value.shape(), name=name, reset_less=True, attrs={"keep": 1})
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


class Stage:
    """Registers that move only with `valid`, so that what they hold stays until the next item."""

    def __init__(self, m: Module, valid: Value, number: int = 1) -> None:
        self._m, self.valid, self._number = m, valid, number

    def hold(self, name: str, value: Value) -> Value:
        """A register of this stage."""
        signal = Signal(value.shape(), name=f"{name}_{self._number}", reset_less=True)
        with self._m.If(self.valid):
            self._m.d.sync += signal.eq(value)
        return signal


def stages(m: Module, valid: Value, count: int) -> list[Stage]:
    """A pipeline of `count` stages, which an item enters with `valid`."""
    return [Stage(m, each, n) for n, each in enumerate(taps(m, "valid", valid, count - 1), 1)]
