"""Amaranth components of both architectures, and their export to Verilog."""

from folthret.hdl.core import Core, core_signature
from folthret.hdl.export import convert, verilog
from folthret.hdl.timing import Timing, timing

__all__ = ["Core", "Timing", "convert", "core_signature", "timing", "verilog"]
