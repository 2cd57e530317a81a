"""Learning: Δw = η x δ + α Δw, where a Folthret has the line R in the place of δ."""

from folthret.pymodel.arithmetic import clipped, rounded
from folthret.pymodel.blocks import WIDTH, Record, load, places, spread, store, total, where, wide
from folthret.pymodel.compiler import equation
from folthret.pymodel.layout import Net
from folthret.pymodel.matrix import add_outer
from folthret.spec.fixed import Array


@equation
def set_steps(net: Net, layer: Record) -> None:
    """η x for each input, and μ times the drive for the bias."""
    for i in range(0, layer.inputs + 1, WIDTH):
        x = wide(load(net.signals, layer.x_at + i))
        step = rounded(x * layer.eta_mantissa, layer.step.shift)
        step = where(places() == layer.inputs - i, layer.bias_step, step)
        store(net.steps, i, clipped(step, layer.step))


@equation
def count_lost(net: Net, layer: Record, feedback: Array, at: int, count: int) -> None:
    """Count the updates with x δ ≠ 0, and those that change nothing once rounded."""
    tried = made = 0
    for i in range(layer.inputs + 1):
        if net.signals[layer.x_at + i] != 0:
            for j in range(0, count, WIDTH):
                delta = load(feedback, at + j)
                tried += total(delta != 0)
                made += total(rounded(delta * spread(net.steps, i), layer.v.shift) != 0)
    layer.updates += tried
    layer.lost_updates += tried - made


@equation
def update(net: Net, layer: Record, feedback: Array, at: int) -> None:
    """Teach a layer, from its inputs and from the feedback that starts at `at`."""
    set_steps(net, layer)
    layer.lessons += 1
    if layer.is_by_unit:
        down, down_at, across, across_at = feedback, at, net.steps, 0
    else:
        down, down_at, across, across_at = net.steps, 0, feedback, at
    add_outer(net, layer, down, down_at, across, across_at)
    if layer.is_surveyed:
        count = layer.matrix.rows if layer.is_by_unit else layer.matrix.columns
        count_lost(net, layer, feedback, at, count)
