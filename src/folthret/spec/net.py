"""`Spec`: the one description of a net from which model, hardware and driver are all made."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from types import MappingProxyType
from typing import Any

from folthret.errors import FolthretError
from folthret.spec import limits
from folthret.spec.carriers import CarrierPlan
from folthret.spec.controls import Controls, RealRates
from folthret.spec.defaults import learning_defaults, network_defaults
from folthret.spec.fixed import Array, Format, ceil_log2
from folthret.spec.formats import Formats
from folthret.spec.settings import FormatSettings, Hardware, Learning, Network
from folthret.spec.transfer import Kind, Transfer, centre

Values = Mapping[str, Any]
_NOTHING: Values = MappingProxyType({})


@dataclass(frozen=True)
class Layer:
    """A layer of weights and the units that it feeds."""

    inputs: int
    units: int
    kind: Kind
    #: How many units come before this layer; in a Folthret its carriers start one later.
    first_unit: int

    @property
    def rows(self) -> int:
        """Connections of one unit: its weights, and then its bias."""
        return self.inputs + 1


@dataclass(frozen=True)
class Spec:
    """A frozen, validated net. `Spec.create` makes one from plain settings."""

    inputs: int
    outputs: int
    network: Network = field(default_factory=Network)
    learning: Learning = field(default_factory=Learning)
    pins: FormatSettings = field(default_factory=FormatSettings)
    hardware: Hardware = field(default_factory=Hardware)

    def __post_init__(self) -> None:
        limits.check(self)

    @classmethod
    def create(
        cls,
        inputs: int,
        outputs: int,
        *,
        rows: int = 256,
        regression: bool = False,
        network: Values = _NOTHING,
        learning: Values = _NOTHING,
        formats: Values = _NOTHING,
        hardware: Values = _NOTHING,
    ) -> "Spec":
        """Take the sections of a configuration; what they leave out follows from the data's shape.

        `Spec.create(**spec.to_dict())` gives `spec` again.
        """
        limits.check_ends(inputs, outputs)
        net = Network.from_dict({**network_defaults(inputs, outputs, regression), **network})
        return cls(
            inputs,
            outputs,
            net,
            Learning.from_dict(
                {**learning_defaults(inputs, rows, net, learning.get("loss")), **learning}
            ),
            FormatSettings.from_dict(formats),
            Hardware.from_dict(hardware),
        )

    def to_dict(self) -> dict[str, Any]:
        sections = (self.network, self.learning, self.pins, self.hardware)
        ends: dict[str, Any] = {"inputs": self.inputs, "outputs": self.outputs}
        return ends | {section.title: section.to_dict() for section in sections}

    def changed(self, **sections: Values) -> "Spec":
        """A copy with other settings, as in `spec.changed(network={"k": 4})`."""
        values = self.to_dict()
        for name, settings in sections.items():
            values[name] |= settings
        return Spec.create(**values)

    def rewired(self, other: "Spec") -> "Spec":
        """The net `other` as it runs on this Folthret pool, with the pool's formats and period."""
        if self.hardware.elements is None:
            raise FolthretError("only a pool can be rewired; set hardware.elements to build one")
        net = replace(other, hardware=self.hardware, pins=FormatSettings(**self.all_pins()))
        if net.core_id != self.core_id:
            raise FolthretError(
                "a pool's tables fix network.k, gain, offset and bias_drive; this net has others"
            )
        return net

    # Shape

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.inputs, *self.network.hidden, self.outputs)

    @cached_property
    def layers(self) -> tuple[Layer, ...]:
        names = self.network.activation * len(self.network.hidden)
        names = (*names[: len(self.network.hidden)], self.network.output)
        return tuple(
            Layer(inputs, units, Kind[names[n].upper()], sum(self.sizes[1 : n + 1]))
            for n, (inputs, units) in enumerate(pairwise(self.sizes))
        )

    @property
    def connections(self) -> int:
        """Weights and biases."""
        return sum(layer.rows * layer.units for layer in self.layers)

    @property
    def is_folthret(self) -> bool:
        return self.hardware.architecture == "folthret"

    @property
    def state_shapes(self) -> tuple[tuple[int, int], ...]:
        """For each layer: (unit, input) weights, or a Folthret's (sender, sample) waveforms."""
        if self.is_folthret:
            return tuple((layer.rows, self.carriers.period) for layer in self.layers)
        return tuple((layer.units, layer.rows) for layer in self.layers)

    @property
    def stored_weights(self) -> int:
        """Weights and biases, or the samples of a Folthret's waveforms."""
        return sum(rows * columns for rows, columns in self.state_shapes)

    @property
    def state_words(self) -> int:
        """Weights and momenta, as the `state` register counts them."""
        return 2 * self.stored_weights

    @cached_property
    def lanes(self) -> int:
        """The lanes that are built: `hardware.lanes`, less any that would not save a cycle."""
        groups = [math.ceil(layer.units / self.hardware.lanes) for layer in self.layers]
        return max(math.ceil(each.units / n) for each, n in zip(self.layers, groups, strict=True))

    @property
    def elements(self) -> int:
        """The Folthret elements that this net uses: inputs, biases and units."""
        return sum(self.sizes) + len(self.layers)

    @cached_property
    def carriers(self) -> CarrierPlan:
        count = sum(self.sizes[1:])
        # A pool keeps a carrier for every element but one input and one bias.
        room = self.hardware.elements - 2 if self.hardware.elements else count
        period = self.hardware.period or CarrierPlan.shortest_period(room) + 1
        return CarrierPlan(
            count, period, self.pins.carrier_bits or max(16, self.formats.signal.bits)
        )

    def band(self, layer: Layer) -> Array:
        """The exact carriers of a layer's units, one a row."""
        return self.carriers.waves[layer.first_unit : layer.first_unit + layer.units]

    # Scale

    @property
    def input_k(self) -> float:
        return self.network.input_k or self.network.k

    @property
    def drive(self) -> float:
        """The constant signal that hardware multiplies a stored bias by.

        A bias that is driven by 1 is stored like a weight all the same, with its binary point
        moved by the power of two nearest above k.
        """
        k = self.network.k
        return k if self.network.bias_drive == "k" else 2.0 ** ceil_log2(k)

    @property
    def bias_unit(self) -> float:
        """A bias is this many times the value that its word has in the weight format."""
        return 1.0 if self.network.bias_drive == "k" else self.drive

    @property
    def output_centre(self) -> float:
        """Targets and outputs are k times their centred values, plus this."""
        return centre(self.network, self.layers[-1].kind)

    @property
    def target_amplitude(self) -> float:
        """Class targets for k = 1. Squared error keeps them off the sigmoid's flat ends."""
        return 0.5 if self.learning.loss == "cross_entropy" else 0.4

    def initial_widths(self, layer: int) -> tuple[float, float]:
        """A layer's weights and biases are drawn from ± these."""
        width, net = self.learning.init_width, self.network
        if self.learning.scaling != "equivalent":
            return width, width
        width *= net.gain
        sender_k = net.k if layer else self.input_k
        return width / sender_k, width / (net.k if net.bias_drive == "k" else 1)

    @property
    def widest_initial_weight(self) -> float:
        weight, bias = self.initial_widths(0)
        return max(weight, self.initial_widths(1)[0], bias / self.bias_unit)

    @cached_property
    def rates(self) -> RealRates:
        """The exact rates after scaling. `controls.rates` are those that fixed point uses."""
        return RealRates.scaled(self.network, self.learning)

    @cached_property
    def controls(self) -> Controls:
        return Controls.nearest(self.rates, self.learning.frozen)

    # Fixed point

    @cached_property
    def formats(self) -> Formats:
        return Formats.derive(self)

    @property
    def table_bits(self) -> int:
        """Address bits of the sigmoid table. A linear output passes its steps on, so gets more."""
        finest = 12 if self.network.output == "linear" else 9
        signal_bits = self.formats.signal.bits
        return self.pins.table_bits or min(signal_bits, finest + max(0, signal_bits - 16), 14)

    def all_pins(self) -> dict[str, int]:
        """The `[formats]` settings that would fix every word as it is."""
        pins = self.formats.as_pins() | {"table_bits": self.table_bits}
        return pins | {"carrier_bits": self.carriers.bits} if self.is_folthret else pins

    @cached_property
    def transfer(self) -> Transfer:
        return Transfer.derive(self.network, self.formats, self.table_bits)

    @property
    def stream_bits(self) -> int:
        """TDATA of both streams: a signal word, sign-extended to whole bytes."""
        return 8 * math.ceil(self.formats.signal.bits / 8)

    @property
    def drive_word(self) -> int:
        return self.formats.signal.word(self.drive)

    @property
    def step_shifts(self) -> tuple[int, int]:
        """What the formats add to the shift of η, and to that of μ."""
        shift = self.formats.signal.frac - self.formats.step.frac
        return shift, shift + 2 * ceil_log2(self.bias_unit)

    @property
    def feedback(self) -> Format:
        """The format in which errors travel back to the weights: δ, or a Folthret's R."""
        return self.formats.r if self.is_folthret else self.formats.delta

    @property
    def update_shift(self) -> int:
        """The right shift from feedback × step to a weight."""
        return self.feedback.frac + self.formats.step.frac - self.formats.weight.frac

    @cached_property
    def sum(self) -> Format:
        """A unit's sum u. It is exact and cannot overflow."""
        if self.is_folthret:
            return _sum_of_products(self.formats.zw, self.carriers.format, self.carriers.period)
        terms = max(layer.rows for layer in self.layers)
        return _sum_of_products(self.formats.operand, self.formats.signal, terms)

    @cached_property
    def error_sum(self) -> Format:
        """A hidden unit's Σ w δ. It is exact and cannot overflow."""
        terms = self.carriers.period if self.is_folthret else max(self.sizes[2:], default=1)
        return _sum_of_products(self.formats.operand, self.feedback, terms)

    @cached_property
    def core_id(self) -> int:
        """32 bits that tell cores apart by what they compute, not by their rates or weights."""
        net, pool = self.network, self.hardware.elements
        shape = pool or (self.sizes, [int(layer.kind) for layer in self.layers], self.learning.loss)
        sampling = (self.carriers.period, self.carriers.bits) if self.is_folthret else None
        scale = (net.k, net.gain, net.offset, net.bias_drive, self.table_bits)
        words = sorted(self.formats.as_pins().items())
        text = repr((shape, sampling, scale, words, self.hardware.update))
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "little")

    def __str__(self) -> str:
        return "-".join(map(str, self.sizes))


def _sum_of_products(a: Format, b: Format, terms: int) -> Format:
    # The product of the two lowest words is the largest, 2^(a.bits + b.bits - 2).
    return Format(a.bits + b.bits - 1 + terms.bit_length(), a.frac + b.frac)
