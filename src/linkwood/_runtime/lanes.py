"""SIMD vectors for kernels: 64 bytes of floats that are worked on as one value.

LLVM does not keep a tile of sums in registers on its own; with lanes a kernel says so itself.
Arithmetic, comparisons and the functions here take lanes and scalars alike, so a formula is
written once and gives the same bits for both. With the JIT off, lanes are NumPy arrays.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, models, register_model, type_callable

from .kernel import Array, inline
from .lowering import array_fields

Lanes: TypeAlias = Any  # lanes, or a scalar that stands for equal lanes

_BYTES = 64
WIDTH = _BYTES // 8  # float64 lanes
WIDTH32 = _BYTES // 4  # float32 lanes
# Whether lanes fill one register of 32, not two or more. The kernel cache is keyed on the same.
HAS_WIDE_REGISTERS = "+avx512bw" in cpu_target.target_context.codegen().magic_tuple()[-1]

_INT32 = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype} x {width})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def aligned_empty(shape: tuple[int, ...], dtype: Any = np.float64) -> Array:
    """Return an array whose lanes do not straddle cache lines, as those of NumPy's own may."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(size + _BYTES, np.uint8)
    return np.ndarray(shape, dtype, room, -room.ctypes.data % _BYTES)


def load(array: Array, *index: int) -> Lanes:
    """Read lanes along the last, contiguous axis. The caller sees to it that they exist."""
    return array[index[:-1]][index[-1] + np.arange(_BYTES // array.itemsize)]


def store(lanes: Lanes, array: Array, *index: int) -> None:
    """Write lanes along the last, contiguous axis."""
    array[index[:-1]][index[-1] + np.arange(len(lanes))] = lanes


@inline
def store_four(sums: tuple[Lanes, ...], tile: Array, top: int) -> None:
    """Write four lanes to the rows of a tile from `top` on."""
    store(sums[0], tile, top, 0)
    store(sums[1], tile, top + 1, 0)
    store(sums[2], tile, top + 2, 0)
    store(sums[3], tile, top + 3, 0)


def prefetch(array: Array, *index: int) -> None:
    """Start to bring an element into the cache. The index may be out of bounds."""


def spread(value: float, like: Lanes) -> Lanes:
    """Return `value` in the shape and type of `like`."""
    return np.full_like(like, value)[()]


def where(condition: Lanes, if_true: Lanes, if_false: Lanes) -> Lanes:
    return np.asarray(np.where(condition, if_true, if_false))[()]


def maximum(a: Lanes, b: Lanes) -> Lanes:
    return where(a > b, a, b)


def minimum(a: Lanes, b: Lanes) -> Lanes:
    return where(a < b, a, b)


def sqrt(a: Lanes) -> Lanes:
    return np.sqrt(a)


def arcsin(a: Lanes) -> Lanes:
    return np.arcsin(a)


def multiply_add(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """Return a * b + c, fused where the processor can. Its last bit is not portable."""
    return a * b + c


def add_pair_products(sums: Lanes, pairs: Lanes, pair: int) -> Lanes:
    """Add to int32 lanes the dot products of pairs of int16, each pair packed into an int32."""
    halves = pairs.view(np.int16).reshape(-1, 2).astype(np.int32)
    return sums + halves @ np.array([pair], np.int32).view(np.int16)


def to_float32(lanes: Lanes) -> Lanes:
    return lanes.astype(np.float32)


def lane(lanes: Lanes, position: int) -> float:
    return lanes[position]


def least(lanes: Lanes) -> float:
    return lanes.min()


def greatest(lanes: Lanes) -> float:
    return lanes.max()


def total(lanes: Lanes) -> float:
    """Add the lanes up by halves."""
    half = len(lanes) // 2
    return total(lanes[:half] + lanes[half:]) if half else lanes[0]


def bits(condition: Lanes) -> int:
    """Pack a comparison of lanes into an integer, with lane 0 in the lowest bit."""
    return sum(1 << int(position) for position in np.flatnonzero(condition))


def lowest_bit(mask: int) -> int:
    return int(mask & -mask).bit_length() - 1


def _define(function: Any, typer: Callable[..., Any], *accepted: Any) -> Callable[..., Any]:
    """Give a function a compiled form that emits instructions, which is quick to compile."""
    type_callable(function)(lambda context: typer)
    return lower_builtin(function, *accepted)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        is_vector = isinstance(kind, ir.VectorType)
        suffix = f"v{kind.count}{kind.element.intrinsic_name}" if is_vector else kind.intrinsic_name
        return _call(builder, f"llvm.{name}.{suffix}", kind, *values)

    return emit


def _common_type(*operands: Any) -> Any:
    return next((kind for kind in operands if isinstance(kind, _LanesType)), types.float64)


def _convert(context: Any, builder: Any, value: Any, source: Any, target: Any) -> Any:
    if not isinstance(target, _LanesType):
        return context.cast(builder, value, source, target)
    if isinstance(source, _LanesType):
        return value
    empty = context.get_value_type(target)(ir.Undefined)
    scalar = context.cast(builder, value, source, target.dtype)
    first = builder.insert_element(empty, scalar, _INT32(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INT32, target.width)(None))


def _elementwise(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common = _common_type(*signature.args)
        operands = zip(values, signature.args)
        return emit(builder, *(_convert(context, builder, *pair, common) for pair in operands))

    return lower


def _define_operator(function: Any, emit: Callable[..., Any], compares: bool = False) -> None:
    def typer(a: Any, b: Any) -> Any:
        common = _common_type(a, b)
        if not isinstance(common, _LanesType):
            return None
        return _LanesType(types.boolean, common.width) if compares else common

    type_callable(function)(lambda context: typer)
    for accepted in (
        (_LanesType, _LanesType),
        (_LanesType, types.Number),
        (types.Number, _LanesType),
    ):
        lower_builtin(function, *accepted)(_elementwise(emit))


def _comparison(symbol: str) -> Callable[..., Any]:
    # As in Python, only != holds for NaN.
    compare = ir.IRBuilder.fcmp_unordered if symbol == "!=" else ir.IRBuilder.fcmp_ordered
    return lambda builder, a, b: compare(builder, symbol, a, b)


def _choice(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


def _emit_add(builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, b) if isinstance(a.type.element, ir.IntType) else builder.fadd(a, b)


def _emit_arcsin(builder: Any, value: Any) -> Any:
    if not isinstance(value.type, ir.VectorType):
        return _call(builder, "asin", value.type, value)
    for position in map(_INT32, range(value.type.count)):
        angle = _emit_arcsin(builder, builder.extract_element(value, position))
        value = builder.insert_element(value, angle, position)
    return value


def _by_halves(combine: Callable[..., Any]) -> Callable[..., Any]:
    def emit(builder: Any, value: Any) -> Any:
        while half := value.type.count // 2:
            picks = (ir.VectorType(_INT32, half)([*range(at, at + half)]) for at in (0, half))
            value = combine(builder, *[builder.shuffle_vector(value, value, at) for at in picks])
        return builder.extract_element(value, _INT32(0))

    return emit


def _address(context: Any, builder: Any, kinds: Any, values: Any, checked_width: int) -> Any:
    """Point at array[index], given the array and then the index."""
    array = array_fields(context, builder, kinds[0], values[0])
    index = [context.cast(builder, *pair, types.intp) for pair in zip(values[1:], kinds[1:])]
    if checked_width and context.enable_boundscheck:
        last = [*index[:-1], builder.add(index[-1], index[-1].type(checked_width - 1))]
        cgutils.get_item_pointer(context, builder, kinds[0], array, last, boundscheck=True)
    return cgutils.get_item_pointer(context, builder, kinds[0], array, index)


for _function, _emit in (
    (operator.add, _emit_add),
    (operator.iadd, _emit_add),
    (operator.sub, ir.IRBuilder.fsub),
    (operator.mul, ir.IRBuilder.fmul),
    (operator.truediv, ir.IRBuilder.fdiv),
    (operator.pow, _llvm("pow")),
    (operator.and_, ir.IRBuilder.and_),
    (operator.or_, ir.IRBuilder.or_),
):
    _define_operator(_function, _emit)

for _name, _symbol in dict(lt="<", le="<=", gt=">", ge=">=", eq="==", ne="!=").items():
    _define_operator(getattr(operator, _name), _comparison(_symbol), compares=True)

for _fold, _emit in ((least, _choice("<")), (greatest, _choice(">")), (total, ir.IRBuilder.fadd)):
    _define(_fold, lambda lanes: lanes.dtype, _LanesType)(_elementwise(_by_halves(_emit)))

_ANY = types.VarArg(types.Any)
_define(abs, lambda a: a if isinstance(a, _LanesType) else None, _LanesType)(
    _elementwise(_llvm("fabs"))
)
_define(sqrt, lambda a: _common_type(a), _ANY)(_elementwise(_llvm("sqrt")))
_define(arcsin, lambda a: _common_type(a), _ANY)(_elementwise(_emit_arcsin))
_define(maximum, lambda a, b: _common_type(a, b), _ANY)(_elementwise(_choice(">")))
_define(minimum, lambda a, b: _common_type(a, b), _ANY)(_elementwise(_choice("<")))
_define(spread, lambda value, like: _common_type(like), _ANY)(_elementwise(lambda _, a, like: a))
_define(multiply_add, lambda a, b, c: _common_type(a, b, c), _ANY)(_elementwise(_llvm("fmuladd")))


def _where_type(condition: Any, if_true: Any, if_false: Any) -> Any:
    common = _common_type(if_true, if_false)
    if isinstance(condition, _LanesType) and not isinstance(common, _LanesType):
        return _LanesType(types.Float(f"float{8 * _BYTES // condition.width}"), condition.width)
    return common


def _load_type(array: Any, i: Any, j: Any = None, k: Any = None) -> Any:
    return _LanesType(array.dtype, 8 * _BYTES // array.dtype.bitwidth)


@_define(where, _where_type, _ANY)
def _lower_where(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    choices = zip(values[1:], signature.args[1:])
    converted = (_convert(context, builder, *pair, signature.return_type) for pair in choices)
    return builder.select(values[0], *converted)


@_define(load, _load_type, _ANY)
def _lower_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature.args, values, signature.return_type.width)
    vector = context.get_value_type(signature.return_type)
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=1)


@_define(store, lambda lanes, array, i, j=None, k=None: types.none, _ANY)
def _lower_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature.args[1:], values[1:], signature.args[0].width)
    builder.store(values[0], builder.bitcast(address, values[0].type.as_pointer()), align=1)
    return context.get_dummy_value()


@_define(prefetch, lambda array, i, j=None, k=None: types.none, _ANY)
def _lower_prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = builder.bitcast(
        _address(context, builder, signature.args, values, 0), cgutils.voidptr_t
    )
    read, into_every_level, as_data = _INT32(0), _INT32(3), _INT32(1)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, into_every_level, as_data)
    return context.get_dummy_value()


@_define(add_pair_products, lambda sums, pairs, pair: sums, _ANY)
@_elementwise
def _lower_pair_products(builder: Any, sums: Any, *factors: Any) -> Any:
    # LLVM knows this pattern as one instruction: pmaddwd, or vpdpwssd with the addition.
    count = 2 * sums.type.count
    halves = (builder.bitcast(factor, ir.VectorType(ir.IntType(16), count)) for factor in factors)
    products = builder.mul(*(builder.sext(half, ir.VectorType(_INT32, count)) for half in halves))
    picks = (sums.type([*range(start, count, 2)]) for start in (0, 1))
    return builder.add(
        sums, builder.add(*(builder.shuffle_vector(products, products, pick) for pick in picks))
    )


@_define(to_float32, lambda lanes: _LanesType(types.float32, lanes.width), _ANY)
def _lower_to_float32(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.sitofp(values[0], context.get_value_type(signature.return_type))


@_define(lane, lambda lanes, position: lanes.dtype, _ANY)
def _lower_lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_element(*values)


@_define(bits, lambda condition: types.int64, _ANY)
def _lower_bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    packed = builder.bitcast(values[0], ir.IntType(signature.args[0].width))
    return builder.zext(packed, ir.IntType(64))


@_define(lowest_bit, lambda mask: mask, _ANY)
def _lower_lowest_bit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.cttz(values[0], cgutils.true_bit)
