"""From a dense net to a checkpoint whose formats are the smallest that keep its answers."""

from dataclasses import replace

import numpy as np

from folthret.checkpoint import Checkpoint
from folthret.config import Config, merged
from folthret.data import Dataset, Encoding
from folthret.exchange import scaling
from folthret.exchange.dense import Dense
from folthret.exchange.sizing import Sizing
from folthret.scaling.affine import Affine
from folthret.spec import Network
from folthret.spec.fixed import Array
from folthret.workflows.converting.convert import converted
from folthret.workflows.training.inference import Inference

#: Signal lengths, tried in turn. 16 and 18 bits fit the multipliers of common FPGAs.
_SIGNAL_BITS = (16, 18, 20, 24)
_MOST_ROWS = 2000
#: Learning settings that do not depend on the rows.
_KEPT = ("frozen", "seed")
#: Fixed point is close enough at this share of equal labels, and this RMS error of the outputs,
#: as a share of their standard deviation.
_GOOD_AGREEMENT, _GOOD_ERROR = 0.998, 0.004


def in_arithmetic(checkpoint: Checkpoint, real: bool) -> Checkpoint:
    """The same net as real weights, or as words."""
    return converted(checkpoint, _for_net(merged()), real)[0]


def _for_net(config: Config) -> Config:
    return {title: values for title, values in config.items() if title != "data"}


def thinned(features: Array) -> Array:
    """The indices of few enough rows to be quick: evenly spaced ones, and columns' extremes."""
    if len(features) <= _MOST_ROWS:
        return np.arange(len(features))
    extremes = np.unique([features.argmin(axis=0), features.argmax(axis=0)])[: _MOST_ROWS // 4]
    spaced = np.linspace(0, len(features) - 1, _MOST_ROWS - len(extremes), dtype=np.int64)
    return np.union1d(extremes, spaced)


def calibrated(
    net: Dense, encoding: Encoding, rows: Dataset | Array | None, config: Config
) -> Checkpoint:
    """The net as real weights. Without `rows`, the encoding says what inputs to expect."""
    dataset = rows if isinstance(rows, Dataset) else None
    features = rows.train_x if isinstance(rows, Dataset) else rows
    if features is not None:
        encoding = scaling.fitted_inputs(net, encoding, features)
    sample = scaling.probes(encoding) if features is None else features[thinned(features)]
    classify, assumed = encoding.labels is not None, features is None
    targets = dataset.train_y if dataset else None
    stages, encoding = scaling.native(net, encoding, sample, targets, assumed)
    sizing = Sizing.measure(stages, encoding.scale(sample), classify, assumed)
    dataset = replace(dataset, encoding=encoding) if dataset else None

    # Formats and rates that the user chose are not for later rows to replace.
    chosen = config["formats"] or config["learning"].keys() - _KEPT
    open_ended = assumed and not chosen

    def candidate(bits: int) -> Checkpoint:
        spec = sizing.spec(bits, len(sample if features is None else features), config["hardware"])
        plain = Checkpoint(spec, encoding, sizing.weights, dataset, ranges_assumed=open_ended)
        return converted(plain, config, real=True)[0]

    pinned = "signal_bits" in config["formats"]
    for bits in () if assumed else _SIGNAL_BITS[: 1 if pinned else -1]:
        checkpoint = candidate(bits)
        if pinned or _is_close(checkpoint, sample, sizing.signals[-1]):
            return checkpoint
    return candidate(_SIGNAL_BITS[-1])


def _is_close(net: Checkpoint, features: Array, exact: Array) -> bool:
    run, encoding = Inference.of(in_arithmetic(net, real=False), features), net.encoding
    # Equal labels on a few rows say little of other rows, so the logits must be close as well.
    error = np.sqrt(np.mean((run.outputs - exact) ** 2, axis=0))
    close = bool((error <= _GOOD_ERROR * exact.std(axis=0)).all())
    if encoding.labels is None:
        return close
    return close and float(np.mean(run.answers == encoding.decode(exact))) >= _GOOD_AGREEMENT


def awaits_rows(net: Checkpoint) -> bool:
    """Whether a net was imported without rows, and has been given no other scale since."""
    units = net.spec.network
    plain = Network(units.hidden, units.activation, units.output)
    polar = "unipolar" in (*units.activation, units.output)
    return net.ranges_assumed and units == plain and not polar and net.encoding.matrix is None


def recalibrated(stored: Checkpoint, dataset: Dataset, config: Config, real: bool) -> Checkpoint:
    """A net that was imported without rows, as if it had been imported with these."""
    encoding, learning = stored.encoding, stored.spec.learning
    net = Dense.of(stored, Affine(encoding.gain, -encoding.offset * encoding.gain))
    kept = {key: getattr(learning, key) for key in _KEPT}
    hardware = stored.unpinned.hardware.to_dict()
    settings = merged({"learning": kept, "hardware": hardware}, config)
    return in_arithmetic(calibrated(net, encoding, dataset, _for_net(settings)), real)
