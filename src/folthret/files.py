"""Every file that folthret writes goes through here: whole or not at all, never over a user's work.

A folder's ledger lists the hashes of what folthret wrote there. A file that still matches may be
replaced; any other is the user's.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from urllib.parse import quote

from folthret.errors import FolthretError

LEDGER = ".folthret-outputs"

PathLike = str | os.PathLike


@contextmanager
def explained(action: str, path: PathLike) -> Iterator[None]:
    """Turn an `OSError`, such as a full disk, into one line."""
    try:
        yield
    except OSError as error:
        raise FolthretError(f"cannot {action} {path}: {error.strerror or error}") from error


@dataclass(frozen=True)
class Outputs:
    """The right to write files for one command. `claim` them before the long work."""

    #: Files that the command reads. Not even `force` overwrites them.
    inputs: tuple[Path, ...] = ()
    force: bool = False
    #: Files that the command carries on, whoever wrote them.
    resumed: tuple[Path, ...] = ()

    def claim(self, *paths: Path) -> None:
        """Refuse paths that cannot or may not be written, and make their folders."""
        for path in paths:
            with explained("write", path):
                if reason := self.obstacle(path):
                    raise FolthretError(reason)
                path.parent.mkdir(parents=True, exist_ok=True)
                if not os.access(path.parent, os.W_OK):
                    raise FolthretError(f"cannot write {path}: its folder is read-only")

    def obstacle(self, path: Path) -> str | None:
        """Why `path` may not be written, if it may not."""
        if not path.exists():
            return None
        if not path.is_file():
            return f"{path} is not a regular file; name a file to write"
        if any(each.exists() and path.samefile(each) for each in self.inputs):
            return f"{path} is an input of this command; choose another output"
        if not (self.force or path in self.resumed or _is_ours(path)):
            return (
                f"{path} exists, and folthret did not write it or it has been edited since;"
                " choose another output, or replace it with --force"
            )
        return None

    def write(self, path: Path, content: str | bytes) -> Path:
        """Write one file atomically and durably."""
        self.claim(path)
        data = content.encode() if isinstance(content, str) else content
        with explained("write", path):
            _replace(path.resolve(), data)
        return path

    @contextmanager
    def made(self, path: Path | None) -> Iterator[Path | None]:
        """Claim a file that another program writes within the block, if `path` names one."""
        if path:
            self.claim(path)
        try:
            yield path
        finally:
            if path and path.exists():
                with explained("write", path):
                    _list(path.resolve(), _digest(path))


def numbered(path: Path, suffix: str = "") -> Iterable[Path]:
    """`path`, `path-2`, `path-3` and so on, each with `suffix`: names for a default output."""
    return (Path(f"{path}{f'-{n}' if n > 1 else ''}{suffix}") for n in count(1))


def _entry(path: Path, digest: str) -> bytes:
    return f"{digest} {quote(os.fsencode(path.name))}\n".encode()


def _is_listed(path: Path, digest: str) -> bool:
    ledger = path.with_name(LEDGER)
    return ledger.exists() and _entry(path, digest) in ledger.read_bytes()


def _list(path: Path, digest: str) -> None:
    if not _is_listed(path, digest):
        with path.with_name(LEDGER).open("ab") as ledger:
            ledger.write(_entry(path, digest))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_ours(path: Path) -> bool:
    # An empty file, as `mktemp` leaves, holds nothing to lose.
    return not path.stat().st_size or _is_listed(path.resolve(), _digest(path))


def _replace(path: Path, data: bytes) -> None:
    draft = path.with_name(f".folthret-{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        # Listed first, and only ever appended: after a kill both versions are still known.
        _list(path, hashlib.sha256(data).hexdigest())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
