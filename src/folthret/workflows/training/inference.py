"""What a stored net says to some rows, for holding it against another."""

from dataclasses import dataclass

from folthret.checkpoint import Checkpoint
from folthret.spec.fixed import Array
from folthret.workflows.training.backends import open_learner
from folthret.workflows.training.signals import Signals


@dataclass(frozen=True)
class Inference:
    #: Centred, for k = 1.
    outputs: Array
    #: Class indices, or values in the user's units.
    answers: Array
    #: Inputs and inner values that were clipped.
    clipped: int

    @classmethod
    def of(cls, net: Checkpoint, features: Array) -> "Inference":
        signals = Signals.of(net)
        inputs, clipped = signals.inputs(features)
        with open_learner("model", net.spec, net.state) as learner:
            outputs = learner.infer(inputs)
            clipped += learner.counters().saturations
        return cls(signals.centred(outputs), signals.answers(outputs), clipped)
