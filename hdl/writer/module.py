"""One component as the text of one Verilog module."""

import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from amaranth import Const, Mux, Shape, Signal, Value
from amaranth.hdl import Fragment
from amaranth.hdl._ast import Assign, Concat, Operator, Part, SignalDict, Slice, Statement, Switch
from amaranth.hdl._mem import MemoryInstance
from amaranth.lib import wiring

from folthret.hdl.writer.expressions import Expressions, bare, literal
from folthret.hdl.writer.liveness import Liveness
from folthret.spec.keywords import KEYWORDS


@dataclass(frozen=True)
class Port:
    name: str
    signal: Signal
    is_input: bool


def ports_of(fragment: Fragment) -> list[Port] | None:
    """The ports of the component that `fragment` came from; None if it was not one."""
    component = fragment.origins[0]
    if not isinstance(component, wiring.Component):
        return None
    return [
        Port(_legal("_".join(map(str, path))), Value.cast(value), member.flow == wiring.In)
        for path, member, value in component.signature.flatten(component)
        if len(Value.cast(value))
    ]


def _legal(name: str) -> str:
    name = re.sub(r"[\W_]+", "_", name).strip("_") or "signal"
    return f"{name}_" if name in KEYWORDS else name


def _type(shape: Shape) -> str:
    return ("signed " if shape.signed else "") + (
        f"[{shape.width - 1}:0] " if shape.width > 1 else ""
    )


def _attributes(attrs: Mapping[str, object]) -> str:
    return "".join(f"(* {key} = {value!r} *) ".replace("'", '"') for key, value in attrs.items())


def _bits(target: Value) -> tuple[Signal, int, int]:
    """The signal and the range of its bits that the left side of an assignment names."""
    if isinstance(target, Signal):
        return target, 0, len(target)
    if isinstance(target, Operator):
        return _bits(target.operands[0])
    if isinstance(target, Slice):
        signal, start, _ = _bits(target.value)
        return signal, start + target.start, start + target.stop
    raise NotImplementedError(f"no Verilog for an assignment to {target!r}")


def _cases(switch: Switch) -> Iterator[tuple[Value | None, list[Statement]]]:
    """A switch as a chain of conditions, of which the first that holds is taken."""
    for patterns, body, _ in switch.cases:
        if patterns is None:
            yield None, body
        elif (
            isinstance(switch.test, Concat)
            and len(switch.test.parts) == len(switch.test)
            and re.fullmatch("-*1-*", "|".join(patterns))
        ):
            yield switch.test.parts[patterns[0][::-1].index("1")], body
        else:
            yield switch.test.matches(*patterns), body


