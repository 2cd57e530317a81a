"""Yokoi's element, in its types I, II and III, and as a bias."""

from collections.abc import Collection, Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl import synapses
from folthret.hdl.activation import Activation
from folthret.hdl.arithmetic import total
from folthret.hdl.delta import Delta
from folthret.hdl.engine import choose_rate, controls_signature, most_layers, most_ports
from folthret.hdl.folthret.carrier import CarrierGenerator
from folthret.hdl.folthret.correlator import Correlator
from folthret.hdl.pipeline import delayed, register, wire
from folthret.hdl.step import Step
from folthret.spec import Format, Kind, Spec
from folthret.spec.registers import Role

SENDERS = {Role.INPUT, Role.HIDDEN, Role.BIAS}
RECEIVERS = {Role.HIDDEN, Role.OUTPUT}

#: Cycles from a sample's turn in a period until the element has loaded it, and until it is sent.
LAUNCH, SENT = 1, 3
#: Cycles from R until the stored waveform has been read to meet it.
R_MEETS_WAVEFORM = synapses.WEIGHT_OUT - synapses.UPDATE


def term_formats(spec: Spec) -> tuple[Format, Format]:
    """What an element adds to ZW, z F_w, and to R, r c."""
    formats = spec.formats
    pairs = ((formats.signal, formats.operand), (formats.delta, spec.carriers.format))
    zw, r = (Format(a.bits + b.bits, a.frac + b.frac) for a, b in pairs)
    return zw, r


def assignment_members(spec: Spec) -> dict[str, wiring.Member]:
    """The fields of `spec.wiring.Assignment`."""
    phase = In(range(spec.carriers.phases))
    return {
        "role": In(3),
        "kind": In(2),
        "entropy": In(1),
        "layer": In(range(most_layers(spec) + 1)),
        "port": In(range(max(*most_ports(spec), 2))),
        "start": phase,
        "step": phase,
    }


def timing_members(spec: Spec) -> dict[str, wiring.Member]:
    """What all elements are told. No sum or error travels here: those cross ZW and R alone.

    Bit n of a mask concerns weight layer n: its senders, or the units that it feeds.
    """
    masks = ("send_zw", "send_r", "hear_zw", "hear_r", "fire", "blame", "prime", "update")
    strobes = (
        "launch",
        "tune",
        "retune",
        "hear_first",
        "teach",
        "take",
        "is_input",
        "is_target",
    )
    port = assignment_members(spec)["port"]
    return (
        synapses.shared_members(spec, spec.carriers.period)
        | {name: In(most_layers(spec)) for name in masks}
        | {name: In(1) for name in strobes}
        | {"word": In(signed(spec.formats.signal.bits)), "word_port": port, "result_port": port}
    )


