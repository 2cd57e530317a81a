"""A faulty serial line: a second pseudo-terminal that passes bytes to and from a port."""

import os
import select
import threading
import tty
from contextlib import contextmanager, suppress

import numpy as np


def noise(rate, seed):
    """Lose `rate` of the bytes, and corrupt as many again."""
    random = np.random.default_rng(seed)

    def damage(data):
        data, luck = np.frombuffer(data, np.uint8), random.random(len(data))
        flips = random.integers(1, 256, len(data), np.uint8) * (luck < rate)
        return (data ^ flips)[luck < 1 - rate].tobytes()

    return damage


class Line:
    """`to_board` and `to_host` change the bytes on their way, and may be replaced at any time."""

    def __init__(self, port, to_board, to_host):
        self.port, self.to_board, self.to_host = port, to_board, to_host


@contextmanager
def line_to(port, to_board=bytes, to_host=bytes):
    board, (host, end) = os.open(port, os.O_RDWR | os.O_NOCTTY), os.openpty()
    tty.setraw(end)
    os.set_blocking(host, False)
    line, closing = Line(os.ttyname(end), to_board, to_host), threading.Event()

    def carry(source, sink, change):
        while not closing.is_set():
            if select.select([source], [], [], 0.05)[0]:
                with suppress(BlockingIOError):
                    data = os.read(source, 4096)
                    os.write(sink, getattr(line, change)(data))

    threads = [
        threading.Thread(target=carry, args=way)
        for way in ((host, board, "to_board"), (board, host, "to_host"))
    ]
    for thread in threads:
        thread.start()
    try:
        yield line
    finally:
        closing.set()
        for thread in threads:
            thread.join()
        for each in (board, host, end):
            os.close(each)
