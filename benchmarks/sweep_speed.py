"""How much faster a sweep is on two cores than on one. Run it on a quiet machine."""

import json
import time

import folthret

#: Trials of ordinary length: each stops as it converges, most after 50 to 100 epochs.
VARY = {"learning.eta": [0.4, 0.5], "learning.init_width": [3, 4]}


def measure(trials: int = 200, repeats: int = 3) -> dict[str, float]:
    """The best wall time of a parity sweep on one core and on two, and their ratio."""

    def seconds(jobs: int, trials: int) -> float:
        began = time.perf_counter()
        folthret.sweep("parity8", VARY, trials=trials, jobs=jobs)
        return time.perf_counter() - began

    seconds(1, 1)  # Loads the compiled model.
    rounds = [(seconds(1, trials), seconds(2, trials)) for _ in range(repeats)]
    one, two = map(min, zip(*rounds, strict=True))
    return {"one_core_seconds": one, "two_cores_seconds": two, "speedup": one / two}


def main() -> None:
    print(json.dumps(measure(), indent=2))
