"""Exporting a net as Verilog."""

from dataclasses import dataclass
from pathlib import Path

from folthret.checkpoint import Checkpoint
from folthret.config import Settings
from folthret.files import Outputs, PathLike
from folthret.spec import Spec
from folthret.workflows.source import SourceLike, Target, open_source


@dataclass(frozen=True)
class VerilogResult:
    spec: Spec
    #: What was written, by kind. The core is "verilog".
    files: dict[str, Path]
    notes: tuple[str, ...]


def verilog(
    source: SourceLike,
    output: PathLike,
    *,
    target: Target = None,
    settings: Settings | None = None,
    force: bool = False,
) -> VerilogResult:
    """Write the core into the folder `output`, starting from the source's weights."""
    opened = open_source(source, target, settings)
    project = opened.project()
    files = export(project.start, Path(output), Outputs(opened.inputs, force))
    return VerilogResult(project.start.spec, files, project.notes)


def export(net: Checkpoint, folder: Path, outputs: Outputs) -> dict[str, Path]:
    """Write the core that holds this net's words, and return the files by kind."""
    from folthret import hdl

    core = folder / f"{net.spec.hardware.name}.v"
    outputs.claim(core)
    return {"verilog": outputs.write(core, hdl.verilog(net.spec, net.state))}
