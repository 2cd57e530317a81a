import pickle
import tracemalloc
from xml.etree import ElementTree

import numpy as np
import pytest
from support.commands import write_fruit

import folthret
from folthret import Checkpoint, FolthretError
from folthret.pymodel import model
from folthret.workflows.source import open_source
from folthret.workflows.training.result import curve_svg
from folthret.workflows.training.signals import Signals

FOLTHRET = {"hardware.architecture": "folthret"}


@pytest.fixture(scope="module")
def iris():
    return folthret.train("iris", settings={"learning.epochs": 20})


def largest_difference(a, b):
    return np.abs(a.weights.words() - b.weights.words()).max()


def test_python_writes_and_prints_nothing(here, capfd):
    result = folthret.train("xor")
    assert (result.net, result.train_accuracy, result.test_accuracy) == ("2-4-1", 1, None)
    assert result.steps == 4 * result.converged_epoch
    assert (list(here.iterdir()), *capfd.readouterr()) == ([], "", "")


def test_it_is_the_plain_loop_over_the_rows():
    start = open_source("iris").project().start
    signals, learner = Signals.of(start), model(start.spec)
    inputs, targets = (
        signals.inputs(start.dataset.train_x)[0],
        signals.targets(start.dataset.train_y),
    )
    errors = [np.abs(targets - learner.train(inputs, targets)).mean() for _ in range(5)]
    result = folthret.train("iris", settings={"learning.epochs": 5})
    assert result.state_sha256 == learner.state().sha256()
    assert result.checkpoint.progress.history == pytest.approx(np.array(errors) * signals.unit)


@pytest.mark.parametrize("options", [{}, {"backend": "float"}, {"settings": FOLTHRET}])
def test_resuming_anywhere_gives_the_same_bits(here, options):
    whole = folthret.train("iris", steps=560, **options).checkpoint
    folthret.train("iris", steps=0, output="net", **options)
    for steps in (1, 111, 50, 300, 98):
        folthret.train("net", steps=steps, output="net", **options)
    assert (here / "net").read_bytes() == whole.to_bytes()


def test_a_resumed_run_converges_in_the_same_epoch():
    whole, part = folthret.train("xor"), folthret.train("xor", steps=13)
    assert folthret.train(part.checkpoint).checkpoint.to_bytes() == whole.checkpoint.to_bytes()


def test_steps_go_past_tolerance_and_epochs(iris):
    done = folthret.train("xor")
    longer = folthret.train("xor", steps=done.steps + 41)
    assert (longer.steps, longer.converged_epoch) == (done.steps + 41, done.converged_epoch)
    assert folthret.train(iris.checkpoint, steps=3).steps == 20 * 112 + 3


def test_it_says_when_nothing_is_left(iris):
    again = folthret.train(iris.checkpoint)
    assert again.new_steps == 0
    assert "has had its 20 epochs" in again.notes[0]
    assert folthret.train(iris.checkpoint, settings={"learning.epochs": 21}).new_steps == 112
    done = folthret.train("xor").checkpoint
    assert "converged in epoch" in folthret.train(done).notes[0]
    assert folthret.train(done, settings={"learning.tolerance": 0.05}).new_steps > 0


def test_it_resumes_with_the_data_gone(here):
    data = write_fruit("fruit.csv")
    whole = folthret.train(data, target="fruit", steps=200)
    folthret.train(data, target="fruit", steps=70, output="net.ckpt")
    data.unlink()
    assert folthret.train("net.ckpt", steps=130).state_sha256 == whole.state_sha256


def test_it_adapts_to_new_rows_with_the_stored_scaling(here):
    net = folthret.train(write_fruit("old.csv"), target="fruit", steps=600).checkpoint
    drifted = write_fruit("new.csv", seed=1, drift=45)
    before, after = (folthret.train(net, data=drifted, steps=steps) for steps in (0, 900))
    assert before.test_accuracy < 0.7 < 0.95 < after.test_accuracy
    assert (after.checkpoint.encoding, after.steps) == (net.encoding, 900)
    assert folthret.train(net, data=write_fruit("far.csv", drift=900), steps=0).clipped_inputs == 80


