"""Trials over a grid of settings: checked first, run anywhere, and always in the same order."""

import hashlib
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import product
from typing import Any

import numpy as np

from folthret.config import Settings, merged
from folthret.errors import FolthretError
from folthret.workflows.source import Source
from folthret.workflows.sweeping.journal import Journal, Row
from folthret.workflows.sweeping.workers import MAX_JOBS, on_cores, on_dask
from folthret.workflows.training.pacing import OnProgress
from folthret.workflows.training.trials import (
    MODELS,
    Outcome,
    require_count,
    run_trial,
    trial_start,
)

MAX_CELLS = 10_000
MAX_TRIALS = 1_000_000

Vary = Mapping[str, Sequence[Any]]


@dataclass(frozen=True, eq=False)
class Grid:
    """Every combination of some settings. Job n is trial `n % trials` of cell `n // trials`."""

    source: Source
    cells: tuple[dict[str, Any], ...]
    trials: int
    backend: str
    steps: int | None
    #: "accuracy" or "rmse".
    measure: str
    #: Of all that the rows depend on.
    fingerprint: str
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls, source: Source, vary: Vary, trials: int, backend: str, steps: int | None = None
    ) -> "Grid":
        """Make every cell's net, which refuses a bad key or value and reads all data files."""
        if backend not in MODELS:
            raise FolthretError(f"trials run on {' or '.join(MODELS)}, not on {backend}")
        require_count("steps", steps, 10**15)
        cells = _cells(vary)
        require_count("trials", trials, MAX_TRIALS // len(cells))
        digest = hashlib.sha256(repr((version("folthret"), cells, trials, backend, steps)).encode())
        measures, notes = set(), dict[str, None]()
        for cell in cells:
            start = trial_start(source, cell, 0, real=True)
            rows = start.dataset
            assert rows is not None
            measures.add(start.encoding.measure)
            notes |= dict.fromkeys(rows.notes)
            split = merged(source.config, cell)["data"].get("test_fraction")
            digest.update(repr((start.spec.to_dict(), split)).encode())
            for array in (rows.train_x, rows.train_y, rows.test_x, rows.test_y):
                digest.update(np.ascontiguousarray(array).data)
            digest.update(start.state.sha256().encode())
        if len(measures) > 1:
            raise FolthretError("a sweep cannot mix classification and regression; make two")
        fingerprint = digest.hexdigest()
        return cls(source, cells, trials, backend, steps, measures.pop(), fingerprint, (*notes,))

    @property
    def size(self) -> int:
        return len(self.cells) * self.trials

    def run(
        self,
        journal: Journal | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: OnProgress | None = None,
    ) -> list[list[Row]]:
        """The rows of each cell. Those that the journal holds are not run again."""
        require_count("jobs", jobs, MAX_JOBS)
        if jobs and scheduler:
            raise FolthretError("--jobs counts local cores; leave it out with --scheduler")
        rows = journal.rows if journal else {}

        def collect(record: Callable[[int, Row], None]) -> None:
            left = [job for job in range(self.size) if job not in rows]
            with (
                on_cores(_row, self, left, jobs)
                if scheduler is None
                else on_dask(_row, self, left, scheduler)
            ) as finished:
                for job, row in finished:
                    record(job, row)
                    if progress:
                        progress(len(rows), self.size, "")

        if journal is None:
            collect(rows.__setitem__)
        else:
            self._journalled(journal, collect)
        starts = range(0, self.size, self.trials)
        return [[rows[start + trial] for trial in range(self.trials)] for start in starts]

    def _journalled(self, journal: Journal, collect: Callable[[Any], None]) -> None:
        try:
            with journal.opened() as record:
                collect(record)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(
                f"interrupted after {len(journal.rows):,} of {self.size:,} trials; the same command"
                f" resumes from {journal.path}"
            ) from None
        finally:
            if not journal.rows:
                journal.path.unlink(missing_ok=True)


def cell_figures(rows: list[Row], measure: str) -> dict[str, Any]:
    """Counts and means over the trials of one cell. Epochs are those of converged trials."""

    def mean(key: str) -> float | None:
        values = [row[key] for row in rows if row[key] is not None]
        return math.fsum(values) / len(values) if values else None

    return {
        "trials": len(rows),
        "failed": sum(row["problem"] is not None for row in rows),
        "converged": sum(row["converged_epoch"] is not None for row in rows),
        "mean_epochs": mean("converged_epoch"),
        **{key: mean(key) for key in (f"train_{measure}", f"test_{measure}")},
    }


def value_text(value: Any) -> str:
    """A setting's value as it is typed after `--set`."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _cells(vary: Vary) -> tuple[dict[str, Any], ...]:
    lists = {}
    for key, values in vary.items():
        if isinstance(values, str) or not np.iterable(values) or not len(values):
            raise FolthretError(f"{key} needs a list of values to take, as in {key}=A,B,C")
        lists[key] = [each.tolist() if hasattr(each, "tolist") else each for each in values]
        if len(set(map(value_text, lists[key]))) < len(values):
            raise FolthretError(f"{key} is given the same value twice; list each once")
    if (count := math.prod(map(len, lists.values()))) > MAX_CELLS:
        raise FolthretError(f"that makes {count:,} combinations; the limit is {MAX_CELLS:,}")
    return tuple(dict(zip(lists, values, strict=True)) for values in product(*lists.values()))


def _row(grid: Grid, job: int, progress: OnProgress | None) -> Row:
    cell: Settings = grid.cells[job // grid.trials]
    trial = job % grid.trials
    try:
        start = trial_start(grid.source, cell, trial, grid.backend == "float")
    except FolthretError as error:
        seed = trial_start(grid.source, cell, 0, real=True).spec.learning.seed + trial
        outcome = Outcome(seed, problem=str(error))
    else:
        outcome = run_trial(start, progress, steps=grid.steps)
    return {
        "seed": outcome.seed,
        "steps": outcome.steps,
        "converged_epoch": outcome.converged_epoch,
        f"train_{grid.measure}": outcome.train_score,
        f"test_{grid.measure}": outcome.test_score,
        "saturations": outcome.saturations,
        "state_sha256": outcome.state_sha256,
        "problem": outcome.problem,
    }
