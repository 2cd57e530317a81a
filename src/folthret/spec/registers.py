"""The register map. The hardware, the driver, the C header and the manual are all made from it."""

from dataclasses import dataclass
from enum import IntEnum

from folthret.spec.controls import MANTISSA_BITS, MOMENTUM_FRAC, SHIFT_BITS
from folthret.spec.net import Spec
from folthret.spec.settings import MAX_LAYERS

#: Registers are 32 bits wide and lie 4 bytes apart.
ADDRESS_BITS = 7


@dataclass(frozen=True)
class Field:
    name: str
    offset: int
    bits: int
    signed: bool = False


@dataclass(frozen=True)
class Register:
    """`access` is "r", "w" or "rw". `scope` names the cores that have it: all, folthret or pool.

    An access waits until the sample in progress and its update are done, unless it is `live`.
    """

    name: str
    address: int
    access: str
    fields: tuple[Field, ...]
    doc: str
    scope: str = "all"
    live: bool = False

    def pack(self, **values: int) -> int:
        return sum((values[f.name] & ((1 << f.bits) - 1)) << f.offset for f in self.fields)

    @property
    def mask(self) -> int:
        """The bits that belong to a field."""
        return self.pack(**{field.name: -1 for field in self.fields})


class Role(IntEnum):
    """What an element of a Folthret does."""

    OFF = 0
    INPUT = 1
    HIDDEN = 2
    OUTPUT = 3
    BIAS = 4


def _value(bits: int) -> tuple[Field, ...]:
    return (Field("value", 0, bits),)


_RATE = (Field("mantissa", 0, MANTISSA_BITS), Field("shift", 8, SHIFT_BITS, signed=True))
_ROLE = (
    Field("role", 0, 3),
    Field("kind", 4, 2),
    Field("entropy", 6, 1),
    Field("layer", 8, 5),
    Field("port", 16, 11),
)
_TUNING = (Field("step", 0, 12), Field("start", 16, 12))

# fmt: off
_MAP = (
    Register("id", 0x00, "r", _value(32), "Identifies the net, its formats and its tables.", live=True),
    Register("learn", 0x04, "rw", _value(1), "1: frames hold inputs and then targets, and the core learns. 0: frames hold inputs alone."),
    Register("eta_input", 0x08, "rw", _RATE, "η of the first layer: mantissa / 2^shift."),
    Register("eta", 0x0C, "rw", _RATE, "η of the later layers: mantissa / 2^shift."),
    Register("mu", 0x10, "rw", _RATE, "μ, the rate of all biases: mantissa / 2^shift."),
    Register("momentum", 0x14, "rw", _value(MOMENTUM_FRAC), "α in 32nds."),
    Register("frozen", 0x18, "rw", _value(MAX_LAYERS), "Bit n keeps weight layer n, counted from 0, as it is."),
    Register("clear", 0x1C, "w", _value(1), "Any write sets the counters below to 0."),
    Register("steps", 0x20, "r", _value(32), "Samples learnt from.", live=True),
    Register("error_low", 0x24, "r", _value(32), "Sum of the absolute output errors, in signal words: bits 0 to 31."),
    Register("error_high", 0x28, "r", _value(16), "Bits 32 to 47 of that sum."),
    Register("worst_error", 0x2C, "r", _value(25), "The largest absolute output error, in signal words."),
    Register("saturations", 0x30, "r", _value(32), "Values that were clipped to their format."),
    Register("dropped", 0x34, "r", _value(32), "Frames that were too short or too long.", live=True),
    Register("rewind", 0x38, "w", _value(1), "Any write moves `state` back to its first word."),
    Register("state", 0x3C, "rw", (Field("value", 0, 32, signed=True),), "The next word of the state: each weight, then its momentum."),
    Register("burst", 0x40, "w", _value(32), "Pipeline the next so many inference frames, one in each period.", "folthret"),
    Register("layers", 0x44, "rw", _value(5), "Weight layers of the net.", "pool"),
    Register("inputs", 0x48, "rw", _value(11), "Inputs of the net.", "pool"),
    Register("outputs", 0x4C, "rw", _value(11), "Outputs of the net.", "pool"),
    Register("element", 0x50, "rw", _value(11), "The element that `role` and `tuning` write to.", "pool"),
    Register("role", 0x54, "w", _ROLE, "Role (0 off, 1 input, 2 hidden, 3 output, 4 bias), kind (0 bipolar, 1 unipolar, 2 ReLU, 3 linear), cross-entropy, layer (0 for inputs), and position in the sample or result.", "pool"),
    Register("tuning", 0x58, "w", _TUNING, "The carrier: the phase that each sample adds, and the first phase.", "pool"),
)
# fmt: on

REGISTERS = {register.name: register for register in _MAP}


def registers_of(spec: Spec) -> list[Register]:
    """The registers that a core for `spec` has."""
    has = {"all": True, "folthret": spec.is_folthret, "pool": bool(spec.hardware.elements)}
    return [register for register in _MAP if has[register.scope]]


def shape_words(spec: Spec) -> dict[str, int]:
    """The registers that tell a pool the shape of its net, by name."""
    return {"layers": len(spec.layers), "inputs": spec.inputs, "outputs": spec.outputs}


def reset_words(spec: Spec) -> dict[str, int]:
    """The registers that reset does not set to 0, by name."""
    return spec.controls.words() | shape_words(spec)
