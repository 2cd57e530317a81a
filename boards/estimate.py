"""What a core will use of an FPGA, worked out in a moment and with no tools."""

import math
from collections import Counter
from typing import NamedTuple

from amaranth.utils import ceil_log2

from folthret.boards.families import Family, Ram
from folthret.hdl import power_of_two
from folthret.hdl.lanes.layout import Layout
from folthret.spec import Spec

#: Logic cells on an ECP5 with the default formats, without memories; fitted to measured builds.
_LINK_LUTS, _SHARED_LUTS, _LANE_LUTS, _SHIFTER_LUTS = 700, 1750, 450, 70
_SENDER_LUTS, _RECEIVER_LUTS = 690, 400
#: What Yosys reckons for a bit of ROM in logic, and for a multiplexer's input.
_ROM_BIT_COST, _MUX_COST = 1 / 16, 1 / 2


class Use(NamedTuple):
    """`luts` is rough; the others follow the tools' own rules."""

    luts: int
    dsps: int
    brams: int


class _Memory(NamedTuple):
    depth: int
    width: int
    is_rom: bool = False
    in_block: bool = False


class _Parts(NamedTuple):
    luts: float
    multipliers: Counter[tuple[int, int]]
    memories: Counter[_Memory]


def estimate(spec: Spec, family: Family) -> Use:
    """The core and the link, without the memory for jobs."""
    parts = _folthret(spec, family) if spec.is_folthret else _lanes(spec)
    dsps = sum(n * _dsps(operands, family) for operands, n in parts.multipliers.items())
    scale = (spec.formats.weight.bits + spec.formats.signal.bits) / 40
    luts, brams = (_LINK_LUTS + parts.luts * scale) * family.logic_factor, 0
    for memory, count in parts.memories.items():
        cells, blocks = _place(memory, family)
        luts, brams = luts + count * cells, brams + count * blocks
    return Use(round(luts), dsps, brams)


def _lanes(spec: Spec) -> _Parts:
    formats, layout, lanes = spec.formats, Layout(spec), spec.lanes
    signal, delta, shifts = formats.signal.bits, formats.delta.bits, spec.hardware.update == "shift"
    multipliers = Counter([(formats.error.bits, formats.slope.bits)])
    multipliers[formats.operand.bits, max(signal, delta)] += lanes
    multipliers[delta, formats.step.bits] += 0 if shifts else lanes
    hidden = layout.rows - spec.layers[0].rows
    memories = Counter(
        [
            _Memory(2 << ceil_log2(spec.inputs), signal),
            _Memory(2 << ceil_log2(spec.outputs), signal),
            _Memory(hidden, signal),
            _Memory(hidden, formats.slope.bits),
            _Memory(layout.rows, formats.step.bits + shifts),
            *_results(spec),
            *_sigmoid(spec, any(layer.kind.is_sigmoid for layer in spec.layers)),
            *_synapses(spec, layout.depth) * lanes,
            *[_Memory(layout.slots, delta + shifts * power_of_two.code_bits(delta))] * lanes,
        ]
    )
    return _Parts(
        _SHARED_LUTS + lanes * (_LANE_LUTS + shifts * _SHIFTER_LUTS), multipliers, memories
    )


def _folthret(spec: Spec, family: Family) -> _Parts:
    formats, carriers, pool = spec.formats, spec.carriers, spec.hardware.elements
    hidden = pool or sum(spec.network.hidden)
    sources, outputs = (0, 0) if pool else (spec.inputs + len(spec.layers), spec.outputs)
    senders, receivers = hidden + sources, hidden + outputs
    signal, delta, shape = formats.signal.bits, formats.delta.bits, formats.operand.bits
    either = max(shape, carriers.bits)
    multipliers = Counter[tuple[int, int]]()
    for operands, count in (
        ((spec.feedback.bits, formats.step.bits), senders),
        ((formats.error.bits, formats.slope.bits), receivers),
        ((max(signal, delta), either), hidden),
        ((formats.zw.bits, either), hidden),
        ((signal, shape), sources),
        ((max(signal, delta), carriers.bits), outputs),
        ((formats.zw.bits, carriers.bits), outputs),
    ):
        multipliers[operands] += count
    tables = [
        table
        for layer in spec.layers
        for table in _sigmoid(spec, layer.kind.is_sigmoid) * layer.units
    ]
    memories = Counter(
        [
            *_results(spec),
            *_synapses(spec, carriers.period) * senders,
            *(_sigmoid(spec, True) * pool if pool else tables),
            *[_Memory(carriers.phases, carriers.bits, True, family.sines_in_blocks)] * receivers,
        ]
    )
    luts = _SHARED_LUTS + senders * _SENDER_LUTS + receivers * _RECEIVER_LUTS
    return _Parts(luts, multipliers, memories)


def _synapses(spec: Spec, depth: int) -> list[_Memory]:
    return [_Memory(depth, each.bits) for each in (spec.formats.weight, spec.formats.momentum)]


def _results(spec: Spec) -> list[_Memory]:
    return [_Memory(2 * spec.outputs - 1, bits) for bits in (spec.formats.signal.bits, 1)]


def _sigmoid(spec: Spec, is_used: bool) -> list[_Memory]:
    if not (is_used or spec.learning.loss == "cross_entropy"):
        return []
    columns = spec.transfer.values, spec.transfer.slopes
    width = sum(int(column.max()).bit_length() for column in columns)
    return [_Memory(len(columns[0]), width, is_rom=True)]


def _dsps(operands: tuple[int, int], family: Family) -> int:
    """Yosys cuts a wide operand into pieces, and gives those of a single bit to logic."""
    pairs = zip(sorted(operands, reverse=True), family.multiplier_bits, strict=True)
    return math.prod(max(1, math.ceil((bits - 1) / most)) for bits, most in pairs)


def _place(memory: _Memory, family: Family) -> tuple[float, int]:
    """The logic cells and block RAMs of the choice that costs Yosys least."""
    bits = memory.depth * memory.width
    options = [(bits * _ROM_BIT_COST, bits / 10, 0) if memory.is_rom else (bits, 1.7 * bits, 0)]
    cost, blocks, muxes = _tile(memory, family.block_ram)
    if memory.in_block:
        return muxes, blocks
    options.append((cost, muxes, blocks))
    if family.lut_ram and not memory.is_rom:
        cost, blocks, muxes = _tile(memory, family.lut_ram)
        options.append((cost, 6 * blocks + muxes, 0))
    return min(options)[1:]


def _tile(memory: _Memory, ram: Ram) -> tuple[float, int, float]:
    """The cost, blocks and multiplexers of the best shape. Stacked parts may share a block."""
    options = []
    for depth, width, byte in ram.shapes:
        stacked, byte = math.ceil(memory.depth / depth), 1 if memory.is_rom else byte
        blocks = math.ceil(stacked * math.ceil(memory.width / byte) * byte / width)
        muxes = _MUX_COST * max(0, stacked - 1) * memory.width
        options.append((blocks * ram.cost + muxes, blocks, muxes))
    return min(options)
