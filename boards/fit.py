"""Fitting a net to a board: its lanes, the memory for jobs, and what to say if it cannot fit."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace

from folthret.boards.board import Board
from folthret.boards.design import MOST_BANKS, JobMemory
from folthret.boards.estimate import Use, estimate
from folthret.errors import FolthretError
from folthret.host import jobs
from folthret.spec import Spec

#: More lanes than this are built only when asked for, as they take long to route.
MOST_CHOSEN_LANES = 32

#: A bank of more than eight block RAMs spreads too far to answer in one cycle.
_BANK_CELLS = (1024, 2048, 4096, 8192)
_BANK_LUTS = 25
#: Enough for the link to work in long runs, where the training set does not fit anyway.
_STREAMING_CELLS = 8192


@dataclass(frozen=True)
class Plan:
    """A net as it will be built on a board."""

    board: Board
    spec: Spec
    memory: JobMemory
    estimate: Use

    @property
    def replay_rows(self) -> int:
        """The most training rows that the board replays by itself."""
        return jobs.replay_rows(self.spec, self.memory.cells)

    @property
    def shortages(self) -> list[str]:
        """What the board has too little of."""
        board, (luts, dsps, brams) = self.board, self.estimate
        usable = int(board.luts * board.family.fill)
        needs = {
            f"about {luts:,} logic cells of the {usable:,} that can be routed": luts > usable,
            f"{dsps:,} DSPs of {board.dsps}": dsps > board.dsps,
            f"{brams:,} block RAMs of {board.brams}": brams > board.brams,
        }
        return [need for need, is_short in needs.items() if is_short]


def fit(spec: Spec, board: Board, rows: int = 0, *, choose_lanes: bool = False) -> Plan:
    """Plan a build that replays `rows` if they fit, or refuse and say what would fit.

    With `choose_lanes`, `hardware.lanes` gives way to the most lanes that fit.
    """
    plan = (
        _widest(spec, board, rows) if choose_lanes or spec.is_folthret else _plan(spec, board, rows)
    )
    if plan.shortages:
        raise FolthretError(
            f"the net {spec} does not fit {board.name}: {describe(plan.spec)} would take"
            f" {' and '.join(plan.shortages)}. {_advice(spec, board)}"
        )
    return plan


def describe(spec: Spec) -> str:
    """The core's size in words."""
    if spec.is_folthret:
        return f"a Folthret of {spec.hardware.elements or spec.elements:,} elements"
    return f"{spec.lanes} lane{'s' * (spec.lanes > 1)}"


def _plan(spec: Spec, board: Board, rows: int) -> Plan:
    core = estimate(spec, board.family)
    if board.spram_cells:
        return Plan(board, spec, JobMemory(1, board.spram_cells, "huge"), core)
    cells_per_bram = max(depth * (width // 16) for depth, width, _ in board.family.block_ram.shapes)
    # A job must hold a frame, its result, and the results that earlier frames still owe.
    frame = jobs.frame_cells(spec, spec.inputs + (len(spec.layers) + 4) * spec.outputs)
    least = frame + jobs.SPARE_CELLS
    wishes = [jobs.replay_cells(spec, rows), _STREAMING_CELLS] if rows else [_STREAMING_CELLS]
    wishes = [max(wishes), wishes[0], *(_STREAMING_CELLS >> n for n in range(3)), least]
    for cells in wishes:
        memory = _banks(max(cells, least))
        brams = core.brams + memory.cells // cells_per_bram
        if brams <= board.brams and memory.banks <= MOST_BANKS:
            break
    return Plan(board, spec, memory, Use(core.luts + _BANK_LUTS * memory.banks, core.dsps, brams))


def _banks(cells: int) -> JobMemory:
    """Up to eight banks if that is enough: small ones waste less, and few take less logic."""
    size = next((size for size in _BANK_CELLS if 8 * size >= cells), _BANK_CELLS[-1])
    size = size if cells % _BANK_CELLS[-1] else _BANK_CELLS[-1]
    return JobMemory(math.ceil(cells / size), size)


def _widest(spec: Spec, board: Board, rows: int = 0) -> Plan:
    """The plan with the most lanes that fits, or else that with one."""
    if spec.is_folthret:
        # It has many small memories and runs short of logic long before block RAM.
        spare = _plan(spec, replace(board, family=board.family.sparing_logic()), rows)
        plain = _plan(spec, board, rows)
        is_worse = spare.shortages or spare.replay_rows < min(rows, plain.replay_rows)
        return plain if is_worse and not plain.shortages else spare
    lanes = min(MOST_CHOSEN_LANES, board.dsps)
    while True:
        lanes = spec.changed(hardware={"lanes": lanes}).lanes
        plan = _plan(spec.changed(hardware={"lanes": lanes}), board, rows)
        if lanes == 1 or not plan.shortages:
            return plan
        lanes -= 1


def _advice(spec: Spec, board: Board) -> str:
    """Settings that fit, each enough by itself."""
    ways = []

    def offer(**sections: dict[str, object]) -> bool:
        try:
            plan = _widest(spec.changed(**sections), board)
        except FolthretError:  # These settings do not go with the net's others.
            return False
        if not plan.shortages:
            if not plan.spec.is_folthret:
                sections["hardware"] = {**sections.get("hardware", {}), "lanes": plan.spec.lanes}
            ways.append(_as_options(sections))
        return not plan.shortages

    if spec.is_folthret:
        if not spec.hardware.elements:
            offer(hardware={"architecture": "lanes"})
    elif offer():
        return f"This fits, with the same results: {ways[0]}"
    else:
        offer(formats={"weight_bits": 16, "momentum_bits": 16})
    if smaller := _largest_that_fits(spec, board):
        offer(**smaller)
    if not ways:
        return "No smaller hidden layer fits either; use fewer inputs or outputs, or a larger board"
    return f"This fits: {'; or '.join(ways)}"


def _largest_that_fits(spec: Spec, board: Board) -> dict[str, dict[str, object]] | None:
    """A smaller pool, or hidden layers cut down to one width, if any fits."""
    pool, hidden = spec.hardware.elements, spec.network.hidden

    def settings(size: int) -> dict[str, dict[str, object]]:
        if pool:
            return {"hardware": {"elements": size}}
        return {"network": {"hidden": [min(size, width) for width in hidden]}}

    def is_too_large(size: int) -> bool:
        return bool(_widest(spec.changed(**settings(size)), board).shortages)

    sizes = range(spec.elements, pool) if pool else range(1, max(hidden, default=0))
    fitting = bisect_left(sizes, True, key=is_too_large)
    return settings(sizes[fitting - 1]) if fitting else None


def _as_options(sections: dict[str, dict[str, object]]) -> str:
    return " ".join(
        f"--set {section}.{key}={str(value).replace(' ', '')}"
        for section, values in sections.items()
        for key, value in values.items()
    )
