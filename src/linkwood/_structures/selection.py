"""Finding a value by its place in an order."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from .._runtime.kernel import Array, as_index, inline


def least_reaching(rising: Callable[[float], float], target: float) -> float:
    """Return the least float x >= 0 for which rising(x) >= target, or infinity."""
    if target == np.inf:
        return target

    def with_bits(pattern: int) -> float:  # positive floats are ordered as their bits are
        return np.int64(pattern).view(np.float64)

    def reaches(pattern: int) -> bool:
        return rising(with_bits(pattern)) >= target

    low, high = 0, int(np.float64(np.inf).view(np.int64))
    with np.errstate(all="ignore"):
        for guess in target, target * target:  # most functions are the identity or a root
            near = int(np.float64(guess).view(np.int64))
            if low + 4 < near < high - 4 and reaches(near + 4) and not reaches(near - 4):
                low, high = near - 4, near + 4
                break
        return float(with_bits(bisect_left(range(high), True, low, key=reaches)))


@inline
def select(keys: Array, cargo: Array, start: int, stop: int, nth: int) -> None:
    """Reorder a range of `keys`, and `cargo` with it, so that keys[nth] is in its sorted place,
    with no greater key before it and no lesser key after it."""
    seed = stop
    while stop - start > 1:
        seed = (seed * 48271 + 1) & 0x7FFFFFFF  # pivots at fixed places suffer on sorted input
        size = stop - start
        first, second = keys[start + (seed * size >> 31)], keys[start + size // 2]
        pivot = max(min(first, second), min(max(first, second), keys[stop - 1]))
        boundary = _move_below(keys, cargo, start, stop, pivot)
        if boundary == start:  # the pivot is the least key: set all its equals aside
            boundary = _move_below(keys, cargo, start, stop, np.nextafter(pivot, np.inf))
            if nth < boundary or boundary == start:
                return
        if nth < boundary:
            stop = boundary
        else:
            start = boundary


@inline
def _move_below(keys: Array, cargo: Array, start: int, stop: int, pivot: float) -> int:
    # It always swaps, since a branch on the comparison would be mispredicted half the time.
    boundary = np.uint64(start)
    for position in range(np.uint64(start), np.uint64(stop)):
        key, load = keys[position], cargo[position]
        keys[position], cargo[position] = keys[boundary], cargo[boundary]
        keys[boundary], cargo[boundary] = key, load
        boundary += np.uint64(key < pivot)
    return as_index(boundary)
