"""From a `Spec` to the `Net` that compiled code runs."""

import numpy as np

from folthret.pymodel.arithmetic import rounded
from folthret.pymodel.blocks import WIDTH, Record
from folthret.pymodel.layout import (
    GAUGES,
    SLOPE_BITS,
    Net,
    aligned_zeros,
    layer_type,
    padded,
    write_matrix,
)
from folthret.spec import MOMENTUM_FRAC, Controls, Format, Kind, Layer, Rate, RealRates, Spec
from folthret.spec.fixed import Array
from folthret.spec.limits import MAX_EXACT_BITS
from folthret.spec.transfer import centre


def signal_formats(spec: Spec) -> dict[str, Format]:
    """The format of each signal that a gauge watches."""
    named = {"input": spec.formats.signal, "activation": spec.formats.signal, "sum": spec.sum}
    return {name: named.get(name) or getattr(spec.formats, name) for name in GAUGES}


def word_type(spec: Spec) -> type:
    """int32 if every product and sum of the matrix loops fits it, which doubles their speed."""
    f, shift = spec.formats, spec.update_shift
    products = (f.operand.bits + max(f.signal.bits, f.delta.bits), f.delta.bits + f.step.bits)
    fits = max(*products, f.momentum.bits + MOMENTUM_FRAC, f.weight.bits + 2) <= 32
    return (
        np.int32 if fits and products[1] - 32 <= shift <= 30 and not spec.is_folthret else np.int64
    )


def real_net(spec: Spec, waveforms: bool) -> Net:
    """A net of floats. Biases are stored as hardware stores them, which only moves an exponent."""
    net = _laid_out(spec, np.float64, spec.drive, spec.carriers.waves if waveforms else None)
    for layer, shape in zip(net.layers, spec.layers, strict=True):
        layer.k, layer.gain = spec.network.k, spec.network.gain
        layer.centre = centre(spec.network, shape.kind)
        layer.unit_slope = layer.gain_mantissa = layer.k / layer.gain
        for field in GAUGES.values():
            layer[field].low, layer[field].high = -np.inf, np.inf
    return net


def word_net(spec: Spec) -> Net:
    """A net of words."""
    f, transfer = spec.formats, spec.transfer
    carriers = spec.carriers.words if spec.is_folthret else None
    net = _laid_out(spec, word_type(spec), spec.drive_word, carriers)
    formats = signal_formats(spec)
    for n, (layer, shape) in enumerate(zip(net.layers, spec.layers, strict=True)):
        layer.centre = transfer.centres[shape.kind]
        layer.unit_slope, layer.gain_mantissa = transfer.unit_slope, transfer.gain_mantissa
        layer.index_shift = spec.sum.frac - transfer.index.frac
        layer.matrix.cut = f.weight.bits - f.operand.bits
        layer.learns_by_shift = spec.hardware.update == "shift"
        exact_fracs = _exact_fracs(spec, n)
        for name, to in formats.items():
            gauge = layer[GAUGES[name]]
            gauge.low, gauge.high = to.low, to.high
            gauge.shift = exact_fracs.get(name, to.frac) - to.frac
    return net._replace(table=transfer.values.astype(np.int64) << SLOPE_BITS | transfer.slopes)


def _exact_fracs(spec: Spec, n: int) -> dict[str, int]:
    """The binary point of each signal of layer `n` before it is rounded."""
    f = spec.formats
    return {
        "zw": f.signal.frac + f.operand.frac,
        "activation": spec.sum.frac + spec.transfer.gain_frac,
        "error": f.signal.frac if n == len(spec.layers) - 1 else spec.error_sum.frac,
        "delta": f.error.frac + f.slope.frac,
        "r": f.delta.frac + spec.carriers.format.frac if spec.is_folthret else 0,
        "momentum": spec.feedback.frac + f.step.frac,
    }


def steer_real(net: Net, spec: Spec, rates: RealRates) -> None:
    """Set the rates of a net of floats."""
    for n, layer in enumerate(net.layers):
        layer.eta_mantissa = rates.eta if n else rates.eta_input
        layer.bias_step = rates.mu * spec.drive / spec.bias_unit**2
        layer.alpha = rates.momentum


def steer_words(net: Net, spec: Spec, controls: Controls) -> None:
    """Set the rates of a net of words."""
    eta_shift, mu_shift = spec.step_shifts
    drive = np.array(spec.drive_word * controls.mu.mantissa, np.int64)
    for n, layer in enumerate(net.layers):
        eta = controls.eta if n else controls.eta_input
        layer.eta_mantissa, layer.step.shift = eta.mantissa, _step_shift(eta, eta_shift)
        layer.bias_step = rounded(drive, _step_shift(controls.mu, mu_shift))
        layer.alpha = controls.momentum


def _step_shift(rate: Rate, more: int) -> int:
    # Past these bounds every step is zero, or saturates, just as it does at them.
    return min(max(rate.shift + more, -32), MAX_EXACT_BITS)


def _is_by_unit(layer: Layer, hidden: bool) -> bool:
    """Whether a row for each unit is less work than a row for each input."""
    # A dot product ends in a sum across its block, which costs about as much as one more block.
    by_unit = layer.units * (padded(layer.rows) + WIDTH)
    return by_unit < layer.rows * (padded(layer.units) + WIDTH * hidden)


def _place(matrix: Record, start: int, rows: int, columns: int) -> int:
    matrix.start, matrix.rows, matrix.columns = start, rows, columns
    return start + rows * padded(columns)


def _laid_out(spec: Spec, word: type, drive: float, carriers: Array | None) -> Net:
    """A net of the right shape, with no formats, rates or weights yet."""
    number = np.float64 if word is np.float64 else np.int64
    layers = np.zeros(len(spec.layers), layer_type(number))
    period = 0 if carriers is None else carriers.shape[1]
    signals = weights = samples = 0
    for n, (layer, shape) in enumerate(zip(layers, spec.layers, strict=True)):
        layer.inputs, layer.units = shape.inputs, shape.units
        layer.is_sigmoid, layer.is_rectified = shape.kind.is_sigmoid, shape.kind == Kind.RELU
        layer.x_at, signals = signals, signals + padded(shape.rows)
        layer.y_at = layer.compared_at = signals
        layer.is_by_unit = not period and _is_by_unit(shape, n > 0)
        size = (
            (shape.units, shape.rows) if layer.is_by_unit else (shape.rows, period or shape.units)
        )
        weights = _place(layer.matrix, weights, *size)
        samples = _place(layer.band, samples, shape.units, period)
    if spec.learning.loss == "cross_entropy":
        layers[-1].has_cross_entropy = True
        layers[-1].compared_at += padded(spec.outputs)
    signals += 2 * padded(spec.outputs)

    lengths = {"weights": weights, "momentum": weights, "carriers": samples}
    lengths |= dict.fromkeys(("signals", "slopes", "deltas", "steps"), signals)
    lengths |= {"line": padded(period), "bus": padded(period), "tape": 0}
    arrays = {name: aligned_zeros(length, word) for name, length in lengths.items()}
    net = Net(layers, table=np.zeros(0, np.int64), tape_end=np.zeros(1, np.int64), **arrays)
    for layer, shape in zip(layers, spec.layers, strict=True):
        net.signals[layer.x_at + shape.inputs] = layer.drive = drive
        if carriers is not None:
            write_matrix(net.carriers, layer.band, carriers[shape.first_unit :][: shape.units])
    return net
