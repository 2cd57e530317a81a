"""The files of a sweep."""

from dataclasses import dataclass
from pathlib import Path

from folthret.config import merged
from folthret.errors import FolthretError
from folthret.files import Outputs, PathLike, numbered
from folthret.workflows.source import Source
from folthret.workflows.sweeping.grid import Grid
from folthret.workflows.sweeping.journal import Journal


@dataclass(frozen=True)
class Destination:
    """Where a grid's table and plot go, and the journal that stands in for them until then."""

    table: Path
    plot: Path
    journal: Journal
    outputs: Outputs

    @classmethod
    def claimed(cls, grid: Grid, name: PathLike | None, default: str, force: bool) -> "Destination":
        """Without a name for the table, take the first default that loses no earlier one."""
        if name is None:
            names = numbered(Path(default), ".csv")
            name = next(n for n in names if not (n.exists() or n.with_suffix(".png").exists()))
        table = Path(name)
        if table.suffix.lower() != ".csv":
            raise FolthretError(f"the table's name must end in .csv, unlike {table}")
        varied = (Source("", merged(cell)).inputs for cell in grid.cells)
        outputs = Outputs(tuple(set(grid.source.inputs).union(*varied)), force)
        outputs.claim(table, plot := table.with_suffix(".png"))
        journal = Journal(table.with_suffix(".journal"), grid.fingerprint, outputs)
        return cls(table, plot, journal, outputs)

    def finish(self, table: str, plot: bytes) -> dict[str, Path]:
        """Write both files, and only then drop the journal."""
        files = {"plot": self.outputs.write(self.plot, plot)}
        files = {"table": self.outputs.write(self.table, table)} | files
        self.journal.path.unlink(missing_ok=True)
        return files
