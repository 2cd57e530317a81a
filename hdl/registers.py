"""The register file, built from the register map."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl.engine import access_signature
from folthret.hdl.pipeline import register
from folthret.spec import Spec
from folthret.spec.registers import ADDRESS_BITS, REGISTERS, Register, registers_of, reset_words

#: `request` and what goes with it stay until the one cycle of `done`. `read_data` stays after it.
BUS = wiring.Signature(
    {
        "request": Out(1),
        "write": Out(1),
        "address": Out(ADDRESS_BITS),
        "write_data": Out(32),
        "done": In(1),
        "read_data": In(32),
    }
)


def field(register_name: str, word: Value, name: str) -> Value:
    """One field of a register's word."""
    (found,) = (each for each in REGISTERS[register_name].fields if each.name == name)
    bits = word[found.offset : found.offset + found.bits]
    return bits.as_signed() if found.signed else bits


class RegisterFile(wiring.Component):
    """Has a port for each register, but for `rewind` and `state`, which act through `access`.

    A register that is read is an input, one that is read and written is an output, and one that is
    only written is a strobe, beside `written`. All but live registers wait until the engine has
    been settled for `latency` cycles.
    """

    def __init__(self, spec: Spec, latency: int) -> None:
        self._spec, self._latency = spec, latency
        self._registers = [
            each for each in registers_of(spec) if each.name not in ("rewind", "state")
        ]
        reset = reset_words(spec)
        ports = {
            each.name: {"r": In(32), "w": Out(1), "rw": Out(32, init=reset.get(each.name, 0))}[
                each.access
            ]
            for each in self._registers
        }
        super().__init__(
            {"bus": In(BUS), "access": Out(access_signature(spec)), "written": Out(32), **ports}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bus, access = self.bus, self.access

        def addressed(each: Register) -> Value:
            return bus.address[2:] == each.address >> 2

        # Decoding takes a cycle of its own, which also lets the engine see `hold` first.
        chosen = {
            each.name: register(m, f"at_{each.name}", addressed(each))
            for each in registers_of(self._spec)
        }
        live = Cat(addressed(each) for each in self._registers if each.live).any()
        decoded, go = Signal(), Signal()
        patience = Signal(range(self._latency + 1), init=self._latency)
        asking = bus.request & ~go & ~bus.done
        m.d.sync += decoded.eq(asking), bus.done.eq(go)
        m.d.sync += access.hold.eq(bus.request & ~bus.done & ~live)
        m.d.comb += go.eq(decoded & bus.request & (~access.hold | access.settled & (patience == 0)))
        with m.If(~access.settled | access.advance | access.rewind):
            m.d.sync += patience.eq(self._latency)
        with m.Elif(patience != 0):
            m.d.sync += patience.eq(patience - 1)

        writing = go & bus.write
        readable: Value = self._state(m, go & chosen["state"], writing & chosen["rewind"])
        readable = Mux(chosen["state"], readable, 0)
        for each in self._registers:
            port, written = getattr(self, each.name), writing & chosen[each.name]
            if each.access == "w":
                m.d.sync += port.eq(written)
                continue
            readable |= Mux(chosen[each.name], port, 0)
            if each.access == "rw":
                with m.If(written):
                    m.d.sync += port.eq(bus.write_data & Const(each.mask, 32))
        with m.If(go & ~bus.write):
            m.d.sync += bus.read_data.eq(readable)
        with m.If(writing):
            m.d.sync += self.written.eq(bus.write_data)
        return m

    def _state(self, m: Module, accessed: Value, rewound: Value) -> Value:
        """Walk the state, a weight and then its momentum; return the word to read."""
        access, weight_bits = self.access, self._spec.formats.weight.bits
        at_momentum = Signal()
        m.d.comb += access.store_word.eq(self.written)
        m.d.sync += [
            at_momentum.eq((at_momentum ^ accessed) & ~rewound),
            access.rewind.eq(rewound),
            access.advance.eq(accessed & at_momentum),
            access.store_weight.eq(accessed & self.bus.write & ~at_momentum),
            access.store_momentum.eq(accessed & self.bus.write & at_momentum),
        ]
        weight, momentum = access.peek[:weight_bits], access.peek[weight_bits:]
        word = Signal(32, name="state_word")
        m.d.comb += word.eq(Mux(at_momentum, momentum.as_signed(), weight.as_signed()))
        return word
