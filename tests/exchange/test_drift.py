"""The drift example, as a script in RTL and with the commands."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from support.commands import fields

import folthret

DRIFT = runpy.run_path(str(Path(__file__).parents[2] / "examples/drift/drift.py"))


@pytest.mark.slow
def test_the_net_recovers_in_rtl(capsys):
    report = DRIFT["main"]([])
    assert report["drifted"] <= report["before"] - 0.15
    assert report["adapted"] >= report["before"] - 0.03 > 0.9
    assert report["compared_steps"] == 4000
    assert report["changed_weights"][0] > 0 == report["changed_weights"][1]
    assert report["clipped_inputs"] > 0
    assert f"clipped inputs: {report['clipped_inputs']:,} of 115,008" in capsys.readouterr().out


def test_the_commands_do_the_same(here):
    trained = folthret.train("digits", settings={"learning.epochs": 4}, output="net.ckpt")
    DRIFT["write_rows"](trained.checkpoint, "drifted.csv")
    words = ["train", "net.ckpt", "--data", "drifted.csv", "--set", "learning.frozen=[2]"]
    assert fields(*words, "--steps", 0)["test_accuracy"] <= trained.test_accuracy - 0.15
    adapted = fields(*words, "--steps", 4000, "-o", "adapted.ckpt")
    assert adapted["test_accuracy"] >= trained.test_accuracy - 0.03
    assert f"{adapted['clipped_inputs']:,} input value(s)" in adapted["notes"][-1]
    before, after = trained.checkpoint.state, folthret.Checkpoint.load("adapted.ckpt").state
    assert np.array_equal(before.weights[1], after.weights[1])
    assert np.array_equal(before.momentum[1], after.momentum[1])
