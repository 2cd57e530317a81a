"""A simulated core beside its model."""

from contextlib import contextmanager

from folthret.pymodel import model
from folthret.sim import Scoreboard, provoke, simulate
from support.nets import random_samples


@contextmanager
def checked(spec, backend="icarus", stall=0.3, **options):
    """A scoreboard that also compares the counters and the whole state at the end."""
    with simulate(spec, backend, stall=stall, **options) as core:
        bench = Scoreboard(core, model(spec))
        yield bench
        bench.counters()
        bench.state()


def exercise(spec, backend="icarus", steps=16, samples=4):
    """Ordinary samples, then directed ones; returns the saturations of the ordinary ones."""
    inputs, targets = random_samples(spec, steps, spec.learning.seed)
    with checked(spec, backend) as bench:
        bench.infer(inputs[:2])
        bench.train(inputs, targets)
        bench.burst(inputs[:8])
        saturations = bench.counters().saturations
        provoke(bench, spec.learning.seed, samples=samples, drill_steps=0)
        bench.train(inputs[:2], targets[:2])
    return saturations
