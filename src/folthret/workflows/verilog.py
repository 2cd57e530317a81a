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
    #: What was written, by kind: verilog, header, instance, data_sheet, fusesoc, test, vectors.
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
    """Write the core, which starts with the source's weights, and its companions into `output`."""
    opened = open_source(source, target, settings)
    project = opened.project()
    files = export(project.start, Path(output), Outputs(opened.inputs, force))
    return VerilogResult(project.start.spec, files, project.notes)


def export(net: Checkpoint, folder: Path, outputs: Outputs) -> dict[str, Path]:
    """Write the core that holds this net's words and all that goes with it; return them by kind."""
    from folthret import hdl
    from folthret.export import companions, file_names

    paths = {kind: folder / name for kind, name in file_names(net.spec).items()}
    outputs.claim(*paths.values())
    texts = companions(net) | {"verilog": hdl.verilog(net.spec, net.state)}
    return {kind: outputs.write(path, texts[kind]) for kind, path in paths.items()}
