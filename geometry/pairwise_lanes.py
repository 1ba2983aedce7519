"""The further operations on `lanes` that a pairwise pass needs."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from clusterboard.geometry.lanes import LANES, VECTOR, binary, lanes_type, primitive

_SIDE = 8
"""A square of this side is transposed in registers."""


def _lanewise(instruction: Callable[..., Any]) -> Callable[..., Any]:
    """A function of any number of lanes, whose code `instruction(builder, *lanes)` writes."""

    def definition(_: Any, *lanes: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return instruction(builder, *cgutils.unpack_tuple(builder, arguments[0]))

        return lanes_type(types.StarArgTuple.from_types(lanes)), emit

    return primitive(definition)


def _builtin(name: str) -> Callable[..., Any]:
    def instruction(builder: Any, *lanes: Any) -> Any:
        kind = ir.FunctionType(VECTOR, [VECTOR] * len(lanes))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64")
        return builder.call(function, lanes)

    return _lanewise(instruction)


multiply_add, root, absolute = _builtin("fmuladd"), _builtin("sqrt"), _builtin("fabs")
divide = binary(lanes_type, ir.IRBuilder.fdiv)
smaller = binary(lanes_type, lambda code, a, b: code.select(code.fcmp_ordered("<", a, b), a, b))
if_equal = _lanewise(
    lambda code, a, b, yes, no: code.select(code.fcmp_ordered("==", a, b), yes, no)
)


@primitive
def transpose(_: Any, source: Any, target: Any) -> Any:
    """Write the transpose of one C-ordered float64 array (LANES, LANES) to another."""
    piece = ir.VectorType(ir.DoubleType(), _SIDE)
    mask, half = ir.VectorType(ir.IntType(32), _SIDE), _SIDE // 2
    zips = [mask([start + i // 2 + i % 2 * _SIDE for i in range(_SIDE)]) for start in (0, half)]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def square(side: int, top: int, left: int) -> list[Any]:
            data = context.make_array(signature.args[side])(context, builder, arguments[side]).data
            starts = (ir.IntType(64)((top + i) * LANES + left) for i in range(_SIDE))
            return [builder.bitcast(builder.gep(data, [at]), piece.as_pointer()) for at in starts]

        for top in range(0, LANES, _SIDE):
            for left in range(0, LANES, _SIDE):
                rows = [builder.load(at, align=8) for at in square(0, top, left)]
                # Zipping the upper rows with the lower ones log2(side) times transposes them.
                for _ in range(_SIDE.bit_length() - 1):
                    pairs = zip(rows[:half], rows[half:], strict=True)
                    rows = [builder.shuffle_vector(a, b, way) for a, b in pairs for way in zips]
                for row, at in zip(rows, square(1, left, top), strict=True):
                    builder.store(row, at, align=8)

    return types.void(source, target), emit
