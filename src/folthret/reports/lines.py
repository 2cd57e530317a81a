"""A Folthret's two lines over a period, beside their spectra."""

import math
from typing import Any

import numpy as np

from folthret.reports.canvas import canvas, png
from folthret.spec import Spec
from folthret.spec.fixed import Array

_MOST_LABELS = 16


def lines_png(spec: Spec, zw: Array, r: list[Array]) -> bytes:
    """`zw` is the period in which all layers send; `r` has one for each layer, the last first."""
    rows = [("ZW: all layers send at once", "sum u", zw)]
    for layer, samples in zip(range(len(r), 0, -1), r, strict=True):
        rows.append((f"R: layer {layer} sends its errors", "error r", samples))
    with canvas(10, 2 * len(rows) + 0.4) as figure:
        figure.suptitle(f"One training sample on the two lines of a {spec} Folthret, from RTL")
        axes = figure.subplots(len(rows), 2, squeeze=False, sharex="col")
        for (wave, spectrum), (title, meaning, samples) in zip(axes, rows, strict=True):
            wave.plot(samples, "o-", color="#333", linewidth=1, markersize=3)
            wave.set_title(title, loc="left", fontsize=10)
            spectrum.set_title(f"Its spectrum: each unit's {meaning}", loc="left", fontsize=10)
            _spectrum(spectrum, spec, spec.carriers.waves @ samples)
        wave.set_xlabel("sample in the period")
        spectrum.set_xlabel("layer.unit, over its carrier: the sine or cosine of a harmonic")
        return png(figure)


def _spectrum(axes: Any, spec: Spec, amplitudes: Array) -> None:
    labels = []
    for n, layer in enumerate(spec.layers):
        carriers = layer.first_unit + np.arange(layer.units)
        axes.bar(carriers, amplitudes[carriers], color=f"C{n}")
        labels += [f"{n + 1}.{d - layer.first_unit}\n{'sc'[d % 2]}{d // 2 + 1}" for d in carriers]
    every = math.ceil(len(labels) / _MOST_LABELS)
    axes.set_xticks(range(0, len(labels), every), labels[::every], fontsize=8)