class Element(wiring.Component):
    """An element that can play any of `roles`; only the parts that those need are built.

    ========  =======================  =====================================================
    Step      Who                      Equation
    ========  =======================  =====================================================
    Send      input, hidden, bias      `term` = z F_w, on ZW
    Receive   hidden, output           u = <ZW, c>, z = f(u)
    Error     output; hidden           r = f'(u) (target - z); r = f'(u) <R, F_w>
    Send      hidden, output           `term` = r c, on R
    Learn     input, hidden, bias      V = α V + η z R, F_w = F_w + V; a bias has μ for η
    ========  =======================  =====================================================

    F_w holds the outgoing weights as one waveform, and V their momentum.
    """

    def __init__(
        self,
        spec: Spec,
        roles: Collection[Role],
        kinds: Collection[Kind],
        entropy: bool,
        waveform: Sequence[int],
        momentum: Sequence[int],
    ) -> None:
        self._spec, self._roles, self._kinds, self._entropy = spec, set(roles), kinds, entropy
        self._memories = waveform, momentum
        formats = spec.formats
        super().__init__(
            assignment_members(spec)
            | timing_members(spec)
            | {
                "controls": In(controls_signature(spec)),
                "selected": In(1),
                "zw": In(signed(formats.zw.bits)),
                "r": In(signed(formats.r.bits)),
                "term": Out(signed(max(each.bits for each in term_formats(spec)))),
                "result": Out(2 * formats.signal.bits + 1),
                "peek": Out(formats.weight.bits + formats.momentum.bits),
                "saturations": Out(3),
            }
        )

    def _plays(self, *roles: Role) -> Value:
        possible = self._roles.intersection(roles)
        if possible == self._roles:
            return Const(1)
        return Cat(self.role == role for role in sorted(possible)).any() if possible else Const(0)

    def _outward(self, mask: Value) -> Value:
        """Whether `mask` concerns the weights that this element holds."""
        return self._plays(*SENDERS) & mask.bit_select(self.layer, 1)

    def _inward(self, mask: Value) -> Value:
        """Whether `mask` concerns the weights that feed this element."""
        return self._plays(*RECEIVERS) & Cat(0, mask).bit_select(self.layer, 1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        spec = self._spec
        nothing = Const(0, signed(1))
        clipped: list[Value] = []
        given = self._interface(m) if self._roles & {Role.INPUT, Role.OUTPUT} else nothing
        waveform = carrier = y = r = nothing
        if self._roles & SENDERS:
            m.submodules.synapses = store = synapses.Synapses(spec, *self._memories)
            waveform = store.old_operand
        if self._roles & RECEIVERS:
            carrier, y, r = self._receive(m, waveform, given, clipped)
        z = Signal(signed(spec.formats.signal.bits))
        m.d.comb += z.eq(
            Mux(self._plays(Role.BIAS), spec.drive_word, Mux(self._plays(Role.INPUT), given, y))
        )
        if self._roles & SENDERS:
            self._learn(m, store, z, clipped)

        # The lines take turns, and each is silent in the other's, so one product serves both.
        sends_zw = wire(m, "sends_zw", self._outward(self.send_zw))
        sends_r = wire(m, "sends_r", self._inward(self.send_r))
        amplitude = Signal(signed(max(len(z), len(r))), reset_less=True)
        shape = Signal(signed(max(len(waveform), len(carrier))), reset_less=True)
        with m.If(self.launch):
            m.d.sync += amplitude.eq(Mux(sends_zw, z, Mux(sends_r, r, 0)))
        with m.If(sends_zw | sends_r):
            m.d.sync += shape.eq(Mux(sends_r, carrier, waveform))
        m.d.comb += self.term.eq(register(m, "product", amplitude * shape))
        m.d.sync += self.saturations.eq(total(clipped))
        return m

    def _interface(self, m: Module) -> Value:
        """The input or teacher interface: this element's word of the sample in progress."""
        staged, given = (
            Signal.like(self.word, name=name, reset_less=True) for name in ("staged", "given")
        )
        arrives = Mux(self._plays(Role.INPUT), self.is_input, self.is_target)
        with m.If(arrives & (self.word_port == self.port)):
            m.d.sync += staged.eq(self.word)
        with m.If(self.take):
            m.d.sync += given.eq(staged)
        return given

    def _receive(
        self, m: Module, waveform: Value, target: Value, clipped: list[Value]
    ) -> tuple[Value, Value, Value]:
        """Build the carrier, the output z and the error r."""
        spec = self._spec
        m.submodules.carrier = carrier = CarrierGenerator(spec.carriers)
        m.submodules.correlator = correlator = Correlator(
            len(self.zw), max(len(waveform), len(carrier.sample)), spec.carriers.period
        )
        m.submodules.activation = activation = Activation(spec, self._kinds, self._entropy)
        m.submodules.delta_unit = delta = Delta(spec)
        clipped += [activation.saturated, delta.saturations]

        is_hidden, is_output = self._plays(Role.HIDDEN), self._plays(Role.OUTPUT)
        hears_r = wire(m, "hears_r", is_hidden & self._outward(self.hear_r))
        late_r = delayed(m, "r", self.r, R_MEETS_WAVEFORM)
        missed = Const(0)
        if Role.OUTPUT in self._roles:
            missed = self._compare(m, activation, target, delta.miss)
        m.d.comb += [
            carrier.start.eq(self.start),
            carrier.step.eq(self.step),
            carrier.run.eq(self.tune),
            carrier.restart.eq(self.retune),
            correlator.valid.eq(self._inward(self.hear_zw) | hears_r),
            correlator.first.eq(self.hear_first),
            correlator.a.eq(Mux(hears_r, late_r, self.zw)),
            correlator.b.eq(Mux(hears_r, waveform, carrier.sample)),
            activation.valid.eq(self._inward(self.fire)),
            activation.u.eq(correlator.sum),
            activation.kind.eq(self.kind),
            activation.entropy.eq(self.entropy),
            delta.valid.eq(missed | is_hidden & self._outward(self.blame)),
            delta.is_output.eq(is_output),
            delta.blame.eq(correlator.sum),
            delta.slope.eq(activation.slope),
        ]
        return carrier.sample, activation.y, delta.delta

    def _compare(self, m: Module, activation: Activation, target: Value, to_delta: Value) -> Value:
        """An output's part: hold target - z, and offer both as a result. Returns when it is new."""
        is_output = self._plays(Role.OUTPUT)
        taught = wire(m, "taught", is_output & activation.done & self.teach)
        miss = Signal.like(to_delta, name="miss", reset_less=True)
        with m.If(taught):
            m.d.sync += miss.eq(target - activation.compared)
        is_read = is_output & (self.result_port == self.port)
        m.d.comb += to_delta.eq(miss), self.result.eq(Mux(is_read, Cat(activation.y, miss), 0))
        return register(m, "missed", taught)

    def _learn(self, m: Module, store: synapses.Synapses, z: Value, clipped: list[Value]) -> None:
        m.submodules.rate = step = Step(self._spec)
        clipped += [step.saturated, store.saturations]
        choose_rate(m, step, self.controls, self._plays(Role.BIAS), self._plays(Role.INPUT))
        shared = synapses.shared_members(self._spec, self._spec.carriers.period)
        m.d.comb += [getattr(store, name).eq(getattr(self, name)) for name in shared]
        m.d.comb += [
            step.valid.eq(self._outward(self.prime)),
            step.x.eq(z),
            store.step.eq(step.step),
            store.feedback.eq(self.r),
            store.update.eq(self._outward(self.update)),
            store.selected.eq(self.selected),
            self.peek.eq(store.peek),
        ]
