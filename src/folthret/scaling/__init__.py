"""The scaling law on real weights: equivalent nets, and the geometry of their units."""

from folthret.scaling.geometry import active_widths, normals
from folthret.scaling.law import (
    Equivalence,
    equivalent,
    mapped,
    scaled,
    with_polarity,
    with_units,
)
from folthret.scaling.net import Net, Units

__all__ = [
    "Equivalence",
    "Net",
    "Units",
    "active_widths",
    "equivalent",
    "mapped",
    "normals",
    "scaled",
    "with_polarity",
    "with_units",
]
