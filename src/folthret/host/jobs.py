"""Programs for a board, as arrays of cells."""

import math

import numpy as np

from folthret.host.protocol import DISCARD, LAST, MOST_COUNT, Op, instruction
from folthret.spec import Spec
from folthret.spec.fixed import Array
from folthret.spec.registers import REGISTERS

STOP, WAIT = (np.array([instruction(op)], np.uint16) for op in (Op.STOP, Op.WAIT))

#: What a board logs of an epoch. `steps` is live, so it comes once the core has settled.
COUNTERS = ("error_low", "error_high", "worst_error", "saturations", "steps")
LOG_CELLS = 2 * len(COUNTERS)
#: Room for the program of an epoch without its rows, and for a log of some epochs.
SPARE_CELLS = 256


def word_cells(spec: Spec) -> int:
    """Cells in a signal word."""
    return math.ceil(spec.stream_bits / 16)


def frame_cells(spec: Spec, words: int) -> int:
    """Cells in the program that sends one frame."""
    return words * word_cells(spec) + math.ceil(words / MOST_COUNT)


def replay_cells(spec: Spec, rows: int) -> int:
    """The memory that a board needs to replay `rows` by itself."""
    return rows * frame_cells(spec, spec.inputs + spec.outputs) + SPARE_CELLS


def replay_rows(spec: Spec, cells: int) -> int:
    """The most rows that a memory of `cells` replays."""
    return (cells - SPARE_CELLS) // frame_cells(spec, spec.inputs + spec.outputs)


def write(address: int, words: Array) -> Array:
    """Write each word to one register."""
    return _with_words(Op.WRITE, address // 4, np.asarray(words).astype("<u4")[None])


def read(address: int, count: int = 1) -> Array:
    """Read one register `count` times."""
    counts = [min(MOST_COUNT, count - done) for done in range(0, count, MOST_COUNT)]
    return np.array([instruction(Op.READ, address // 4, n) for n in counts], np.uint16)


def send(spec: Spec, frames: Array, discard: bool = False) -> Array:
    """Stream each row as a frame."""
    words = frames.astype(f"<i{2 * word_cells(spec)}")
    return _with_words(Op.SEND, DISCARD * discard, words, LAST)


def signals(spec: Spec, cells: Array) -> Array:
    """The signal words in a job's output."""
    spare_bits = 32 - spec.stream_bits
    return cells.view(f"<i{2 * word_cells(spec)}").astype(np.int32) << spare_bits >> spare_bits


def read_counters() -> Array:
    return np.concatenate([read(REGISTERS[name].address) for name in COUNTERS])


def epoch(spec: Spec, frames: Array, tolerance: float) -> Array:
    """Learn from the frames, log the counters, and again unless every error was below tolerance."""
    worst = REGISTERS["worst_error"]
    # No error reaches the top of its register, so that is as good as any higher limit.
    limit = math.ceil(min(max(tolerance, 0), worst.pack(value=-1)))
    return np.concatenate(
        [
            write(REGISTERS["clear"].address, np.array([1])),
            send(spec, frames, discard=True),
            WAIT,
            read_counters(),
            _with_words(Op.REPEAT, worst.address // 4, np.array([[limit]], "<u4")),
        ]
    )


def _with_words(op: Op, operand: int, rows: Array, at_end: int = 0) -> Array:
    """Each row's words behind instructions, of which the last has `at_end` in its operand."""
    parts, width = [], rows.shape[1]
    for start in range(0, width, MOST_COUNT):
        words = np.ascontiguousarray(rows[:, start : start + MOST_COUNT])
        head = instruction(op, operand | at_end * (start + MOST_COUNT >= width), words.shape[1])
        parts += [np.full((len(rows), 1), head, np.uint16), words.view("<u2")]
    return np.hstack(parts).ravel()
