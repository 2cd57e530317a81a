"""Whole commands, timed from the shell, and how time and memory grow with the job."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.accuracy import FASHION

IMAGES = str(FASHION / "train-images-idx3-ubyte.gz")
FASHION_SET = ["--set", f"data.test_path={FASHION / 't10k-images-idx3-ubyte.gz'}"]
FOLTHRET = ["--set", "hardware.architecture=folthret"]


def timed(folder: str, *words: str) -> tuple[float, float, str]:
    """Wall seconds, peak megabytes and standard output."""
    launcher = [sys.executable, Path(__file__).with_name("launcher.py")]
    command = [*launcher, sys.executable, "-m", "folthret", *words]
    return tuple(json.loads(subprocess.check_output(command, cwd=folder)))


def report(folder: str, *words: str, label: str | None = None) -> None:
    seconds, megabytes, _ = timed(folder, *words)
    print(f"{label or ' '.join(words)}: {seconds:.2f} s, {megabytes:.0f} MB")


def commands() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for warm_up in ([], FOLTHRET, ["--on", "float"]):
            timed(folder, "train", "xor", *warm_up)
        report(folder, "--help")
        report(folder, "train", "xor")
        report(folder, "train", "digits", "-o", "digits.ckpt")
        report(folder, "train", "digits", *FOLTHRET)
        report(folder, "check", "digits")
        report(folder, "export", "digits.ckpt", "-o", "digits.onnx")
        report(folder, "import", "digits.onnx", "-o", "imported.ckpt")
        report(folder, "rescale", "digits.ckpt", "--k", "4", "-o", "rescaled.ckpt")
        report(folder, "verilog", "digits", *FOLTHRET, "-o", "elements")
        lanes = ["--set", "hardware.lanes=64"]
        report(
            folder, "verilog", IMAGES, *lanes, "-o", "lanes", label="verilog, 784-64-10, 64 lanes"
        )
        report(
            folder,
            "train",
            IMAGES,
            *FASHION_SET,
            "-o",
            "fashion.ckpt",
            label="train, Fashion-MNIST",
        )
        report(
            folder,
            "predict",
            "fashion.ckpt",
            IMAGES,
            "-o",
            "out.csv",
            label="predict, 60,000 images",
        )


def rtl_epoch() -> None:
    """One Fashion-MNIST epoch in Verilator, compiling included, and its state against the model."""
    with tempfile.TemporaryDirectory() as folder:
        words = [
            "train",
            IMAGES,
            *FASHION_SET,
            "--set",
            "hardware.lanes=32",
            "--steps",
            "60000",
            "--json",
        ]
        seconds, _, rtl = timed(folder, *words, "--on", "verilator")
        hashes = {json.loads(each)["state_sha256"] for each in (rtl, timed(folder, *words)[2])}
        print(f"a Fashion-MNIST epoch in Verilator: {seconds:.0f} s, bit-exact: {len(hashes) == 1}")


def growth() -> None:
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for rows in (20_000, 200_000):
            x = random.normal(size=(rows, 30))
            table = np.column_stack([x, x[:, 0] * x[:, 1] > 0])
            header = ",".join([*(f"x{n}" for n in range(30)), "y"])
            np.savetxt(Path(folder, f"{rows}.csv"), table, "%.5g", ",", header=header, comments="")
        for rows, hidden, epochs in (
            (20_000, 100, 50),
            (200_000, 100, 50),
            (20_000, 1000, 50),
            (20_000, 100, 500),
        ):
            settings = [
                f"network.hidden=[{hidden}]",
                f"learning.epochs={epochs}",
                "learning.tolerance=0",
            ]
            words = [
                "train",
                f"{rows}.csv",
                "--target",
                "y",
                *(f"--set={each}" for each in settings),
            ]
            report(folder, *words, label=f"{rows:,} rows, 30-{hidden}-1, {epochs} epochs")