def test_regression_on_arrays_is_in_the_users_units():
    x = np.random.default_rng(0).uniform(0, 10, (200, 2))
    result = folthret.train((x, 1000 + 30 * x[:, 0]), settings={"learning.epochs": 30})
    assert (result.epochs, result.converged_epoch) == (30, None)
    assert result.test_rmse < 3
    assert "test_accuracy" not in result.to_json()
    assert folthret.predict(result.checkpoint, [[5, 1]]).predictions[0] == pytest.approx(
        1150, abs=5
    )


def test_divergence_is_explained():
    settings = {"learning.eta": 50, "network.output": "linear", "network.activation": "linear"}
    with pytest.raises(FolthretError, match=r"diverged.*Lower learning.eta"):
        folthret.train("iris", backend="float", settings=settings)


def test_rates_and_lanes_just_apply(iris):
    settings = {"learning.eta": 0.06, "learning.frozen": [1], "hardware.lanes": 3}
    assert folthret.train(iris.checkpoint, settings=settings).state_sha256 == iris.state_sha256
    result = folthret.train(iris.checkpoint, settings=settings, steps=50)
    old, new = iris.checkpoint, result.checkpoint
    assert (result.rates.eta, new.spec.core_id) == (31 / 512, old.spec.core_id)
    pairs = zip(old.state.weights, new.state.weights, strict=True)
    assert [np.array_equal(*pair) for pair in pairs] == [True, False]


def test_a_rate_beyond_the_stored_formats_gets_new_ones():
    slow = folthret.train("iris", settings={"learning.eta": 1e-4}, steps=0).checkpoint
    resumed = folthret.train(slow, settings={"learning.eta": 0.25}, steps=200)
    assert resumed.state_sha256 == folthret.train("iris", steps=200).state_sha256


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"backend": "float"}, 0),
        ({"settings": {"formats.weight_bits": 18}}, 2**-14),
        ({"settings": FOLTHRET}, 1e-3),
    ],
)
def test_conversions_keep_the_net_and_train_on(iris, options, error):
    there = folthret.train(iris.checkpoint, steps=0, **options)
    assert there.state_sha256 != iris.state_sha256
    assert largest_difference(there.checkpoint, iris.checkpoint) <= error
    back = folthret.train(there.checkpoint, settings={"hardware.architecture": "lanes"}, steps=112)
    assert back.test_accuracy > 0.9
    assert folthret.train(there.checkpoint, steps=112, **options).test_accuracy > 0.9


def test_large_float_weights_get_a_format_that_holds_them():
    net = folthret.train("xor", backend="float").checkpoint
    net.state.weights[1][:] *= 30
    fixed = folthret.train(net, steps=0).checkpoint
    assert fixed.spec.formats.weight.span > 16
    assert largest_difference(fixed, net) < 1e-3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"network.hidden": [9]}, "network.hidden cannot change.*train a new net"),
        ({"network.k": 2}, "network.k cannot change.*folthret rescale"),
        ({"data.test_fraction": 0.5}, "give one with --data"),
    ],
)
def test_other_meanings_are_refused(iris, settings, message):
    with pytest.raises(FolthretError, match=message):
        folthret.train(iris.checkpoint, settings=settings)


def test_a_source_pickles_and_reads_its_file_once(here):
    source = open_source(write_fruit("fruit.csv"), "fruit")
    (here / "fruit.csv").unlink()
    copy = pickle.loads(pickle.dumps(source))
    a, b = (copy.project({"learning.seed": n, "network.hidden": n}).start for n in (1, 2))
    assert (a.spec.sizes[1], b.spec.sizes[1]) == (1, 2)
    assert not np.array_equal(a.dataset.train_x, b.dataset.train_x)


def test_large_tables_are_converted_in_blocks():
    random = np.random.default_rng(0)
    x = random.integers(0, 256, (4000, 500), np.uint8)
    start = open_source((x, np.arange(4000) % 2)).project().start
    tracemalloc.start()
    inputs, _ = Signals.of(start).inputs(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * x.size
    assert np.array_equal(inputs, start.spec.formats.signal.words(start.encoding.scale(x)))


@pytest.mark.parametrize(("steps", "points"), [(0, 0), (3, 1), (42, 11), (4000, 600)])
def test_the_curve_is_svg_and_its_title_text(steps, points):
    net: Checkpoint = folthret.train("xor", steps=steps).checkpoint
    svg = ElementTree.fromstring(curve_svg(net, "<a&b>\x01"))
    assert svg.find("{*}text").text == "<a&b>: 2-4-1"
    assert len(svg.find("{*}polyline").get("points").split()) == points
