"""Long work in short pieces, so that it can show progress, save and stop cleanly."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

#: Called with the work done, the most there may be, and a remark.
OnProgress = Callable[[int, int, str], None]

#: Enough to fill a core's pipeline, so that a simulation counts the true cycles per sample.
FIRST_STEPS = 6
_PIECE_SECONDS = 0.25
_FASTEST_GROWTH = 16


class Pace:
    """How many steps fill a piece of time, learnt from the pieces so far."""

    def __init__(self, least: int = FIRST_STEPS) -> None:
        self.steps = self._least = least
        self._since = time.monotonic()

    def start(self) -> None:
        self._since = time.monotonic()

    def finish(self, steps: int) -> None:
        """Note that `steps` were done since `start`."""
        fitting = steps * _PIECE_SECONDS / max(time.monotonic() - self._since, 1e-6)
        # A short piece, such as the end of an epoch, is mostly overhead: it proves nothing slow.
        least = self._least if 2 * steps >= self.steps else self.steps
        self.steps = max(least, min(int(fitting), _FASTEST_GROWTH * self.steps))


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Let the first Ctrl-C only set an event. A second one interrupts as usual."""
    pressed = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield pressed
        return

    def on_press(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, on_press)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
