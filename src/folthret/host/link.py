"""The host's end of the link: a board's memory and jobs, over a line that loses bytes."""

import errno
import math
import os
import secrets
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import serial

from folthret.errors import FolthretError
from folthret.host import protocol
from folthret.host.protocol import Kind, Reply, Request
from folthret.spec.fixed import Array

#: How long a board may stay silent, or a job stand still.
PATIENCE_SECONDS = 5.0

_FLAG = bytes([protocol.FLAG])
_TAGS = 1 << protocol.TAG_BITS
_POLL_SECONDS = 0.005
_ROUND_FRAMES = 64
#: Bytes of a write and its reply that are not cells.
_OVERHEAD_BYTES = 26


class Link:
    """Opens `port` and attaches to the board, which ends whatever an earlier host left running.

    Requests go out in rounds, without waiting for each other. Replies keep their order, so a
    request is known to be lost once a later one is answered, and only then is it sent again.
    """

    def __init__(self, port: str, patience_seconds: float = PATIENCE_SECONDS) -> None:
        self._name, self._patience = port, patience_seconds
        self._port = _open(port, patience_seconds)
        # Replies to an earlier host may still be on their way.
        self._tag = secrets.randbelow(_TAGS)
        self._received, self._sequence = b"", 0
        self._recent_losses, self._recent_bytes = 1.0, 2000.0
        #: Bytes that were sent, and requests that had to be repeated.
        self.sent_bytes = self.retries = 0
        try:
            #: The size of the board's memory.
            self.cells = self._insist(Request(Kind.ATTACH)).pointer
        except BaseException:
            self.close()
            raise
        self._mirror = np.full(self.cells, -1, np.int32)

    def run(self, program: Array, room: int, laps: int = 1) -> Array:
        """Run a program of cells exactly once, and return its output of at most `room` cells.

        Only the cells that differ from what the board holds are uploaded.
        """
        start = self.cells - room
        if len(program) > start:
            raise FolthretError(
                f"a job of {len(program) + room:,} cells does not fit the board's {self.cells:,};"
                " build the bitstream again for this net"
            )
        self._store(program)
        self._mirror[start:] = -1
        status = self._insist(Request(Kind.RUN, start, laps, self._sequence))
        self._sequence = (self._sequence + 1) % (1 << protocol.SEQUENCE_BITS)
        if status.sequence != self._sequence:
            raise FolthretError(f"the board on {self._name} is out of step; is another host on it?")
        return self._fetch(start, self._await(status).pointer)

    def close(self) -> None:
        self._port.close()

    def _await(self, status: Reply) -> Reply:
        began = moved = time.monotonic()
        while status.busy:
            now = time.monotonic()
            moved = now if status.moved else moved
            if now - moved > self._patience:
                raise FolthretError(
                    f"the core on {self._name} has stood still for {self._patience:g} s;"
                    " program the board again"
                )
            time.sleep(min((now - began) / 8, 0.02))
            status = self._insist(Request(Kind.STATUS))
        return status

    def _store(self, program: Array) -> None:
        changed = np.flatnonzero(self._mirror[: len(program)] != program)
        # Bridging a short gap costs less than a new frame.
        runs = np.split(changed, np.flatnonzero(np.diff(changed) > _OVERHEAD_BYTES // 2) + 1)
        spans = [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]
        self._mirror[changed] = -1
        self._transfer(Kind.WRITE, spans, program.astype("<u2").tobytes())
        self._mirror[: len(program)] = program

    def _fetch(self, start: int, end: int) -> Array:
        pieces = self._transfer(Kind.READ, [(start, end)] if end > start else [])
        return np.frombuffer(b"".join(pieces[address] for address in sorted(pieces)), "<u2")

    def _transfer(
        self, kind: Kind, spans: Iterable[tuple[int, int]], image: bytes = b""
    ) -> dict[int, bytes]:
        """Read or write spans of cells; return what the replies held, by address."""
        waiting, pieces, heard = deque(spans), {}, time.monotonic()
        while waiting:
            size, requests = self._frame_cells(), list[Request]()
            while waiting and len(requests) < _ROUND_FRAMES:
                start, end = waiting.popleft()
                if end - start > size:
                    waiting.appendleft((start + size, end))
                    end = start + size
                requests.append(Request(kind, start, end - start, 0, image[2 * start : 2 * end]))
            for request, reply in zip(requests, self._round(requests), strict=True):
                if reply:
                    pieces[request.address], heard = reply.cells, time.monotonic()
                else:
                    waiting.append((request.address, request.address + request.size))
            self._check_noise(heard)
        return pieces

    def _frame_cells(self) -> int:
        """The size that carries most data at the rate of errors lately seen."""
        bytes_per_error = self._recent_bytes / max(self._recent_losses, 1e-9)
        half = _OVERHEAD_BYTES / 2
        best = math.sqrt(half**2 + _OVERHEAD_BYTES * bytes_per_error) - half
        return max(2, min(int(best / 2), protocol.MOST_COUNT))

    def _insist(self, request: Request) -> Reply:
        began = time.monotonic()
        while not (reply := self._round([request])[0]):
            self._check_noise(began)
        return reply

    def _check_noise(self, since: float) -> None:
        if time.monotonic() - since > self._patience:
            raise FolthretError(
                f"the line to {self._name} damages nearly every frame; check the cable"
            )

    def _round(self, requests: Sequence[Request]) -> list[Reply | None]:
        """Send each request once; a lost one's reply is None."""
        replies: dict[int, Reply] = {}
        tags, reply_bytes = [], 0
        for request in requests:
            tags.append(self._send(request, reply_bytes))
            reply_bytes = request.reply_bytes
            replies |= self._receive(wait=False)

        # If the last reply is lost, the answer to a harmless probe shows that the round is over.
        closers, pause = {tags[-1]}, _POLL_SECONDS
        heard = probed = time.monotonic()
        while closers.isdisjoint(replies):
            news, now = self._receive(wait=True), time.monotonic()
            replies |= news
            if not news.keys().isdisjoint(tags):
                heard = probed = now
            elif now - heard > self._patience:
                raise FolthretError(
                    f"the board on {self._name} did not answer for {self._patience:g} s; check that"
                    " it is this port, and that it is programmed with a bitstream from"
                    " `folthret build`"
                )
            elif not news and now - probed >= pause:
                closers.add(self._send(Request(Kind.STATUS), reply_bytes))
                probed, pause, reply_bytes = now, min(1.5 * pause, 0.1), 0

        answers = [replies.get(tag) for tag in tags]
        for request, reply in zip(requests, answers, strict=True):
            self._note(request, reply)
        return answers

    def _note(self, request: Request, reply: Reply | None) -> None:
        if reply and not reply.attached:
            raise FolthretError(
                f"the board on {self._name} was reset or programmed during the run, and has lost"
                " its weights; start again from the last checkpoint"
            )
        size = _OVERHEAD_BYTES + 2 * request.size * (request.kind in (Kind.READ, Kind.WRITE))
        self.retries += not reply
        # A lost frame was sound up to its first error: about half of it.
        self._recent_bytes = 0.99 * self._recent_bytes + (size if reply else size / 2)
        self._recent_losses = 0.99 * self._recent_losses + (not reply)

    def _send(self, request: Request, reply_bytes: int) -> int:
        """Send a request so that it ends after the `reply_bytes` before it; return its tag."""
        self._tag = (self._tag + 1) % _TAGS
        frame = _FLAG + request.frame(self._tag) + _FLAG
        # The board sends one reply at a time. Spare flags give it time, even for some escapes.
        frame = frame.rjust(reply_bytes + reply_bytes // 24 + 3, _FLAG)
        with self._explained():
            self._port.write(frame)
        self.sent_bytes += len(frame)
        return self._tag

    def _receive(self, wait: bool) -> dict[int, Reply]:
        with self._explained():
            self._received += self._port.read(self._port.in_waiting or int(wait))
        *frames, self._received = self._received.split(_FLAG)
        return {reply.tag: reply for reply in map(Reply.parse, filter(None, frames)) if reply}

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FolthretError(
                f"lost the board on {self._name} ({error}); check the cable"
            ) from error


def _open(port: str, patience_seconds: float) -> serial.Serial:
    try:
        return serial.Serial(
            port,
            protocol.BAUD,
            timeout=_POLL_SECONDS,
            write_timeout=patience_seconds,
            exclusive=True,
        )
    except (OSError, ValueError) as error:
        code = getattr(error, "errno", None)
        reason = os.strerror(code) if code else str(error)
        reason = "another program is using it" if code == errno.EWOULDBLOCK else reason
        raise FolthretError(
            f"cannot open the serial port {port}: {reason}. `python -m serial.tools.list_ports`"
            " lists the ports, and `folthret virtual-board` makes one"
        ) from error
