"""And-inverter graphs.

A literal is twice a variable, plus one if it is inverted; 0 is false and 1 is true.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, reduce
from itertools import islice


class Circuit:
    """Gates and latches, which start at 0. A variable that is neither is a free input."""

    def __init__(self, aag: str) -> None:
        """Read the ASCII form of AIGER, with its symbols."""
        header, *rest = aag.splitlines()
        lines = iter(rest)
        self._last, *counts = map(int, header.split()[1:6])
        inputs, latches, outputs, gates = (
            [list(map(int, line.split())) for line in islice(lines, count)] for count in counts
        )
        self.latches = {row[0]: row[1] for row in latches}
        self.gates = {out: (a, b) for out, a, b in gates}
        self._shared = {pair: out for out, pair in self.gates.items()}
        #: The literals of each port, from its lowest bit, and the register of each latch.
        self.ports: dict[str, list[int]] = defaultdict(list)
        self.registers: dict[int, str] = {}
        symbols = re.findall(r"^([ilo])(\d+) !?(\S+?)(?:\[(\d+)\])?(?: |$)", aag, re.MULTILINE)
        for kind, place, name, _ in sorted(symbols, key=lambda each: int(each[3] or 0)):
            literal = {"i": inputs, "l": latches, "o": outputs}[kind][int(place)][0]
            if kind == "l":
                self.registers[literal] = name
            else:
                self.ports[name].append(literal)

    def variable(self) -> int:
        self._last += 1
        return 2 * self._last

    def both(self, a: int, b: int) -> int:
        a, b = max(a, b), min(a, b)
        if b < 2 or a | 1 == b | 1:
            return a if b in (1, a) else 0
        if (a, b) not in self._shared:
            self._shared[a, b] = out = self.variable()
            self.gates[out] = a, b
        return self._shared[a, b]

    def any(self, literals: Iterable[int]) -> int:
        return reduce(self.both, (each ^ 1 for each in literals), 1) ^ 1

    def _operands(self, node: int) -> list[int]:
        found = self.gates.get(node) or ([self.latches[node]] if node in self.latches else [])
        return [each & ~1 for each in found if each > 1]

    @cached_property
    def readers(self) -> dict[int, list[int]]:
        """The nodes that read each node, as they were when this was first asked for."""
        readers = defaultdict(list)
        for node in [*self.gates, *self.latches]:
            for operand in self._operands(node):
                readers[operand].append(node)
        return readers

    def downstream(self, sources: Iterable[int]) -> set[int]:
        """The nodes that `sources` feed."""
        return _closure(sources, self.readers.__getitem__)

    def upstream(self, literals: Iterable[int]) -> set[int]:
        """The nodes that `literals` depend on."""
        return _closure((each & ~1 for each in literals if each > 1), self._operands)

    def aiger(self, outputs: list[int], tied: Mapping[int, int]) -> bytes:
        """The binary form of what `outputs` depend on, with the inputs in `tied` made constants."""
        used = sorted(self.upstream(outputs))
        latches, gates = ([n for n in used if n in kind] for kind in (self.latches, self.gates))
        inputs = sorted(set(used) - {*latches, *gates, *tied})
        order = [0, *inputs, *latches, *gates]
        names = {node: 2 * n for n, node in enumerate(order)} | dict(tied)

        def name(literal: int) -> int:
            return names[literal & ~1] ^ literal & 1

        counts = len(order) - 1, len(inputs), len(latches), len(outputs), len(gates)
        lines = ["aig " + " ".join(map(str, counts))]
        lines += [str(name(each)) for each in [*map(self.latches.__getitem__, latches), *outputs]]
        data = bytearray("\n".join(lines).encode() + b"\n")
        for out in gates:
            low, high = sorted(map(name, self.gates[out]))
            for step in (names[out] - high, high - low):
                while step > 127:
                    data.append(step & 127 | 128)
                    step >>= 7
                data.append(step)
        return bytes(data)


def _closure(start: Iterable[int], neighbours: Callable[[int], list[int]]) -> set[int]:
    found = set(start)
    waiting = list(found)
    while waiting:
        for each in neighbours(waiting.pop()):
            if each not in found:
                found.add(each)
                waiting.append(each)
    return found
