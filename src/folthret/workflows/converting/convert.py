"""Changed settings on a trained net: applied, converted to, or refused."""

from dataclasses import replace

import numpy as np

from folthret.checkpoint import Checkpoint
from folthret.config import Config
from folthret.errors import FolthretError
from folthret.spec import Format, Network, Spec, State, to_state
from folthret.spec.state import stored_values

#: Formats leave room for rates 2³ times higher, and steps still work with half of their bits.
_HEADROOM_BITS = 3
_LAYOUT = ("architecture", "period", "elements")
#: What the two architectures have in common.
_SHARED_PINS = ("signal_bits", "signal_frac", "table_bits")


def converted(old: Checkpoint, changes: Config, real: bool) -> tuple[Checkpoint, tuple[str, ...]]:
    """The checkpoint with these settings, as words or real weights, and notes on what that took."""
    old = old.pinned()
    _refuse_new_meaning(old.spec.network, changes["network"])
    fresh = _rederived(old.unpinned, changes)
    notes: tuple[str, ...] = ()
    if real:
        new = replace(old, spec=fresh, state=old.weights, derived=())
    elif not old.state.is_real and _formats_serve(old.spec, fresh, changes):
        named = {f"{title}.{key}" for title in changes for key in changes[title]}
        derived = tuple(name for name in old.derived if name not in named)
        new = replace(old, spec=old.spec.changed(**changes), derived=derived)
    else:
        weights = old.weights
        spec = fresh if "weight_frac" in changes["formats"] else with_room(fresh, weights)
        new = replace(old, spec=spec, state=to_state(spec, weights), derived=())
        if not old.state.is_real:
            notes = (
                f"The weights were converted to new formats for the {spec.hardware.architecture}"
                f" architecture; they now have {spec.formats.weight}.",
            )
    before, after = old.spec.learning, new.spec.learning
    if (before.tolerance, before.loss) != (after.tolerance, after.loss):
        new = replace(new, progress=replace(new.progress, converged_epoch=None))
    return new, notes


def with_room(spec: Spec, weights: State) -> Spec:
    """`spec`, with the binary point of its weights moved if these real ones would not fit."""
    pairs = zip(spec.layers, weights.weights, strict=True)
    peak = max(float(np.abs(stored_values(spec, *pair)).max()) for pair in pairs)
    if peak <= spec.formats.weight.span:
        return spec
    roomy = Format.holding(spec.formats.weight.bits, 2 * peak)
    return spec.changed(formats={"weight_frac": roomy.frac})


def _refuse_new_meaning(network: Network, changes: dict[str, object]) -> None:
    changed = Network.from_dict(network.to_dict() | changes)
    for key in changes:
        if getattr(changed, key) != getattr(network, key):
            way_out = "" if key == "hidden" else "`folthret rescale` makes an equivalent net, or "
            raise FolthretError(
                f"network.{key} cannot change on a checkpoint, as its weights would mean something"
                f" else; {way_out}train a new net from the data"
            )


def _rederived(spec: Spec, changes: Config) -> Spec:
    values = spec.to_dict()
    pins, hardware = values["formats"], values["hardware"]
    if (
        changes["hardware"].get("architecture", hardware["architecture"])
        != hardware["architecture"]
    ):
        values["formats"] = pins = {key: pins[key] for key in _SHARED_PINS if key in pins}
        for key in ("period", "elements", "update"):
            hardware.pop(key, None)
    # A word that is given another length keeps its range.
    for key, bits in changes["formats"].items():
        name = key.removesuffix("_bits")
        if isinstance(bits, int) and name != key and f"{name}_frac" in pins:
            pins[f"{name}_frac"] += bits - getattr(spec.formats, name.replace("bus", "zw")).bits
    for title, settings in changes.items():
        values[title] |= settings
    return Spec.create(**values)


def _formats_serve(spec: Spec, fresh: Spec, changes: Config) -> bool:
    """Whether the stored formats, and so the stored words, still do under these changes."""
    stored = spec.to_dict()
    layout = {key: value for key, value in changes["hardware"].items() if key in _LAYOUT}
    have, want = spec.formats, fresh.formats
    return (
        changes["formats"].items() <= stored["formats"].items()
        and layout.items() <= stored["hardware"].items()
        and spec.learning.loss == fresh.learning.loss
        and -_HEADROOM_BITS <= want.step.frac - have.step.frac <= have.step.bits // 2
        and want.momentum.bits - have.momentum.bits <= _HEADROOM_BITS
    )
