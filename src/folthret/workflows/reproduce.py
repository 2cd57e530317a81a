"""The parity experiment of Gotanda et al. (1996), their Figure 3."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from folthret.config import example_config, merged
from folthret.files import PathLike
from folthret.reports.plots import panels_png
from folthret.workflows.source import Source
from folthret.workflows.sweep import convergence_panels, table_text
from folthret.workflows.sweeping.destination import Destination
from folthret.workflows.sweeping.grid import Grid, cell_figures
from folthret.workflows.training.pacing import OnProgress

SCALES = (1, 3, 5, 10)
WIDTHS = (0.3, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5)
TRIALS = 50

#: The bundled table gives inputs of ±0.5 k in counting order, and targets of ±0.4 k.
PAPER = {
    "network": {"hidden": [30], "activation": "bipolar", "output": "bipolar", "bias_drive": "one"},
    "learning": {
        "eta": 0.5,
        "mu": 0.5,
        "momentum": 0.9,
        "scaling": "uniform",
        "loss": "squared",
        "epochs": 1000,
        "tolerance": 0.1,
    },
}


@dataclass(frozen=True, eq=False)
class Reproduction:
    """Each cell has `k`, `init_width`, `trials`, `converged` and `mean_epochs`."""

    backend: str
    cells: list[dict[str, Any]]
    files: dict[str, Path] = field(default_factory=dict)

    @property
    def best_widths(self) -> dict[float, float]:
        """For each k at which any trial converged, the W at which most did, and then soonest."""
        converged = [cell for cell in self.cells if cell["converged"]]
        ranked = sorted(converged, key=lambda c: (c["k"], c["converged"], -c["mean_epochs"]))
        return {cell["k"]: cell["init_width"] for cell in ranked}

    def to_json(self) -> dict[str, Any]:
        """The fields that `--json` prints."""
        best = [{"k": k, "init_width": width} for k, width in self.best_widths.items()]
        return {"backend": self.backend, "cells": self.cells, "best": best, "files": self.files}


def reproduce(
    *,
    backend: str = "model",
    scales: Sequence[float] = SCALES,
    widths: Sequence[float] = WIDTHS,
    trials: int = TRIALS,
    seed: int = 0,
    architecture: str = "lanes",
    jobs: int | None = None,
    scheduler: str | None = None,
    output: PathLike | None = None,
    save: bool = False,
    force: bool = False,
    progress: OnProgress | None = None,
) -> Reproduction:
    """Train 8-30-1 nets on 8-bit parity for each scale k and initial width W.

    Every cell uses the seeds from `seed` on. The arguments that say where to run and what to write
    are those of `sweep`.
    """
    chosen = {"learning.seed": seed, "hardware.architecture": architecture}
    config = merged(example_config("parity8"), PAPER, chosen)
    vary = {"network.k": scales, "learning.init_width": widths}
    grid = Grid.of(Source("parity8", config), vary, trials, backend)
    place = None
    if save or output is not None:
        place = Destination.claimed(grid, output, f"parity-{backend}", force)
    cells = []
    done = grid.run(place.journal if place else None, jobs, scheduler, progress)
    for cell, rows in zip(grid.cells, done, strict=True):
        figures = cell_figures(rows, grid.measure)
        counts = {key: figures[key] for key in ("trials", "converged", "mean_epochs")}
        cells.append({"k": cell["network.k"], "init_width": cell["learning.init_width"], **counts})
    result = Reproduction(backend, cells)
    if place is None:
        return result
    return replace(result, files=place.finish(table_text(cells), _plot(result)))


def _plot(result: Reproduction) -> bytes:
    cells = result.cells
    arithmetic = "float64" if result.backend == "float" else "fixed point"
    return panels_png(
        f"8-bit parity, 8-30-1, {arithmetic}, {cells[0]['trials']:,} trials a point",
        "initial width W",
        [cell["init_width"] for cell in cells],
        [f"k = {cell['k']:g}" for cell in cells],
        convergence_panels(cells),
    )
