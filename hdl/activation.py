"""The scaled sigmoid lookup, and the ReLU and linear paths beside it."""

from collections.abc import Collection
from typing import Any

from amaranth import Const, Module, Mux, Value, signed, unsigned
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from folthret.hdl.arithmetic import magnitude, rounded, saturated, scaled
from folthret.hdl.pipeline import Stage, stages, wire
from folthret.spec import Kind, Spec


class Activation(wiring.Component):
    """y = k f(u/G) + o and its slope, one a cycle, `latency` cycles after `valid`.

    `kind` chooses f among `kinds`; only the paths that those need are built. `compared` is what a
    target is held against. With `entropy` that is always the sigmoid, and the slope is k/G.
    Results stay until the next ones.
    """

    latency = 5

    def __init__(self, spec: Spec, kinds: Collection[Kind], entropy: bool) -> None:
        self._spec = spec
        self._has_table = entropy or any(kind.is_sigmoid for kind in kinds)
        self._has_gain = not all(kind.is_sigmoid for kind in kinds)
        signal = signed(spec.formats.signal.bits)
        super().__init__(
            {
                "valid": In(1),
                "u": In(signed(spec.sum.bits)),
                "kind": In(2),
                "entropy": In(1),
                "done": Out(1),
                "y": Out(signal),
                "compared": Out(signal),
                "slope": Out(signed(spec.formats.slope.bits)),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        transfer, signal = self._spec.transfer, self._spec.formats.signal
        *early, last = stages(m, self.valid, self.latency)
        sigmoid, slope = self._table(m, early) if self._has_table else (Const(0), Const(0))
        linear, live, clipped = self._gain(m, early) if self._has_gain else (Const(0),) * 3

        kind, entropy = self.kind, self.entropy
        for stage in early:
            kind, entropy = stage.hold("kind", kind), stage.hold("entropy", entropy)
        is_gain = kind >= Kind.RELU if self._has_gain else Const(0)
        centre = Mux(kind == Kind.UNIPOLAR, *transfer.centres[Kind.UNIPOLAR :: -1])
        sigmoid = (centre + sigmoid)[: signal.bits].as_signed()
        slope = Mux(entropy | is_gain & live, transfer.unit_slope, Mux(is_gain, 0, slope))
        m.d.comb += [
            self.y.eq(last.hold("y", Mux(is_gain, linear, sigmoid))),
            self.compared.eq(last.hold("compared", Mux(is_gain & ~entropy, linear, sigmoid))),
            self.slope.eq(last.hold("slope", slope)),
        ]
        m.d.sync += self.done.eq(last.valid), self.saturated.eq(last.valid & is_gain & clipped)
        return m

    def _table(self, m: Module, early: list[Stage]) -> tuple[Value, Value]:
        """k f_B(u/G) and its slope, four cycles on. The table holds u >= 0 alone."""
        transfer = self._spec.transfer
        value_bits = max(1, int(transfer.values.max()).bit_length())
        slope_bits = max(1, int(transfer.slopes.max()).bit_length())
        entries = [
            slope << value_bits | value
            for value, slope in zip(transfer.values.tolist(), transfer.slopes.tolist(), strict=True)
        ]
        m.submodules.sigmoid_table = table = Memory(
            shape=unsigned(value_bits + slope_bits), depth=len(entries), init=entries
        )
        port = table.read_port()

        s1, s2, s3, s4 = early
        index = s1.hold("index", rounded(self.u, self._spec.sum.frac - transfer.index.frac))
        index = wire(m, "index", saturated(m, "index", index, transfer.index.bits)[0])
        negative = s2.hold("negative", index[-1])
        size = wire(m, "size", magnitude(index))
        address_bits = transfer.index.bits - 1
        address = Mux(size[address_bits:].any(), transfer.index.high, size[:address_bits])
        m.d.comb += port.addr.eq(s2.hold("address", address))
        m.d.comb += port.en.eq(s3.valid)
        negative = s3.hold("negative", negative)
        negative, entry = s4.hold("negative", negative), s4.hold("entry", port.data)
        return Mux(negative, -entry[:value_bits], entry[:value_bits]), entry[value_bits:]

    def _gain(self, m: Module, early: list[Stage]) -> tuple[Value, Value, Value]:
        """k u/G + o four cycles on, whether the unit is on its slope, and whether it clipped."""
        transfer, signal = self._spec.transfer, self._spec.formats.signal
        s1, s2, s3, s4 = early
        live = s1.hold("live", (self.kind == Kind.LINEAR) | ~self.u[-1] & self.u.any())
        product = s1.hold("gained", scaled(self.u, transfer.gain_mantissa))
        shift = self._spec.sum.frac + transfer.gain_frac - signal.frac
        y, live = (
            s2.hold("linear", Mux(live, rounded(product, shift), 0)),
            s2.hold("live", live),
        )
        y, live = (
            s3.hold("linear", y + transfer.centres[Kind.LINEAR]),
            s3.hold("live", live),
        )
        y, clipped = saturated(m, "linear", y, signal.bits)
        return s4.hold("linear", y), s4.hold("live", live), s4.hold("clipped", clipped)
