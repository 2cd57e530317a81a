"""The digital Folthret: elements that share two lines, each unit on its own carrier."""

from folthret.hdl.folthret.bus import SummingBus
from folthret.hdl.folthret.carrier import CarrierGenerator
from folthret.hdl.folthret.correlator import Correlator
from folthret.hdl.folthret.element import Element

__all__ = ["CarrierGenerator", "Correlator", "Element", "SummingBus"]
