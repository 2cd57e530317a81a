"""The lane engine: the lanes, and the one activation, δ and rate unit that they share."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import connect, flipped

from folthret.hdl import power_of_two
from folthret.hdl.activation import Activation
from folthret.hdl.arithmetic import lookup, total
from folthret.hdl.delta import Delta
from folthret.hdl.engine import choose_rate, engine_members
from folthret.hdl.lanes.array import LaneArray
from folthret.hdl.lanes.cursor import StateCursor, UnitCursor
from folthret.hdl.lanes.lane import ACCUMULATE, OPERAND
from folthret.hdl.lanes.layout import Layout
from folthret.hdl.lanes.samples import SampleBanks
from folthret.hdl.lanes.sequencer import Sequencer
from folthret.hdl.pipeline import delayed, register, taps
from folthret.hdl.ram import ram
from folthret.hdl.step import Step
from folthret.hdl.synapses import MOMENTUM_WRITE, UPDATE, WEIGHT_READ, WEIGHT_WRITE
from folthret.spec import Spec, State


class LaneEngine(wiring.Component):
    """Exact online backpropagation, with each update fused into the next sample's forward pass.

        samples ─▶ x ─────▶ ┌───────┐ ─ sums ─▶ activation ─▶ results
                   └ rate ▶ │ lanes │               │ target - y
                            └───────┘ ─ Σ w δ ────▶ δ ─▶ back to the lanes

    Cycles are counted from the sequencer's operation, as in `Synapses`.
    """

    results_in_flight = 2
    own_registers = ()

    def __init__(self, spec: Spec, state: State) -> None:
        self._spec, self._layout = spec, Layout(spec)
        self._array = LaneArray(spec, self._layout, state)
        self._op = Sequencer(self._layout)
        self._samples = SampleBanks(spec)
        kinds = {layer.kind for layer in spec.layers}
        self._activation = Activation(spec, kinds, spec.learning.loss == "cross_entropy")
        self._delta, self._step = Delta(spec), Step(spec)
        #: Until the last write has landed, and its saturation count has come round.
        self.access_latency = WEIGHT_WRITE + self._array.gather_latency + 4
        super().__init__(engine_members(spec))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.array = array = self._array
        m.submodules.sequencer = op = self._op
        m.submodules.samples = samples = self._samples
        m.submodules.activation = activation = self._activation
        m.submodules.delta_unit = delta = self._delta
        m.submodules.rate = step = self._step

        connect(m, flipped(self.frame), samples.frame)
        access = self.access
        cursor = StateCursor(m, self._layout, access.advance, access.rewind)
        clipped = [array.saturations, activation.saturated, delta.saturations, step.saturated]
        m.d.sync += self.saturations.eq(total(clipped))
        m.d.comb += [
            op.hold.eq(access.hold),
            op.sample_ready.eq(samples.ready & self.result.room),
            op.sample_learn.eq(samples.ready_learn),
            op.idle_address.eq(cursor.address),
            samples.started.eq(op.started),
            self.result.claim.eq(op.started),
            access.settled.eq(op.settled & ~samples.in_flight),
            access.peek.eq(array.peek),
            array.selected_lane.eq(cursor.lane),
            array.store_word.eq(access.store_word),
            array.store_weight.eq(access.store_weight),
            array.store_momentum.eq(access.store_momentum),
            array.alpha.eq(self.controls.alpha),
        ]

        # A hidden unit is stored at its row in the next layer, less the rows of the first layer.
        first_rows = self._spec.layers[0].rows
        depth = max(2, self._layout.rows - first_rows)
        m.submodules.hidden = hidden = ram(activation.y.shape(), depth)
        m.submodules.slopes = slopes = ram(activation.slope.shape(), depth)
        layer = taps(m, "layer", op.layer, ACCUMULATE)
        row = taps(m, "row", op.row, OPERAND + Step.latency)
        hidden_row = register(
            m, "hidden_row", Mux(op.layer == 0, 0, op.row - first_rows)[: len(op.row)]
        )
        hidden_row = taps(m, "hidden_row", hidden_row, ACCUMULATE + array.gather_latency)
        thawed = ~self.controls.frozen.bit_select(op.layer, 1)

        self._drive_lanes(m, layer, thawed)
        self._feed_signals(m, hidden.read_port(), [None, *hidden_row], layer, row, thawed)
        self._activate(m, hidden.write_port(), slopes.write_port())
        self._blame(m, slopes.read_port(), [None, *hidden_row])
        self._return_deltas(m)
        return m

    def _drive_lanes(self, m: Module, layer: list[Value], thawed: Value) -> None:
        op, array = self._op, self._array
        address = taps(m, "address", op.address, WEIGHT_WRITE)
        tail = lookup(layer[ACCUMULATE], [place.tail for place in self._layout.placements])
        m.d.comb += [
            array.slot.eq(op.slot),
            array.momentum_read.eq(op.address),
            # A backward operation updates nothing, so it skips ahead to the weight's read.
            array.weight_read.eq(Mux(op.backward, op.address, address[WEIGHT_READ])),
            array.backward.eq(delayed(m, "joined", op.backward, OPERAND - WEIGHT_READ)),
            array.update.eq(delayed(m, "update", op.update & thawed, UPDATE)),
            array.momentum_write.eq(address[MOMENTUM_WRITE]),
            array.weight_write.eq(address[WEIGHT_WRITE]),
            array.accumulate.eq(delayed(m, "forward", op.forward, ACCUMULATE)),
            array.dump.eq(delayed(m, "dump", op.forward & op.last_row, ACCUMULATE)),
            array.dump_lanes.eq(
                Mux(delayed(m, "last_group", op.last_group, ACCUMULATE), tail, self._layout.lanes)
            ),
        ]

    def _feed_signals(
        self,
        m: Module,
        hidden: Any,
        hidden_row: list[Value],
        layer: list[Value],
        row: list[Value],
        thawed: Value,
    ) -> None:
        """Broadcast each row's x, and keep its step for the update in the next pass."""
        op, array, samples, step = self._op, self._array, self._samples, self._step
        is_bias = taps(m, "is_bias", op.last_row, OPERAND)
        read = OPERAND - 2
        # A block RAM is slow to answer, so an input is read a cycle early and goes to a register.
        x = Mux(layer[read + 1] == 0, register(m, "input_word", samples.input_word), hidden.data)
        x = register(m, "x", Mux(is_bias[read + 1], self._spec.drive_word, x)[: len(array.x)])
        m.d.comb += [
            # The bank changes a cycle before the sample's first operation.
            samples.input_bank.eq(delayed(m, "bank", samples.started_bank, read)),
            samples.input_port.eq(row[read - 1]),
            hidden.addr.eq(hidden_row[read]),
            array.x.eq(x),
        ]

        m.submodules.steps = steps = ram(array.step.shape(), self._layout.rows)
        write, old = steps.write_port(), steps.read_port()
        # Only a layer's last group may replace the steps, as the others still need the old ones.
        keep = op.forward & op.learn & op.last_group & thawed
        choose_rate(m, step, self.controls, is_bias[OPERAND], layer[OPERAND] == 0)
        is_coded = self._spec.hardware.update == "shift"
        m.d.comb += [
            step.valid.eq(delayed(m, "keep_step", keep, OPERAND)),
            step.x.eq(x),
            write.en.eq(step.done),
            write.addr.eq(row[OPERAND + step.latency]),
            write.data.eq(power_of_two.sign_and_size(step.step) if is_coded else step.step),
            old.addr.eq(op.row),
            # A lane that multiplies has this register for itself.
            array.step.eq(register(m, "old_step", old.data) if is_coded else old.data),
        ]

    def _activate(self, m: Module, hidden: Any, slopes: Any) -> None:
        """Take the sums as they leave the lanes; keep hidden units, and send outputs on."""
        spec, array, samples, activation = self._spec, self._array, self._samples, self._activation
        top = len(spec.layers) - 1
        unit = UnitCursor(m, "sum", self._layout, range(top + 1), array.sum_valid)
        is_output = taps(m, "is_output", array.sum_valid & (unit.turn == top), activation.latency)
        is_hidden = taps(m, "is_hidden", array.sum_valid & (unit.turn != top), activation.latency)
        ends_layer = taps(m, "ends_layer", unit.ends_layer, activation.latency)
        m.d.comb += [
            activation.valid.eq(array.sum_valid),
            activation.u.eq(array.sum),
            activation.kind.eq(lookup(unit.turn, [layer.kind for layer in spec.layers])),
            activation.entropy.eq((unit.turn == top) & (spec.learning.loss == "cross_entropy")),
            # The sequencer is told early, as its operation reads x some cycles after it is issued.
            self._op.activation_done.eq(is_hidden[1]),
        ]

        place = Signal.like(hidden.addr, name="hidden_place")
        with m.If(is_output[-1]):
            m.d.sync += place.eq(0)
        with m.Elif(is_hidden[-1]):
            m.d.sync += place.eq(place + 1 + ends_layer[-1])
        for port, word in ((hidden, activation.y), (slopes, activation.slope)):
            m.d.comb += port.en.eq(is_hidden[-1]), port.addr.eq(place), port.data.eq(word)

        early = activation.latency - 2
        with m.If(is_output[early]):
            m.d.sync += samples.target_port.eq(Mux(ends_layer[early], 0, samples.target_port + 1))
        target = register(m, "target", samples.target_word)
        m.d.comb += samples.finished.eq(is_output[early] & ends_layer[early])
        m.d.sync += [
            self.result.valid.eq(is_output[-1]),
            self.result.last.eq(ends_layer[-1]),
            self.result.y.eq(activation.y),
            self.result.miss.eq(target - activation.compared),
            self.result.learn.eq(delayed(m, "learn", samples.finishing_learn, 2)),
        ]

    def _blame(self, m: Module, slopes: Any, hidden_row: list[Value]) -> None:
        """Add up each hidden unit's Σ w δ over the groups, and give the δ unit its errors."""
        op, array, delta, result = self._op, self._array, self._delta, self.result
        arrives = 1 + ACCUMULATE - WEIGHT_READ + array.gather_latency
        blame = Signal.like(delta.blame, name="blame", reset_less=True)
        first = delayed(m, "first_group", op.first_group, arrives)
        with m.If(delayed(m, "backward", op.backward, arrives)):
            m.d.sync += blame.eq(Mux(first, 0, blame) + array.products)
        is_output = result.valid & result.learn
        # Only a row's last group takes the δ unit: the first may run while outputs still need it.
        *_, completes, is_hidden = taps(m, "blamed", op.backward & op.last_group, arrives + 1)
        slope = Mux(completes, slopes.data, self._activation.slope)
        m.d.comb += [
            slopes.addr.eq(hidden_row[arrives - 1]),
            delta.valid.eq(is_output | is_hidden),
            delta.is_output.eq(is_output),
            delta.miss.eq(result.miss),
            delta.blame.eq(blame),
            delta.slope.eq(register(m, "slope", slope)),
        ]

    def _return_deltas(self, m: Module) -> None:
        """Write each δ to its unit's lane: those of the outputs first, then layer by layer back."""
        array, delta = self._array, self._delta
        word, valid = delta.delta, delta.done
        if self._spec.hardware.update == "shift":
            code = power_of_two.encoded(m, word)
            word = Cat(delayed(m, "delta_word", word, power_of_two.ENCODE_LATENCY), code)
            valid = delayed(m, "delta_valid", valid, power_of_two.ENCODE_LATENCY)
        unit = UnitCursor(m, "delta", self._layout, range(len(self._spec.layers))[::-1], valid)
        m.d.comb += [
            array.delta_write.eq(valid),
            array.delta.eq(word),
            array.delta_slot.eq(unit.slot),
            array.delta_lane.eq(unit.lane),
            self._op.deltas_done.eq(valid & unit.ends_group),
        ]
