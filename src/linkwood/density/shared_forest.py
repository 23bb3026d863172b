"""Union-find and counts that several threads work on at once, whatever their timing."""

import threading
from typing import Any

from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable

from .._runtime.kernel import Array, inline
from .._structures.forest import find_root

_without_jit = threading.Lock()


def _adopt(parent: Array, root: int, new_parent: int) -> bool:
    """Give `root` a parent in one indivisible step, unless it is a root no longer."""
    with _without_jit:
        is_root = bool(parent[root] == root)
        if is_root:
            parent[root] = new_parent
        return is_root


def count_up(counts: Array, item: int) -> int:
    """Add one to a count in one indivisible step, and return what it was."""
    with _without_jit:
        counts[item] += 1
        return int(counts[item]) - 1


type_callable(_adopt)(lambda context: lambda parent, root, new_parent: types.boolean)
type_callable(count_up)(lambda context: lambda counts, item: types.int64)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    return cgutils.get_item_pointer(context, builder, kind, array, [values[1]])


@lower_builtin(_adopt, types.Array, types.int64, types.int64)
def _lower_adopt(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature, values)
    return builder.extract_value(builder.cmpxchg(address, *values[1:], "seq_cst"), 1)


@lower_builtin(count_up, types.Array, types.int64)
def _lower_count_up(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature, values)
    return builder.atomic_rmw("add", address, values[1].type(1), "monotonic")


@inline
def join(parent: Array, a: int, b: int) -> int:
    """Join two items' sets under the lower root, and return it."""
    while True:
        a, b = find_root(parent, a), find_root(parent, b)
        if a == b or _adopt(parent, max(a, b), min(a, b)):
            return min(a, b)
