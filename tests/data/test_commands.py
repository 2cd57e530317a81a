"""From a file to a trained net and its predictions, through the commands."""

import gzip

import numpy as np
import pytest
from support.commands import fields, refusal
from support.forms import BODY, FORMS, IRIS, OTHERS, X, Y, idx

from folthret.data import write_csv


def trained(path, *words):
    return fields("train", path, *words, "--steps", 200, "-o", "net.ckpt")["state_sha256"]


def test_every_form_gives_the_same_state(here, write):
    clean = trained(write(IRIS), "--target", "species")
    states = {name: trained(write(text), "--target", "species") for name, text in FORMS.items()}
    for name, (content, target) in OTHERS.items():
        states[name] = trained(write(content, name), *[f"--target={target}"] * bool(target))
    write(gzip.compress(idx(Y.astype("u1"))), "a-labels-idx1-ubyte.gz")
    states["IDX"] = trained(write(idx(X.astype(">f8"), 0x0E), "a-images-idx3-ubyte"))
    assert states == dict.fromkeys(states, clean)
    assert trained(write(BODY.replace("5.1", "5.2", 9)), "--target", 5) != clean


def test_an_ambiguous_number_stops_training_and_prediction(here, write):
    path = write("mass;size;y\n47,5;1;a\n5,370;2;b\n12;3;a\n")
    message = "line 3, column 'mass': '5,370' may have a decimal mark or a thousands mark"
    assert message in refusal("train", path, "--target", "y")
    trained(path, "--target", "y", "--set", "data.decimal=,")
    assert message in refusal("predict", "net.ckpt", path)


@pytest.mark.parametrize("architecture", ["lanes", "folthret"])
def test_regression_is_close_to_float_and_in_the_users_units(here, architecture):
    random = np.random.default_rng(0)
    area, age = random.uniform(30, 200, 300), random.uniform(0, 80, 300)
    price = 3000 * area * np.exp(-age / 90) + 50_000 + random.normal(0, 10_000, 300)
    write_csv("homes.csv", ["area", "age", "price"], np.column_stack([area, age, price]).tolist())
    words = ["train", "homes.csv", "--target", "price", "--steps", 5000, "-o", "net.ckpt"]
    words += ["--set", f"hardware.architecture={architecture}"]
    exact, fixed = fields(*words, "--on", "float"), fields(*words)
    assert fixed["test_rmse"] == pytest.approx(exact["test_rmse"], rel=0.02)
    errors = fields("predict", "net.ckpt", "homes.csv")["predictions"] - price
    rmse = np.sqrt(0.75 * fixed["train_rmse"] ** 2 + 0.25 * fixed["test_rmse"] ** 2)
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(rmse)
    assert rmse < 0.35 * price.std()
