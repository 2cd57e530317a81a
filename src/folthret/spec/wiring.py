"""Which part each element of a Folthret plays in a net."""

from dataclasses import dataclass

from folthret.spec.net import Spec
from folthret.spec.registers import Role
from folthret.spec.transfer import Kind


@dataclass(frozen=True)
class Assignment:
    """One element's `role` and `tuning` registers; constants in a core that is not a pool."""

    role: Role = Role.OFF
    kind: Kind = Kind.BIPOLAR
    entropy: bool = False
    #: 0 for inputs. A bias belongs to the layer beside which it sends.
    layer: int = 0
    #: The word of a sample or result that an input or output element serves.
    port: int = 0
    start: int = 0
    step: int = 0


def assignments(spec: Spec) -> list[Assignment]:
    """Elements in the order of the state: layer by layer, with the bias last in each."""
    elements = [Assignment(Role.INPUT, port=port) for port in range(spec.inputs)]
    for n, layer in enumerate(spec.layers):
        elements.append(Assignment(Role.BIAS, layer=n))
        role = Role.OUTPUT if n + 1 == len(spec.layers) else Role.HIDDEN
        entropy = role == Role.OUTPUT and spec.learning.loss == "cross_entropy"
        for unit in range(layer.units):
            tuning = spec.carriers.tuning(layer.first_unit + unit + 1)
            elements.append(Assignment(role, layer.kind, entropy, n + 1, unit, *tuning))
    return elements + [Assignment()] * ((spec.hardware.elements or 0) - len(elements))
