"""Amaranth components of both architectures, and their export to Verilog."""

from folthret.hdl.core import Core, core_signature
from folthret.hdl.export import convert, verilog

__all__ = ["Core", "convert", "core_signature", "verilog"]
