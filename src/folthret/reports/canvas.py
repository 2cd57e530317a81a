"""Matplotlib figures in the house style. It is slow to import, so that waits until one is drawn."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

#: Text is the user's, so `$` is no formula; a fixed salt makes the same plot the same bytes.
_STYLE: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "folthret",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e4e4e4",
}


@contextmanager
def canvas(width_inches: float, height_inches: float) -> Iterator[Any]:
    """A figure. Save it inside the block, where the style holds."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(_STYLE):
        yield Figure((width_inches, height_inches), layout="constrained")


def png(figure: Any) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110, metadata={"Software": None})
    return image.getvalue()
