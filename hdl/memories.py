"""Where the state lies inside the exported Verilog, for benches that look at it directly."""

import numpy as np

from folthret.hdl.folthret.engine import element_name
from folthret.hdl.lanes.layout import Layout
from folthret.spec import Spec, State
from folthret.spec.fixed import Array
from folthret.spec.wiring import assignments


def state_memories(spec: Spec) -> dict[str, Array]:
    """For each memory's path below the top module, the index in `State.words` of each word in it.

    A word that belongs to no unit has -1.
    """
    indices = State.from_words(spec, np.arange(spec.state_words) + 1)
    memories = {}
    for name, matrices in (("weights", indices.weights), ("momenta", indices.momentum)):
        if spec.is_folthret:
            rows = [row for matrix in matrices for row in matrix]
            owners = [element_name(spec, n, part) for n, part in enumerate(assignments(spec))]
        else:
            rows = Layout(spec).contents(matrices)
            owners = [f"array.lane{n}" for n in range(spec.lanes)]
        for owner, row in zip(owners, rows, strict=False):
            memories[f"engine.{owner}.synapses.{name}"] = np.array(row) - 1
    return memories
