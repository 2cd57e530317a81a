"""Tang Nano 9K: a Gowin GW1NR-9C at 27 MHz."""

from folthret.boards.board import Board
from folthret.boards.families import GOWIN

BOARD = Board(
    name="tang-nano-9k",
    platform="amaranth_boards.tang_nano_9k.TangNano9kPlatform",
    family=GOWIN,
    luts=8640,
    dsps=20,
    brams=26,
    programmer=("openFPGALoader", "-b", "tangnano9k"),
)
