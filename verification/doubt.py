"""Following what an input can influence, through a circuit and through time."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from verification.circuit import Circuit

#: Settings that steer nothing.
_NUMBERS = re.compile("alpha|mantissa|distance")
#: This holds a weight and its momentum side by side, so its bits are followed one by one.
_PAIR = "peek"


class Doubt:
    """Adds logic to a circuit that says which nodes may depend on an input.

    Doubt passes a gate unless the other operand is a sure 0. All that `data` feeds is datapath:
    its registers are cut loose to hold any value, and the bits of each share one doubt. That errs
    on the safe side, and keeps the arithmetic out of the proof.
    """

    def __init__(self, circuit: Circuit, data: Iterable[int]) -> None:
        numbers = [bit for bit, name in circuit.registers.items() if _NUMBERS.search(name)]
        self._circuit, self._datapath = circuit, circuit.downstream([*data, *numbers])
        self._latches = dict(circuit.latches)
        #: For each literal of the datapath, whether the control lets it be true.
        self._possible: dict[int, int] = {}
        for node in sorted(self._datapath):
            circuit.latches.pop(node, None)
            true = false = 1
            if operands := circuit.gates.get(node):
                true = circuit.both(*map(self._may_be, operands))
                false = circuit.any(self._may_be(each ^ 1) for each in operands)
            self._possible |= {node: true, node ^ 1: false}

    def _may_be(self, literal: int) -> int:
        return self._possible.get(literal, literal)

    def stirs(self, source: int) -> int:
        """A literal that is true whenever the input `source` passes one of its first gates."""
        gates = (self._circuit.gates[each] for each in self._circuit.readers[source])
        return self._circuit.any(a if b & ~1 == source else b for a, b in gates)

    def reaches(self, source: int, watched: Iterable[int]) -> int:
        """A literal that is true whenever a `watched` one may depend on the input `source`."""
        circuit = self._circuit
        reached = circuit.downstream([source])
        registers = defaultdict(list)
        for bit in sorted(reached & self._latches.keys()):
            name = circuit.registers.get(bit, _PAIR)
            registers[name if bit in self._datapath and _PAIR not in name else bit].append(bit)
        flags = {circuit.variable(): bits for bits in registers.values()}
        # A node is in doubt if any of its literals here is true.
        doubts: dict[int, frozenset[int]] = defaultdict(frozenset, {source: frozenset([1])})
        doubts |= {bit: frozenset([flag]) for flag, bits in flags.items() for bit in bits}

        @cache
        def either(literals: frozenset[int]) -> int:
            return circuit.any(sorted(literals))

        def of(*literals: int) -> int:
            return either(frozenset().union(*(doubts[each & ~1] for each in literals)))

        def passed(literal: int, other: int) -> frozenset[int]:
            own = doubts[literal & ~1]
            lets = other if literal == source else self._may_be(other)
            if not own or lets == 1:
                return own
            return frozenset([circuit.both(either(own), circuit.any([lets, of(other)]))])

        for out in sorted(reached & circuit.gates.keys()):
            a, b = circuit.gates[out]
            doubts[out] = passed(a, b) | passed(b, a)
        for flag, bits in flags.items():
            circuit.latches[flag] = of(*(self._latches[bit] for bit in bits))
        return of(*watched)
