"""A component and all below it as Verilog modules."""

import inspect
import re
from collections import Counter

from amaranth.hdl import Fragment
from amaranth.lib import wiring

from folthret.hdl.writer.module import ModuleWriter, Port, ports_of


def write_design(top: wiring.Component, name: str) -> str:
    """The top module `name` first, and then `name__kind` for each distinct component below it.

    A user's name cannot hold two underscores in a row, so the modules of two cores never clash.
    """
    names: dict[str, str] = {}
    kinds: Counter[str] = Counter()
    modules: list[str] = []

    def module_of(fragment: Fragment, ports: list[Port]) -> str:
        text = ModuleWriter(fragment, ports, module_of).text()
        if text not in names:
            component = type(fragment.origins[0])
            kind = re.sub(r"(?<!^)(?=[A-Z])", "_", component.__name__.strip("_")).lower()
            kinds[kind] += 1
            names[text] = f"{name}__{kind}" + (f"_{kinds[kind]}" if kinds[kind] > 1 else "")
            summary = (inspect.getdoc(component) or "").split("\n")[0]
            ascii_summary = summary.translate(_SYMBOLS).encode("ascii", "replace").decode()
            modules.append(f"// {ascii_summary}\nmodule {names[text]}{text}")
        return names[text]

    fragment = Fragment.get(top, platform=None)
    text = ModuleWriter(fragment, ports_of(fragment) or [], module_of).text()
    return "\n".join([f"module {name}{text}", *reversed(modules)])


# Some vendor tools refuse anything but ASCII, even in a comment.
_SYMBOLS = str.maketrans(
    {"δ": "delta", "α": "alpha", "η": "eta", "μ": "mu", "Σ": "sum of", "×": "*", "`": ""}
)
