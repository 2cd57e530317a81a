from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support.commands import command, fields, refusal, write_fruit

import folthret
from folthret.data import BUNDLED, read_table
from folthret.scaling import Net
from folthret.workflows.training.signals import Signals

IRIS = BUNDLED["iris"].path
SHEAR = np.eye(4) + np.tri(4, k=-1) / 2
SWAP = 3 * np.eye(4)[::-1]
ARCHITECTURES = ["lanes", "folthret"]


@cache
def trained(architecture="lanes", backend="model", **settings):
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    settings["hardware.architecture"] = architecture
    return folthret.train("iris", settings=settings, backend=backend, steps=1500).checkpoint


def outputs(net):
    """Of a float net on its held-out rows, as for k = 1."""
    inputs, _ = Signals.of(net).inputs(net.dataset.test_x)
    y = Net.of(net.spec, net.weights).forward(inputs)
    return (y - net.spec.output_centre) / net.spec.network.k


def resumed(net, backend="model"):
    return folthret.train(net, backend=backend, steps=200).checkpoint


CHANGES = [
    ({"k": 3}, True),
    ({"k": 0.3, "bias_drive": "k"}, True),
    ({"k": 2, "input_k": 40}, True),
    ({"k": 2, "gain": 0.5}, True),
    ({"gain": 1.7}, True),
    ({"matrix": SWAP}, True),
    ({"offset": 0.3}, False),
    ({"polarity": "unipolar", "shift": 0.5}, False),
    ({"matrix": SHEAR, "shift": [1, -2, 0, 3], "k": 5}, False),
    ({"matrix": [1, 2, 3, 400]}, False),
    ({"matrix": 255, "shift": 128}, False),
]


@pytest.mark.parametrize(("change", "learns"), CHANGES)
def test_float_nets_agree_and_learn_alike_just_when_it_says_so(change, learns):
    old = trained(backend="float")
    result = folthret.rescale(old, **change)
    new = result.checkpoint
    assert np.abs(outputs(new) - outputs(old)).max() < 1e-10
    assert result.learns_alike == learns
    apart = np.abs(outputs(resumed(new, "float")) - outputs(resumed(old, "float"))).max()
    assert apart < 1e-10 if learns else apart > 1e-6


@pytest.mark.parametrize("scaling", ["none", "uniform"])
def test_rates_that_were_typed_for_another_k_are_carried_over(scaling):
    old = trained(backend="float", network__k=1.5, learning__scaling=scaling, learning__eta=0.05)
    new = folthret.rescale(old, k=7).checkpoint
    assert np.abs(outputs(resumed(new, "float")) - outputs(resumed(old, "float"))).max() < 1e-10


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize(("change", "_"), CHANGES)
def test_predictions_stay_on_the_same_file(here, architecture, change, _):
    old = trained(architecture)
    result = folthret.rescale(old, "new.ckpt", **change)
    before, after = (np.array(folthret.predict(net, IRIS).predictions) for net in (old, "new.ckpt"))
    assert result.largest_difference < 0.02
    # Only a row whose two best outputs lie within two steps of the table may change sides.
    inputs, _ = Signals.of(old).inputs(old.encoding.features(read_table(IRIS))[0])
    real = Net.of(old.spec, old.weights).forward(old.spec.formats.signal.real(inputs))
    *_, second, best = np.sort(real).T
    assert np.all((before == after) | (best - second < 1 / 128))
    assert np.sum(before != after) == result.changed_predictions <= 1


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("change", [{"k": 8}, {"k": 0.25, "bias_drive": "k"}, {"gain": 4}])
def test_powers_of_two_keep_the_words_through_training(architecture, change):
    old = trained(architecture, formats__weight_bits=20, formats__weight_frac=14)
    result = folthret.rescale(old, **change)
    assert result.same_words
    assert result.checkpoint.state.sha256() == old.state.sha256()
    assert resumed(result.checkpoint).state.sha256() == resumed(old).state.sha256()
    assert np.array_equal(
        resumed(result.checkpoint).progress.history, resumed(old).progress.history
    )


def test_a_net_without_rows_is_compared_on_random_ones():
    old = replace(trained(), dataset=None)
    result = folthret.rescale(old, matrix=SHEAR)
    assert result.compared_rows == 512
    assert result.largest_difference < 0.02


def test_regression_keeps_its_units(here):
    data = write_fruit("fruit.csv")
    old = folthret.train(data, target="price", steps=2000).checkpoint
    new = folthret.rescale(old, k=3, polarity="unipolar", offset=-1).checkpoint
    before, after = (folthret.predict(net, data).predictions for net in (old, new))
    assert np.abs(np.subtract(before, after)).max() < 1


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_rescaled_net_runs_in_hardware(here, architecture):
    options = {"k": 3, "gain": 1.5, "offset": 0.5, "matrix": SHEAR}
    new = folthret.rescale(trained(architecture), **options).checkpoint
    rows = new.dataset.test_x[:3]
    core = folthret.train(new, backend="icarus", steps=6)
    assert core.state_sha256 == folthret.train(new, steps=6).state_sha256
    assert folthret.predict(new, rows).predictions == folthret.predict(trained(), rows).predictions


def test_the_command_says_what_is_equivalent(here):
    trained().save("a net.ckpt")
    np.savetxt("mäp.csv", SHEAR, delimiter=",")
    done = command("rescale", "a net.ckpt", "--matrix", "mäp.csv", "-o", "b.ckpt")
    assert "only the forward pass, not learning, as the input map is not orthogonal" in done.stdout
    typed = fields("rescale", "a net.ckpt", "--matrix", SHEAR.tolist(), "-o", "c.ckpt")
    assert (here / "b.ckpt").read_bytes() == (here / "c.ckpt").read_bytes()
    assert typed["equivalent"] == "forward"
    one, four = (fields("rescale", "a net.ckpt", "--k", k, "-o", "d.ckpt") for k in (1, 4))
    assert four["equivalent"] == "learning"
    assert four["rates"]["eta"] == one["rates"]["eta"] / 4**4
    assert np.allclose(four["active_widths"][0], np.multiply(4, one["active_widths"][0]))
    assert np.allclose(four["normals"][0], np.multiply(4, one["normals"][0]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "name what to change"),
        (["--k", "0"], "network.k is 0.0"),
        (["--k", "nan"], "network.k is nan"),
        (["--matrix", "1,1,0,1"], "singular"),
        (["--matrix", "1,1e-7,1,1"], "ill-conditioned"),
        (["--matrix", "1,2"], "must be 4 by 4"),
        (["--matrix", "absent.csv"], "--matrix takes numbers"),
        (["--matrix", "1e5"], "too far from k"),
        (["--k", "2", "-o", "a.ckpt"], "is an input"),
    ],
)
def test_refusals(here, options, message):
    trained().save("a.ckpt")
    assert message in refusal("rescale", "a.ckpt", "-o", "b.ckpt", *options)
    assert not (here / "b.ckpt").exists()