class ModuleWriter:
    """Parts that are not components, such as memories and FIFOs, are written inline.

    `module_of` gives the name of the module that a component's fragment has become.
    """

    def __init__(
        self,
        fragment: Fragment,
        ports: list[Port],
        module_of: Callable[[Fragment, list[Port]], str],
    ) -> None:
        self._ports, self._module_of = ports, module_of
        self._taken = {"clk", "rst"} | {port.name for port in ports}
        self._names = SignalDict((port.signal, port.name) for port in ports)
        self._hints, self._aliases, self._registers = SignalDict(), SignalDict(), SignalDict()
        #: For each combinational signal, the value of each range of its bits.
        self._wires = SignalDict()
        self._spilled: dict[tuple[str, str], str] = {}
        self._declared: list[Signal] = []
        self._target = "condition"
        self._sync: list[Statement] = []
        self._memories: list[tuple[str, MemoryInstance]] = []
        self._instances: list[tuple[str, Fragment, list[Port]]] = []
        self._text = Expressions(self._name, self._spill)
        self._collect(fragment, "")
        self._live = self._liveness()

    def _collect(self, fragment: Fragment, prefix: str) -> None:
        if unknown := set(fragment.statements) - {"comb", "sync"}:
            raise NotImplementedError(f"no Verilog for the clock domains {unknown}")
        self._fold(fragment.statements.get("comb", []), None)
        self._sync += fragment.statements.get("sync", [])
        for statement in fragment.statements.get("sync", []):
            self._registers.update((signal, True) for signal in statement._lhs_signals())
        for child, name, _ in fragment.subfragments:
            name = prefix + (name or "part")
            if isinstance(child, MemoryInstance):
                self._memories.append((self._unique(name), child))
                for side, ports in (("read", child._read_ports), ("write", child._write_ports)):
                    for port in ports:
                        for part in ("addr", "data", "en"):
                            if isinstance(signal := getattr(port, f"_{part}"), Signal):
                                self._hints[signal] = f"{name}_{side}_{part}"
                self._registers.update(
                    (_bits(port._data)[0], False)
                    for port in child._read_ports
                    if port._domain == "sync"
                )
            elif (ports := ports_of(child)) is not None:
                self._instances.append((self._unique(name), child, ports))
                self._hints.update((port.signal, f"{name}_{port.name}") for port in ports)
            else:
                self._collect(child, f"{name}_")

    def _liveness(self) -> Liveness:
        roots = [port.signal for port in self._ports if not port.is_input]
        roots += [port.signal for *_, ports in self._instances for port in ports if port.is_input]
        for _, memory in self._memories:
            for port in (*memory._read_ports, *memory._write_ports):
                roots += port._addr, port._data, port._en
        wires = [(each, value) for each, parts in self._wires.items() for value in parts.values()]
        return Liveness(roots, wires, self._sync)

    def _fold(self, statements: list[Statement], condition: Value | None) -> None:
        """Turn combinational statements into one expression a signal.

        There is then no `always @*`, which stays X in Icarus while its inputs never change.
        """
        for statement in statements:
            if isinstance(statement, Assign):
                signal, start, stop = _bits(statement.lhs)
                ranges = self._wires.setdefault(signal, {})
                before = ranges.get((start, stop), Const(signal.init >> start, stop - start))
                ranges[start, stop] = (
                    statement.rhs if condition is None else Mux(condition, statement.rhs, before)
                )
                continue
            remaining = condition
            for test, body in _cases(statement):
                if test is None:
                    self._fold(body, remaining)
                    break
                self._fold(body, test if remaining is None else remaining & test)
                remaining = ~test if remaining is None else remaining & ~test

    def _unique(self, hint: str) -> str:
        name, n = (hint := _legal(hint)), 1
        while name in self._taken:
            name, n = f"{hint}_{n + 1}", n + 1
        self._taken.add(name)
        return name

    def _name(self, signal: Signal) -> str:
        if signal in self._aliases:
            return self._name(self._aliases[signal])
        if signal not in self._names:
            self._names[signal] = self._unique(self._hints.get(signal, signal.name))
            self._declared.append(signal)
        return self._names[signal]

    def _spill(self, text: str, shape: Shape) -> str:
        key = _type(shape), text
        if key not in self._spilled:
            self._spilled[key] = self._unique(f"{self._target}_term")
        return self._spilled[key]

    def _assignment(self, target: Value, operator: str, value: Value) -> str:
        if isinstance(target, Part) and operator == "<=":
            self._target = self._name(target.value)
            offset = self._text.exact(target.offset).text
            left = f"{self._target}[{offset} * {target.stride} +: {target.width}]"
        else:
            self._target, left = self._name(_bits(target)[0]), self._text.exact(target).text
        return f"{left} {operator} {self._text.assigned(value, len(target))};"

    def _procedural(self, statements: list[Statement]) -> Iterator[str]:
        for statement in self._live.of(statements):
            if isinstance(statement, Assign):
                if len(statement.lhs):
                    yield self._assignment(statement.lhs, "<=", statement.rhs)
                continue
            self._target = "condition"
            cases = list(_cases(statement))
            heads = [
                "" if test is None else f"if ({bare(self._text.condition(test))}) "
                for test, _ in cases
            ]
            for n, (head, (_, body)) in enumerate(zip(heads, cases, strict=True)):
                yield ("end else " if n else "") + head + "begin"
                yield from (f"  {line}" for line in self._procedural(body))
            yield "end"

    def _clocked(self) -> list[str]:
        lines: list[str] = []
        open_head = None
        kept = []
        for statement in self._live.of(self._sync):
            new = list(self._procedural([statement]))
            # Yosys takes a register's attributes from its block, not from its declaration.
            if isinstance(statement, Assign) and (attrs := getattr(statement.lhs, "attrs", None)):
                kept.append(f"{_attributes(attrs)}always @(posedge clk) {new[0]}")
                continue
            # Neighbours under the same condition, as the registers of one stage are, share an `if`.
            head = new[0] if isinstance(statement, Switch) and len(statement.cases) == 1 else None
            lines = lines[:-1] + new[1:] if head and head == open_head else lines + new
            open_head = head
        reset = [
            signal
            for signal, own in self._registers.items()
            if own and not signal.reset_less and len(signal) and signal in self._live
        ]
        if reset:
            cleared = (
                f"  {self._name(each)} <= {literal(each.init, each.shape())};" for each in reset
            )
            lines += ["if (rst) begin", *cleared, "end"]
        block = ["always @(posedge clk) begin", *(f"  {line}" for line in lines), "end"]
        return kept + (block if lines else [])

    def _memory(self, name: str, memory: MemoryInstance) -> Iterator[str]:
        shape, words = Shape.cast(memory._data.shape), memory._data.init._raw
        attributes = _attributes(memory._attrs)
        yield f"{attributes}reg {_type(Shape(shape.width))}{name} [0:{len(words) - 1}];"
        if any(words):
            mask = (1 << shape.width) - 1
            entries = [
                f"{name}[{n}] = {shape.width}'h{word & mask:x};" for n, word in enumerate(words)
            ]
            yield "initial begin"
            yield from ("  " + " ".join(entries[n : n + 3]) for n in range(0, len(entries), 3))
            yield "end"
        else:
            index = self._unique(f"{name}_index")
            yield f"integer {index};"
            yield f"initial for ({index} = 0; {index} < {len(words)}; {index} = {index} + 1)"
            yield f"  {name}[{index}] = 0;"

        def cell(port: MemoryInstance._ReadPort) -> str:
            return f"{name}[{self._text.exact(port._addr).text if len(port._addr) else 0}]"

        def when(enable: Value) -> str:
            idle = (
                isinstance(enable, Signal)
                and enable.init
                and enable not in self._wires
                and enable not in self._registers
            )
            return "" if idle else f"if ({self._text.exact(enable).text}) "

        clocked = []
        for port in memory._write_ports:
            if len(port._en) != 1:
                raise NotImplementedError("no Verilog for byte enables")
            clocked.append(
                f"  {when(port._en)}{cell(port)} <= {self._text.exact(port._data).text};"
            )
        for port in memory._read_ports:
            if port._transparent_for:
                raise NotImplementedError("no Verilog for a transparent read port")
            data = self._text.exact(port._data).text
            if port._domain == "comb":
                self._wires[_bits(port._data)[0]] = {}
                yield f"assign {data} = {cell(port)};"
            else:
                clocked.append(f"  {when(port._en)}{data} <= {cell(port)};")
        yield from ["always @(posedge clk) begin", *clocked, "end"]

    def _instance(self, name: str, fragment: Fragment, ports: list[Port]) -> Iterator[str]:
        self._wires.update((port.signal, {}) for port in ports if not port.is_input)
        connections = [
            ".clk(clk), .rst(rst)",
            *(f".{port.name}({self._name(port.signal)})" for port in ports),
        ]
        yield f"{self._module_of(fragment, ports)} {name} ("
        yield from textwrap.wrap(
            ", ".join(connections),
            96,
            initial_indent="  ",
            subsequent_indent="  ",
            break_long_words=False,
        )
        yield ");"

    def _continuous(self) -> Iterator[str]:
        for signal, ranges in list(self._wires.items()):
            if signal in self._aliases or not (ranges and len(signal) and signal in self._live):
                continue
            bit = 0
            for (start, stop), value in [*sorted(ranges.items()), ((len(signal),) * 2, None)]:
                if start < bit:
                    raise NotImplementedError(
                        f"no Verilog for overlapping assignments to {signal!r}"
                    )
                if start > bit:
                    yield "assign " + self._assignment(
                        signal[bit:start], "=", Const(signal.init >> bit, start - bit)
                    )
                if value is not None:
                    yield "assign " + self._assignment(signal[start:stop], "=", value)
                bit = stop

    def _declaration(self, signal: Signal) -> str:
        kind = "reg" if signal in self._registers else "wire"
        starts = self._registers.get(signal, False)
        value = f" = {literal(signal.init, signal.shape())}" if starts else ""
        return f"{kind} {_type(signal.shape())}{self._names[signal]}{value}"

    def text(self) -> str:
        """The module from its port list on, as the name is not known until equals are merged."""
        # A wire that only carries another to a child or a memory needs no name of its own.
        for signal in self._hints:
            source = self._wires.get(signal, {}).get((0, len(signal)))
            if isinstance(source, Signal) and source.shape() == signal.shape():
                self._aliases[signal] = source

        blocks = [list(self._memory(*each)) for each in self._memories]
        blocks += [list(self._instance(*each)) for each in self._instances]
        blocks += [list(self._continuous()), self._clocked()]
        outputs = [port.signal for port in self._ports if not port.is_input]
        constants = [
            f"assign {self._names[signal]} = {literal(signal.init, signal.shape())};"
            for signal in outputs + self._declared
            if signal not in self._wires and signal not in self._registers
        ]
        wires = [f"wire {kind}{name} = {text};" for (kind, text), name in self._spilled.items()]
        blocks = [
            [f"{self._declaration(each)};" for each in self._declared],
            wires,
            constants,
            *blocks,
        ]
        ports = ["input wire clk", "input wire rst"]
        ports += [
            f"{'input' if port.is_input else 'output'} {self._declaration(port.signal)}"
            for port in self._ports
        ]
        body = "\n\n".join("\n".join(f"  {line}" for line in block) for block in blocks if block)
        return " (\n  " + ",\n  ".join(ports) + f"\n);\n{body}\nendmodule\n"
