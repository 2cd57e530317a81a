"""Small nets from all over the range of the settings."""

from collections.abc import Callable, Sequence
from typing import Any

from folthret.spec import Spec, initial_state

#: Chooses one of some options. The plainest comes first, as Hypothesis shrinks toward it.
Pick = Callable[[Sequence[Any]], Any]

_WIDTHS = {
    "signal": (4, 24), "weight": (4, 32), "momentum": (2, 32), "operand": (4, 27),
    "delta": (4, 24), "step": (4, 24), "table": (2, 10), "bus": (4, 27), "carrier": (4, 24),
}  # fmt: skip


def any_spec(pick: Pick, architecture: str) -> Spec:
    """Raises `FolthretError` if the settings that `pick` chose do not go together."""
    is_folthret = architecture == "folthret"
    units = [1, 2] if is_folthret else [1, 2, 3, 4, 5, 10]
    if not is_folthret and pick(range(6)) == 5:
        # Passes that outlast the pipeline overlap in ways that short ones cannot.
        units = [2, 11, 12, 27, 41, 19]
    hidden = [pick(units) for _ in range(pick([0, 1, 1, 1, 2] if is_folthret else [0, 1, 1, 2, 3]))]
    k = pick([1, 1, 0.5, 4, 3, 0.7, 2**-6, 100])
    network = {
        "hidden": hidden,
        "activation": [pick(["bipolar", "unipolar", "relu", "linear"]) for _ in hidden or [0]],
        "output": pick(["bipolar", "unipolar", "linear"]),
        "k": k,
        "input_k": k * pick([1, 1, 0.25, 1.5]),
        "gain": pick([1, 1, 0.5, 1.5, 8]),
        "offset": k * pick([0, 0, 0.25, -1]),
        "bias_drive": pick(["one", "k"]),
    }
    learning = {
        "eta": pick([0.25, 0.01, 0.7, 6, 0]),
        "mu": pick([0.25, 0.03, 2, 0]),
        "momentum": pick(range(32)) / 32,
        "init_width": pick([0.5, 1, 3]),
        "scaling": pick(["equivalent", "equivalent", "uniform", "none"]),
        "loss": pick(["squared", "cross_entropy"]),
        "frozen": [n + 1 for n in range(len(hidden) + 1) if pick(range(8)) == 7],
        "seed": pick(range(1000)),
    }
    formats = {
        f"{name}_bits": pick([low, high, pick(range(low, high)), pick(range(low, high))])
        for name, (low, high) in _WIDTHS.items()
        if pick([False, True])
    }
    hardware = {"architecture": architecture, "bus": pick(["axi-lite", "wishbone"])}
    if not is_folthret:
        hardware |= {"lanes": pick([1, 2, 3, 4, 10]), "update": pick(["multiply", "shift"])}
    sections: dict[str, Any] = {"network": network, "learning": learning}
    sections |= {"formats": formats, "hardware": hardware}
    spec = Spec.create(pick(units[:5]), pick(units[:5]), **sections)

    pins = spec.formats.as_pins()
    moved = [name for name in pins if name.endswith("_frac") and pick(range(4)) == 3]
    spec = spec.changed(formats={name: pins[name] + pick([-1, 1, -2, 3, -9, 12]) for name in moved})
    if is_folthret:
        if pick(range(6)) == 5:
            spec = spec.changed(hardware={"elements": spec.elements + pick([0, 1])})
        spec = spec.changed(hardware={"period": spec.carriers.period + pick([0, -1, 1, 4])})
    initial_state(spec)
    return spec
