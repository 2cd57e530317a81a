"""Boards: the design around a core, the estimate, the build flow and the virtual board."""

from folthret.boards.bare import count_multipliers, route_core
from folthret.boards.toolchain import Routed

__all__ = ["Routed", "count_multipliers", "route_core"]
