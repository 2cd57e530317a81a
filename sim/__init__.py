"""Simulators behind the one driver, and the scoreboard that holds a core against the model."""

from importlib import import_module
from typing import TYPE_CHECKING

from folthret.sim.backends import SIMULATORS, default_simulator, simulate
from folthret.sim.scoreboard import Mismatch, Scoreboard
from folthret.sim.stimulus import provoke

__all__ = ["SIMULATORS", "Mismatch", "Scoreboard", "default_simulator", "provoke", "simulate"]

# These need cocotb, so they are imported only when they are used.
if TYPE_CHECKING:
    from folthret.sim.kit import Kit as Kit
    from folthret.sim.monitor import Monitor as Monitor
else:

    def __getattr__(name: str) -> object:
        if name not in ("Kit", "Monitor"):
            raise AttributeError(f"module 'folthret.sim' has no attribute {name!r}")
        return getattr(import_module(f"folthret.sim.{name.lower()}"), name)
