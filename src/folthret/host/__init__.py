"""The host's side of a core: one driver, over any transport."""

from folthret.host.driver import Driver
from folthret.host.transport import Transport

__all__ = ["Driver", "Transport"]
