"""The Folthret engine: elements on two lines, their timing, and the interfaces to the streams."""

from dataclasses import asdict
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from folthret.hdl import synapses
from folthret.hdl.activation import Activation
from folthret.hdl.arithmetic import magnitude
from folthret.hdl.engine import engine_members, most_layers
from folthret.hdl.folthret.bus import FAN_IN, SummingBus
from folthret.hdl.folthret.carrier import CarrierGenerator
from folthret.hdl.folthret.element import (
    LAUNCH,
    R_MEETS_WAVEFORM,
    RECEIVERS,
    SENDERS,
    SENT,
    Element,
    term_formats,
    timing_members,
)
from folthret.hdl.folthret.sequencer import Sequencer
from folthret.hdl.folthret.timing import Delays
from folthret.hdl.pipeline import delayed, register, taps, wire
from folthret.hdl.registers import field
from folthret.hdl.tree import adder_tree, or_tree, tree_depth
from folthret.spec import Kind, Spec, State
from folthret.spec.carriers import DITHER_BITS
from folthret.spec.registers import REGISTERS, Role
from folthret.spec.wiring import Assignment, assignments


def element_name(spec: Spec, index: int, part: Assignment) -> str:
    """As in `hidden1_4`, for unit 4 of the first hidden layer. A pool's are numbered."""
    if spec.hardware.elements:
        return f"element{index}"
    return f"{part.role.name.lower()}{part.layer}_{part.port}"


