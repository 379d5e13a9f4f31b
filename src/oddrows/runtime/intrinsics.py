"""The compiled forms of `simd`'s operations, and those that only compiled kernels use.

LLVM will not vectorise a tree search by itself, so kernels spell the vectors out, and LLVM lowers
them to whatever the processor has. Each lane rounds exactly as scalar code does: nothing is fused
or reordered. Arrays are addressed by flat offset, and nothing is bounds-checked.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from oddrows.runtime.jit import inline
from oddrows.runtime.simd import LANES

abreast = abreast_within = range
_STOPS = tuple(b'"\n\r')


class VectorType(types.Type):  # type: ignore[misc]
    """Numba's name for an LLVM vector."""

    def __init__(self, element: str) -> None:
        self.element = element
        super().__init__(f"oddrows.{element}x{LANES}")


_INT32 = ir.IntType(32)
_ELEMENTS = {"f64": ir.DoubleType(), "f32": ir.FloatType(), "i32": _INT32, "i1": ir.IntType(1)}
_DOUBLES, _SINGLES, _LABELS, _MASK = map(VectorType, _ELEMENTS)
# Lanes of int32 label the others. They can be compared, selected and added.
_VECTOR_OF = {types.float64: _DOUBLES, types.float32: _SINGLES, types.int32: _LABELS}


def _llvm_type(vector: VectorType) -> Any:
    return ir.VectorType(_ELEMENTS[vector.element], LANES)


register_model(VectorType)(
    lambda manager, vector: models.PrimitiveModel(manager, vector, _llvm_type(vector))
)


def _define_operator(
    symbol: Callable[..., Any], emit: Callable[..., Any], result: Callable[[Any], Any]
) -> None:
    def typer(left: Any, right: Any) -> Any:
        return result(left) if isinstance(left, VectorType) and left == right else None

    type_callable(symbol)(lambda context: typer)
    lower_builtin(symbol, VectorType, VectorType)(
        lambda context, builder, signature, values: emit(builder, *values)
    )


def _comparison(sign: str) -> Callable[..., Any]:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        compare = builder.icmp_signed if left.type.element == _INT32 else builder.fcmp_ordered
        return compare(sign, left, right)

    return emit


def _add(builder: Any, left: Any, right: Any) -> Any:
    return (builder.add if left.type.element == _INT32 else builder.fadd)(left, right)


for _symbol, _emit in [
    (operator.add, _add),
    (operator.iadd, _add),
    (operator.imul, ir.IRBuilder.fmul),
    (operator.sub, ir.IRBuilder.fsub),
    (operator.mul, ir.IRBuilder.fmul),
    (operator.and_, ir.IRBuilder.and_),
    (operator.or_, ir.IRBuilder.or_),
]:
    _define_operator(_symbol, _emit, lambda operand: operand)
for _symbol, _sign in [(operator.lt, "<"), (operator.le, "<="), (operator.eq, "==")]:
    _define_operator(_symbol, _comparison(_sign), lambda operand: _MASK)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    offset = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(array.data, [offset], inbounds=True)


def _call_llvm(builder: Any, name: str, vector: VectorType, values: Any) -> Any:
    kind = _llvm_type(vector)
    function = get_or_insert_function(
        builder.module,
        ir.FunctionType(kind, [kind] * len(values)),
        f"llvm.{name}.v{LANES}{vector.element}",
    )
    return builder.call(function, values)


def _spread(builder: Any, kind: Any, value: Any) -> Any:
    first = builder.insert_element(kind(ir.Undefined), value, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, kind.count)(None))


def _operation(typing: Callable[..., Any]) -> Callable[..., Any]:
    return intrinsic(typing)  # type: ignore[no-any-return]


@_operation
def private(typing: Any, room: Any, counter: Any) -> Any:
    return room(room, counter), lambda context, builder, _, values: values[0]


@_operation
def longest(typing: Any, count: Any) -> Any:
    return count(count), lambda context, builder, _, values: values[0]


@_operation
def at(typing: Any, array: Any, offset: Any) -> Any:
    return array.dtype(array, offset), lambda *call: call[1].load(_address(*call))


@_operation
def put(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values))

    return types.none(array, offset, array.dtype), emit


