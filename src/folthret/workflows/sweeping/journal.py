"""The finished trials of a sweep, a JSON line each, so that a sweep that is killed can resume."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from folthret.errors import FolthretError
from folthret.files import Outputs, explained

Row = dict[str, Any]

_MARK = b"folthret sweep journal "


class Journal:
    """A file whose first line says which sweep it belongs to. `rows` is what it holds, by job."""

    def __init__(self, path: Path, fingerprint: str, outputs: Outputs) -> None:
        self.path, self._header = path, _MARK + fingerprint.encode() + b"\n"
        self.rows: dict[int, Row] = {}
        self._length = 0
        with explained("read", path):
            content = path.read_bytes() if path.is_file() else b""
        if content.startswith(self._header):
            self._read(content)
        elif not content.startswith(_MARK):
            outputs.claim(path)
        elif not outputs.force:
            raise FolthretError(
                f"{path} holds an unfinished sweep with other settings or data. Repeat that command"
                " to finish it, choose another output, or drop it with --force"
            )

    @contextmanager
    def opened(self) -> Iterator[Callable[[int, Row], None]]:
        """A function that records a row."""

        def record(job: int, row: Row) -> None:
            self.rows[job] = row
            file.write(json.dumps([job, row]).encode() + b"\n")

        with explained("write", self.path), self.path.open("ab", buffering=0) as file:
            file.truncate(self._length)
            if not self._length:
                file.write(self._header)
            yield record

    def _read(self, content: bytes) -> None:
        """Keep the lines up to the first that a kill or a power cut has torn."""
        self._length = len(self._header)
        for line in content[self._length :].split(b"\n")[:-1]:
            try:
                job, row = json.loads(line)
            except (ValueError, TypeError):
                return
            self.rows[job] = row
            self._length += len(line) + 1
