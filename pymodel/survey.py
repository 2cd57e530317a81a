"""How much of each word format a run has used."""

from dataclasses import dataclass

#: In the order in which a sample meets them. Only a Folthret has "zw" and "r".
SIGNALS = ("input", "zw", "sum", "activation", "error", "delta", "r", "step", "momentum", "weight")


@dataclass(frozen=True)
class SignalUse:
    """One signal of one layer. Only a surveyed model fills in `peak` and `values`."""

    #: The largest magnitude before clipping, as a real number. Biases count as they are stored.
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
