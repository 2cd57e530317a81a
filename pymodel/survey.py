"""How much of each word format a run has used."""

from dataclasses import dataclass

from folthret.pymodel.blocks import Record
from folthret.pymodel.layout import GAUGES, Net

#: In the order in which a sample meets them. Only a Folthret has "zw" and "r".
SIGNALS = tuple(GAUGES)


@dataclass(frozen=True)
class SignalUse:
    """One signal of one layer."""

    #: The largest magnitude before clipping, as a real number. Biases count as they are stored,
    #: and weights and momentum once they have been updated.
    peak: float
    values: int
    saturations: int


@dataclass(frozen=True)
class LayerSurvey:
    """What one weight layer has met since the model was made; `clear_counters` leaves it alone."""

    signals: dict[str, SignalUse]
    #: Surveyed models only: the updates with δ·x ≠ 0, and those of them that rounded to zero.
    updates: int
    lost_updates: int


#: One entry for each weight layer, from the inputs on.
Survey = tuple[LayerSurvey, ...]


def read_gauges(net: Net, units: dict[str, float], rows: int, steps: int) -> Survey:
    """Survey a net that has seen `rows` and learnt from `steps`; `units` are the words' worths."""
    layers = []
    for n, layer in enumerate(net.layers):
        counts, signals = _value_counts(layer, rows, steps), {}
        for name in (name for name in SIGNALS if name in counts):
            gauge = layer[GAUGES[name]]
            peak = net.layers[n - 1].y.peak if n and name == "input" else gauge.peak
            use = float(peak * units[name]), int(counts[name]), int(gauge.saturations)
            signals[name] = SignalUse(*use)
        layers.append(LayerSurvey(signals, int(layer.updates), int(layer.lost_updates)))
    return tuple(layers)


def _value_counts(layer: Record, rows: int, steps: int) -> dict[str, int]:
    words, period = layer.matrix.rows * layer.matrix.columns, layer.band.columns
    counts = {"input": rows * layer.inputs, "step": layer.lessons * (layer.inputs + 1)}
    counts |= dict.fromkeys(("sum", "activation"), rows * layer.units)
    counts |= dict.fromkeys(("error", "delta"), steps * layer.units)
    counts |= dict.fromkeys(("momentum", "weight"), layer.lessons * words)
    return counts | {bus: layer[bus].periods * period for bus in ("zw", "r") if period}
