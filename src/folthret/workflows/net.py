"""Any SOURCE as a testbench needs it: the net, its words, and its rows as words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from folthret.checkpoint import Checkpoint
from folthret.config import Settings
from folthret.errors import FolthretError
from folthret.spec import Spec, State
from folthret.spec.fixed import Array
from folthret.workflows.source import SourceLike, Target, open_source
from folthret.workflows.training.signals import Signals


@dataclass(frozen=True, eq=False)
class LoadedNet:
    """What `folthret.sim.Kit` and `Monitor` take. `folthret.verilog` takes its `checkpoint`."""

    checkpoint: Checkpoint

    @property
    def spec(self) -> Spec:
        return self.checkpoint.spec

    @property
    def state(self) -> State:
        """The words that the exported core starts with."""
        return self.checkpoint.state

    def samples(self, *, test: bool = False) -> tuple[Array, Array]:
        """Input and target words of the training rows, or of the held-out ones."""
        rows = self.checkpoint.dataset
        if rows is None:
            raise FolthretError("this net has no rows; make input words with `inputs`")
        x, y = (rows.test_x, rows.test_y) if test else (rows.train_x, rows.train_y)
        return self.inputs(x), Signals.of(self.checkpoint).targets(y)

    def inputs(self, features: ArrayLike) -> Array:
        """Input words for rows of features in the data's own units."""
        rows, width = np.asarray(features), len(self.checkpoint.encoding.input_names)
        if rows.shape[1:] != (width,):
            raise FolthretError(f"the features have shape {rows.shape}; give rows of {width}")
        return Signals.of(self.checkpoint).inputs(rows)[0]

    def answers(self, outputs: ArrayLike) -> Array:
        """Labels, or rows of values in the data's own units, for rows of output words."""
        found = Signals.of(self.checkpoint).answers(np.asarray(outputs))
        labels = self.checkpoint.encoding.labels
        return found if labels is None else np.array(labels)[found]


def load_net(
    source: SourceLike, *, target: Target = None, settings: Settings | None = None
) -> LoadedNet:
    """The net that `folthret.verilog` exports for the same arguments."""
    return LoadedNet(open_source(source, target, settings).project().start)
