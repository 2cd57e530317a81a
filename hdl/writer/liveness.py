"""Which of a module's signals matter. Delay lines and library parts come with some that do not."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from amaranth import Signal, Value
from amaranth.hdl._ast import Assign, Part, Statement


class Liveness:
    """The signals that `roots` depend on, through `wires` and the `clocked` statements."""

    def __init__(
        self,
        roots: Iterable[Value],
        wires: Iterable[tuple[Signal, Value]],
        clocked: list[Statement],
    ) -> None:
        sources = defaultdict(list)
        for signal, value in (*wires, *_dependencies(clocked, [])):
            sources[id(signal)].append(value)
        self._live: set[int] = set()
        waiting = list(roots)
        while waiting:
            for signal in waiting.pop()._rhs_signals():
                self._live.add(id(signal))
                waiting += sources.pop(id(signal), [])

    def __contains__(self, signal: Signal) -> bool:
        return id(signal) in self._live

    def of(self, statements: list[Statement]) -> list[Statement]:
        """Those that assign to a live signal."""
        return [each for each in statements if any(map(self.__contains__, each._lhs_signals()))]


def _dependencies(
    statements: list[Statement], tests: list[Value]
) -> Iterator[tuple[Signal, Value]]:
    for statement in statements:
        if isinstance(statement, Assign):
            offsets = [statement.lhs.offset] if isinstance(statement.lhs, Part) else []
            for signal in statement._lhs_signals():
                yield from ((signal, value) for value in (statement.rhs, *offsets, *tests))
        else:
            for _, body, _ in statement.cases:
                yield from _dependencies(body, [*tests, statement.test])
