"""The main job: export the core, train that very file in a simulator, and compare every step."""

import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from folthret.checkpoint import SUFFIX, Checkpoint
from folthret.config import Settings
from folthret.errors import FolthretError, VerificationError
from folthret.files import Outputs, PathLike, numbered
from folthret.host import Driver
from folthret.sim import Scoreboard, default_simulator, provoke, simulate
from folthret.spec import Learner
from folthret.spec.fixed import Array
from folthret.workflows.checking.report import run_report, score_facts
from folthret.workflows.source import Rows, Source, SourceLike, Target, open_source
from folthret.workflows.training.backends import SIMULATORS, open_learner
from folthret.workflows.training.budget import DIRECTED_ROUNDS, Budget
from folthret.workflows.training.pacing import OnProgress, Pace
from folthret.workflows.training.result import TrainResult, figures
from folthret.workflows.training.saver import Saver
from folthret.workflows.training.trainer import Trainer
from folthret.workflows.verilog import export

DEFAULT_FOLDER = Path("folthret-out")
#: The share of words before which each stream pauses.
_STALL = 0.1
_UNDIRECTED = "There was no time for directed stimulus; give more --seconds, or use --on verilator."


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class RunResult(TrainResult):
    """A `TrainResult` from RTL, and how much of it was compared with the model."""

    mismatches: int = 0
    #: All that the scoreboard compared: the user's rows and directed stimulus.
    compared_steps: int
    directed_steps: int
    #: Held-out rows that the RTL inferred.
    inferred_rows: int
    #: The steps that training would have taken at most, given time.
    planned_steps: int
    #: Whether training came to its end, and not to the time limit.
    finished: bool

    def coverage(self) -> dict[str, str]:
        """What was compared and, if time ran out, how much of the training that is."""
        compared = (
            f"{self.new_steps:,} training steps, {self.directed_steps:,} directed steps and"
            f" {self.inferred_rows:,} held-out rows: {self.mismatches} mismatches"
        )
        covered = (
            f"{self.new_steps / max(1, self.planned_steps):.1%} of the {self.planned_steps:,}"
            " planned steps in the time; `folthret train` on the checkpoint does the rest"
        )
        return {"compared": compared} | ({} if self.finished else {"covered": covered})


class RunMismatch(VerificationError):
    """The RTL and the model differed. `fields` are what `--json` prints."""

    def __init__(self, message: str, fields: dict[str, Any]) -> None:
        super().__init__(message)
        self.fields = fields


def run(
    source: SourceLike,
    output: PathLike | None = None,
    *,
    target: Target = None,
    settings: Settings | None = None,
    data: Rows | None = None,
    backend: str | None = None,
    steps: int | None = None,
    seconds: float = 60,
    waves: bool = False,
    force: bool = False,
    progress: OnProgress | None = None,
) -> RunResult:
    """Write the Verilog, a checkpoint, the curve and a report, and show the core bit-exact.

    Training takes exactly `steps` steps or, without them, stops in time for the whole job to take
    about `seconds`. The other arguments are those of `train`. A difference raises `RunMismatch`.
    """
    began = time.monotonic()
    if not 0 < seconds < math.inf:
        raise FolthretError(f"seconds is {seconds}; it must be a finite number above 0")
    backend, notes = _simulator(backend)
    opened = open_source(source, target, settings, data)
    project = opened.project()
    start, spec = project.start, project.start.spec
    trainer = Trainer(start, steps)
    notes += project.notes + trainer.notes

    folder = _vacant(opened, trainer) if output is None else Path(output)
    outputs = Outputs(opened.inputs, force)
    saver = Saver(opened, start, folder / f"{opened.name}{SUFFIX}", force)
    outputs.claim(report := folder / "report.html")
    files = export(start, folder, outputs) | {"report": report}
    with (
        outputs.made(folder / "waves.vcd" if waves else None) as trace,
        open_learner("model", spec, start.state) as model,
        simulate(
            spec, backend, state=start.state, verilog=files["verilog"], stall=_STALL, waves=trace
        ) as core,
    ):
        try:
            limit = _Limit(began, seconds, binds_training=steps is None)
            end, coverage = _verify(core, model, trainer, limit, saver, progress)
        except VerificationError as fault:
            reached = trainer.checkpoint(model)
            outputs.write(report, run_report(opened.name, start, reached, str(fault), passed=False))
            fields = {"backend": backend, "steps": trainer.steps, "connections": spec.connections}
            raise RunMismatch(str(fault), fields | {"mismatches": 1, "files": files}) from fault
        result = RunResult(
            **figures(
                trainer, end, model, notes + (() if coverage["directed_steps"] else (_UNDIRECTED,))
            ),
            **coverage,
            backend=backend,
            cycles_per_sample=core.cycles_per_sample,
            files=files | saver.files | ({"waves": trace} if trace else {}),
            planned_steps=trainer.end - start.progress.steps,
            finished=trainer.is_done,
        )
    verdict = f"the core, simulated on {backend}, gave the bits of the model at every step"
    facts = result.coverage() | score_facts(result)
    outputs.write(report, run_report(opened.name, start, end, verdict, facts, result.notes))
    return result


