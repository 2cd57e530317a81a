"""The three things that both architectures do with a matrix.

A matrix lies in strips a block wide, each strip holding all of its rows, so that the loops here
walk straight through memory. Padding is zero and stays zero.
"""

from folthret.pymodel.arithmetic import clipped, decayed, rounded, truncated
from folthret.pymodel.blocks import (
    WIDTH,
    Block,
    Record,
    load,
    places,
    spread,
    store,
    total,
    where,
    wide,
    zeros,
)
from folthret.pymodel.compiler import equation
from folthret.pymodel.layout import Net
from folthret.spec.fixed import Array


@equation
def row_sums(words: Array, matrix: Record, vector: Array, at: int, column: int) -> Block:
    """Σ_r vector[at + r] M[r, c], for the block of columns c that starts at `column`."""
    strip, sums = matrix.start + column * matrix.rows, zeros(words)
    for row in range(matrix.rows):
        operand = truncated(load(words, strip + row * WIDTH), matrix.cut)
        sums += wide(operand * spread(vector, at + row))
    return sums


@equation
def row_dots(words: Array, matrix: Record, vector: Array, at: int, row: int, end: int) -> Block:
    """Σ_c M[r, c] vector[at + c], for a block of rows r from `row`, stopping short of `end`."""
    dots = zeros(words)
    for place in range(min(WIDTH, end - row)):
        start, sums, column = matrix.start + (row + place) * WIDTH, zeros(words), 0
        while column < matrix.columns:
            operand = truncated(load(words, start + column * matrix.rows), matrix.cut)
            sums += wide(operand * load(vector, at + column))
            column += WIDTH
        dots = where(places() == place, total(sums), dots)
    return dots


@equation
def add_outer(net: Net, layer: Record, down: Array, down_at: int, across: Array, at: int) -> None:
    """v = α v + down × across, then w = w + v."""
    matrix, alpha, shift = layer.matrix, layer.alpha, layer.v.shift
    word, rows = matrix.start, matrix.rows
    for column in range(0, matrix.columns, WIDTH):
        factors = load(across, at + column)
        for row in range(rows):
            change = rounded(factors * spread(down, down_at + row), shift)
            v = clipped(decayed(load(net.momentum, word), alpha) + change, layer.v)
            store(net.momentum, word, v)
            store(net.weights, word, clipped(load(net.weights, word) + v, layer.w))
            word += WIDTH
