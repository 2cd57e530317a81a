"""Settings that follow from the shape of the data, for what a user leaves out."""

import math
from typing import Any

from folthret.spec.fixed import ceil_log2
from folthret.spec.settings import Network


def network_defaults(inputs: int, outputs: int, regression: bool) -> dict[str, Any]:
    width = min(64, max(8, 2 ** ceil_log2(math.sqrt(inputs * outputs))))
    return {"hidden": [width], "output": "linear" if regression else "bipolar"}


def learning_defaults(inputs: int, rows: int, net: Network, loss: object) -> dict[str, Any]:
    # One update moves a unit's sum in proportion to its inputs, so wide nets take smaller steps.
    eta = 2.0 ** -min(6, max(2, ceil_log2(inputs / 2)))
    # These have a slope of 1 where a sigmoid has 1/4 at most.
    steep = loss == "cross_entropy" or {"linear", "relu"} & {net.output, *net.activation}
    return {
        "eta": min(eta / 4, 1 / 32) if steep else eta,
        "init_width": min(1.0, 2.0 ** -ceil_log2(math.sqrt(inputs) / 4)),
        "epochs": min(200, max(5, 100_000 // rows)),
    }
