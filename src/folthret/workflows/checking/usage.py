"""How much of each word format some runs used, layer by layer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from folthret.pymodel import SIGNALS, SignalUse
from folthret.spec import Format, Spec
from folthret.workflows.training.trials import Outcome


@dataclass(frozen=True)
class Usage:
    """One signal of one weight layer, counted from 1."""

    layer: int
    signal: str
    format: Format
    #: The largest magnitude, before clipping.
    peak: float
    values: int
    saturations: int
    #: Weights only: the share of updates other than zero that rounded to zero.
    lost_updates: float | None

    @property
    def spare_bits(self) -> int:
        """Top bits that were never needed, or if negative, that were missing."""
        if not self.peak:
            return self.format.bits - 1
        spare = math.floor(math.log2(self.format.high * self.format.lsb / self.peak))
        return min(spare, -1 if self.saturations else self.format.bits - 1)

    @property
    def saturated(self) -> float:
        return self.saturations / max(1, self.values, self.saturations)

    def to_json(self) -> dict[str, Any]:
        words = {"bits": self.format.bits, "frac": self.format.frac, "range": self.format.span}
        plain = {name: value for name, value in vars(self).items() if name != "format"}
        return plain | words | {"spare_bits": self.spare_bits}


def usage(spec: Spec, outcomes: Sequence[Outcome]) -> list[Usage]:
    """The signals that these runs surveyed, in the order in which a sample meets them."""
    surveyed = [each for each in outcomes if each.survey]
    rows = []
    for n, layers in enumerate(zip(*(each.survey or () for each in surveyed), strict=True)):
        updates = sum(layer.updates for layer in layers)
        lost = sum(layer.lost_updates for layer in layers) / max(1, updates)
        for name in SIGNALS:
            uses = [layer.signals[name] for layer in layers if name in layer.signals]
            if name == "input" and not n:
                # Rows are clipped on their way in, before the model sees them.
                uses += [SignalUse(0, 0, each.clipped_inputs) for each in surveyed]
            if values := sum(use.values for use in uses):
                peak, clipped = max(u.peak for u in uses), sum(u.saturations for u in uses)
                figures = (peak, values, clipped, lost if name == "weight" else None)
                rows.append(Usage(n + 1, name, _format(spec, name), *figures))
    return rows


def usage_table(rows: Sequence[Usage]) -> list[list[str]]:
    """A header, and then the cells of each row."""
    header = ["layer", "signal", "bits", "range", "peak", "spare bits", "saturated", "updates lost"]
    return [header] + [
        [
            str(row.layer),
            row.signal,
            str(row.format.bits),
            f"±{row.format.span:.4g}",
            f"{row.peak:.3g}",
            str(row.spare_bits),
            percent(row.saturated),
            "" if row.lost_updates is None else percent(row.lost_updates),
        ]
        for row in rows
    ]


def percent(share: float) -> str:
    """A share, which reads as zero only if it is."""
    return "0" if not share else "<0.1%" if share < 0.001 else f"{share:.1%}"


def _format(spec: Spec, signal: str) -> Format:
    if signal == "sum":
        return spec.sum
    return getattr(spec.formats, "signal" if signal in ("input", "activation") else signal)
