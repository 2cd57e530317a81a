import json
from pathlib import Path

import pytest
from support.commands import command, fields, write_fruit

import folthret
from folthret import hdl
from folthret.spec import State
from folthret.workflows import run

pytestmark = pytest.mark.usefixtures("here")


def test_a_new_file_is_trained_in_rtl_and_resumed():
    data = write_fruit("fruit.csv")
    result = fields("run", data, "--target", "fruit", "--steps", 130, "--waves")
    assert (result["backend"], result["mismatches"], result["test_accuracy"]) == ("icarus", 0, 1)
    assert (result["steps"], result["inferred_rows"]) == (130, 20)
    assert result["compared_steps"] >= 130 + result["directed_steps"] > 130
    assert result["cycles_per_sample"] > 5
    assert all(Path(path).stat().st_size for path in result["files"].values())
    resumed = fields("run", result["files"]["checkpoint"], "--steps", 20)
    assert resumed["state_sha256"] == folthret.train(data, target="fruit", steps=150).state_sha256
    assert Path(resumed["files"]["checkpoint"]).parent == Path("folthret-out/fruit-2")


def test_it_keeps_to_the_time_and_says_what_it_covered():
    for _ in range(2):
        done = command("run", "iris", "--seconds", 0.01)
        assert done.returncode == 0
        assert "0.0% of the 22,400 planned steps" in done.stdout
        assert "folthret-out/iris/iris.ckpt" in done.stdout
        assert "no time for directed stimulus" in done.stderr


def test_a_wrong_file_is_a_mismatch(monkeypatch):
    def one_bit_off(spec, state, right=hdl.verilog):
        words = state.words()
        words[0] ^= 1
        return right(spec, State.from_words(spec, words))

    monkeypatch.setattr(hdl, "verilog", one_bit_off)
    done = command("run", "xor", "--steps", 8, "--json")
    assert (done.returncode, json.loads(done.stdout)["mismatches"]) == (1, 1)
    assert "layer" in done.stderr
    page = Path(json.loads(done.stdout)["files"]["report"]).read_text()
    assert "mismatch at step" in page
    assert "gave the bits of the model" not in page


def test_it_says_when_it_falls_back(monkeypatch):
    monkeypatch.setattr(run, "default_simulator", lambda: "amaranth")
    result = fields("run", "xor", "--steps", 8)
    assert result["backend"] == "amaranth"
    assert "Icarus Verilog is not installed" in result["notes"][0]


def test_train_and_predict_in_rtl_give_the_models_bits():
    words = ("train", write_fruit("fruit.csv", rows=20), "--target", "price", "--steps", 40)
    in_rtl, in_model = fields(*words, "--on", "icarus"), fields(*words)
    assert in_rtl["state_sha256"] == in_model["state_sha256"]
    assert in_rtl["files"] == in_model["files"]
    assert in_rtl["cycles_per_sample"] > 5
    words = ("predict", "fruit.ckpt", "fruit.csv")
    assert fields(*words, "--on", "icarus")["predictions"] == fields(*words)["predictions"]


@pytest.mark.slow
def test_the_demo_learns_iris_in_icarus():
    result = fields("run", "iris", "--steps", 2240)
    assert (result["backend"], result["mismatches"]) == ("icarus", 0)
    assert result["test_accuracy"] >= 0.9