class _Limit(NamedTuple):
    began: float
    seconds: float
    binds_training: bool


def _verify(
    core: Driver,
    model: Learner,
    trainer: Trainer,
    limit: _Limit,
    saver: Saver,
    progress: OnProgress | None,
) -> tuple[Checkpoint, dict[str, Any]]:
    """Directed stimulus, training and inference, all compared. Says how much there was of each."""
    budget = Budget.measured(limit.seconds, core, trainer.inputs)
    bench = Scoreboard(core, model)
    directed = 0
    if budget.directed_samples:
        lengths = DIRECTED_ROUNDS, budget.directed_samples, budget.drill_steps
        directed = provoke(bench, core.spec.learning.seed, *lengths)
    held_out, _ = trainer.signals.inputs(trainer.dataset.test_x)
    end = trainer.train(
        bench,
        progress,
        saver,
        save_seconds=budget.compare_interval,
        deadline=limit.began + budget.training(len(held_out)) if limit.binds_training else math.inf,
        first_steps=budget.first_steps,
    )
    return end, {
        "compared_steps": bench.compared_steps + directed,
        "directed_steps": directed,
        "inferred_rows": _infer_until(bench, held_out, time.monotonic() + budget.inference),
    }


def _simulator(wanted: str | None) -> tuple[str, tuple[str, ...]]:
    if wanted is None:
        found = default_simulator()
        note = (
            "Icarus Verilog is not installed, so Amaranth's simulator ran the design from which the"
            " Verilog is made. Install Icarus (iverilog) to simulate the file itself."
        )
        return found, (note,) if found == "amaranth" else ()
    if wanted not in SIMULATORS:
        raise FolthretError(
            f"run needs a simulator, not {wanted}; choose from {', '.join(SIMULATORS)}"
        )
    return wanted, ()


def _infer_until(bench: Learner, inputs: Array, deadline: float) -> int:
    pace, done = Pace(1), 0
    while done < len(inputs) and time.monotonic() < deadline:
        pace.start()
        count = len(bench.infer(inputs[done : done + pace.steps]))
        pace.finish(count)
        done += count
    return done


def _vacant(source: Source, trainer: Trainer) -> Path:
    """The first default folder that holds no net but an earlier attempt at this same run."""
    start = trainer.start.pinned()

    def is_vacant(folder: Path) -> bool:
        path = folder / f"{source.name}{SUFFIX}"
        if not path.exists():
            return True
        if Outputs(source.inputs).obstacle(path):
            return False
        old = Checkpoint.load(path)
        same = (old.spec, old.encoding) == (start.spec, start.encoding)
        fresh = source.checkpoint is None
        return same and fresh and old.progress.steps <= trainer.end

    return next(filter(is_vacant, numbered(DEFAULT_FOLDER / source.name)))
