"""A block of units: y = k f(u/G) + o on the way forward, and δ = f'(u) e on the way back."""

from folthret.pymodel.arithmetic import clipped, first, narrowed, rounded, then_drive
from folthret.pymodel.blocks import Block, Record, exp, load, lookup, store, where, wide, zeros
from folthret.pymodel.compiler import equation, unless_real
from folthret.pymodel.layout import SLOPE_BITS, Net
from folthret.spec.fixed import Array


def _sigmoid_real(u: Block, table: Array, layer: Record, count: int) -> tuple[Block, Block]:
    f = 1 / (1 + exp(abs(u) * (-1 / layer.gain))) - 0.5
    return where(u < 0, 0 - f, f) * layer.k, (0.25 - f * f) * layer.unit_slope


@unless_real(_sigmoid_real)
def sigmoid(u: Block, table: Array, layer: Record, count: int) -> tuple[Block, Block]:
    """k f_B(u/G) and its slope, which the table holds side by side for u >= 0."""
    index, last = rounded(abs(u), layer.index_shift), len(table) - 1
    entry = lookup(table, where(index > last, last, index), count)
    value = entry >> SLOPE_BITS
    return where(u < 0, 0 - value, value), entry & ((1 << SLOPE_BITS) - 1)


@equation
def ramp(u: Block, layer: Record) -> tuple[Block, Block]:
    """(k/G) u and its slope; a ReLU has neither unless u > 0."""
    slope = zeros(u) + layer.unit_slope
    if layer.is_rectified:
        u, slope = where(u > 0, u, 0), where(u > 0, slope, 0)
    return rounded(u * layer.gain_mantissa, layer.y.shift), slope


@equation
def activate(net: Net, layer: Record, signals: Array, unit: int, u: Block) -> None:
    """Set the outputs and slopes of the block that starts at `unit`, from its sums."""
    count = layer.units - unit
    y = slope = clipped(u, layer.u)
    if layer.is_sigmoid or layer.has_cross_entropy:
        y, slope = sigmoid(u, net.table, layer, count)
    if layer.has_cross_entropy:
        store(signals, layer.compared_at + unit, y + layer.centre)
        slope = zeros(u) + layer.unit_slope
    if not layer.is_sigmoid:
        y, slope = ramp(u, layer)
    y = clipped(first(y + layer.centre, count), layer.y)
    store(signals, layer.y_at + unit, then_drive(y, count, layer))
    store(net.slopes, layer.y_at + unit, slope)


@equation
def blame(net: Net, layer: Record, unit: int, e: Block) -> None:
    """Set δ = f'(u) e for the block that starts at `unit`, from its exact errors."""
    at = layer.y_at + unit
    product = narrowed(e, layer.e) * wide(load(net.slopes, at))
    store(net.deltas, at, narrowed(product, layer.delta))
