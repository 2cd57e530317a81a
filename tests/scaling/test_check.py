import json
import re
from pathlib import Path

import numpy as np
import pytest
from support.commands import command, fields, refusal, write_fruit

import folthret

slow = pytest.mark.slow
both = pytest.mark.parametrize("architecture", ["lanes", pytest.param("folthret", marks=slow)])


def options(*settings):
    return [word for setting in settings for word in ("--set", setting)]


@both
@pytest.mark.parametrize(
    "example",
    ["xor", "iris", pytest.param("parity8", marks=slow), pytest.param("digits", marks=slow)],
)
def test_the_examples_pass(example, architecture):
    result = folthret.check(example, settings={"hardware.architecture": architecture})
    assert result.passed, result.verdict
    names = {"input", "sum", "activation", "error", "delta", "step", "momentum", "weight"}
    names |= {"zw", "r"} if architecture == "folthret" else set()
    assert {(row.layer, row.signal) for row in result.signals} == {
        (layer, name) for layer in (1, 2) for name in names
    }


@both
@pytest.mark.parametrize(
    ("example", "settings", "signal", "cause"),
    [
        ("iris", ["formats.weight_bits=10"], "weight", "resolution"),
        ("iris", ["formats.weight_bits=24", "formats.weight_frac=24"], "weight", "range"),
        ("xor", ["formats.weight_bits=24", "formats.weight_frac=22"], "weight", "range"),
        ("iris", ["network.k=8", "learning.scaling=none"], "update", "scaling"),
        ("xor", ["formats.delta_bits=4"], "delta", "resolution"),
        ("iris", ["learning.eta=0"], "update", "learning"),
    ],
)
def test_a_fault_is_named_and_the_advice_mends_it(
    here, architecture, example, settings, signal, cause
):
    words = ["check", example, *options(*settings, f"hardware.architecture={architecture}")]
    done = command(*words, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["passed"]) == (1, False)
    assert [(fault["signal"], fault["cause"]) for fault in result["faults"]] == [(signal, cause)]
    advice = result["error"].partition("Mend it with ")[2].split()
    assert advice == options(*(f"{key}={value}" for key, value in result["advice"].items()))
    assert "Failed:" in Path(result["files"]["report"]).read_text()
    assert fields(*words, *advice)["passed"]


def test_several_faults_at_once():
    settings = {"formats.weight_bits": 8, "formats.delta_bits": 4, "network.k": 8}
    settings["learning.scaling"] = "none"
    result = folthret.check("xor", settings=settings)
    assert {fault.signal for fault in result.faults} == {"update", "weight", "delta"}
    assert folthret.check("xor", settings=settings | result.advice).passed


def test_harmless_saturation_raises_no_alarm():
    result = folthret.check("iris", settings={"formats.momentum_bits": 14})
    clipped = [row for row in result.signals if row.saturations]
    assert any(row.signal == "momentum" and row.saturated > 0.001 for row in clipped)
    assert all(row.spare_bits < 0 for row in clipped)
    assert result.passed


def test_the_law_is_tested_at_the_users_k():
    settings = {"network.k": 3, "network.input_k": 5, "network.gain": 2, "network.offset": 0.5}
    result = folthret.check("iris", settings=settings)
    assert result.passed
    assert result.law_deviation < 1e-10
    # Rates that were scaled by hand break the law for the first weights, but learn.
    by_hand = {"learning.scaling": "none", "learning.eta": 0.25 / 16, "learning.mu": 0.25 / 4}
    result = folthret.check("iris", settings={"network.k": 2, **by_hand})
    assert result.passed
    assert not result.to_json()["law"]["holds"]


def test_large_data_is_cut_short_and_says_so():
    x = np.random.default_rng(0).normal(size=(5000, 4))
    result = folthret.check((x, x[:, 0] > 0), steps=1000)
    assert result.passed
    assert {each.steps for each in result.comparison.tried} == {1000}
    assert "up to 1 epoch of 1,000 rows, where training has " in result.facts()["covered"]


@slow
def test_regression_and_checkpoints(here):
    data = write_fruit("fruit.csv")
    assert folthret.check(data, target="price").passed
    assert not folthret.check(data, target="price", settings={"formats.weight_bits": 8}).passed
    folthret.train(data, target="price", steps=500, output="net.ckpt")
    assert fields("check", "net.ckpt")["fixed"]["rmse"] < 5
    assert fields("check", "net.ckpt", "--minimize")["saved"] > 0.1
    assert folthret.train("net-min.ckpt").test_rmse < 5


def test_the_report_stands_alone_and_escapes_text(here):
    name = "<b onclick=x>&ü"
    write_fruit(f"{name}.csv")
    page = Path(fields("check", f"{name}.csv", "--target", "fruit")["files"]["report"])
    text = page.read_text("utf-8")
    assert "&lt;b onclick=x&gt;&amp;ü" in text
    assert "<b " not in text
    assert all(part in text for part in ("Passed:", "<svg", "fixed point", "spare bits"))
    assert not re.search(r"<script|<link|<img|src=|href=\"[^#]|url\([^#]", text)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--seeds", "0"], "seeds is 0"),
        (["--tolerance", "2"], "0.01 is one point"),
        (["--steps", "-1"], "steps is -1"),
        (["-o", "x.toml"], "must end in .html"),
        (["--minimize", "-o", "x.html"], "must end in .toml"),
        (["--minimize", "-o", "mine.toml"], "did not write it"),
    ],
)
def test_refusals(here, words, message):
    Path("mine.toml").write_text("# mine")
    assert message in refusal("check", "iris", *words)


@both
def test_minimize_confirms_on_new_seeds(here, architecture):
    result = fields("check", "iris", "--minimize", "--set", f"hardware.architecture={architecture}")
    assert result["saved"] > 0.25
    assert result["loss"] <= 0.01
    assert not set(result["seeds"]) & set(result["search_seeds"])
    assert folthret.check("iris-min.toml").to_json()["formats"] == result["formats"]


@slow
def test_minimize_starts_from_the_advice_if_the_source_fails():
    result = folthret.minimize("iris", settings={"network.k": 8, "learning.scaling": "none"})
    assert result.check.passed
    assert result.settings["learning.scaling"] == "equivalent"


@slow
def test_digits_loses_a_quarter_of_its_state_and_passes_run(here):
    result = fields("check", "digits", "--minimize")
    assert result["saved"] >= 0.25
    fixed, real = (fields("train", "digits-min.toml", "--on", on) for on in ("model", "float"))
    assert fixed["test_accuracy"] >= real["test_accuracy"] - 0.01
    ran = fields("run", "digits-min.toml", "--steps", 10, "--seconds", 10)
    assert ran["mismatches"] == 0
    page = Path(ran["files"]["report"]).read_text("utf-8")
    assert all(part in page for part in ("Passed:", "10 training steps", "<svg", "spare bits"))
