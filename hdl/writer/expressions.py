"""Amaranth values as Verilog expressions.

Amaranth's operators never overflow, while Verilog takes an expression's width and sign from its
context. Two forms bridge that:

- `exact` has just the value's bits, and keeps that value when a context extends it.
- `assigned` may leave sums and products to the context. That is right modulo 2^width, so it serves
  only the right side of an assignment. Anywhere else they get a wire of their own.
"""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from amaranth import Const, Shape, Signal, Value
from amaranth.hdl._ast import Concat, Operator, Part, Slice, SwitchValue

_ARITHMETIC = ("+", "-", "*", "<<")
_BITWISE = ("&", "|", "^")
_REDUCTIONS = {"b": "|", "r|": "|", "r&": "&", "r^": "^"}


class Text(NamedTuple):
    """An expression that can stand as an operand, and whether Verilog takes it as signed."""

    text: str
    signed: bool = False


def literal(value: int, shape: Shape) -> str:
    sign = "s" if shape.signed else ""
    if value < 0:
        return f"{shape.width}'{sign}h{value % (1 << shape.width):x}"
    return f"1'b{value}" if shape == Shape(1) else f"{shape.width}'{sign}d{value}"


def bare(text: str) -> str:
    """An operand without its own parentheses."""
    return text[1:-1] if text.startswith("(") else text


def _choices(mux: SwitchValue) -> tuple[Value, Value]:
    """What a `Mux` gives if its test holds, and if not."""
    if [patterns for patterns, _ in mux.cases] != [("0" * len(mux.test),), None]:
        raise NotImplementedError(f"no Verilog for {mux!r}")
    return mux.cases[1][1], mux.cases[0][1]


def simplified(value: Value) -> Value:
    """Fold the choices and gates that a constant decides."""
    if isinstance(value, SwitchValue):
        test, (then, otherwise) = simplified(value.test), _choices(value)
        if isinstance(test, Const):
            return simplified(then if test.value else otherwise)
    if isinstance(value, Operator) and value.shape() == Shape(1) and value.operator in "&|~":
        operands = sorted(
            map(simplified, value.operands), key=lambda each: not isinstance(each, Const)
        )
        if isinstance(first := operands[0], Const):
            if value.operator == "~":
                return Const(1 - first.value, 1)
            return first if first.value == (value.operator == "|") else operands[1]
    return value


