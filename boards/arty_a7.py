"""Arty A7-35 at 100 MHz, as a project for Vivado. Block RAM counts in halves of 18 kbit."""

from folthret.boards.board import Board
from folthret.boards.families import XILINX_7

BOARD = Board(
    name="arty-a7",
    platform="amaranth_boards.arty_a7.ArtyA7_35Platform",
    family=XILINX_7,
    luts=20800,
    dsps=90,
    brams=100,
)
