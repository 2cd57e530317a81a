"""Many runs over any settings and seeds, to a table and a plot."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from folthret.config import Settings, parse_value
from folthret.data import csv_text
from folthret.errors import FolthretError
from folthret.files import PathLike
from folthret.reports.plots import Panel, panels_png
from folthret.workflows.source import Rows, SourceLike, Target, open_source
from folthret.workflows.sweeping.destination import Destination
from folthret.workflows.sweeping.grid import Grid, Vary, cell_figures, value_text
from folthret.workflows.training.pacing import OnProgress


@dataclass(frozen=True, eq=False)
class SweepResult:
    """`rows` has an entry for each trial, and `cells` one for each combination of settings."""

    backend: str
    keys: tuple[str, ...]
    #: "accuracy" or "rmse".
    measure: str
    rows: list[dict[str, Any]] = field(repr=False)
    cells: list[dict[str, Any]]
    #: Trials that came from the journal of an interrupted sweep.
    resumed: int
    notes: tuple[str, ...]
    files: dict[str, Path] = field(default_factory=dict)

    def to_csv(self) -> str:
        """A line for each trial."""
        rows = (row | {key: value_text(row[key]) for key in self.keys} for row in self.rows)
        return table_text(list(rows))

    def to_json(self) -> dict[str, Any]:
        """The fields that `--json` prints."""
        names = ("backend", "keys", "cells", "resumed", "files")
        return {"trials": len(self.rows)} | {name: getattr(self, name) for name in names}


def sweep(
    source: SourceLike,
    vary: Vary,
    *,
    trials: int = 5,
    target: Target = None,
    settings: Settings | None = None,
    data: Rows | None = None,
    backend: str = "model",
    steps: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    output: PathLike | None = None,
    save: bool = False,
    force: bool = False,
    progress: OnProgress | None = None,
) -> SweepResult:
    """Train every combination of the values in `vary`, each from `trials` seeds.

    Args:
        vary: As in `{"learning.eta": [0.1, 0.5], "network.hidden": [[8], [16]]}`.
        backend: "model" or "float".
        steps: Take exactly this many steps in each trial.
        jobs: Trials at a time on this machine; one for each core by default.
        scheduler: The address of a Dask scheduler, to run there.
        output: The CSV. Beside it go the plot, and a journal from which the same call resumes.
        save: Without `output`, write them under a default name. Otherwise nothing is written.
    """
    opened = open_source(source, target, settings, data)
    grid = Grid.of(opened, vary, trials, backend, steps)
    place = None
    if save or output is not None:
        place = Destination.claimed(grid, output, f"{opened.name}-sweep", force)
    resumed = len(place.journal.rows) if place else 0
    done = list(
        zip(
            grid.cells,
            grid.run(place.journal if place else None, jobs, scheduler, progress),
            strict=True,
        )
    )
    rows = [cell | row for cell, each in done for row in each]
    cells = [cell | cell_figures(each, grid.measure) for cell, each in done]
    notes = grid.notes + _failures(rows)
    result = SweepResult(backend, tuple(vary), grid.measure, rows, cells, resumed, notes)
    if place is None:
        return result
    return replace(result, files=place.finish(result.to_csv(), _plot(result, opened.name)))


def parse_vary(texts: list[str]) -> dict[str, list[Any]]:
    """The `vary` argument for texts such as `network.hidden=[8],[16,8]`."""
    vary = {}
    for text in texts:
        key, equals, values = (part.strip() for part in text.partition("="))
        if not (equals and values):
            raise FolthretError(f"--vary takes KEY=A,B,C, as in learning.eta=0.1,0.5, not {text!r}")
        if key in vary:
            raise FolthretError(f"--vary names {key} twice; give all its values at once")
        vary[key] = list(map(parse_value, _split(values)))
    return vary


def table_text(rows: list[dict[str, Any]]) -> str:
    """Rows that have the same keys, as CSV."""
    return csv_text(list(rows[0]), ([*row.values()] for row in rows))


def _split(text: str) -> list[str]:
    """At the commas that are outside brackets and quotes."""
    parts: list[str] = []
    for piece in text.split(","):
        if parts and (parts[-1].count("[") > parts[-1].count("]") or parts[-1].count('"') % 2):
            parts[-1] += f",{piece}"
        else:
            parts.append(piece)
    return parts


def _failures(rows: list[dict[str, Any]]) -> tuple[str, ...]:
    problems = [row["problem"] for row in rows if row["problem"]]
    return tuple(
        f"{len(problems):,} of {len(rows):,} trials failed, and are marked in the column `problem`."
        f" The first: {problem}"
        for problem in problems[:1]
    )


def _plot(result: SweepResult, name: str) -> bytes:
    """The first key along x, and a line for each combination of the others."""
    cells, keys = result.cells, result.keys
    held_out = any(cell[f"test_{result.measure}"] is not None for cell in cells)
    score = f"{'test' if held_out else 'train'}_{result.measure}"
    label = f"mean {'held-out' if held_out else 'training'} {result.measure}".replace(
        "rmse", "RMSE"
    )
    panels = [Panel(label, [cell[score] for cell in cells])]
    if any(cell["converged"] for cell in cells):
        panels += convergence_panels(cells)
    x = [cell[keys[0]] if keys else name for cell in cells]
    if not all(type(value) in (int, float) for value in x):
        x = list(map(value_text, x))
    lines = [", ".join(f"{key} = {value_text(cell[key])}" for key in keys[1:]) for cell in cells]
    title = f"{name} on {result.backend}, {cells[0]['trials']:,} trials a point"
    return panels_png(title, keys[0] if keys else "", x, lines, panels)


def convergence_panels(cells: list[dict[str, Any]]) -> list[Panel]:
    """The share of trials that converged, and the epochs that those took."""
    return [
        Panel("convergence ratio", [cell["converged"] / cell["trials"] for cell in cells], top=1),
        Panel("mean epochs to converge", [cell["mean_epochs"] for cell in cells], top=0),
    ]
