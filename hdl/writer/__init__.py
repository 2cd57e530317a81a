"""Writes Amaranth components as Verilog that can be read.

Amaranth's own back end goes through a netlist: it renames ports, numbers every operator's result
and repeats a module for each instance. Here expressions, port names and `if` statements survive,
and equal components share a module. It covers one clock domain, and what this package uses.
"""

from folthret.hdl.writer.design import write_design

__all__ = ["write_design"]
