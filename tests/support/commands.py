"""Running the command line, in this process or in its own, and a table to run it on."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np

from folthret.cli import main

PROGRAM = [sys.executable, "-m", "folthret"]


def command(*words):
    """Run a command here, and return its status, output and errors as `subprocess.run` would."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
    out.seek(0)
    return subprocess.CompletedProcess(words, status, out.read(), err.getvalue())


def fields(*words):
    """The JSON of a command that must succeed."""
    done = command(*words, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout, parse_constant=_not_json)


def refusal(*words):
    """The one line with which a command must refuse."""
    done = command(*words)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done
    return done.stderr


def _not_json(constant):
    raise AssertionError(f"{constant} is not JSON")


def write_fruit(path, rows=80, seed=0, drift=0.0):
    """Two kinds of fruit that `mass` tells apart, with a `price` that follows from `width`."""
    random = np.random.default_rng(seed)
    lines = ["mass,width,skin,price,fruit"]
    for row in range(rows):
        mass, width = 100 + 60 * (row % 2) + random.normal(0, 6), random.uniform(4, 9)
        skin, fruit = random.choice(["rough", "smooth"]), ("lime", "pear")[row % 2]
        lines.append(f"{mass + drift:.1f},{width:.2f},{skin},{1000 + 50 * width:.2f},{fruit}")
    Path(path).write_text("\n".join(lines) + "\n")
    return Path(path)
