"""Plant faults in the exported Verilog, and count those caught: python -m verification.mutate"""

import argparse
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from folthret import hdl
from folthret.errors import FolthretError
from folthret.host import Driver
from folthret.sim.simulation import Simulation
from folthret.sim.verilator import Verilator
from folthret.spec import Spec
from verification.bench import STALL, check
from verification.equivalence import harmless
from verification.faults import Fault, applied, draw, plant
from verification.survivors import EQUIVALENT, Fate, is_padding, recorded, resets_to_power_on

#: Ordinary samples after the directed ones. `run` takes thousands on nets of this size.
STEPS = 300
_NARROW = {"signal_bits": 10, "weight_bits": 12, "delta_bits": 9, "step_bits": 8, "table_bits": 4}
_FAULT = "FOLTHRET_FAULT"


def _net(sizes: list[int], kinds: list[str], hardware: dict[str, Any], **more: Any) -> Spec:
    network = {"hidden": sizes[1:-1], "activation": kinds[:-1], "output": kinds[-1]}
    return Spec.create(sizes[0], sizes[-1], network=network, hardware=hardware, **more)


CORES = {
    "lanes": {
        "uneven groups": _net([2, 7, 4, 7], ["bipolar", "unipolar", "bipolar"], {"lanes": 4}),
        "two clusters": _net(
            [2, 9, 2, 2],
            ["relu", "bipolar", "linear"],
            {"lanes": 9, "update": "shift", "bus": "wishbone"},
            formats=_NARROW,
        ),
    },
    "folthret": {
        "fixed": _net([2, 2, 2], ["bipolar", "bipolar"], {"architecture": "folthret"}),
        "pool": _net(
            [1, 1, 1],
            ["relu", "bipolar"],
            {"architecture": "folthret", "elements": 5, "bus": "wishbone"},
            formats=_NARROW | {"bus_bits": 12, "carrier_bits": 8},
        ),
    },
}


class Mutants(Verilator):
    """All the faults in one build, as compiling takes far longer than catching a fault."""

    def __init__(self, spec: Spec, verilog: str, faults: Sequence[Fault]) -> None:
        planted = plant(verilog, faults, lambda n: f"({spec.hardware.name}.fault == {n})")
        choice = f'  integer fault = $c32("atoi(getenv(\\"{_FAULT}\\"))");\nendmodule'
        os.environ[_FAULT] = "-1"
        super().__init__(spec, planted.replace("endmodule", choice, 1))
        self.built_for, self.stall = spec, STALL
        self._spec = spec

    def passes(self, fault: int, seed: int = 0) -> bool:
        """Whether a new core with that fault passes the bench. Fault -1 is none, and must."""
        os.environ[_FAULT] = str(fault)
        self.close()
        Simulation.__init__(self, self._spec)
        self.power_on()
        try:
            check(Driver(self._spec, self), STEPS, seed)
        except FolthretError:
            if fault < 0:
                raise
            return False
        return True


def judge(spec: Spec, count: int, seed: int, reruns: int) -> Iterator[tuple[Fault, Fate]]:
    """Each fault, and its fate. The cheapest judges come first."""
    verilog = hdl.verilog(spec)
    faults = draw(verilog, count, seed)
    left = {}
    with closing(Mutants(spec, verilog, faults)) as mutants:
        mutants.passes(-1)
        for n, fault in enumerate(faults):
            if not mutants.passes(n):
                yield fault, Fate.CAUGHT
            elif is_padding(spec, verilog, fault):
                yield fault, Fate.PADDING
            else:
                left[fault] = n
        for fault in harmless(spec, verilog, list(left)):
            del left[fault]
            yield fault, Fate.PROVED
        for fault, n in left.items():
            if not all(mutants.passes(n, other) for other in range(1, reruns + 1)):
                yield fault, Fate.RESEEDED
            else:
                yield (
                    fault,
                    Fate.OPEN if resets_to_power_on(applied(verilog, fault)) else Fate.RESET,
                )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m verification.mutate", description=__doc__)
    parser.add_argument("--architecture", choices=list(CORES), help="default: both")
    parser.add_argument("--faults", type=int, default=126, help="in each of its two cores")
    parser.add_argument("--seed", type=int, default=0, help="of the faults")
    parser.add_argument("--reruns", type=int, default=6, help="other seeds that a survivor meets")
    options = parser.parse_args(arguments)
    for architecture in [options.architecture] if options.architecture else CORES:
        fates = Counter[Fate]()
        for name, spec in CORES[architecture].items():
            for fault, found in judge(spec, options.faults, options.seed, options.reruns):
                is_unexplained = found in (Fate.OPEN, Fate.RESET)
                fate = (is_unexplained and recorded(name, fault)) or found
                fates[fate] += 1
                if fate != Fate.CAUGHT:
                    print(f"  {name}, {fate.value}: {fault}", flush=True)
        real = fates.total() - sum(fates[each] for each in EQUIVALENT)
        print(f"{architecture}: {fates.total()} faults, of which {real} are not shown equivalent")
        print("\n".join(f"{fates[each]:6}  {each.value}" for each in Fate))
        print(f"the bench alone catches {fates[Fate.CAUGHT] / real:.1%} of those", flush=True)


if __name__ == "__main__":
    main()
