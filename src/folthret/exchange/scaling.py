"""A dense net as this toolchain's units: the same function, with every signal near unit size."""

from dataclasses import replace

import numpy as np

from folthret.data import Encoding
from folthret.data.dataset import fitted
from folthret.exchange.dense import Dense, Stage, sigmoid
from folthret.scaling.affine import Affine
from folthret.spec.fixed import Array, ceil_log2

#: The largest sum of a ReLU unit on the sample rows: on its way to logits, or to regression outputs
#: of ±0.4. On probes it is less, so that the units have as much room to grow as the inputs have.
_LOGIT_PEAK, _VALUE_PEAK, _PROBE_PEAK = 6.0, 2.0, 0.5
#: Probes have this standard deviation as signals, about that of fitted inputs.
PROBE_SPREAD = 0.25
_PROBES = 1000
_RIDGE = 1e-3


def assumed_inputs(net: Dense, scaler: Affine | None) -> Affine:
    """From features to signals, with no rows to go by.

    Features are taken to be standard after any scaler, unless the first weights are so small that
    only larger ones could move a unit.
    """
    standard = Affine.identity(net.inputs)
    if scaler is not None:
        used = scaler.matrix != 0
        standard = Affine(np.where(used, scaler.matrix, 1), np.where(used, scaler.shift, 0))
    pull = np.linalg.norm(net.first.full / standard.matrix, axis=1).max() if net.stages else 1
    return standard.scaled(PROBE_SPREAD * 2.0 ** min(0, ceil_log2(pull)))


def probes(encoding: Encoding) -> Array:
    """Random features, spread as the encoding expects them to be."""
    signals = np.random.default_rng(0).normal(0, PROBE_SPREAD, (_PROBES, len(encoding.offset)))
    return signals / np.where(encoding.gain, encoding.gain, 1) + encoding.offset


def fitted_inputs(net: Dense, encoding: Encoding, features: Array) -> Encoding:
    """The encoding, with its inputs scaled as for a net that is trained here."""
    scaled = fitted(encoding, features, np.zeros((1, net.outputs)))
    # A column that is constant here must not widen the format of all the weights.
    pull = np.abs(net.first.full).max(axis=0)
    varies = features.max(axis=0) > features.min(axis=0)
    most = (pull / scaled.gain)[varies].max(initial=0) or 1.0
    gain = np.where(varies, scaled.gain, np.maximum(scaled.gain, pull / most))
    return replace(encoding, offset=scaled.offset, gain=gain)


def native(
    net: Dense, encoding: Encoding, features: Array, targets: Array | None, probing: bool
) -> tuple[list[Stage], Encoding]:
    """Layers from scaled inputs to centred outputs, and the encoding with its targets scaled.

    In the result, "Sigmoid" stands for the bipolar f_B(u) = sigmoid(u) - 1/2, and a classifier
    gives logits.
    """
    signals = encoding.scale(features)
    net = net.after(Affine(1 / encoding.gain, encoding.offset))
    activation, centre = "Identity", False
    peak = _PROBE_PEAK if probing else _VALUE_PEAK if encoding.labels is None else _LOGIT_PEAK
    if encoding.labels is not None:
        centre = net.outputs > 1 and not gives_sigmoids(net)
        net = net.logits() if gives_sigmoids(net) else net
    elif net.ends_in_sigmoid:
        outer, net, activation = net.from_sigmoids(), net.logits(), "Sigmoid"
        middle = outer.shift + outer.matrix / 2
        encoding = replace(encoding, target_offset=middle, target_gain=1 / outer.matrix)
    else:
        values = net(signals) if targets is None else np.vstack([net(signals), targets])
        ends = fitted(encoding, signals[:1], values)
        offset, gain = np.asarray(ends.target_offset), np.asarray(ends.target_gain)
        net = net.scaled(gain, -offset * gain)
        encoding = replace(encoding, target_offset=offset, target_gain=gain)

    stages, restore = [], Affine.identity(net.inputs)
    for stage in net.stages:
        hidden, restore = _hidden(restore.then(stage.sums), stage.activation, signals, peak)
        stages.append(hidden)
        signals = signals_of(hidden, signals)
    last = restore.then(net.tail)
    last = Affine(last.full, last.shift)
    return [*stages, Stage(_centred(last, signals) if centre else last, activation)], encoding


def signals_of(stage: Stage, signals: Array) -> Array:
    """The outputs of a `native` layer."""
    return sigmoid(stage.sums(signals)) - 0.5 if stage.activation == "Sigmoid" else stage(signals)


def gives_sigmoids(net: Dense) -> bool:
    """Whether a classifier's outputs are sigmoids or tanh of its logits, and not logits."""
    return net.ends_in_sigmoid and net.tail.is_identity


def _hidden(sums: Affine, activation: str, signals: Array, peak: float) -> tuple[Stage, Affine]:
    """A native layer, and the map from its outputs to those of the layer that it stands for."""
    sums, same = Affine(sums.full, sums.shift), Affine.identity(len(sums.shift))
    if activation == "Sigmoid":
        return Stage(sums, "Sigmoid"), same.scaled(1, 0.5)
    if activation == "Tanh":  # tanh(u) = 2 f_B(2u)
        return Stage(sums.scaled(2), "Sigmoid"), same.scaled(2)
    # relu(u) = c relu(u/c) for any c > 0. Negative sums count, or a unit that is nearly dead would
    # get huge weights, and so does the reach of the weights, as the rows may be few.
    reach = PROBE_SPREAD * np.linalg.norm(sums.matrix * _live(signals), axis=1)
    size = np.maximum(np.abs(sums(signals)).max(axis=0), reach) / peak
    size = np.where(size > 0, size, 1)
    return Stage(sums.scaled(1 / size), "Relu"), same.scaled(size)


def _live(signals: Array) -> Array:
    return np.abs(signals).max(axis=0) > 0


def _centred(logits: Affine, signals: Array) -> Affine:
    """Shift all logits alike, so that zero tends to lie between the best class and the next.

    A softmax ignores the shift. Each output here learns against the rest with its own sigmoid,
    and without the shift would begin by unlearning its place.
    """
    logits = Affine(logits.matrix - logits.matrix.mean(axis=0), logits.shift - logits.shift.mean())
    between = np.sort(logits(signals), axis=1)[:, -2:].mean(axis=1)
    mean = signals.mean(axis=0)
    spread = signals - mean
    # Ridge regression, on whichever side is smaller.
    wide = spread.shape[1] > len(spread)
    gram = spread @ spread.T if wide else spread.T @ spread
    gram += (_RIDGE * np.trace(gram) or 1.0) * np.eye(len(gram))
    wanted = between - between.mean()
    slope = (
        spread.T @ np.linalg.solve(gram, wanted)
        if wide
        else np.linalg.solve(gram, spread.T @ wanted)
    )
    return Affine(logits.matrix - slope, logits.shift - (between.mean() - slope @ mean))
