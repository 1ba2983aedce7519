"""A short vector of float64 for kernels, with arithmetic on all its lanes at once.

A loop vectoriser keeps one running sum in registers; a pairwise pass needs a block of them. These
are LLVM's generic vectors, which it splits into whatever registers the processor has.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 32

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


def _model(manager: Any, lanes: Any) -> Any:
    return models.PrimitiveModel(manager, lanes, _VECTOR)


_LANES = _Lanes()
register_model(_Lanes)(_model)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    start = builder.gep(array.data, [builder.mul(row, row.type(WIDTH))])
    return builder.bitcast(start, _VECTOR.as_pointer())


def _load(_: Any, array: Any, row: Any) -> Any:
    """Row `row` of a C-ordered float64 array of shape (rows, WIDTH)."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8, typ=_VECTOR)

    return _LANES(array, row), emit


def _store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    """Overwrite row `row` of a C-ordered float64 array of shape (rows, WIDTH)."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, row, lanes), emit


def _spread(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        index = ir.IntType(32)
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], index(0))
        return builder.shuffle_vector(first, first, ir.VectorType(index, WIDTH)(None))

    return _LANES(types.float64), emit


def _lanewise(build: Callable[..., Any]) -> Any:
    """A kernel function of lanes, whose instructions `build(builder, *lanes)` writes."""

    def typed(_: Any, *lanes: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return build(builder, *cgutils.unpack_tuple(builder, arguments[0]))

        return _LANES(types.StarArgTuple.from_types(lanes)), emit

    return intrinsic(typed)


def _builtin(name: str) -> Any:
    def build(builder: Any, *lanes: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(lanes))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, lanes)

    return _lanewise(build)


def _choice(comparison: str) -> Any:
    return _lanewise(lambda code, a, b: code.select(code.fcmp_ordered(comparison, a, b), a, b))


load, store, spread = intrinsic(_load), intrinsic(_store), intrinsic(_spread)
add = _lanewise(ir.IRBuilder.fadd)
subtract = _lanewise(ir.IRBuilder.fsub)
divide = _lanewise(ir.IRBuilder.fdiv)
multiply_add, root, absolute = _builtin("fmuladd"), _builtin("sqrt"), _builtin("fabs")
lower, higher = _choice("<"), _choice(">")
if_equal = _lanewise(
    lambda code, a, b, yes, no: code.select(code.fcmp_ordered("==", a, b), yes, no)
)
