"""Learning rates: the scaling law in real numbers, and the words that hold them at run time."""

import math
from dataclasses import dataclass

from folthret.errors import FolthretError
from folthret.spec.settings import Learning, Network

MANTISSA_BITS = 5
SHIFT_BITS = 8
MOMENTUM_FRAC = 5


@dataclass(frozen=True)
class RealRates:
    """The rates after scaling. `eta_input` serves the first layer, whose inputs have scale k'."""

    eta_input: float
    eta: float
    mu: float
    momentum: float

    @classmethod
    def scaled(cls, network: Network, learning: Learning) -> "RealRates":
        eta, k = learning.eta, network.k
        mu = eta if learning.mu is None else learning.mu
        if learning.scaling == "none":
            return cls(eta, eta, mu, learning.momentum)
        common = network.gain**2 / k**2
        like_weight = network.bias_drive == "k" or learning.scaling == "uniform"
        return cls(
            eta_input=eta * common / (network.input_k or k) ** 2,
            eta=eta * common / k**2,
            mu=mu * common / (k**2 if like_weight else 1),
            momentum=learning.momentum,
        )


@dataclass(frozen=True)
class Rate:
    """The value mantissa / 2**shift. Doubling k adds 4 to the shift of η and 2 to that of μ."""

    mantissa: int
    shift: int

    def __post_init__(self) -> None:
        reach = 1 << (SHIFT_BITS - 1)
        if not (0 <= self.mantissa < 1 << MANTISSA_BITS and -reach <= self.shift < reach):
            raise FolthretError(
                f"the rate {self.mantissa} / 2^{self.shift} does not fit its register: the mantissa"
                f" must be 0 to {(1 << MANTISSA_BITS) - 1} and the shift {-reach} to {reach - 1}"
            )

    @classmethod
    def nearest(cls, value: float) -> "Rate":
        fraction, exponent = math.frexp(value)
        mantissa = round(math.ldexp(fraction, MANTISSA_BITS))
        carry = mantissa >> MANTISSA_BITS
        return cls(mantissa >> carry, MANTISSA_BITS - exponent - carry)

    @property
    def value(self) -> float:
        return math.ldexp(self.mantissa, -self.shift)

    @property
    def word(self) -> int:
        """The register: the mantissa in byte 0 and the signed shift in byte 1."""
        return self.mantissa | (self.shift & 0xFF) << 8


@dataclass(frozen=True)
class Controls:
    """What steers learning at run time. Each field is a register of the same name."""

    eta_input: Rate
    eta: Rate
    mu: Rate
    #: α in 32nds.
    momentum: int
    #: Bit n stops weight layer n, counted from 0.
    frozen: int

    def __post_init__(self) -> None:
        if not 0 <= self.momentum < 1 << MOMENTUM_FRAC:
            raise FolthretError(f"momentum is {self.momentum}/32; it must be 0/32 to 31/32")

    @classmethod
    def nearest(cls, rates: RealRates, frozen: tuple[int, ...]) -> "Controls":
        return cls(
            eta_input=Rate.nearest(rates.eta_input),
            eta=Rate.nearest(rates.eta),
            mu=Rate.nearest(rates.mu),
            momentum=round(math.ldexp(rates.momentum, MOMENTUM_FRAC)),
            frozen=sum(1 << (layer - 1) for layer in set(frozen)),
        )

    @property
    def rates(self) -> RealRates:
        """The values really used."""
        alpha = math.ldexp(self.momentum, -MOMENTUM_FRAC)
        return RealRates(self.eta_input.value, self.eta.value, self.mu.value, alpha)

    def words(self) -> dict[str, int]:
        """Register contents by name."""
        return {
            name: value.word if isinstance(value, Rate) else value
            for name, value in vars(self).items()
        }
