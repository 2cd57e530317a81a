"""Many random nets, and one long training, against the model: python -m verification.soak"""

import argparse
import random
from contextlib import suppress

from tqdm import tqdm

from folthret.errors import FolthretError
from folthret.pymodel import model
from folthret.sim import Scoreboard, simulate
from folthret.spec import Spec
from verification.bench import STALL, check, rows
from verification.specs import any_spec

_CHUNK = 10_000


def seeded_spec(seed: int, architecture: str) -> Spec:
    """The first net that the settings allow, of those that `seed` gives."""
    pick = random.Random(seed).choice
    while True:
        with suppress(FolthretError):
            return any_spec(pick, architecture)


def many_nets(architecture: str, seeds: range, backend: str) -> int:
    """Returns the steps compared. Verilator is fast enough to give every net the drills."""
    steps, directed = (200, {}) if backend == "verilator" else (8, {"samples": 2, "drill_steps": 0})
    compared = 0
    for seed in tqdm(seeds, f"{architecture} on {backend}"):
        spec = seeded_spec(seed, architecture)
        try:
            with simulate(spec, backend, stall=STALL) as core:
                compared += check(core, steps, seed, **directed)
        except Exception as error:
            error.add_note(f"seed {seed} on {backend}: Spec.create(**{spec.to_dict()})")
            raise
    return compared


def long_training(architecture: str, steps: int) -> int:
    """Every output, and after each chunk the counters and the state. Returns the steps compared."""
    spec = Spec.create(
        2, 1, network={"hidden": [3]}, hardware={"architecture": architecture, "lanes": 2}
    )
    with simulate(spec, "verilator", stall=STALL) as core:
        bench = Scoreboard(core, model(spec))
        for done in tqdm(range(0, steps, _CHUNK), f"{architecture}, long training"):
            bench.train(*rows(spec, min(_CHUNK, steps - done), done))
            bench.counters()
            bench.state()
    return bench.compared_steps


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m verification.soak", description=__doc__)
    parser.add_argument("--architecture", choices=["lanes", "folthret"], help="default: both")
    parser.add_argument("--seed", type=int, default=0, help="of the first net")
    parser.add_argument("--icarus", type=int, default=300, help="nets on Icarus")
    parser.add_argument("--verilator", type=int, default=5, help="further nets on Verilator")
    parser.add_argument("--steps", type=int, default=1_000_000, help="of the long training")
    options = parser.parse_args(arguments)
    for architecture in [options.architecture] if options.architecture else ["lanes", "folthret"]:
        first = options.seed
        for backend in ("icarus", "verilator"):
            if count := getattr(options, backend):
                steps = many_nets(architecture, range(first, first + count), backend)
                print(
                    f"{architecture}: {count} nets on {backend}, {steps:,} steps, no mismatch",
                    flush=True,
                )
                first += count
        if options.steps:
            steps = long_training(architecture, options.steps)
            print(f"{architecture}: {steps:,} steps on one net, no mismatch", flush=True)


if __name__ == "__main__":
    main()
