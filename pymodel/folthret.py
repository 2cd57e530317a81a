"""Yokoi's Folthret, a period of the lines ZW and R at a time.

A layer's matrix holds a waveform F_w for each sender, and its band the carrier c_D of each unit.
"""

from folthret.pymodel.activation import activate, blame
from folthret.pymodel.arithmetic import dithered, narrowed
from folthret.pymodel.blocks import WIDTH, Record, load, store, total, wide, zeros
from folthret.pymodel.compiler import equation
from folthret.pymodel.layout import Net
from folthret.pymodel.matrix import row_dots, row_sums
from folthret.pymodel.streams import collect, present
from folthret.pymodel.update import update
from folthret.spec.fixed import Array


@equation
def silence(net: Net) -> None:
    """Take every sender off the line."""
    for t in range(0, len(net.line), WIDTH):
        store(net.line, t, zeros(net.line))


@equation
def send(net: Net, layer: Record, signals: Array) -> None:
    """Add Σ z F_w over a layer's senders to the line."""
    for t in range(0, len(net.line), WIDTH):
        sent = row_sums(net.weights, layer.matrix, signals, layer.x_at, t)
        store(net.line, t, load(net.line, t) + sent)


@equation
def carry(net: Net, gauge: Record) -> None:
    """Narrow the line's exact sums to one period of a bus, and record it if there is a tape."""
    gauge.periods += 1
    for t in range(0, len(net.line), WIDTH):
        samples = narrowed(load(net.line, t), gauge)
        store(net.bus, t, samples)
        if len(net.tape):
            store(net.tape, net.tape_end[0], samples)
            net.tape_end[0] += WIDTH


@equation
def receive(net: Net, layer: Record, signals: Array) -> None:
    """u = <ZW, c_D> and z = f(u) for a layer's units."""
    for j in range(0, layer.units, WIDTH):
        u = row_dots(net.carriers, layer.band, net.bus, 0, j, layer.units)
        activate(net, layer, signals, j, u)


@equation
def forward(net: Net) -> None:
    """One period for each layer. The layers before it stay on ZW."""
    silence(net)
    for n in range(len(net.layers)):
        layer = net.layers[n]
        send(net, layer, net.signals)
        carry(net, layer.zw)
        receive(net, layer, net.signals)


@equation
def backward(net: Net) -> None:
    """One period for each layer: its units put Σ r c_D on R, and its senders learn from that."""
    sizes = zeros(net.bus)
    for t in range(0, len(net.bus), WIDTH):
        sizes += abs(wide(load(net.bus, t)))
    noise = total(sizes)
    for n in range(len(net.layers) - 1, -1, -1):
        layer = net.layers[n]
        for t in range(0, len(net.line), WIDTH):
            sent = row_sums(net.carriers, layer.band, net.deltas, layer.y_at, t)
            store(net.line, t, dithered(sent, layer.r.shift, noise))
        carry(net, layer.r)
        for i in range(0, layer.inputs if n else 0, WIDTH):
            e = row_dots(net.weights, layer.matrix, net.bus, 0, i, layer.inputs)
            blame(net, net.layers[n - 1], i, e)
        if not layer.is_frozen:
            update(net, layer, net.bus, 0)


def burst(net: Net, banks: Array, inputs: Array, outputs: Array) -> None:
    """Pipelined inference: in period t, layer n sends sample t - 2n.

    What a layer receives it sends two periods later, so the signals lie in two `banks`.
    """
    depth, rows = len(net.layers), len(inputs) // net.layers[0].inputs
    for period in range(rows + 2 * (depth - 1)):
        signals = banks[period % 2]
        busy = range(max(0, (period - rows + 2) // 2), min(depth, period // 2 + 1))
        if busy.start >= busy.stop:
            continue
        if period < rows:
            present(net.layers[0], signals, inputs, period)
        silence(net)
        for n in busy:
            send(net, net.layers[n], signals)
        carry(net, net.layers[busy.stop - 1].zw)
        for n in busy:
            receive(net, net.layers[n], signals)
        if busy.stop == depth:
            collect(net.layers[depth - 1], signals, outputs, period - 2 * (depth - 1))
