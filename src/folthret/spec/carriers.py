"""The carrier plan of a Folthret: who owns which sinusoid, and how it is sampled."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from folthret.errors import FolthretError
from folthret.spec.fixed import Array, Format

#: R is rounded by adding a dither of this many bits and cutting. Plain rounding would make the
#: same error in every epoch, and the part of it outside a layer's band, which learning never
#: corrects, would pile up in the waveforms. The dither is Σ |ZW| over the sample's last forward
#: period with its low bits reversed, so it needs no state of its own.
DITHER_BITS = 8


@dataclass(frozen=True)
class CarrierPlan:
    """Carriers D = 1..`count` over a `period` of N samples.

        c_D[n] = sqrt(2/N) sin(2π floor((D+1)/2) n/N + (π/2 if D is even))

    This amplitude makes them orthonormal, so a correlation is a plain sum of products.
    """

    count: int
    period: int
    bits: int

    def __post_init__(self) -> None:
        if self.period < self.shortest_period(self.count):
            raise FolthretError(
                f"hardware.period is {self.period}, too short to keep {self.count} carriers apart;"
                f" the smallest that works is {self.shortest_period(self.count)}"
            )

    @staticmethod
    def shortest_period(count: int) -> int:
        return 2 * math.ceil(count / 2) + 1

    @property
    def amplitude(self) -> float:
        return math.sqrt(2 / self.period)

    @property
    def format(self) -> Format:
        return Format.holding(self.bits, self.amplitude * (1 + 2.0 ** (2 - self.bits)))

    @property
    def phases(self) -> int:
        """Entries in the sine table: a multiple of 4, so that it also gives the cosine."""
        return math.lcm(self.period, 4)

    def tuning(self, carrier: int) -> tuple[int, int]:
        """The first phase of carrier D, and the phase that each sample adds."""
        start = 0 if carrier % 2 else self.phases // 4
        return start, (carrier + 1) // 2 * (self.phases // self.period)

    @cached_property
    def _sine(self) -> Array:
        return self.amplitude * np.sin(2 * np.pi * np.arange(self.phases) / self.phases)

    @cached_property
    def table(self) -> Array:
        """One turn of the sine, as words."""
        return self.format.words(self._sine)

    @cached_property
    def _phase_of_sample(self) -> Array:
        start, step = np.array([self.tuning(d) for d in range(1, self.count + 1)]).T
        return (start[:, None] + step[:, None] * np.arange(self.period)) % self.phases

    @property
    def waves(self) -> Array:
        """The exact carriers; row D-1 is c_D."""
        return self._sine[self._phase_of_sample]

    @property
    def words(self) -> Array:
        """The carriers as the hardware makes them; row D-1 is c_D."""
        return self.table[self._phase_of_sample]

    @property
    def crosstalk_db(self) -> float:
        """The worst correlation between two different carriers, after rounding."""
        waves = self.format.real(self.words)
        leak = np.abs(waves @ waves.T)
        np.fill_diagonal(leak, 0)
        return 20 * math.log10(leak.max()) if leak.any() else -math.inf
