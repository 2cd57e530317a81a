"""Simulators behind the one driver, and the scoreboard that holds a core against the model."""

from folthret.sim.backends import SIMULATORS, default_simulator, simulate
from folthret.sim.scoreboard import Mismatch, Scoreboard
from folthret.sim.stimulus import provoke

__all__ = ["SIMULATORS", "Mismatch", "Scoreboard", "default_simulator", "provoke", "simulate"]
