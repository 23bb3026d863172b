"""Read rows of either type of float into lanes of one type, in registers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable

from ..._runtime.kernel import Array
from ..._runtime.lanes import WIDTH, WIDTH32, Lanes

COLUMNS_AT_ONCE = 4
_FLOAT32 = ir.FloatType()


def widened(values: Array, at: int, like: Lanes) -> Lanes:
    """Read float64 lanes, such as `like`, from a vector."""
    return values[at : at + WIDTH].astype(np.float64)


@type_callable(widened)
def _type_widened(context: Any) -> Any:
    return lambda values, at, like: like


@lower_builtin(widened, types.VarArg(types.Any))
def _lower_widened(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, wide = signature.args[0], arguments[2].type
    array = context.make_array(kind)(context, builder, arguments[0])
    pointer = cgutils.get_item_pointer(context, builder, kind, array, [arguments[1]])
    own = ir.VectorType(context.get_value_type(kind.dtype), WIDTH)
    read = builder.load(builder.bitcast(pointer, own.as_pointer()), align=1)
    return read if own == wide else builder.fpext(read, wide)


def transpose_columns(
    values: Array, batch: Array, column: int, origin: Array, scale: float, panel: Array
) -> None:
    """Set panel[c, lane] to (values[batch[lane], c] - origin[c]) * scale, for four columns c.

    The arithmetic is in the type of `values`. Cell by cell, this would take as long as measuring
    the rows against 16 centres.
    """
    columns = slice(column, column + COLUMNS_AT_ONCE)
    with np.errstate(all="ignore"):
        panel[columns] = ((values[batch[:WIDTH32], columns] - origin[columns]) * scale).T


@type_callable(transpose_columns)
def _type_transpose(context: Any) -> Any:
    return lambda values, batch, column, origin, scale, panel: types.none


@lower_builtin(transpose_columns, types.VarArg(types.Any))
def _lower_transpose(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    values, batch, origin, panel = 0, 1, 3, 5
    column, index = arguments[2], arguments[2].type
    dtype = signature.args[values].dtype
    four = ir.VectorType(context.get_value_type(dtype), 4)

    def address(argument: int, kind: Any, *position: Any) -> Any:
        array_type = signature.args[argument]
        array = context.make_array(array_type)(context, builder, arguments[argument])
        pointer = cgutils.get_item_pointer(context, builder, array_type, array, position)
        return builder.bitcast(pointer, kind.as_pointer())

    def shuffle(a: Any, b: Any, *picks: int) -> Any:
        return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(picks))([*picks]))

    shift = builder.load(address(origin, four, column), align=1)
    scale = context.cast(builder, arguments[4], signature.args[4], dtype)
    scales = builder.insert_element(four(None), scale, index(0))
    scales = shuffle(scales, scales, 0, 0, 0, 0)

    def cells(lane: int) -> Any:
        row = builder.load(address(batch, index, index(lane)))
        read = builder.load(address(values, four, row, column), align=1)
        scaled = builder.fmul(builder.fsub(read, shift), scales)
        if dtype == types.float32:
            return scaled
        return builder.fptrunc(scaled, ir.VectorType(_FLOAT32, 4))

    for half in range(0, WIDTH32, 8):
        # Two 4 x 4 blocks side by side, each turned by interleaving single cells and then pairs.
        a, b, c, d = (shuffle(cells(half + r), cells(half + r + 4), *range(8)) for r in range(4))
        for skip in (0, 2):
            singles = [pick + skip for pick in (0, 8, 1, 9, 4, 12, 5, 13)]
            ab, cd = shuffle(a, b, *singles), shuffle(c, d, *singles)
            for odd in (0, 1):
                turned = shuffle(ab, cd, *[pick + 2 * odd for pick in (0, 1, 8, 9, 4, 5, 12, 13)])
                target = builder.add(column, index(skip + odd))
                builder.store(turned, address(panel, turned.type, target, index(half)), align=1)
    return context.get_dummy_value()
