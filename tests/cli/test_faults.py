"""Interrupts, kills, full disks, and files that must not be lost."""

import errno
import os
import resource
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.commands import PROGRAM, command, fields, refusal, write_fruit

import folthret
from folthret import Checkpoint

pytestmark = pytest.mark.usefixtures("here")
FOREVER = ("--steps", str(10**12))


def stopped(words, signal_number, saved):
    """Run a command until it has saved, then signal its group as a terminal does."""
    with subprocess.Popen(
        [*PROGRAM, *words],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while not Path(saved).exists():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.01)
            time.sleep(0.05)
            os.killpg(process.pid, signal_number)
            errors = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    return process.returncode, errors


def assert_resumes_unbroken(path):
    resumed = fields("train", path, "--steps", 150)
    unbroken = folthret.train("iris", steps=resumed["steps"]).checkpoint
    assert resumed["steps"] > 150
    assert Path(path).read_bytes() == unbroken.to_bytes()


@pytest.mark.parametrize("backend", ["model", "icarus"])
def test_ctrl_c_saves_the_step_it_reached(backend):
    words = ["train", "iris", *FOREVER, "--save-every", "0.1", "--on", backend]
    status, errors = stopped(words, signal.SIGINT, "iris.ckpt")
    steps = Checkpoint.load("iris.ckpt").progress.steps
    assert status == 130
    assert f"interrupted at step {steps:,}; `folthret train` resumes from iris.ckpt" in errors
    assert "Traceback" not in errors
    assert_resumes_unbroken("iris.ckpt")


def test_a_kill_leaves_the_last_checkpoint_whole():
    words = ["train", "iris", *FOREVER, "--save-every", "0"]
    assert stopped(words, signal.SIGKILL, "iris.ckpt")[0] == -signal.SIGKILL
    assert_resumes_unbroken("iris.ckpt")


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL, signal.SIGHUP])
def test_a_killed_command_takes_its_tools_with_it(signal_number, here):
    """The tool and its child hold a pipe open, which ends only when both have gone."""
    os.mkfifo("alive")
    tool = Path("iverilog")
    tool.write_text(f"#!/bin/sh\nexec 3>'{here}/alive'\nsleep 600 &\necho >&3\nwait\n")
    tool.chmod(0o755)
    env = os.environ | {"PATH": f"{here}:{os.environ['PATH']}", "TMPDIR": str(here)}
    with (
        subprocess.Popen([*PROGRAM, "train", "xor", "--on", "icarus"], env=env) as process,
        open("alive", "rb", buffering=0) as alive,
    ):
        assert alive.read(1) == b"\n"
        process.send_signal(signal_number)
        assert select.select([alive], [], [], 60)[0]
        assert alive.read() == b""


def test_a_full_disk_leaves_the_last_checkpoint_whole(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    fields("train", "xor")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.setattr(os, "fsync", full)
    message = refusal("train", "xor.ckpt", "--steps", 5)
    assert message == "folthret: cannot write xor.ckpt: No space left on device\n"
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_full_standard_output_gets_one_line():
    fields("train", write_fruit("fruit.csv"), "--target", "fruit", "--steps", 5)
    Path("out").write_bytes(bytes(1 << 20))
    with open("out", "ab") as out:
        done = subprocess.run(
            [*PROGRAM, "predict", "fruit.ckpt", "fruit.csv"],
            stdout=out,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)),
        )
    assert done.returncode == 2
    assert done.stderr.strip() == "folthret: cannot write to standard output: File too large"


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("init xor", "xor.toml"),
        ("train xor -o net", "net"),
        ("train xor -o net", "net.curve.svg"),
        ("predict fruit.ckpt fruit.csv -o out.csv", "out.csv"),
        ("verilog xor -o rtl", "rtl/folthret_core.v"),
    ],
)
def test_only_untouched_outputs_are_replaced(line, written):
    fields("train", write_fruit("fruit.csv"), "--target", "fruit", "--steps", 5)
    fields(*line.split())
    fields(*line.split(), "--set", "learning.eta=0.4")
    Path(written).write_text("mine")
    assert f"{written} exists" in refusal(*line.split())
    assert Path(written).read_text() == "mine"
    fields(*line.split(), "--force")
    assert Path(written).read_bytes() != b"mine"


def test_refusal_comes_before_the_work():
    Path("net").write_text("mine")
    assert "--force" in refusal("train", "xor", *FOREVER, "-o", "net")
    assert "cannot write net/x" in refusal("train", "xor", *FOREVER, "-o", "net/x")


def test_no_output_replaces_an_input():
    data = write_fruit("fruit.csv")
    fields("train", data, "--target", "fruit", "--steps", 5)
    Path("link.csv").symlink_to(data)
    for words in (
        ("train", data, "--target", "fruit", "-o", "link.csv"),
        ("predict", "fruit.ckpt", data, "-o", data),
        ("predict", "fruit.ckpt", data, "-o", "fruit.ckpt"),
    ):
        assert "is an input" in refusal(*words, "--force")


def test_default_names_lose_no_net():
    def written(*words):
        return fields("train", *words)["files"]["checkpoint"]

    assert [written("xor"), written("xor")] == ["xor.ckpt", "xor.ckpt"]
    assert written("xor", "--set", "learning.seed=1") == "xor-2.ckpt"
    assert written("xor.ckpt", "--steps", 9) == "xor.ckpt"
    assert written("xor") == "xor-3.ckpt"
    assert written("xor.ckpt", "--set", "formats.weight_bits=12") == "xor-4.ckpt"
    shutil.copy("xor.ckpt", "copy.ckpt")
    assert written("copy.ckpt", "--steps", 9) == "copy.ckpt"
    Path("copy.curve.svg").write_text("mine")
    assert "copy.curve.svg exists" in refusal("train", "copy.ckpt")


def test_odd_paths_work():
    folder = Path("données d'été $(x) 果物")
    folder.mkdir()
    data = write_fruit(folder / "my früit; v1.2.csv")
    fields("init", data, "--target", "fruit", "-o", folder / "ü.toml")
    files = fields("run", folder / "ü.toml", "--steps", 5, "-o", folder / "o u t")["files"]
    assert files["checkpoint"] == str(folder / "o u t" / "ü.ckpt")
    assert command("predict", files["checkpoint"], data).stdout.count("\n") == 81
