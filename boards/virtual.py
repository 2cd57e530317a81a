"""A board's design in Verilator, behind a pseudo-terminal."""

import ctypes
import os
import select
import threading
from contextlib import suppress
from importlib.resources import files
from typing import Self

from folthret.boards import design
from folthret.boards.design import JobMemory
from folthret.errors import FolthretError
from folthret.host import jobs, protocol
from folthret.sim.verilator import compile_library
from folthret.spec import Spec, State

#: Byte times between looks at the terminal.
_SLOTS = 64
_IDLE_SECONDS = 0.05


class VirtualBoard:
    """Serves `port` from a thread until it is closed. Use it in a `with` block.

    It has the largest memory that the link can address, unless `memory` says otherwise, and the
    fastest UART that the design allows.
    """

    def __init__(
        self, spec: Spec, state: State | None = None, memory: JobMemory | None = None
    ) -> None:
        if os.name != "posix":
            raise FolthretError("a virtual board needs pseudo-terminals; on Windows, use WSL")
        import tty

        self.spec = spec
        self.memory = memory or JobMemory(1, protocol.MOST_CELLS)
        verilog = "\n".join(design.sources(spec, state, self.memory, design.LEAST_DIVISOR).values())
        harness = files(__package__).joinpath("uart.cpp").read_text(encoding="utf-8")
        self._library = compile_library(
            verilog, design.top_name(spec), harness, "-CFLAGS", f"-DDIVISOR={design.LEAST_DIVISOR}"
        )
        self._library.open_board.restype = ctypes.c_void_p
        self._library.busy_cycles.restype = ctypes.c_int64
        self._board = ctypes.c_void_p(self._library.open_board())

        # Holding the host's end open too lets hosts come and go.
        self._line, self._host_end = os.openpty()
        tty.setraw(self._host_end)
        os.set_blocking(self._line, False)
        #: The path to give to `--port`.
        self.port = os.ttyname(self._host_end)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    @property
    def busy_cycles(self) -> int:
        """Clock cycles spent on jobs so far."""
        return self._library.busy_cycles(self._board)

    @property
    def replay_rows(self) -> int:
        """The most training rows that the board replays by itself."""
        return jobs.replay_rows(self.spec, self.memory.cells)

    def _serve(self) -> None:
        heard = ctypes.create_string_buffer(_SLOTS + 1)
        while not self._closing.is_set():
            patience = _IDLE_SECONDS * self._library.is_quiet(self._board)
            readable, _, _ = select.select([self._line], [], [], patience)
            sent = os.read(self._line, _SLOTS) if readable else b""
            count = self._library.advance(self._board, sent, len(sent), _SLOTS, heard)
            # As on a real line, bytes that nobody reads are lost.
            with suppress(BlockingIOError):
                os.write(self._line, heard.raw[:count])

    def close(self) -> None:
        if not self._closing.is_set():
            self._closing.set()
            self._thread.join()
            self._library.close_board(self._board)
            os.close(self._line)
            os.close(self._host_end)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
