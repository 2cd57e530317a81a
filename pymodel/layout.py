"""How a net lies in memory. Its shape and formats are data, so one compilation serves every net."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from folthret.pymodel.blocks import WIDTH, Record
from folthret.spec.fixed import Array

#: An entry of the sigmoid table has the slope in this many low bits, and the value above them.
SLOPE_BITS = 32
#: The field of a layer that gauges each signal, in the order in which a sample meets them.
GAUGES = {
    "input": "x",
    "zw": "zw",
    "sum": "u",
    "activation": "y",
    "error": "e",
    "delta": "delta",
    "r": "r",
    "step": "step",
    "momentum": "v",
    "weight": "w",
}
_CACHE_LINE = 64


class Net(NamedTuple):
    """Everything that compiled code reads and writes. Vectors are padded to whole blocks."""

    #: A `layer_type` record for each weight layer.
    layers: Array
    weights: Array
    momentum: Array
    #: The inputs of each layer, followed by the bias drive; then the outputs.
    signals: Array
    #: f'(u) and δ of each unit, in the same place as its signal.
    slopes: Array
    deltas: Array
    #: η x for the layer that is being updated.
    steps: Array
    table: Array
    #: Folthret: the carriers, and one period of ZW or R before and after it is narrowed.
    carriers: Array
    line: Array
    bus: Array
    #: Folthret: room for the periods to be recorded, and how much of it is filled.
    tape: Array
    tape_end: Array


def _record(*groups: tuple[Any, str]) -> np.dtype:
    fields = [(name, kind) for kind, names in groups for name in names.split()]
    return np.dtype((np.record, np.dtype(fields, align=True)))


@cache
def layer_type(number: type) -> np.dtype:
    """The description of a layer, for a model whose widest `number` is int64 or float64."""
    # A gauge is a format and what has been seen of it. An exact result is `shift` bits finer than
    # the format, and a magnitude up to `quiet` neither saturates nor sets a new peak.
    gauge = _record((number, "quiet peak low high"), (np.int64, "shift saturations periods"))
    # The low `cut` bits of a matrix do not reach the multiplier.
    matrix = _record((np.int64, "start rows columns cut"))
    return _record(
        (gauge, " ".join(GAUGES.values())),
        (matrix, "matrix band"),
        # Where its inputs and outputs lie in `signals`, and what is compared with a target.
        (np.int64, "inputs units x_at y_at compared_at index_shift"),
        (number, "drive centre unit_slope gain_mantissa eta_mantissa bias_step alpha"),
        (np.float64, "k gain"),
        (np.int64, "lessons updates lost_updates"),
        # A matrix has a row for each unit, or else for each input.
        (np.bool_, "is_by_unit is_sigmoid is_rectified has_cross_entropy"),
        (np.bool_, "learns_by_shift is_frozen is_surveyed"),
    )


def padded(count: int) -> int:
    """`count` rounded up to whole blocks."""
    return -(-count // WIDTH) * WIDTH


def aligned_zeros(count: int, dtype: type) -> Array:
    """Zeros whose blocks do not straddle cache lines."""
    room: Array = np.zeros(count + _CACHE_LINE, dtype)
    return room[-room.ctypes.data % _CACHE_LINE // room.itemsize :][:count]


def _strips(words: Array, matrix: Record) -> Array:
    size = matrix.rows * padded(matrix.columns)
    return words[matrix.start :][:size].reshape(-1, matrix.rows, WIDTH)


def write_matrix(words: Array, matrix: Record, values: Array) -> None:
    """Lay `values[row, column]` out in strips."""
    rows = np.zeros((matrix.rows, padded(matrix.columns)), words.dtype)
    rows[:, : matrix.columns] = values
    _strips(words, matrix)[:] = rows.reshape(matrix.rows, -1, WIDTH).swapaxes(0, 1)


def read_matrix(words: Array, matrix: Record) -> Array:
    """The inverse of `write_matrix`. It may be a view."""
    return _strips(words, matrix).swapaxes(0, 1).reshape(matrix.rows, -1)[:, : matrix.columns]
