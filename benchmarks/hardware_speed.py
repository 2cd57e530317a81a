"""Learning per clock and per multiplier, and the clock that a core is routed at.

A connection update (CU) is one weight or bias taken through one training sample.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from folthret import hdl
from folthret.boards.bare import count_multipliers, route_core
from folthret.pymodel import model
from folthret.sim import Scoreboard, simulate
from folthret.spec import Spec

UPDATES = ("multiply", "shift")
HEADLINE = (784, 64, 10)
#: On 16 lanes: deep, and tapering to a narrow output.
OTHERS = ((64, 64, 64, 64, 64), (128, 96, 64, 10))


def net(sizes: tuple[int, ...], **hardware: object) -> Spec:
    return Spec.create(sizes[0], sizes[-1], network={"hidden": sizes[1:-1]}, hardware=hardware)


ROUTED = {
    **{update: net(HEADLINE, lanes=64, update=update) for update in UPDATES},
    "wide": net((255, 160), lanes=80, update="shift"),
    # Two block RAMs a lane, full to the last word, and no backward pass.
    "best": net((511, 202), lanes=101, update="shift").changed(formats={"weight_bits": 18}),
}


def limit(spec: Spec) -> float:
    """CU per clock per multiplier if no multiplier ever idled."""
    fewer = spec.hardware.update == "shift"
    multiplies = sum(
        layer.rows * layer.units * ((3 if n else 2) - fewer) for n, layer in enumerate(spec.layers)
    )
    return spec.connections / multiplies


def simulated_cycles(spec: Spec) -> float:
    """Cycles between training samples, counted in Icarus while it is held against the model."""
    random = np.random.default_rng(0)
    inputs, targets = (random.integers(-4000, 4000, (5, n)) for n in (spec.inputs, spec.outputs))
    with simulate(spec) as core:
        Scoreboard(core, model(spec)).train(inputs, targets)
        return core.cycles_per_sample


@dataclass(frozen=True)
class Efficiency:
    spec: Spec
    cycles: float
    multipliers: int

    @classmethod
    def measured(cls, spec: Spec) -> "Efficiency":
        return cls(spec, simulated_cycles(spec), count_multipliers(spec))

    @property
    def per_multiplier(self) -> float:
        return self.spec.connections / self.cycles / self.multipliers

    def __str__(self) -> str:
        spec, hardware = self.spec, self.spec.hardware
        core = "Folthret" if spec.is_folthret else f"{spec.lanes} lanes, {hardware.update}"
        return (
            f"{spec}, {core}: {self.cycles:,.0f} cycles, {self.multipliers} multipliers,"
            f" {self.per_multiplier:.3f} CU/clock/multiplier,"
            f" {self.per_multiplier / limit(spec):.0%} of its limit"
        )


def efficiency() -> None:
    for sizes, lanes in [(HEADLINE, 32), *((each, 16) for each in OTHERS)]:
        for update in UPDATES:
            print(Efficiency.measured(net(sizes, lanes=lanes, update=update)))


def random_shapes(count: int = 500) -> None:
    """Shares of the limit over random nets on 16 lanes, by the schedule, not by simulation."""
    random = np.random.default_rng(0)
    sizes = [
        np.exp(random.uniform(math.log(64), math.log(512), random.integers(2, 6)))
        for _ in range(count)
    ]
    for update, each_lane in zip(UPDATES, (2, 1), strict=True):
        nets = [
            net(tuple(np.rint(each).astype(int).tolist()), lanes=16, update=update)
            for each in sizes
        ]
        shares = np.array(
            [
                s.connections / hdl.timing(s).train_cycles / (each_lane * s.lanes + 1) / limit(s)
                for s in nets
            ]
        )
        print(
            f"{count} random nets, {update}: median {np.median(shares):.0%} of the limit,"
            f" worst {shares.min():.1%} ({nets[shares.argmin()]}),"
            f" {np.sum(shares < 0.65)} below 65%"
        )


def architectures() -> None:
    for sizes, lanes in (((4, 8, 3), 4), ((8, 30, 1), 8), ((64, 32, 10), 32)):
        for hardware in ({"lanes": lanes}, {"architecture": "folthret"}):
            print(Efficiency.measured(net(sizes, **hardware)))


def routed(names: Sequence[str] = tuple(ROUTED)) -> None:
    for name in names:
        spec = ROUTED[name]
        cycles, use = simulated_cycles(spec), route_core(spec)
        speed = spec.connections / cycles * use.fmax_mhz / 1000
        print(f"{spec}, {spec.lanes} lanes, {name}: {cycles:,.0f} cycles, {use}, {speed:.2f} GCU/s")
