"""The frozen description of a net, and all that is derived from it. No simulator, no compiler."""

from folthret.spec.carriers import CarrierPlan
from folthret.spec.controls import MANTISSA_BITS, MOMENTUM_FRAC, Controls, Rate, RealRates
from folthret.spec.fixed import Format
from folthret.spec.formats import Formats
from folthret.spec.learner import Counters, Learner
from folthret.spec.net import Layer, Spec
from folthret.spec.settings import FormatSettings, Hardware, Learning, Network
from folthret.spec.state import State, initial_state, initial_weights, to_state, to_weights
from folthret.spec.transfer import Kind, Transfer

__all__ = [
    "MANTISSA_BITS",
    "MOMENTUM_FRAC",
    "CarrierPlan",
    "Controls",
    "Counters",
    "Format",
    "FormatSettings",
    "Formats",
    "Hardware",
    "Kind",
    "Layer",
    "Learner",
    "Learning",
    "Network",
    "Rate",
    "RealRates",
    "Spec",
    "State",
    "Transfer",
    "initial_state",
    "initial_weights",
    "to_state",
    "to_weights",
]
