"""The bit-accurate models equal the unbounded-integer equations: outputs, state and counters."""

import numpy as np
import pytest
from support.nets import random_samples, random_spec
from support.oracle import Oracle

from folthret.pymodel import model

both = pytest.mark.parametrize("architecture", ["lanes", "folthret"])


def assert_same_run(ours, oracle, inputs, targets):
    np.testing.assert_array_equal(ours.train(inputs, targets), oracle.train(inputs, targets))
    np.testing.assert_array_equal(ours.infer(inputs), oracle.infer(inputs))
    np.testing.assert_array_equal(ours.state().words(), oracle.state().words())
    assert ours.counters() == oracle.counters()


@both
@pytest.mark.parametrize("seed", range(40))
def test_random_nets(architecture, seed):
    spec = random_spec(seed, architecture)
    assert_same_run(model(spec), Oracle(spec), *random_samples(spec, 20))
