"""Running a simulator's programs."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from folthret.errors import FolthretError

_PACKAGES = {"vvp": "iverilog"}


def start(
    command: list[str], folder: Path, group: int = 0, **options: Any
) -> subprocess.Popen[bytes]:
    """Start a program in `folder`, logging there. Ctrl-C does not reach it: `stop` ends it."""
    require(command[0])
    with (folder / "log.txt").open("wb") as log:
        return subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            process_group=group,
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
    """Run a program to its end. It cannot outlive this call, even if this process is killed."""
    with _doomed_group() as group:
        process = start(command, folder, group)
        if process.wait():
            raise failure(process, folder, command[0])


@contextmanager
def _doomed_group() -> Iterator[int]:
    """A process group whose leader ends it once a pipe from this process closes."""
    if os.name != "posix":
        yield 0
        return
    leader = ["/bin/sh", "-c", "read -r line; kill -s KILL 0"]
    with subprocess.Popen(leader, stdin=subprocess.PIPE, process_group=0) as process:
        yield process.pid


def write(path: Path, text: str) -> None:
    """Write a program's input."""
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise FolthretError(f"cannot write {path}: {error.strerror}") from error
