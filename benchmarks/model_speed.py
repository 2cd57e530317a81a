"""The bit-accurate model, through `folthret.train`, against FANN's float training on one core.

Needs a C compiler and FANN (Debian: libfann-dev). Times are CPU time, the best of a few runs.
"""

import subprocess
import tempfile
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

import folthret

HEADLINE = ((8, 30, 1), (64, 32, 10), (784, 64, 10))
OTHERS = ((2, 4, 1), (4, 8, 3), (13, 17, 19, 23, 5), (200, 3, 1), (5, 300, 2), (300, 300, 300, 7))
ROWS = 256
REPEATS = 2


@dataclass(frozen=True)
class Row:
    """Speeds in 10^9 connection updates a second."""

    net: str
    model_gcups: float
    fann_gcups: float

    @property
    def ratio(self) -> float:
        return self.model_gcups / self.fann_gcups


def model_seconds(sizes: tuple[int, ...], steps: int) -> float:
    """The time of a whole `train` call on random rows, for each of its steps."""
    random = np.random.default_rng(0)
    rows = random.random((ROWS, sizes[0])), random.random((ROWS, sizes[-1]))
    settings = {"network.hidden": list(sizes[1:-1]), "network.output": "bipolar"}
    settings |= {"data.test_fraction": 0, "data.task": "regress"}
    folthret.train(rows, settings=settings, steps=1)
    start = time.process_time()
    folthret.train(rows, settings=settings, steps=steps)
    return (time.process_time() - start) / steps


def fann_seconds(program: Path, sizes: tuple[int, ...], steps: int) -> float:
    """The time of FANN's training loop alone, for each step."""
    arguments = map(str, (ROWS, steps // ROWS + 1, *sizes))
    return float(subprocess.check_output([program, *arguments]))


def measure(nets: tuple[tuple[int, ...], ...] = HEADLINE + OTHERS) -> list[Row]:
    """One row for each net."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "fann_speed"), Path(__file__).with_name("fann_speed.c")
        subprocess.run(["cc", "-O2", source, "-o", program, "-lfloatfann", "-lm"], check=True)
        for sizes in nets:
            connections = sum((inputs + 1) * units for inputs, units in pairwise(sizes))
            steps = 2 * 10**9 // (connections + 500)
            ours = min(model_seconds(sizes, steps) for _ in range(REPEATS))
            fann = min(fann_seconds(program, sizes, steps // 16) for _ in range(REPEATS))
            name = "-".join(map(str, sizes))
            rows.append(Row(name, connections / ours / 1e9, connections / fann / 1e9))
    return rows


def main() -> None:
    print(f"{'net':16}{'model GCU/s':>12}{'FANN GCU/s':>12}{'ratio':>8}")
    for row in measure():
        print(f"{row.net:16}{row.model_gcups:12.2f}{row.fann_gcups:12.2f}{row.ratio:8.1f}")
