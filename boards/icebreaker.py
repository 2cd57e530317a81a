"""iCEBreaker: an iCE40 UP5K at 12 MHz."""

from folthret.boards.board import Board
from folthret.boards.families import ICE40

BOARD = Board(
    name="icebreaker",
    platform="amaranth_boards.icebreaker.ICEBreakerPlatform",
    family=ICE40,
    luts=5280,
    dsps=8,
    brams=30,
    programmer=("iceprog",),
    spram_cells=65536,
)
