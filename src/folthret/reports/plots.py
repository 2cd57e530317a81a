"""Plots with several lines."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from folthret.reports.canvas import canvas, png
from folthret.spec.fixed import Array

_MOST_LABELS = 24
_MOST_POINTS = 300
#: Values that span more than this ratio go on a logarithmic axis.
_WIDE_RATIO = 30


@dataclass(frozen=True)
class Panel:
    """One quantity, with a value or None for each point."""

    label: str
    values: Sequence[float | None]
    #: If given, the axis runs from 0 to at least this.
    top: float | None = None


def panels_png(
    title: str, x_label: str, x: Sequence[Any], lines: Sequence[str], panels: Sequence[Panel]
) -> bytes:
    """Panels side by side. Point n is at `x[n]`, a number or a word, on the line `lines[n]`."""
    numeric = not isinstance(x[0], str)
    points: dict[str, list[int]] = {line: [] for line in lines}
    for n in sorted(range(len(x)), key=x.__getitem__) if numeric else range(len(x)):
        points[lines[n]].append(n)
    with canvas(max(6, 4.6 * len(panels)), 4.2) as figure:
        row = figure.subplots(1, len(panels), sharex=True, squeeze=False)[0]
        for axes, panel in zip(row, panels, strict=True):
            values = np.array(panel.values, float)
            for (line, chosen), marker in zip(points.items(), cycle("os^Dv<>")):
                axes.plot([x[n] for n in chosen], values[chosen], marker=marker, ms=5, label=line)
            axes.set(xlabel=x_label, ylabel=panel.label)
            if panel.top is not None:
                top = np.nanmax([*values, panel.top]) or 1
                axes.set_ylim(-0.03 * top, 1.05 * top)
            if numeric and 0 < min(x) < max(x) / _WIDE_RATIO:
                _logarithmic(axes, "x")
        figure.suptitle(title)
        if 1 < len(points) <= _MOST_LABELS:
            columns = max(1, 55 * len(panels) // (10 + max(map(len, points))))
            handles = row[0].get_legend_handles_labels()
            figure.legend(*handles, loc="outside lower center", ncols=columns, frameon=False)
        return png(figure)


def curves_svg(groups: Mapping[str, Sequence[Array]]) -> str:
    """An `<svg>` element with the error of each epoch: a line for each run, a colour a group."""
    with canvas(5, 3.3) as figure:
        axes: Any = figure.subplots()
        styles = cycle([("#d97706", "--"), ("#1f6fb4", "-"), ("#555555", ":")])
        for (label, histories), (colour, dash) in zip(groups.items(), styles, strict=False):
            for n, errors in enumerate(each for each in histories if len(each)):
                shown = np.unique(np.linspace(0, len(errors) - 1, _MOST_POINTS).astype(int))
                look = {"color": colour, "linestyle": dash, "linewidth": 1.2, "alpha": 0.8}
                ends = {"marker": "o", "ms": 3, "markevery": [-1], "label": None if n else label}
                axes.plot(shown + 1, np.maximum(errors[shown], 1e-9), **look, **ends)
        axes.set(xlabel="epoch", ylabel="mean absolute error / k")
        if axes.lines:
            _logarithmic(axes, "y")
            figure.legend(loc="outside upper center", ncols=len(groups), frameon=False)
        text = io.StringIO()
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=unsigned)
    return text.getvalue()[text.getvalue().index("<svg") :]


def _logarithmic(axes: Any, name: str) -> None:
    """With plain numbers on the ticks, as the usual powers of ten are formulas."""
    from matplotlib.ticker import LogLocator, NullFormatter

    axes.set(**{f"{name}scale": "log"})
    axis = getattr(axes, f"{name}axis")
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())
