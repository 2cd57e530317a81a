"""Building a bitstream for a board, and standing in for a board that is not there."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from folthret.boards import Board, find_board, flow, toolchain
from folthret.boards.estimate import Use
from folthret.boards.fit import Plan, describe, fit
from folthret.boards.virtual import VirtualBoard
from folthret.config import Settings, sections
from folthret.errors import FolthretError
from folthret.files import Outputs, PathLike
from folthret.sim import tools
from folthret.workflows.source import Source, SourceLike, Target, open_source

FAILED_LOG = "failed-timing.log"
#: The logic cells from which a build takes so long that it might seem to hang.
_SLOW_LUTS = 15_000


@dataclass(frozen=True)
class BuildResult:
    plan: Plan
    clock_mhz: float
    #: From nextpnr, or for a Vivado project from Yosys.
    use: Use
    #: None for a Vivado project.
    fmax_mhz: float | None
    #: None for a Vivado project, and if timing failed.
    bitstream: Path | None
    files: dict[str, Path]
    notes: tuple[str, ...]

    @property
    def failure(self) -> str | None:
        """Why there is no bitstream, if the design missed its clock."""
        if self.fmax_mhz is None or self.fmax_mhz >= self.clock_mhz:
            return None
        way_out = "a lower --clock or " * bool(self.plan.board.family.pll) + "a smaller core"
        return (
            f"timing failed: the design reaches {self.fmax_mhz:g} MHz and its clock is"
            f" {self.clock_mhz:g} MHz. Try {way_out}; {self.files[FAILED_LOG]} has the slowest path"
        )


def build(
    source: SourceLike,
    board: str | Board,
    output: PathLike | None = None,
    *,
    target: Target = None,
    settings: Settings | None = None,
    clock_mhz: float | None = None,
    program: bool = False,
    force: bool = False,
    announce: Callable[[str], None] | None = None,
) -> BuildResult:
    """Build a bitstream whose core starts from the source's weights. See `BuildResult.failure`.

    Args:
        board: A name in `folthret.boards.BOARDS`, or a `Board` of your own.
        output: The folder to write to; by default SOURCE-BOARD.
        settings: Changes. Unless `hardware.lanes` is set, the most lanes that fit are built.
        clock_mhz: Another clock than the default, on a board with a PLL.
        program: Load the bitstream into the board that is plugged in.
        announce: Called with a line about each stage as it starts.
    """
    board = board if isinstance(board, Board) else find_board(board)
    if program:
        _check_programmer(board)
    opened = open_source(source, target, settings)
    project = opened.project()
    net, chooses = project.start, not _sets_lanes(opened, settings)
    rows = len(net.dataset.train_y) if net.dataset else 0
    plan = fit(net.spec, board, rows, choose_lanes=chooses)
    notes = (*project.notes, *_remarks(plan, rows, chooses))
    design = flow.prepare(plan, net.state, clock_mhz)

    folder = Path(f"{opened.name}-{board.name}" if output is None else output)
    outputs = Outputs(opened.inputs, force)
    made = (design.bitstream, flow.SYNTHESIS_LOG, toolchain.TIMING_LOG, FAILED_LOG)
    toolchain.locate([each[0] for each in design.commands] if design.bitstream else ["yosys"])
    outputs.claim(*(folder / name for name in (*design.files, *made) if name))
    announce = announce or (lambda _: None)
    announce(f"{describe(plan.spec)}: {plan.estimate.dsps} DSPs, {plan.estimate.brams} block RAMs")

    contents: dict[str, str | bytes] = dict(design.files)
    if design.bitstream:
        if plan.estimate.luts > _SLOW_LUTS:
            announce("a design this large takes from ten minutes to over an hour")
        routed, products = flow.implement(design, lambda name: announce(f"running {name}"))
        use, fmax = Use(routed.luts, routed.dsps, routed.brams), routed.fmax_mhz
        contents |= products
        if fmax < design.clock_mhz:
            contents = {FAILED_LOG: products[toolchain.TIMING_LOG]}
    else:
        announce("checking the project with yosys")
        use, fmax = flow.synthesise(design), None
        notes += (f"For the bitstream, run `vivado -mode batch -source top.tcl` in {folder}.",)
    files = {name: outputs.write(folder / name, content) for name, content in contents.items()}
    bitstream = files.get(design.bitstream or "")
    if program and bitstream:
        announce("programming the board")
        flow.program(board, bitstream)
    return BuildResult(plan, design.clock_mhz, use, fmax, bitstream, files, notes)


def virtual_board(
    source: SourceLike, *, target: Target = None, settings: Settings | None = None
) -> VirtualBoard:
    """Start a simulated board for the source's net. Its `port` serves until it is closed."""
    net = open_source(source, target, settings).project().start
    return VirtualBoard(net.spec, net.state)


def _check_programmer(board: Board) -> None:
    if not (board.programmer and board.family.suffix):
        raise FolthretError(f"folthret cannot program {board.name}; leave out --program")
    tools.require(board.programmer[0])


def _sets_lanes(source: Source, settings: Settings | None) -> bool:
    """Whether the user chose the lanes. A bundled example's choice is not theirs."""
    config = source.config if source.file else sections(settings)
    return "lanes" in config["hardware"]


def _remarks(plan: Plan, rows: int, chose_lanes: bool) -> list[str]:
    remarks = []
    if chose_lanes and not plan.spec.is_folthret:
        remarks.append(
            f"Chose {describe(plan.spec)} to suit {plan.board.name}; results do not depend on"
            " hardware.lanes."
        )
    if rows > plan.replay_rows:
        remarks.append(
            f"The board replays up to {plan.replay_rows:,} rows by itself; these {rows:,} will"
            " stream over the UART in every epoch, which is far slower."
        )
    return remarks
