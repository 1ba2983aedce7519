"""A vector of 32 floats as a value in kernels, with +, - and *.

Sums over features then stay in registers, which numba's loop vectoriser does not manage. LLVM
splits the vector into whatever registers the processor has. Each lane rounds exactly as scalar
code does: nothing is fused or reordered. Comparisons give an integer with a bit for each lane,
which is clear where either side is NaN.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

LANES = 32

VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _LanesType(types.Type):
    pass


lanes_type = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, VECTOR)


def primitive(definition: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(definition))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    offset = builder.mul(arguments[1], arguments[1].type(LANES))
    return builder.bitcast(builder.gep(array.data, [offset]), VECTOR.as_pointer())


@primitive
def load(_: Any, array: Any, index: Any) -> Any:
    """The `index`-th run of 32 values in the memory of a C-ordered float64 array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return lanes_type(array, types.int64), emit


@primitive
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write `value` where `load` reads."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, types.int64, lanes_type), emit


@primitive
def spread(_: Any, value: Any) -> Any:
    """`value` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return lanes_type(types.float64), emit


@primitive
def lowest_lane(_: Any, mask: Any) -> Any:
    """The position of the lowest set bit. `mask &= mask - 1` clears it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit


def binary(result: Any, instruction: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    def definition(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return instruction(builder, *arguments)

        return result(lanes_type, lanes_type), emit

    return primitive(definition)


def _comparison(sign: str) -> Callable[..., Any]:
    def instruction(builder: Any, a: Any, b: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(sign, a, b), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return binary(types.int64, instruction)


def _define_operator(sign: Callable[..., Any], instruction: Callable[[Any, Any, Any], Any]) -> None:
    operation = binary(lanes_type, instruction)

    def choose(a: Any, b: Any) -> Any:
        def apply(a: Any, b: Any) -> Any:
            return operation(a, b)

        return apply if a == b == lanes_type else None

    overload(sign)(choose)


below = _comparison("<")
at_most = _comparison("<=")
differs = _comparison("!=")
# Where `b` is NaN, so is the result.
larger = binary(
    lanes_type, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b)
)

_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
