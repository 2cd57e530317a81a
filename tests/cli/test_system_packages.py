"""The script with which the Makefile installs programs, against stand-ins for package managers."""

import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / ".ci/system-packages"


def install(folder, programs, user_id=0):
    """Ask for Icarus and Verilator on a machine that has only these programs, which just echo."""
    bodies = {name: f'echo {name} "$@"' for name in programs} | {"id": f"echo {user_id}"}
    for name, body in bodies.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    (folder / "env").symlink_to(shutil.which("env"))
    words = ["/bin/sh", SCRIPT, "iverilog", "verilator"]
    return subprocess.run(words, env={"PATH": str(folder)}, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("manager", "user_id", "last"),
    [
        ("apt-get", 0, "apt-get install -qq --no-install-recommends iverilog"),
        ("dnf", 1000, "sudo dnf install -y iverilog"),
        ("brew", 1000, "brew install icarus-verilog"),
    ],
)
def test_it_says_what_is_missing_and_installs_only_that(tmp_path, manager, user_id, last):
    lines = install(tmp_path, [manager, "sudo", "verilator"], user_id).stdout.splitlines()
    assert lines[0].startswith("Missing: i")
    assert lines[-1] == last


def test_it_is_quiet_when_nothing_is_missing(tmp_path):
    done = install(tmp_path, ["apt-get", "iverilog", "verilator"])
    assert (done.returncode, done.stdout) == (0, "")


def test_without_a_package_manager_it_names_the_program(tmp_path):
    done = install(tmp_path, [])
    assert done.returncode == 2
    assert done.stderr.startswith("iverilog is missing")
