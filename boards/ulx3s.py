"""ULX3S with an ECP5 85F."""

from folthret.boards.board import Board
from folthret.boards.families import ECP5

BOARD = Board(
    name="ulx3s-85f",
    platform="amaranth_boards.ulx3s.ULX3S_85F_Platform",
    family=ECP5,
    luts=83640,
    dsps=156,
    brams=208,
    programmer=("openFPGALoader", "-b", "ulx3s"),
    lanes_mhz=75,
)
