"""The bench that `folthret run` gives a user's net, on made-up rows."""

import numpy as np

from folthret.host import Driver
from folthret.pymodel import model
from folthret.sim import Scoreboard, provoke
from folthret.spec import Spec
from folthret.spec.fixed import Array

#: As in `run`.
STALL = 0.1


def rows(spec: Spec, count: int, seed: int) -> tuple[Array, Array]:
    """Inputs of ordinary size, and targets that a net can learn from them."""
    rule = np.random.default_rng(0).normal(size=(spec.inputs, spec.outputs))
    inputs = np.random.default_rng(seed).uniform(-1, 1, (count, spec.inputs))
    targets = 0.4 * spec.network.k * np.sin(2 * inputs @ rule) + spec.output_centre
    return spec.formats.signal.words(inputs * spec.input_k), spec.formats.signal.words(targets)


def check(core: Driver, steps: int, seed: int = 0, **directed: int) -> int:
    """Directed stimulus, training and inference on a new core. Returns the steps compared."""
    bench = Scoreboard(core, model(core.spec))
    provoked = provoke(bench, seed, **directed)
    inputs, targets = rows(core.spec, steps, seed)
    bench.train(inputs, targets)
    bench.counters()
    bench.state()
    bench.infer(inputs[: steps // 4 + 1])
    return provoked + steps
