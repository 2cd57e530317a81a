"""Plain backpropagation, which the lane core computes however many lanes it has."""

from folthret.pymodel.activation import activate, blame
from folthret.pymodel.arithmetic import first, power_of_two
from folthret.pymodel.blocks import WIDTH, load, store
from folthret.pymodel.compiler import equation
from folthret.pymodel.layout import Net
from folthret.pymodel.matrix import row_dots, row_sums
from folthret.pymodel.update import update


@equation
def forward(net: Net) -> None:
    """u = w·x and y = f(u), layer by layer."""
    for n in range(len(net.layers)):
        layer = net.layers[n]
        for j in range(0, layer.units, WIDTH):
            if layer.is_by_unit:
                u = row_dots(net.weights, layer.matrix, net.signals, layer.x_at, j, layer.units)
            else:
                u = row_sums(net.weights, layer.matrix, net.signals, layer.x_at, j)
            activate(net, layer, net.signals, j, u)


@equation
def pass_back(net: Net, n: int) -> None:
    """e = Σ_j w_j δ_j for the units that feed layer `n`."""
    layer = net.layers[n]
    for i in range(0, layer.inputs, WIDTH):
        if layer.is_by_unit:
            e = row_sums(net.weights, layer.matrix, net.deltas, layer.y_at, i)
            e = first(e, layer.inputs - i)
        else:
            e = row_dots(net.weights, layer.matrix, net.deltas, layer.y_at, i, layer.inputs)
        blame(net, net.layers[n - 1], i, e)


@equation
def backward(net: Net) -> None:
    """From the outputs' δ down, pass the error through each layer and then update it."""
    for n in range(len(net.layers) - 1, -1, -1):
        layer = net.layers[n]
        if n:
            pass_back(net, n)
        if layer.learns_by_shift:
            for at in range(layer.y_at, layer.y_at + layer.units, WIDTH):
                store(net.deltas, at, power_of_two(load(net.deltas, at)))
        if not layer.is_frozen:
            update(net, layer, net.deltas, layer.y_at)
