"""A checkpoint's equivalent in real weights: the scaling law, put in terms of settings."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from folthret.checkpoint import Checkpoint
from folthret.errors import FolthretError
from folthret.scaling import Net, equivalent
from folthret.scaling.affine import Affine
from folthret.scaling.law import polarised
from folthret.spec import Learning, Spec, State
from folthret.spec.fixed import Array

_PROBE_ROWS = 4096
_PROBE_CELLS = 1 << 21


@dataclass(frozen=True)
class Change:
    """What an equivalent net is to have. None keeps a value; `input_k` and `offset` follow k."""

    k: float | None = None
    input_k: float | None = None
    bias_drive: str | None = None
    polarity: str | None = None
    gain: float | None = None
    offset: float | None = None
    #: The inputs p, as they are for k = 1, become matrix @ p + shift.
    matrix: ArrayLike | None = None
    shift: ArrayLike | None = None


def real_equivalent(old: Checkpoint, change: Change) -> tuple[Checkpoint, tuple[str, ...]]:
    """The same net after the change, and the reasons, if any, why it will learn differently."""
    spec, encoding = _respecified(old.unpinned, change), old.encoding
    outer = Affine.checked(
        spec.inputs,
        1.0 if change.matrix is None else change.matrix,
        0.0 if change.shift is None else change.shift,
    )
    matrix, shift = outer.matrix * (spec.input_k / old.spec.input_k), outer.shift * spec.input_k
    if change.matrix is not None or change.shift is not None:
        # The size of the map goes into the input scale, which the formats and η follow.
        size = _size(outer, old)
        if size != 1:
            spec = _with_input_k(spec, spec.input_k * size)
        encoding = encoding.mapped(outer.full / size, outer.shift / size)
    wanted = Net.of(spec, old.weights)
    same = equivalent(
        Net.of(old.spec, old.weights), wanted.layers, drive=wanted.drive, matrix=matrix, shift=shift
    )
    obstacles, state = same.obstacles, same.net.state
    pairs = zip(same.net.rates, wanted.rates, strict=True)
    if not (obstacles or all(np.allclose(*pair, rtol=1e-9, atol=0) for pair in pairs)):
        obstacles = ("the inputs would need rates of their own, which no setting gives",)
        state = State.at_rest(list(state.weights))
    dataset = old.dataset and replace(old.dataset, encoding=encoding)
    return Checkpoint(spec, encoding, state, dataset, old.progress), obstacles


def probe_rows(checkpoint: Checkpoint) -> Array:
    """Unscaled features to try a net on: some of its own rows or, without any, random ones."""
    rows, encoding = checkpoint.dataset, checkpoint.encoding
    most = min(_PROBE_ROWS, _PROBE_CELLS // len(encoding.offset))
    if rows is not None:
        stride = math.ceil((len(rows.train_x) + len(rows.test_x)) / most)
        return np.concatenate([rows.train_x[::stride], rows.test_x[::stride]])
    centred = np.random.default_rng(0).uniform(-0.5, 0.5, (most // 8, len(encoding.offset)))
    return centred / np.where(encoding.gain, encoding.gain, 1) + encoding.offset


def _respecified(spec: Spec, change: Change) -> Spec:
    """The settings after the change. Pinned word lengths stay, and binary points are set free."""
    old, values = spec.network, spec.to_dict()
    names = ("k", "input_k", "bias_drive", "gain", "offset")
    given = {name: value for name in names if (value := getattr(change, name)) is not None}
    ratio = replace(old, **given).k / old.k
    following = {"offset": old.offset * ratio, "input_k": old.input_k and old.input_k * ratio}
    values["network"] |= following | given
    if change.polarity is not None:
        *hidden, output = (polarised(n.kind, change.polarity).name.lower() for n in spec.layers)
        hidden = hidden[:1] if len(set(hidden)) == 1 else hidden
        values["network"] |= {"activation": hidden or old.activation, "output": output}
    values["learning"] |= _for_unit_scale(spec)
    values["formats"] = {key: n for key, n in values["formats"].items() if key.endswith("_bits")}
    return Spec.create(**values)


def _for_unit_scale(spec: Spec) -> dict[str, Any]:
    """Settings that give the spec's own rates under `scaling = "equivalent"`, which follows k."""
    learning, net = spec.learning, spec.network
    if learning.scaling == "equivalent":
        return {}
    factor = spec.rates.scaled(net, Learning(eta=1))
    return {
        "scaling": "equivalent",
        "eta": spec.rates.eta / factor.eta,
        "mu": spec.rates.mu / factor.mu,
        "init_width": min(1024, learning.init_width * net.k / net.gain),
    }


def _size(outer: Affine, old: Checkpoint) -> float:
    """How many times larger the map makes the inputs: exactly, or else as a power of two."""
    stretch = outer.stretch
    if outer.has_orthogonal_rows and np.allclose(stretch / stretch[0], 1) and not outer.shift.any():
        return float(f"{stretch[0]:.14g}")
    inputs = old.encoding.scale(probe_rows(old))
    before, after = (max(np.abs(each).max(), 1e-300) for each in (inputs, outer(inputs)))
    return 2.0 ** round(math.log2(after / before))


def _with_input_k(spec: Spec, input_k: float) -> Spec:
    try:
        return spec.changed(network={"input_k": input_k})
    except FolthretError as error:
        raise FolthretError(
            f"the input map gives the inputs a scale of {input_k:g}, too far from k ="
            f" {spec.network.k:g} for the format that they share; bring --k nearer to it"
        ) from error