class Expressions:
    """`name` gives a signal's identifier; `spill` declares a wire for a text and names it."""

    def __init__(self, name: Callable[[Signal], str], spill: Callable[[str, Shape], str]) -> None:
        self._name, self._spill = name, spill

    def assigned(self, value: Value, width: int) -> str:
        """`value` for the right side of an assignment to `width` bits."""
        value = simplified(value)
        while isinstance(value, Operator) and value.operator in "us" and len(value) >= width:
            value = value.operands[0]
        if isinstance(value, Const):
            return literal(value.value % (1 << width), Shape(width))
        signed = any(leaf.shape().signed for leaf in _leaves(value))
        return bare(self._in_context(value, signed))

    def condition(self, value: Value) -> str:
        value = simplified(value)
        return self._operand(value if value.shape() == Shape(1) else value.bool(), signed=False)

    def _in_context(self, value: Value, signed: bool) -> str:
        value = simplified(value)
        if not _takes_context(value):
            return self._operand(value, signed)
        return self._operation(value, lambda operand: self._in_context(operand, signed))

    def _operation(self, value: Value, operand: Callable[[Value], str]) -> str:
        if isinstance(value, SwitchValue):
            then, otherwise = _choices(value)
            return f"({self.condition(value.test)} ? {operand(then)} : {operand(otherwise)})"
        if len(value.operands) == 1:
            text = operand(value.operands[0])
            return f"({value.operator}({text}))" if text[0] == "!" else f"({value.operator}{text})"
        left, right = value.operands
        if value.operator in ("<<", ">>"):
            operator = ">>>" if value.operator == ">>" else "<<"
            return f"({operand(left)} {operator} {self._operand(right, signed=False)})"
        return f"({operand(left)} {value.operator} {operand(right)})"

    def _operand(self, value: Value, signed: bool) -> str:
        """The number that `value` is, as a signed or an unsigned operand."""
        if isinstance(value, Const):
            extra = signed and not value.shape().signed
            return literal(value.value, Shape(max(1, len(value)) + extra, signed))
        text, is_signed = self.exact(value)
        if signed and not value.shape().signed:
            return f"$signed({{1'b0, {bare(text)}}})"
        if signed != is_signed:
            return f"${'' if signed else 'un'}signed({bare(text)})"
        return text

    def exact(self, value: Value) -> Text:
        signed = value.shape().signed
        if isinstance(value, Signal):
            return Text(self._name(value), signed)
        if isinstance(value, Const):
            return Text(literal(value.value, value.shape()), signed)
        if isinstance(value, Slice):
            return self._slice(value.value, value.start, value.stop)
        if isinstance(value, Part):
            offset = value.offset * value.stride if value.stride > 1 else value.offset
            return self._slice(value.value >> offset, 0, value.width)
        if isinstance(value, Concat):
            texts = [bare(self.exact(part).text) for part in reversed(value.parts) if len(part)]
            runs = [(len(list(run)), text) for text, run in groupby(texts)]
            return Text(
                "{" + ", ".join(text if n == 1 else f"{{{n}{{{text}}}}}" for n, text in runs) + "}"
            )
        if isinstance(value, Operator) and (text := self._operator(value)):
            return text
        if not isinstance(value, Operator | SwitchValue):
            raise NotImplementedError(f"no Verilog for {value!r}")
        # What remains is as wide as its widest operand, in both languages.
        return Text(self._operation(value, lambda operand: self._operand(operand, signed)), signed)

    def _operator(self, value: Operator) -> Text | None:
        operator, first = value.operator, value.operands[0]
        if operator in "us":
            # In a context of the other sign, an operation inside would be extended wrongly.
            text, signed = self.exact(first)
            return Text(f"{{{bare(text)}}}") if text.startswith("(") else Text(text, signed)
        if operator in _REDUCTIONS:
            if len(first) < 2:
                return Text(
                    self._operand(first.as_unsigned(), False)
                    if len(first)
                    else f"1'b{operator == 'r&':d}"
                )
            return Text(f"({_REDUCTIONS[operator]}{self.exact(first).text})")
        if operator in ("==", "!=", "<", "<=", ">", ">="):
            signed = any(each.shape().signed for each in value.operands)
            left, right = (self._operand(each, signed) for each in value.operands)
            return Text(f"({left} {operator} {right})")
        if operator == "~" and not value.shape().signed:
            text = self._operand(first, signed=False)
            return Text(
                f"!{text}" if len(value) == 1 and text[0] != "!" else f"{{~({bare(text)})}}"
            )
        if operator in _ARITHMETIC:
            return Text(self._wire(value), value.shape().signed)
        if operator not in (*_BITWISE, "~", ">>"):
            raise NotImplementedError(f"no Verilog for the operator {operator}")
        return None

    def _slice(self, value: Value, start: int, stop: int) -> Text:
        if isinstance(value, Slice):
            return self._slice(value.value, value.start + start, value.start + stop)
        if isinstance(value, Operator) and value.operator in "us":
            return self._slice(value.operands[0], start, stop)
        if isinstance(value, Const):
            return Text(
                literal(value.value >> start & ((1 << stop - start) - 1), Shape(stop - start))
            )
        if isinstance(value, Signal) and stop <= len(value):
            name, shape = self._name(value), value.shape()
        else:
            shape = Shape(stop if start == 0 else len(value))
            name = self._spill(self.assigned(value, shape.width), shape)
        if stop - start == shape.width:
            return Text(name, shape.signed)
        return Text(f"{name}[{start}]" if stop - start == 1 else f"{name}[{stop - 1}:{start}]")

    def _wire(self, value: Value) -> str:
        return self._spill(self.assigned(value, len(value)), value.shape())


def _takes_context(value: Value) -> bool:
    """Whether `value` is arithmetic, or passes its context on to some."""
    if isinstance(value, Operator):
        if value.operator in _ARITHMETIC:
            return True
        if value.operator not in _BITWISE and not (value.operator == "~" and value.shape().signed):
            return False
    elif not isinstance(value, SwitchValue):
        return False
    return any(simplified(each) is not each or _takes_context(each) for each in _branches(value))


def _branches(value: Value) -> list[Value]:
    if isinstance(value, SwitchValue):
        return list(_choices(value))
    return list(value.operands[: 1 if value.operator == "<<" else None])


def _leaves(value: Value) -> Iterator[Value]:
    """The operands whose signs decide the sign of an assignment's context."""
    value = simplified(value)
    if _takes_context(value):
        for branch in _branches(value):
            yield from _leaves(branch)
    else:
        yield value