class FolthretEngine(wiring.Component):
    """Backpropagation in which every signal between elements is a sampled Fourier series.

        ZW ──▲────────▲──┬────────────┬──      forward: Σ z F_w over all layers
          inputs,    hidden ▼       outputs ─▶ results
          biases        ▲ │           │
        R  ──┴──────────┴─▼───────────▼──      backward: Σ r c over one layer

    With `hardware.elements` it is a pool, in which registers give each element its part.
    """

    results_in_flight = 3

    def __init__(self, spec: Spec, state: State) -> None:
        self._spec, self._state, self._parts = spec, state, assignments(spec)
        self._delays = delays = Delays(spec)
        self._gather = tree_depth(len(self._parts), FAN_IN)
        self._sequencer = Sequencer(most_layers(spec), spec.carriers.period, delays.gaps)
        self.access_latency = delays.heard + Activation.latency + self._gather + 4
        members = {"written": In(32), "burst": In(1)}
        if spec.hardware.elements:
            members |= {name: In(32) for name in ("layers", "outputs", "element")}
            members |= {"role": In(1), "tuning": In(1)}
        self.own_registers = list(members)
        super().__init__(engine_members(spec) | members)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        spec, pool = self._spec, self._spec.hardware.elements
        m.submodules.sequencer = beat = self._sequencer
        timing = {
            name: Signal(each.shape, name=name) for name, each in timing_members(spec).items()
        }
        top = register(m, "top", 1 << self.layers[:5])[1:] if pool else 1 << len(spec.layers) - 1
        m.d.comb += [
            # A stored weight lands just as a sample that had been waiting would read it.
            beat.hold.eq(self.access.hold | register(m, "storing", self.access.store_weight)),
            beat.room.eq(self.result.room),
            beat.top.eq(top),
            beat.burst.eq(self.burst),
            beat.burst_length.eq(self.written),
            self.result.claim.eq(beat.claim),
        ]
        state_element, state_sample = self._state_cursor(m)
        self._input_interface(m, timing)
        self._time(m, timing, state_sample)
        elements = self._elements(m, timing, state_element)

        clipped = [element.saturations for element in elements]
        pairs = zip(self._parts, elements, strict=True)
        played = [(set(Role) if pool else {part.role}, element) for part, element in pairs]
        zw_term, r_term = term_formats(spec)
        buses = {}
        for name, roles, term, line, busy in (
            ("zw", SENDERS, zw_term, spec.formats.zw, beat.sending.any()),
            ("r", RECEIVERS, r_term, spec.formats.r, beat.backward),
        ):
            terms = [element.term for plays, element in played if plays & roles]
            bus = SummingBus(len(terms), term, line, self._delays.bus, dithered=name == "r")
            m.submodules[f"{name}_bus"] = buses[name] = bus
            m.d.comb += bus.valid.eq(delayed(m, f"{name}_busy", beat.running & busy, SENT))
            m.d.comb += [port.eq(each) for port, each in zip(bus.terms, terms, strict=True)]
            m.d.comb += [getattr(element, name).eq(bus.line) for element in elements]
            clipped.append(bus.saturated)

        zw, noise = buses["zw"], Signal(DITHER_BITS, reset_less=True)
        with m.If(zw.line_valid):
            m.d.sync += noise.eq(Mux(timing["hear_first"], 0, noise) + magnitude(zw.line))
        m.d.comb += buses["r"].dither.eq(noise[::-1])

        outputs = [element for plays, element in played if Role.OUTPUT in plays]
        reading = self._output_interface(m, timing, outputs)
        peeks = [element.peek for plays, element in played if plays & SENDERS]
        depth = tree_depth(len(clipped), FAN_IN)
        m.d.comb += [
            self.access.peek.eq(or_tree(m, "peek", peeks, self._gather, FAN_IN)),
            self.access.settled.eq(beat.settled & ~reading),
            self.saturations.eq(adder_tree(m, "clipped", clipped, depth, FAN_IN, reset=True)),
        ]
        return m

    def _elements(
        self, m: Module, timing: dict[str, Signal], state_element: Value
    ) -> list[Element]:
        spec, pool = self._spec, self._spec.hardware.elements
        waveforms, momenta = (
            [row.tolist() for matrix in matrices for row in matrix]
            for matrices in (self._state.weights, self._state.momentum)
        )
        silent = [[0] * spec.carriers.period] * (len(self._parts) - len(waveforms))
        elements = []
        for n, (part, *memories) in enumerate(
            zip(self._parts, waveforms + silent, momenta + silent, strict=True)
        ):
            if pool:
                element = Element(spec, [*Role], [*Kind], True, *memories)
                self._rewire(m, element, n, asdict(part))
            else:
                element = Element(spec, [part.role], [part.kind], part.entropy, *memories)
                m.d.comb += [
                    getattr(element, name).eq(int(value)) for name, value in asdict(part).items()
                ]
            m.d.comb += [getattr(element, name).eq(signal) for name, signal in timing.items()]
            m.submodules[element_name(spec, n, part)] = element
            m.d.comb += element.selected.eq(register(m, f"selected{n}", state_element == n))
            wiring.connect(m, wiring.flipped(self.controls), element.controls)
            elements.append(element)
        return elements

    def _rewire(self, m: Module, element: Element, n: int, initial: dict[str, int]) -> None:
        """The registers that give a pool's element its role and its carrier."""
        for name in ("role", "tuning"):
            for each in REGISTERS[name].fields:
                port = getattr(element, each.name)
                stored = Signal(
                    port.shape(), name=f"element{n}_{each.name}", init=int(initial[each.name])
                )
                with m.If(getattr(self, name) & (self.element == n)):
                    m.d.sync += stored.eq(field(name, self.written, each.name))
                m.d.comb += port.eq(stored)

    def _state_cursor(self, m: Module) -> tuple[Value, Value]:
        """The state is each sender's waveform in turn, and senders are the first elements."""
        spec = self._spec
        senders = spec.hardware.elements or spec.elements - spec.outputs
        element = Signal(range(senders), name="state_element")
        sample = Signal(range(spec.carriers.period), name="state_sample")
        with m.If(self.access.rewind):
            m.d.sync += element.eq(0), sample.eq(0)
        with m.Elif(self.access.advance & (sample == spec.carriers.period - 1)):
            m.d.sync += element.eq(Mux(element == senders - 1, 0, element + 1)), sample.eq(0)
        with m.Elif(self.access.advance):
            m.d.sync += sample.eq(sample + 1)
        return element, sample

    def _input_interface(self, m: Module, timing: dict[str, Signal]) -> None:
        """Each word goes to the element that serves it, and waits there for its sample's turn."""
        frame, beat = self.frame, self._sequencer
        full = Signal()
        with m.If(frame.complete):
            m.d.sync += full.eq(1), beat.sample_learn.eq(frame.learn)
        with m.If(beat.take):
            m.d.sync += full.eq(0)
        m.d.sync += beat.sample_ready.eq(full & ~beat.take)
        m.d.comb += frame.room.eq(~full), timing["take"].eq(beat.take)
        for name, source in (
            ("word", "word"),
            ("word_port", "port"),
            ("is_input",) * 2,
            ("is_target",) * 2,
        ):
            m.d.sync += timing[name].eq(getattr(frame, source))

    def _time(self, m: Module, timing: dict[str, Signal], state_sample: Value) -> None:
        """Delay the sequencer's beat to the cycle in which each part of an element needs it."""
        beat, line, heard = self._sequencer, self._delays.line, self._delays.heard
        blamed = heard + R_MEETS_WAVEFORM
        learns = line - synapses.UPDATE
        tuned = line - CarrierGenerator.latency

        def history(name: str, value: Value) -> list[Value]:
            return taps(m, name, value, blamed, reset=True)

        first, last = history("first", beat.first), history("last", beat.last)
        ahead = history("ahead", Mux(beat.running & ~beat.backward, beat.focus, 0))
        back = history("back", Mux(beat.running & beat.backward, beat.focus, 0))
        firing = history("firing", Mux(beat.first, beat.firing, 0))
        plain = history("plain", ~beat.pipelined)
        sample = taps(
            m,
            "learning_sample",
            Mux(back[0].any(), beat.sample, state_sample),
            learns + synapses.WEIGHT_WRITE,
        )
        reads = learns + synapses.WEIGHT_READ
        thawed = ~self.controls.frozen
        signals = {
            "launch": first[LAUNCH],
            "send_zw": register(m, "sending", Mux(beat.running, beat.sending, 0), reset=True),
            "send_r": back[LAUNCH],
            "tune": back[0].any() | ahead[tuned].any(),
            "retune": first[0] & back[0].any() | first[tuned] & ahead[tuned].any(),
            "hear_zw": ahead[line],
            "hear_r": back[line + R_MEETS_WAVEFORM],
            "hear_first": Mux(ahead[line].any(), first[line], first[line + R_MEETS_WAVEFORM]),
            "fire": Mux(last[heard] & plain[heard], ahead[heard], 0) | firing[heard - 1],
            "teach": delayed(m, "teach", beat.last & beat.learn, heard + Activation.latency),
            "blame": Mux(last[blamed], back[blamed], 0),
            "prime": Mux(first[0], back[0] & thawed, 0),
            "update": back[learns + synapses.UPDATE] & thawed,
            "momentum_read": sample[learns],
            "weight_read": Mux(beat.running & ~beat.backward, beat.sample, sample[reads]),
            "momentum_write": sample[learns + synapses.MOMENTUM_WRITE],
            "weight_write": sample[learns + synapses.WEIGHT_WRITE],
            "alpha": self.controls.alpha,
        }
        signals |= {
            name: getattr(self.access, name)
            for name in ("store_word", "store_weight", "store_momentum")
        }
        m.d.comb += [timing[name].eq(value) for name, value in signals.items()]

    def _output_interface(
        self, m: Module, timing: dict[str, Signal], outputs: list[Element]
    ) -> Value:
        """Collect the output elements' results, one a cycle. Returns whether that is going on."""
        port, reading, learn = timing["result_port"], Signal(), Signal()
        count = self.outputs if self._spec.hardware.elements else self._spec.outputs
        last = wire(m, "last_output", port == count - 1)
        with m.If(
            delayed(m, "fired", (timing["fire"] & self._sequencer.top).any(), Activation.latency)
        ):
            m.d.sync += reading.eq(1), port.eq(0), learn.eq(timing["teach"])
        with m.Elif(reading):
            m.d.sync += reading.eq(~last), port.eq(port + 1)
        depth = self._delays.readout
        word = or_tree(m, "result", [element.result for element in outputs], depth, FAN_IN)
        result = self.result
        m.d.comb += [
            result.valid.eq(delayed(m, "reading", reading, depth)),
            result.last.eq(delayed(m, "last_output", last, depth)),
            result.learn.eq(delayed(m, "learn", learn, depth)),
            result.y.eq(word),
            result.miss.eq(word[len(result.y) :]),
        ]
        return reading
