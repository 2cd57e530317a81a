"""An equivalent checkpoint for another k, bias drive, polarity, gain, offset or input map."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from folthret.checkpoint import Checkpoint
from folthret.errors import FolthretError
from folthret.files import Outputs, PathLike
from folthret.scaling import Net, active_widths, normals
from folthret.spec import Format, Spec, to_state
from folthret.spec.fixed import Array, ceil_log2
from folthret.workflows.converting.convert import with_room
from folthret.workflows.converting.equivalent import Change, probe_rows, real_equivalent
from folthret.workflows.converting.words import allowed, lengths
from folthret.workflows.source import open_checkpoint
from folthret.workflows.training.inference import Inference
from folthret.workflows.training.signals import Signals

#: How far each binary point moves when k doubles, and when the gain does.
_POINTS = {
    "signal_frac": (-1, 0),
    "weight_frac": (1, -1),
    "error_frac": (-1, 0),
    "delta_frac": (-2, 1),
    "step_frac": (3, -2),
    "bus_frac": (0, -1),
}
#: The words of the forward pass, and the bits to add to them until it is as good as it was.
_FORWARD = ("signal", "weight", "operand", "table", "bus", "carrier")
_EXTRA_BITS = (2, 4, 6, 8, 12)
#: Output errors, as a share of k: one that is always good enough, and one that never is.
_FINE, _UNUSABLE = 2.0**-10, 2.0**-5


@dataclass(frozen=True, eq=False, repr=False)
class RescaleResult:
    """The new net, and how closely it was found to agree with the old."""

    checkpoint: Checkpoint
    original: Checkpoint
    #: Why only the forward pass is equivalent. Empty if learning is too.
    obstacles: tuple[str, ...]
    #: Whether only the binary points moved.
    same_words: bool
    compared_rows: int
    #: The largest difference between the outputs of the two nets, as a share of k.
    largest_difference: float
    #: Rows whose class differs; None for regression.
    changed_predictions: int | None
    notes: tuple[str, ...]
    path: Path | None = None

    @property
    def learns_alike(self) -> bool:
        return not self.obstacles

    def to_json(self) -> dict[str, Any]:
        """The fields that `--json` prints."""
        spec = self.checkpoint.spec
        net = Net.of(spec, self.checkpoint.weights)
        rates = spec.rates if self.checkpoint.state.is_real else spec.controls.rates
        names = ("obstacles", "same_words", "compared_rows", "largest_difference")
        return {
            "net": str(spec),
            "network": spec.network.to_dict(),
            "equivalent": "learning" if self.learns_alike else "forward",
            **{name: getattr(self, name) for name in (*names, "changed_predictions")},
            "rates": vars(rates),
            "state_sha256": self.checkpoint.state.sha256(),
            "normals": normals(net),
            "active_widths": active_widths(net),
            "files": {"checkpoint": self.path} if self.path else {},
        }


def rescale(
    checkpoint: Checkpoint | PathLike,
    output: PathLike | None = None,
    *,
    k: float | None = None,
    input_k: float | None = None,
    bias_drive: str | None = None,
    polarity: str | None = None,
    gain: float | None = None,
    offset: float | None = None,
    matrix: ArrayLike | None = None,
    shift: ArrayLike | None = None,
    force: bool = False,
) -> RescaleResult:
    """The same net with other `[network]` settings or, for k = 1, the inputs matrix @ p + shift.

    Values are the new settings, not factors. Those left out stay, but `input_k` and `offset` keep
    their ratio to k. The result predicts from the same data files as the original.
    """
    stored, inputs = open_checkpoint(checkpoint)
    outputs = Outputs(inputs, force)
    if output is not None:
        outputs.claim(Path(output))
    old = stored.pinned()
    change = Change(k, input_k, bias_drive, polarity, gain, offset, matrix, shift)
    exact, obstacles = real_equivalent(old, change)
    rows = probe_rows(old)
    before = Inference.of(old, rows)
    moved = None if old.state.is_real or obstacles else _points_moved(old, exact)
    new, notes = moved or exact, tuple[str, ...]()
    if not (moved or old.state.is_real):
        new, notes = _rounded(exact, rows, before)
    new = _with_progress_scaled(new, exact.spec.network.k / old.spec.network.k)
    difference, changed = _apart(before, Inference.of(new, rows))
    if changed:
        notes += (f"{changed:,} of {len(rows):,} rows lie on a class boundary, and change sides.",)
    path = None if output is None else outputs.write(Path(output), new.to_bytes())
    figures = (len(rows), difference, changed)
    return RescaleResult(new, old, obstacles, moved is not None, *figures, notes, path)


def _apart(one: Inference, other: Inference) -> tuple[float, int | None]:
    """The largest difference of an output, and for a classifier the classes that differ."""
    changed = int(np.sum(one.answers != other.answers)) if one.answers.ndim == 1 else None
    return float(np.abs(one.outputs - other.outputs).max()), changed


def _points_moved(old: Checkpoint, exact: Checkpoint) -> Checkpoint | None:
    """The old words under new binary points, if all that changes is by powers of two."""
    before, after = old.spec.network, exact.spec.network
    s, g = ceil_log2(after.k / before.k), ceil_log2(after.gain / before.gain)
    scaled = [(before.k, after.k), (old.spec.input_k, exact.spec.input_k)]
    scaled += [(old.spec.drive, exact.spec.drive), (before.offset, after.offset)]
    if not (
        all(math.ldexp(was, s) == now for was, now in scaled)
        and math.ldexp(before.gain, g) == after.gain
        and (old.encoding, old.spec.layers) == (exact.encoding, exact.spec.layers)
    ):
        return None
    pins = old.spec.pins.to_dict()
    for key, (per_k, per_gain) in _POINTS.items():
        pins[key] += per_k * s + per_gain * g
    spec = exact.spec.changed(formats=pins, hardware=old.spec.hardware.to_dict())
    return replace(old, spec=spec)


def _rounded(
    exact: Checkpoint, rows: Array, before: Inference
) -> tuple[Checkpoint, tuple[str, ...]]:
    """Words for the new weights, in the shortest formats that give the old answers."""
    truth = Inference.of(exact, rows)
    rounding = _apart(before, truth)[0]
    fine, tried = max(_FINE, 2 * rounding), []
    for spec in _wider(exact, rows):
        net = replace(exact, spec=spec, state=to_state(spec, exact.weights))
        answers = Inference.of(net, rows)
        excess, changed = max(0, _apart(answers, truth)[0] - fine), _apart(answers, before)[1]
        tried.append((excess, changed or 0, net))
        if not (excess or changed):
            break
    excess, _, net = min(tried, key=lambda each: each[:2])
    if excess > _UNUSABLE:
        raise FolthretError(
            f"no word lengths hold this net: its outputs would be off by {excess + fine:.2g} k."
            " Choose an input map, offset or input scale that is less extreme"
        )
    was, now = lengths(exact.spec), lengths(net.spec)
    grown = [f"{word} {was[word]} to {now[word]}" for word in now if now[word] != was[word]]
    note = f"To keep the predictions, words were lengthened: {', '.join(grown)} bits."
    return net, (note,) if grown else ()


def _wider(exact: Checkpoint, rows: Array) -> Iterator[Spec]:
    """Specs with ever longer words, and with range enough for the weights and these rows."""
    spec, first = exact.spec, lengths(exact.spec)
    peak = float(np.abs(Signals.of(exact).inputs(rows)[0]).max())
    yield with_room(spec, exact.weights)
    for extra in _EXTRA_BITS:
        words = (word for word in _FORWARD if word in first)
        pins = {f"{word}_bits": min(first[word] + extra, allowed(word)[-1]) for word in words}
        if "momentum_bits" in spec.pins.to_dict():
            pins["momentum_bits"] = first["momentum"] + pins["weight_bits"] - first["weight"]
        if peak > spec.formats.signal.span:
            pins["signal_frac"] = Format.holding(pins["signal_bits"], peak).frac
        # The longest words may be more than the model can compute exactly.
        with suppress(FolthretError):
            yield with_room(spec.changed(formats=pins), exact.weights)


def _with_progress_scaled(net: Checkpoint, ratio: float) -> Checkpoint:
    """The errors of the epoch under way are signals, and so grow with k."""
    partial = net.progress.partial
    errors = {name: getattr(partial, name) * ratio for name in ("error_sum", "worst_error")}
    return replace(net, progress=replace(net.progress, partial=replace(partial, **errors)))
