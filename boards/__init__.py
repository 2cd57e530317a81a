"""Boards: the design around a core, the estimate, the build flow and the virtual board."""

from folthret.boards import arty_a7, icebreaker, tang_nano_9k, ulx3s
from folthret.boards.bare import count_multipliers, route_core
from folthret.boards.board import Board
from folthret.boards.toolchain import Routed
from folthret.errors import FolthretError
from folthret.spec.validation import suggest

BOARDS = {each.BOARD.name: each.BOARD for each in (icebreaker, ulx3s, tang_nano_9k, arty_a7)}


def find_board(name: str) -> Board:
    """The board that `--board` names."""
    if name not in BOARDS:
        raise FolthretError(f"unknown board {name}; {suggest(name, list(BOARDS))}")
    return BOARDS[name]


__all__ = ["BOARDS", "Board", "Routed", "count_multipliers", "find_board", "route_core"]
