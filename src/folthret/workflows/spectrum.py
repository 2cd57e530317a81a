"""A picture of what crosses a Folthret's two lines."""

from dataclasses import dataclass
from pathlib import Path

from folthret import hdl
from folthret.config import Settings
from folthret.files import Outputs, PathLike
from folthret.host import Driver
from folthret.reports.lines import lines_png
from folthret.sim.icarus import Icarus
from folthret.spec import Spec
from folthret.spec.fixed import Array
from folthret.workflows.source import SourceLike, Target, open_source
from folthret.workflows.training.trainer import Trainer


@dataclass(frozen=True, eq=False)
class SpectrumResult:
    spec: Spec
    #: ZW in the period in which all layers send, and R for each layer from the last, as numbers.
    zw: Array
    r: list[Array]
    files: dict[str, Path]
    notes: tuple[str, ...]


def spectrum(
    source: SourceLike,
    output: PathLike | None = None,
    *,
    target: Target = None,
    settings: Settings | None = None,
    force: bool = False,
) -> SpectrumResult:
    """Run the net as a Folthret in Icarus on its first training row, and draw both lines as PNG."""
    opened = open_source(source, target, {**(settings or {}), "hardware.architecture": "folthret"})
    project, outputs = opened.project(), Outputs(opened.inputs, force)
    paths = [] if output is None else [Path(output)]
    outputs.claim(*paths)
    spec, rows = project.start.spec, Trainer(project.start, 1)
    simulation = Icarus(spec, hdl.verilog(spec, project.start.state))
    with Driver(spec, simulation) as core:
        simulation.listen()
        core.train(rows.inputs[:1], rows.targets[:1])
        core.counters()  # Waits for the errors to have gone all the way back.
        periods = [samples for _, samples in simulation.buses()]
    depth = len(spec.layers)
    zw, r = spec.formats.zw.real(periods[depth - 1]), list(spec.formats.r.real(periods[depth:]))
    files = {"picture": outputs.write(paths[0], lines_png(spec, zw, r))} if paths else {}
    return SpectrumResult(spec, zw, r, files, project.notes)
