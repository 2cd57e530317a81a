"""Running a simulator's programs."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from folthret.errors import FolthretError

_PACKAGES = {"vvp": "iverilog"}


def start(command: list[str], folder: Path, **options: Any) -> subprocess.Popen[bytes]:
    """Start a program in `folder`, logging there. Ctrl-C does not reach it: `stop` ends it."""
    require(command[0])
    with (folder / "log.txt").open("wb") as log:
        return subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            **options,
        )


def require(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program):
            package = _PACKAGES.get(program, program)
            raise FolthretError(
                f"{program} is not installed; install it with your package manager,"
                f" as in `apt install {package}`"
            )


def stop(process: subprocess.Popen[bytes]) -> None:
    """End a program and its children."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def failure(process: subprocess.Popen[bytes], folder: Path, what: str) -> FolthretError:
    """The error for a program that ended too soon, with the end of its log."""
    status = process.wait()
    how = (
        f"was killed by {signal.Signals(-status).name}"
        if status < 0
        else f"ended with status {status}"
    )
    lines = (folder / "log.txt").read_text(errors="replace").strip().splitlines()
    return FolthretError("\n".join([f"{what} {how}", *lines[-8 if status >= 0 else len(lines) :]]))


def run(command: list[str], folder: Path) -> None:
    """Run a program to its end."""
    process = start(command, folder)
    try:
        if process.wait():
            raise failure(process, folder, command[0])
    finally:
        stop(process)


def write(path: Path, text: str) -> None:
    """Write a program's input."""
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise FolthretError(f"cannot write {path}: {error.strerror}") from error
