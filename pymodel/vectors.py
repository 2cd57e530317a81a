"""Teach Numba that a block is an LLVM vector, and how to do each operation of `blocks` on one.

A scalar that meets a block takes the block's type, so 32-bit blocks stay 32 bits wide.
"""

import operator
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from folthret.pymodel import blocks
from folthret.pymodel.blocks import WIDTH

_INDEX = ir.IntType(32)


class Vector(types.Type):
    """The Numba type of a block."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Block({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, WIDTH))


def _common(*operands: Any) -> Vector:
    dtypes = [each.dtype for each in operands if isinstance(each, Vector)] or operands
    return Vector(max(dtypes, key=lambda dtype: getattr(dtype, "bitwidth", 1)))


def _wide(numbers: Any) -> Vector:
    return Vector(types.float64 if numbers.dtype == types.float64 else types.int64)


def _constant(values: Any) -> ir.Constant:
    return ir.Constant(ir.VectorType(_INDEX, len(values)), [_INDEX(each) for each in values])


def _is_real(block: ir.Value) -> bool:
    return isinstance(block.type.element, ir.DoubleType)


class _Call:
    """One call that is being compiled: its arguments, and ways to emit instructions on them."""

    def __init__(self, context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.kinds, self.result = signature.args, signature.return_type

    def block(self, n: int, kind: Vector | None = None) -> ir.Value:
        """Argument `n` as a block of this kind, or of the result's."""
        value, source, kind = self.values[n], self.kinds[n], kind or self.result
        if not isinstance(source, Vector):
            return self.repeated(self.context.cast(self.builder, value, source, kind.dtype))
        target = self.context.get_value_type(kind)
        if source.dtype == types.boolean:
            return self.builder.zext(value, target) if source != kind else value
        if source == kind:
            return value
        narrows = source.dtype.bitwidth > kind.dtype.bitwidth
        return (self.builder.trunc if narrows else self.builder.sext)(value, target)

    def repeated(self, scalar: ir.Value) -> ir.Value:
        empty = ir.Constant(ir.VectorType(scalar.type, WIDTH), ir.Undefined)
        first = self.builder.insert_element(empty, scalar, _INDEX(0))
        return self.builder.shuffle_vector(first, empty, _constant([0] * WIDTH))

    def address(self, index: ir.Value) -> ir.Value:
        """Of an element of the array that is the first argument."""
        array = self.context.make_array(self.kinds[0])(self.context, self.builder, self.values[0])
        return self.builder.gep(array.data, [index], inbounds=True)

    def block_address(self) -> ir.Value:
        vector = self.context.get_value_type(Vector(self.kinds[0].dtype))
        return self.builder.bitcast(self.address(self.values[1]), vector.as_pointer())

    def intrinsic(self, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
        signature = ir.FunctionType(result, [each.type for each in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, f"llvm.{name}")
        return self.builder.call(function, arguments)

    def compare(self, symbol: str, a: ir.Value, b: ir.Value) -> ir.Value:
        emit = self.builder.fcmp_ordered if _is_real(a) else self.builder.icmp_signed
        return emit(symbol, a, b)

    def arithmetic(self, name: str, a: ir.Value, b: ir.Value) -> ir.Value:
        return getattr(self.builder, f"f{name}" if _is_real(a) else name)(a, b)

    def fold(self, block: ir.Value, combine: Callable[..., ir.Value]) -> ir.Value:
        """Combine the halves of a block until one number is left."""
        while (count := block.type.count) > 1:
            halves = (_constant(range(count // 2)), _constant(range(count // 2, count)))
            block = combine(*(self.builder.shuffle_vector(block, block, half) for half in halves))
        return self.builder.extract_element(block, _INDEX(0))

    def bits(self) -> ir.Value:
        """The mask that is the first argument, as an integer."""
        return self.builder.bitcast(self.values[0], ir.IntType(WIDTH))


Emit = Callable[[_Call], ir.Value]


def _native(function: Any, result: Callable[..., Any], *forms: Any) -> Callable[[Emit], Emit]:
    """Compile `function` as decorated, for each form of arguments; `result` gives its type."""

    class Typing(AbstractTemplate):
        def generic(self, kinds: Any, _: Any) -> Any:
            known = (
                len(form) == len(kinds) and all(map(isinstance, kinds, form)) for form in forms
            )
            return result(*kinds)(*kinds) if any(known) else None

    def register(emit: Emit) -> Emit:
        infer_global(function)(Typing)
        for form in forms:
            lower_builtin(function, *form)(lambda *call: emit(_Call(*call)))
        return emit

    return register


def _arithmetic(name: str, call: _Call) -> ir.Value:
    return call.arithmetic(name, call.block(0), call.block(1))


def _comparison(symbol: str, call: _Call) -> ir.Value:
    kind = _common(*call.kinds)
    return call.compare(symbol, call.block(0, kind), call.block(1, kind))


_PAIRS = ((Vector, Vector), (Vector, types.Number), (types.Number, Vector))
_INSTRUCTIONS = {"add": "add", "iadd": "add", "sub": "sub", "mul": "mul", "truediv": "div"}
_INSTRUCTIONS |= {"lshift": "shl", "rshift": "ashr", "and_": "and_", "or_": "or_"}
for _name, _instruction in _INSTRUCTIONS.items():
    _native(getattr(operator, _name), _common, *_PAIRS)(partial(_arithmetic, _instruction))
for _name, _symbol in {"lt": "<", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _register = _native(getattr(operator, _name), lambda *_: Vector(types.boolean), *_PAIRS)
    _register(partial(_comparison, _symbol))

_ELEMENT = (types.Array, types.Integer)


@_native(abs, _common, (Vector,))
def _abs(call: _Call) -> ir.Value:
    block = call.values[0]
    if _is_real(block):
        return call.intrinsic(f"fabs.v{WIDTH}f64", block.type, block)
    return call.intrinsic(f"abs.v{WIDTH}{block.type.element}", block.type, block, cgutils.true_bit)


@_native(blocks.load, lambda array, _: Vector(array.dtype), _ELEMENT)
def _load(call: _Call) -> ir.Value:
    return call.builder.load(call.block_address(), align=4)


@_native(blocks.store, lambda *_: types.none, (*_ELEMENT, Vector))
def _store(call: _Call) -> ir.Value:
    call.builder.store(call.block(2, Vector(call.kinds[0].dtype)), call.block_address(), align=4)
    return call.context.get_dummy_value()


@_native(blocks.spread, lambda array, _: Vector(array.dtype), _ELEMENT)
def _spread(call: _Call) -> ir.Value:
    return call.repeated(call.builder.load(call.address(call.values[1])))


@_native(blocks.lookup, lambda table, *_: Vector(table.dtype), (types.Array, Vector, types.Integer))
def _lookup(call: _Call) -> ir.Value:
    """A load for each place, which is faster than a gather, but none for runs beyond the count."""
    builder, (_, index, count) = call.builder, call.values
    block = ir.Constant(call.context.get_value_type(call.result), None)
    result, end = cgutils.alloca_once(builder, block.type), builder.append_basic_block()
    for start, stop in pairwise((0, 1, WIDTH // 4, WIDTH // 2, WIDTH)):
        for place in map(_INDEX, range(start, stop)):
            entry = builder.load(call.address(builder.extract_element(index, place)))
            block = builder.insert_element(block, entry, place)
        builder.store(block, result)
        with builder.if_then(builder.icmp_signed("<=", count, count.type(stop))):
            builder.branch(end)
    builder.branch(end)
    builder.position_at_end(end)
    return builder.load(result)


@_native(blocks.zeros, _wide, (types.Array,), (Vector,))
def _zeros(call: _Call) -> ir.Value:
    return ir.Constant(call.context.get_value_type(call.result), None)


@_native(blocks.places, lambda: Vector(types.int32), ())
def _places(_: _Call) -> ir.Value:
    return _constant(range(WIDTH))


@_native(blocks.wide, _wide, (Vector,))
def _widen(call: _Call) -> ir.Value:
    return call.block(0)


@_native(blocks.where, lambda _, *pair: _common(*pair), *((Vector, *pair) for pair in _PAIRS))
def _where(call: _Call) -> ir.Value:
    return call.builder.select(call.values[0], call.block(1), call.block(2))


@_native(blocks.exp, _common, (Vector,))
def _exp(call: _Call) -> ir.Value:
    return call.intrinsic(f"exp.v{WIDTH}f64", call.values[0].type, call.values[0])


@_native(blocks.total, lambda block: _wide(block).dtype, (Vector,))
def _total(call: _Call) -> ir.Value:
    if call.kinds[0].dtype == types.boolean:
        return call.builder.zext(call.builder.ctpop(call.bits()), ir.IntType(64))
    return call.fold(call.block(0, Vector(call.result)), partial(call.arithmetic, "add"))


@_native(blocks.largest, lambda block: block.dtype, (Vector,))
def _largest(call: _Call) -> ir.Value:
    return call.fold(
        call.values[0], lambda a, b: call.builder.select(call.compare(">", a, b), a, b)
    )


@_native(blocks.rarely, lambda _: types.boolean, (Vector,))
def _rarely(call: _Call) -> ir.Value:
    some = cgutils.is_not_null(call.builder, call.bits())
    return call.intrinsic("expect.i1", some.type, some, cgutils.false_bit)
