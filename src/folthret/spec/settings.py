"""What a user may set, and the limits of each setting."""

import re
from dataclasses import dataclass

from folthret.spec.keywords import KEYWORDS
from folthret.spec.validation import Rule, Section, choice, number, setting, several, whole

MAX_LAYERS = 16
MAX_UNITS = 16_384
MAX_CONNECTIONS = 1 << 24
MAX_LANES = 256
MAX_ELEMENTS = 2048
MAX_PERIOD = 1024

_SCALE = number(2**-10, 2**10)
_RATE = number(0, 2**20)
_FRAC = whole(-64, 96)
_NAME = Rule(
    "a Verilog and C identifier of at most 48 letters, digits and single underscores, and"
    " not a keyword of Verilog, SystemVerilog or C",
    lambda name: (
        name
        if isinstance(name, str)
        and re.fullmatch(r"(?=.{1,48}\Z)[A-Za-z](_?[A-Za-z0-9])*", name)
        and name not in KEYWORDS
        else None
    ),
)


@dataclass(frozen=True)
class Network(Section):
    """The units: each gives y = k f(u / gain) + offset."""

    title = "network"

    hidden: tuple[int, ...] = setting((8,), several(whole(1, MAX_UNITS), MAX_LAYERS - 1))
    #: One kind for all hidden layers, or one for each.
    activation: tuple[str, ...] = setting(
        ("bipolar",), several(choice("bipolar", "unipolar", "relu", "linear"), MAX_LAYERS - 1)
    )
    output: str = setting("bipolar", choice("bipolar", "unipolar", "linear"))
    k: float = setting(1.0, _SCALE)
    #: The scale k' of the inputs, if it is not k.
    input_k: float | None = setting(None, _SCALE)
    gain: float = setting(1.0, _SCALE)
    offset: float = setting(0.0, number(-(2**10), 2**10))
    bias_drive: str = setting("one", choice("one", "k"))


@dataclass(frozen=True)
class Learning(Section):
    """Rates and the initial width are given for k = 1; `scaling` says how they follow k."""

    title = "learning"

    eta: float = setting(0.25, _RATE)
    #: The rate of the biases, if it is not eta.
    mu: float | None = setting(None, _RATE)
    #: The default is the nearest to 0.9 that hardware has, so that float learns with the same.
    momentum: float = setting(29 / 32, number(0, 0.98))
    init_width: float = setting(0.5, number(0, 1024))
    scaling: str = setting("equivalent", choice("equivalent", "uniform", "none"))
    loss: str = setting("squared", choice("squared", "cross_entropy"))
    #: Weight layers that do not learn, counted from 1 at the inputs.
    frozen: tuple[int, ...] = setting((), several(whole(1, MAX_LAYERS), MAX_LAYERS))
    epochs: int = setting(200, whole(0, 10**7))
    tolerance: float = setting(0.1, number(0, 1))
    seed: int = setting(0, whole(0, 2**63 - 1))


@dataclass(frozen=True)
class FormatSettings(Section):
    """Word lengths (`_bits`) and pinned binary points (`_frac`). What is left out is derived."""

    title = "formats"

    signal_bits: int | None = setting(None, whole(4, 24))
    signal_frac: int | None = setting(None, _FRAC)
    weight_bits: int | None = setting(None, whole(4, 32))
    weight_frac: int | None = setting(None, _FRAC)
    momentum_bits: int | None = setting(None, whole(2, 32))
    operand_bits: int | None = setting(None, whole(4, 27))
    error_frac: int | None = setting(None, _FRAC)
    delta_bits: int | None = setting(None, whole(4, 24))
    delta_frac: int | None = setting(None, _FRAC)
    step_bits: int | None = setting(None, whole(4, 24))
    step_frac: int | None = setting(None, _FRAC)
    table_bits: int | None = setting(None, whole(2, 14))
    bus_bits: int | None = setting(None, whole(4, 27))
    bus_frac: int | None = setting(None, _FRAC)
    carrier_bits: int | None = setting(None, whole(4, 24))


@dataclass(frozen=True)
class Hardware(Section):
    """The core that computes the net."""

    title = "hardware"

    architecture: str = setting("lanes", choice("lanes", "folthret"))
    lanes: int = setting(4, whole(1, MAX_LANES))
    update: str = setting("multiply", choice("multiply", "shift"))
    bus: str = setting("axi-lite", choice("axi-lite", "wishbone"))
    name: str = setting("folthret_core", _NAME)
    #: Folthret: samples in a period.
    period: int | None = setting(None, whole(1, MAX_PERIOD))
    #: Folthret: build a pool of this many elements, which registers rewire.
    elements: int | None = setting(None, whole(3, MAX_ELEMENTS))
