"""The ends of a net, and the loop that takes rows through it. Rows lie end to end, unpadded."""

from collections.abc import Callable

from folthret.pymodel.activation import blame
from folthret.pymodel.arithmetic import clipped, first, load_first, then_drive
from folthret.pymodel.blocks import WIDTH, Record, largest, load, store, total
from folthret.pymodel.compiler import equation
from folthret.pymodel.layout import Net
from folthret.spec.fixed import Array

Pass = Callable[[Net], None]
Replay = Callable[[Net, Array, Array, Array, Array, float], int]


@equation
def present(layer: Record, signals: Array, inputs: Array, row: int) -> None:
    """Make a row the inputs of the first layer."""
    for i in range(0, layer.inputs, WIDTH):
        x = load_first(inputs, row * layer.inputs + i, layer.inputs - i)
        store(signals, layer.x_at + i, then_drive(clipped(x, layer.x), layer.inputs - i, layer))


@equation
def collect(layer: Record, signals: Array, outputs: Array, row: int) -> None:
    """Make the outputs of the last layer a row."""
    for j in range(layer.units):
        outputs[row * layer.units + j] = signals[layer.y_at + j]


@equation
def compare(net: Net, layer: Record, targets: Array, row: int, counters: Record) -> None:
    """e = target - y for the last layer."""
    for j in range(0, layer.units, WIDTH):
        target = load_first(targets, row * layer.units + j, layer.units - j)
        e = target - first(load(net.signals, layer.compared_at + j), layer.units - j)
        blame(net, layer, j, e)
        counters.error_sum += total(abs(e))
        counters.worst_error = max(counters.worst_error, largest(abs(e)))


@equation
def saturations(net: Net) -> int:
    """All that the gauges have ever counted."""
    count = 0
    for n in range(len(net.layers)):
        each = net.layers[n]
        for gauge in (each.zw, each.y, each.e, each.delta, each.r, each.step, each.v, each.w):
            count += gauge.saturations
    return count


def replayer(forward: Pass, backward: Pass) -> Replay:
    """The epoch loop around the two passes of an architecture."""

    def replay(
        net: Net, inputs: Array, targets: Array, outputs: Array, history: Array, tolerance: float
    ) -> int:
        """Fill `history` an epoch at a time, up to one within `tolerance`; return how many.

        With no `targets` the net only infers, and with no `outputs` it keeps none.
        """
        head, tail = net.layers[0], net.layers[len(net.layers) - 1]
        for epoch in range(len(history)):
            counters = history[epoch]
            counters.saturations = -saturations(net)
            for row in range(len(inputs) // head.inputs):
                present(head, net.signals, inputs, row)
                forward(net)
                if len(outputs):
                    collect(tail, net.signals, outputs, row)
                if len(targets):
                    compare(net, tail, targets, row, counters)
                    backward(net)
                    counters.steps += 1
            counters.saturations += saturations(net)
            if counters.worst_error < tolerance:
                return epoch + 1
        return len(history)

    return replay
