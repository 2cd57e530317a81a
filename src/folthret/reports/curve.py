"""The learning curve, as plain SVG: importing a plotting library would outlast a short run."""

import math
from html import escape

import numpy as np

from folthret.spec.fixed import Array

_WIDTH, _HEIGHT = 640, 360
_LEFT, _RIGHT, _TOP, _BOTTOM = 72, 616, 40, 308
_MOST_POINTS = 600


def learning_curve(epochs: Array, errors: Array, title: str) -> str:
    """Mean absolute error, on a logarithmic axis, against epochs."""
    epochs, errors = _thinned(epochs), _thinned(errors)
    positive = errors[errors > 0] if errors.any() else np.array([0.1, 1])
    low = math.floor(math.log10(positive.min()))
    high = max(low + 1, math.ceil(math.log10(positive.max())))
    last = float(epochs[-1]) if len(epochs) else 1.0

    def x(epoch: float) -> str:
        return f"{_LEFT + (_RIGHT - _LEFT) * epoch / last:.1f}"

    def y(error: float) -> str:
        share = (math.log10(max(error, 10.0**low)) - low) / (high - low)
        return f"{_BOTTOM - (_BOTTOM - _TOP) * share:.1f}"

    marks = (1, 2, 5) if high - low <= 3 else (1,)
    levels = [mark * 10.0**power for power in range(low, high) for mark in marks] + [10.0**high]
    parts = []
    for level in levels:
        parts.append(f'<path d="M{_LEFT} {y(level)}H{_RIGHT}" stroke="#ddd"/>')
        parts.append(
            f'<text x="{_LEFT - 6}" y="{y(level)}" dy="4" text-anchor="end">{level:g}</text>'
        )
    for tick in _ticks(last):
        parts.append(f'<path d="M{x(tick)} {_TOP}V{_BOTTOM}" stroke="#ddd"/>')
        parts.append(f'<text x="{x(tick)}" y="{_BOTTOM + 18}">{tick:,.10g}</text>')
    points = " ".join(f"{x(epoch)},{y(error)}" for epoch, error in zip(epochs, errors, strict=True))
    parts.append(f'<polyline points="{points}" fill="none" stroke="#1f6fb4" stroke-width="1.5"/>')
    if len(errors):
        parts.append(f'<circle cx="{x(last)}" cy="{y(errors[-1])}" r="3" fill="#1f6fb4"/>')
    return _page(title, parts)


def _page(title: str, parts: list[str]) -> str:
    middle = (_LEFT + _RIGHT) // 2
    printable = "".join(filter(str.isprintable, title))
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}"'
        ' font-family="sans-serif" font-size="12" text-anchor="middle">',
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="white"/>',
        f'<text x="{middle}" y="24" font-size="14">{escape(printable)}</text>',
        f'<text x="{middle}" y="{_HEIGHT - 12}">epoch</text>',
        f'<text transform="translate(16 {(_TOP + _BOTTOM) // 2}) rotate(-90)">'
        "mean absolute error / k</text>",
        *parts,
        "</svg>\n",
    ]
    return "\n".join(lines)


def _thinned(values: Array) -> Array:
    """Means of neighbours, so that a million epochs still make a small file."""
    if len(values) <= _MOST_POINTS:
        return values
    return np.array([part.mean() for part in np.array_split(values, _MOST_POINTS)])


def _ticks(last: float) -> Array:
    decade = 10.0 ** math.floor(math.log10(last / 6))
    step = next(mark * decade for mark in (1, 2, 5, 10) if last / (mark * decade) <= 6.01)
    return np.arange(0, last * 1.0001, step)
