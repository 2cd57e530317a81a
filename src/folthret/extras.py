"""Optional dependencies."""

from importlib import import_module
from types import ModuleType

from folthret.errors import FolthretError


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an extra, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise FolthretError(
            f"this needs the {extra} extra: pip install 'folthret[{extra}]'"
        ) from error
