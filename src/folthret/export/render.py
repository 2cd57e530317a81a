"""Fills the templates."""

from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from amaranth import Shape
from amaranth.lib.wiring import In
from jinja2 import Environment, PackageLoader, StrictUndefined

from folthret import hdl
from folthret.checkpoint import Checkpoint
from folthret.export import escapes
from folthret.export.vectors import vectors
from folthret.sim.simulation import patience
from folthret.spec import Spec
from folthret.spec.registers import ADDRESS_BITS, REGISTERS, registers_of

#: Each begins or ends with the core's name, so that several cores can share a folder.
_FILES = {
    "verilog": "{}.v",
    "header": "{}.h",
    "instance": "{}_instance.vh",
    "data_sheet": "{}.md",
    "fusesoc": "{}.core",
    "test": "test_{}.py",
    "vectors": "{}_vectors.json",
}
_TEMPLATED = ("header", "instance", "data_sheet", "fusesoc")


class _Port(NamedTuple):
    name: str
    is_input: bool
    bits: int


def file_names(spec: Spec) -> dict[str, str]:
    """The files of an export, by kind."""
    return {kind: pattern.format(spec.hardware.name) for kind, pattern in _FILES.items()}


def companions(net: Checkpoint) -> dict[str, str]:
    """The text of each kind of file but "verilog". The same net always gives the same text."""
    spec = net.spec
    reach = spec.target_amplitude * spec.network.k
    context = {
        "spec": spec,
        "name": spec.hardware.name,
        "encoding": net.encoding,
        "state_sha256": net.state.sha256(),
        "state_words": net.spec.state_words,
        "target_words": [spec.formats.signal.word(spec.output_centre + t) for t in (-reach, reach)],
        "steps": net.progress.steps,
        "files": file_names(spec),
        "registers": registers_of(spec),
        "timing": hdl.timing(spec),
        "ports": [
            _Port(name, member.flow == In, Shape.cast(member.shape).width)
            for name, member in hdl.core_signature(spec).members.items()
        ],
    }
    return {kind: _render(kind, context) for kind in _TEMPLATED} | {
        "test": files(__package__).joinpath("selftest.py").read_text(encoding="utf-8"),
        "vectors": vectors(spec, net.state, patience(spec)),
    }


def register_page() -> str:
    """The manual's page on the registers of all cores."""
    return _render("register_page", {"registers": list(REGISTERS.values())})


def _render(template: str, context: dict[str, Any]) -> str:
    return _environment().get_template(f"{template}.j2").render(context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"c_string": escapes.c_string, "markdown": escapes.markdown}
    environment.globals["address_bits"] = ADDRESS_BITS
    return environment