def _atomic(action: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.atomic_rmw(action, address, values[2], "monotonic")

    return _operation(
        lambda typing, array, offset, value: (array.dtype(array, offset, array.dtype), emit)
    )


# Each changes an integer that threads share, and returns what it was.
fetch_add = _atomic("add")
exchange = _atomic("xchg")


@_operation
def load(typing: Any, array: Any, offset: Any) -> Any:
    vector = _VECTOR_OF[array.dtype]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.load(builder.bitcast(address, _llvm_type(vector).as_pointer()), align=4)

    return vector(array, offset), emit


@_operation
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        builder.store(values[2], builder.bitcast(address, values[2].type.as_pointer()), align=4)

    return types.none(array, offset, _VECTOR_OF[array.dtype]), emit


@_operation
def splat(typing: Any, value: Any) -> Any:
    scalar = value if value in _VECTOR_OF else types.float64
    kind = _llvm_type(_VECTOR_OF[scalar])
    return _VECTOR_OF[scalar](scalar), lambda _, builder, __, values: _spread(
        builder, kind, *values
    )


@_operation
def widen(typing: Any, lanes: Any) -> Any:
    """float32 lanes as float64."""
    kind = _llvm_type(_DOUBLES)
    return _DOUBLES(_SINGLES), lambda context, builder, _, values: builder.fpext(values[0], kind)


@_operation
def narrow(typing: Any, lanes: Any) -> Any:
    """float64 lanes, rounded to float32."""
    kind = _llvm_type(_SINGLES)
    return _SINGLES(_DOUBLES), lambda context, builder, _, values: builder.fptrunc(values[0], kind)


@_operation
def lane_numbers(typing: Any) -> Any:
    """0, 1, 2 and so on."""
    return _DOUBLES(), lambda *call: _llvm_type(_DOUBLES)([float(n) for n in range(LANES)])


@_operation
def select(typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    kind = typing.unify_types(chosen, other)
    return kind(mask, kind, kind), lambda context, builder, _, values: builder.select(*values)


def _choose(builder: Any, sign: str, left: Any, right: Any) -> Any:
    compare = builder.icmp_signed if isinstance(left.type, ir.IntType) else builder.fcmp_ordered
    return builder.select(compare(sign, left, right), left, right)


@_operation
def lesser(typing: Any, left: Any, right: Any) -> Any:
    kind = typing.unify_types(left, right)
    return kind(kind, kind), lambda context, builder, _, values: _choose(builder, "<", *values)


@_operation
def greater(typing: Any, left: Any, right: Any) -> Any:
    kind = typing.unify_types(left, right)
    return kind(kind, kind), lambda context, builder, _, values: _choose(builder, ">", *values)


def _unary(name: str) -> Callable[..., Any]:
    def typer(typing: Any, lanes: Any) -> Any:
        return lanes(lanes), lambda _, builder, __, values: _call_llvm(builder, name, lanes, values)

    return _operation(typer)


magnitude = _unary("fabs")
root = _unary("sqrt")


def _across(sign: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, width = values[0], LANES
        while width := width // 2:
            halves = (
                ir.VectorType(_INT32, width)(list(range(first, first + width)))
                for first in (0, width)
            )
            low, high = (builder.shuffle_vector(vector, vector, half) for half in halves)
            vector = _choose(builder, sign, low, high)
        return builder.extract_element(vector, _INT32(0))

    return _operation(lambda typing, lanes: (types.float64(lanes), emit))


least = _across("<")
greatest = _across(">")


@_operation
def bits(typing: Any, mask: Any) -> Any:
    """A mask as an integer, with bit i for lane i."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(mask), emit


@_operation
def bit_count(typing: Any, number: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])


@_operation
def lowest_bit(typing: Any, number: Any) -> Any:
    """The position of the lowest bit that is set."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit


@_operation
def _quotes_and_line_ends(typing: Any, text: Any, offset: Any) -> Any:
    """A bit for each of the 64 bytes from `offset` on."""
    kind = ir.VectorType(ir.IntType(8), 64)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, values), kind.as_pointer())
        some = builder.load(address, align=1)
        found = (
            builder.icmp_unsigned("==", some, _spread(builder, kind, kind.element(byte)))
            for byte in _STOPS
        )
        return builder.bitcast(reduce(builder.or_, found), ir.IntType(64))

    return types.int64(text, offset), emit


@inline
def take_least(values: Any, least: Any, places: Any) -> None:
    last, bound = len(least) - 1, 0.0
    for place in range(len(values)):
        value = at(values, place)
        if value < bound or place <= last:
            rank = min(place, last)
            while rank and value < least[rank - 1]:
                least[rank], places[rank] = least[rank - 1], places[rank - 1]
                rank -= 1
            least[rank], places[rank] = value, place
            bound = least[last]


@inline
def next_quote_or_line_end(text: Any, start: int) -> int:
    while start + 64 <= len(text):
        found = _quotes_and_line_ends(text, start)
        if found:
            return start + int(lowest_bit(found))
        start += 64
    while start < len(text):
        byte = at(text, start)
        if byte == _STOPS[0] or byte == _STOPS[1] or byte == _STOPS[2]:
            break
        start += 1
    return start
