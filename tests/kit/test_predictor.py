"""The monitor's reasoning, fed by hand with traffic that a sound core would not give."""

from dataclasses import replace

import numpy as np
import pytest
from support.exports import tiny_net
from support.nets import random_samples

import folthret
from folthret import FolthretError, VerificationError
from folthret.pymodel import model
from folthret.sim import Mismatch
from folthret.sim.predictor import Predictor
from folthret.spec import Rate
from folthret.spec.registers import REGISTERS

NET = tiny_net()
INPUTS, TARGETS = random_samples(NET.spec, 4)


def write(predictor, name, word, results_wait=False):
    predictor.access(REGISTERS[name].address, True, word, results_wait)


def feed(take, rows):
    for row in rows.tolist():
        for count, word in enumerate(row, 1):
            take(word & 0xFFFF, count == len(row))


@pytest.fixture
def learning():
    """A predictor that has seen four training frames go in."""
    predictor = Predictor(NET.spec, NET.state)
    write(predictor, "learn", 1)
    feed(predictor.sample_word, np.hstack([INPUTS, TARGETS]))
    return predictor


def results_with_new_rate_after(count):
    learner = model(NET.spec)
    before = learner.train(INPUTS[:count], TARGETS[:count])
    learner.set_controls(replace(NET.spec.controls, mu=Rate(31, 4)))
    return np.vstack([before, learner.train(INPUTS[count:], TARGETS[count:])])


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_write_may_fall_after_any_result_that_waits(learning, count):
    write(learning, "mu", Rate(31, 4).word, results_wait=True)
    feed(learning.result_word, results_with_new_rate_after(count))
    assert (learning.results, learning.steps, learning.outstanding) == (4, 4, 0)


@pytest.mark.parametrize(("count", "results_wait"), [(0, True), (1, False)])
def test_but_not_where_the_ports_rule_it_out(learning, count, results_wait):
    write(learning, "mu", Rate(31, 4).word, results_wait)
    with pytest.raises(Mismatch, match="of result 1"):
        feed(learning.result_word, results_with_new_rate_after(count))


def test_a_misplaced_tlast(learning):
    with pytest.raises(VerificationError, match="TLAST is 1 on word 0 of result 0"):
        learning.result_word(0, True)


def test_a_result_for_a_bad_frame():
    predictor = Predictor(NET.spec, NET.state)
    feed(predictor.sample_word, np.hstack([INPUTS, TARGETS]))
    assert predictor.dropped == 4
    with pytest.raises(VerificationError, match="no good frame asked for it"):
        predictor.result_word(0, False)


def test_after_a_reset_in_mid_update_the_state_must_be_written(learning):
    learning.reset()
    feed(learning.sample_word, INPUTS)
    with pytest.raises(VerificationError, match="weights are unknown"):
        learning.result_word(0, False)
    for word in NET.state.words().tolist():
        write(learning, "state", word)
    feed(learning.result_word, model(NET.spec).infer(INPUTS))
    assert learning.results == 4


def test_any_source_gives_words_and_answers():
    net = folthret.load_net("xor")
    inputs, targets = net.samples()
    rows = net.checkpoint.dataset.train_x
    assert net.answers(targets).tolist() == [str(int(a != b)) for a, b in rows]
    assert np.array_equal(inputs, (rows - 0.5) / net.spec.formats.signal.lsb)
    with pytest.raises(FolthretError, match="give rows of 2"):
        net.inputs([1, 0])
