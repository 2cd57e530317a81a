"""Settings that follow from the shape of the data, for what a user leaves out."""

import math
from typing import Any

from folthret.spec.fixed import ceil_log2


def network_defaults(inputs: int, outputs: int, regression: bool) -> dict[str, Any]:
    width = min(64, max(8, 2 ** ceil_log2(math.sqrt(inputs * outputs))))
    return {"hidden": [width], "output": "linear" if regression else "bipolar"}


def learning_defaults(inputs: int, rows: int) -> dict[str, Any]:
    return {
        "eta": 0.25,
        "init_width": min(1.0, 2.0 ** -ceil_log2(math.sqrt(inputs) / 4)),
        "epochs": min(200, max(5, 100_000 // rows)),
    }
