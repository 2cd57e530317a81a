import ast
import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from support.commands import command, fields, refusal, write_fruit

import folthret
from folthret.cli import COMMANDS
from folthret.extras import require

pytestmark = pytest.mark.usefixtures("here")


@pytest.mark.parametrize("words", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_imports_nothing_heavy(words):
    program = [sys.executable, "-X", "importtime", "-m", "folthret", *words, "--help"]
    done = subprocess.run(program, capture_output=True, text=True, check=True)
    assert done.stdout.startswith("usage: folthret")
    assert "numpy" not in done.stderr


def test_version():
    assert command("--version").stdout.startswith("folthret 0.")


def test_both_tables_of_the_api_agree():
    tree = ast.parse(Path(folthret.__file__).read_text())
    typed = [each.asname for each in ast.walk(tree) if isinstance(each, ast.alias) and each.asname]
    assert sorted(typed) == sorted(folthret.__all__)
    assert all(callable(getattr(folthret, name)) for name in typed)


def test_a_missing_extra_says_how_to_install_it():
    with pytest.raises(folthret.FolthretError, match=r"pip install 'folthret\[onnx\]'"):
        require("folthret.absent", "onnx")


def test_init_train_predict():
    write_fruit("fruit.csv")
    assert fields("init", "fruit.csv", "--target", "fruit")["files"] == {
        "configuration": "fruit.toml"
    }
    trained = fields("train", "fruit.toml", "--set", "learning.epochs=10")
    assert (trained["backend"], trained["test_accuracy"]) == ("model", 1)
    assert trained["files"] == {"checkpoint": "fruit.ckpt", "curve": "fruit.curve.svg"}
    Path("new.csv").write_text(
        "Skin,note,price,MASS,width\n"
        "rough,a,1300,101,6\nrough,b,1300,,6\nhairy,c,1300,99,6\nsmooth,d,1300,158,6\n"
    )
    done = command("predict", "fruit.ckpt", "new.csv")
    header, *rows = csv.reader(done.stdout.splitlines())
    assert header == ["prediction", "problem"]
    assert [row[0] for row in rows] == ["lime", "", "", "pear"]
    assert "hairy" in rows[2][1]
    assert "2 of 4 rows could not be predicted" in done.stderr
    assert fields("predict", "fruit.ckpt", "new.csv")["predictions"] == ["lime", None, None, "pear"]
    assert fields("predict", "fruit.ckpt", "new.csv", "-o", "out.csv")["unpredicted"] == 2
    assert Path("out.csv").read_text() == done.stdout


def test_several_targets_come_back_in_their_units():
    write_fruit("fruit.csv")
    assert fields("train", "fruit.csv", "--target", "price", "--target", "mass")["test_rmse"] < 10
    header, first, *_ = command("predict", "fruit.ckpt", "fruit.csv").stdout.splitlines()
    mass, _, _, price, _ = Path("fruit.csv").read_text().splitlines()[1].split(",")
    assert header == "prediction,prediction_mass"
    assert json.loads(f"[{first}]") == pytest.approx([float(price), float(mass)], abs=15)


def test_the_summary_is_short():
    lines = command("train", "xor").stdout.splitlines()
    assert len(lines) < 10
    assert "accuracy     100.0% on 4 training rows" in lines
    assert "rates        eta 0.5, mu 0.5, momentum 0.9062" in lines


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train irsi", "did you mean iris?"),
        ("train iris --set learning.etta=1", "did you mean eta?"),
        ("train iris --set eta", "--set takes section.key=VALUE"),
        ("train iris --target specie", "species"),
        ("train iris --set formats.signal_frac=20", "lower formats.signal_frac"),
        ("train iris --set network.hidden=[9000,9000]", "the limit is 16,777,216"),
        ("train iris --on modle", "did you mean model?"),
        ("train iris --steps -1", "steps is -1"),
        ("train iris --steps many", "see folthret train --help"),
        ("train iris --port x", "--on board"),
        ("train iris -o .", "not a regular file"),
        ("train fruit.csv", "--target"),
        ("train .", "cannot read"),
        ("run iris --on model", "run needs a simulator"),
        ("predict fruit.csv fruit.csv", "not a checkpoint"),
        ("predict none.ckpt fruit.csv", "No such file"),
        ("init fruit.csv --target fruit -o net.cfg", "must end in .toml"),
        ("verilog iris", "-o"),
    ],
)
def test_bad_input_gets_one_line(line, message):
    write_fruit("fruit.csv")
    assert message in refusal(*line.split())
    done = command(*line.split(), "--json")
    assert done.returncode == 2
    assert message in json.loads(done.stdout)["error"]
    assert [path.name for path in Path().iterdir()] == ["fruit.csv"]
