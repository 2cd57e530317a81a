"""The files that go with a core's Verilog, so that the export stands alone."""

from folthret.export.render import companions, file_names, register_page

__all__ = ["companions", "file_names", "register_page"]
