"""Keep squares and sums inside float64, by scaling with powers of two, which loses no bits."""

import math
from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array, kernel
from .._runtime.lanes import WIDTH, bits, greatest, least, load, maximum, minimum, spread, where
from .._runtime.run import Run, spans

_SCANNED_AT_ONCE = 2**20
ORDINARY = 2.0**150  # within this factor of 1, even fourth powers of gaps fit
# Distances are brought near 2^440: their squares can be summed, and most of the range lies below.
_SCALED_EXPONENT = 440
# The least values whose gaps, and whose gaps' squares, keep all their bits.
LEAST_FOR_GAPS = 2.0**-1022
LEAST_FOR_SQUARES = 2.0**-458


class Extent(NamedTuple):
    """What one pass over an array shows. With NaN in the array, `largest` is NaN."""

    lowest: float  # the least value
    largest: float  # the greatest magnitude
    finest: float  # the least magnitude above zero


def extent_of(values: Array, run: Run) -> Extent:
    flat = values.reshape(-1)
    if len(flat) <= _SCANNED_AT_ONCE:
        return Extent(*_scan_extent(flat, 0, len(flat)))
    parts = run.map(_scan_extent, [(flat, *span) for span in spans(len(flat), _SCANNED_AT_ONCE)])
    lowest, largest, finest = np.array(parts).T
    return Extent(lowest.min(), largest.max(), finest.min())


@kernel
def _scan_extent(values: Array, start: int, stop: int) -> tuple[float, float, float]:
    lowest, largest, finest, not_numbers = np.inf, 0.0, np.inf, 0
    if stop - start >= WIDTH:
        low = fine = spread(np.inf, load(values, start))
        large = spread(0.0, low)
        while stop - start >= WIDTH:
            lanes = load(values, start)
            low, large = minimum(lanes, low), maximum(abs(lanes), large)
            fine = minimum(where(lanes == 0.0, np.inf, abs(lanes)), fine)
            not_numbers |= bits(lanes != lanes)
            start += WIDTH
        lowest, largest, finest = least(low), greatest(large), least(fine)
    for position in range(start, stop):
        value = values[position]
        lowest, largest = minimum(value, lowest), maximum(abs(value), largest)
        finest = minimum(np.inf if value == 0.0 else abs(value), finest)
        not_numbers |= value != value
    return lowest, np.nan if not_numbers else largest, finest


def is_ordinary(extent: Extent) -> bool:
    return extent.largest <= ORDINARY and extent.finest >= 1 / ORDINARY


def safe_exponent(extent: Extent, degree: int = 1) -> int:
    """Return the power of two to scale values by, if distances grow as their `degree`-th power."""
    if is_ordinary(extent):
        return 0
    return _SCALED_EXPONENT // degree - math.frexp(extent.largest)[1]


def unscale(values: Array, exponent: int) -> Array:
    """Divide by 2^exponent in place, and refuse results that float64 cannot hold."""
    if exponent:
        infinite, zero = np.isinf(values).sum(), (values == 0).sum()
        with np.errstate(over="ignore", under="ignore"):
            np.ldexp(values, -exponent, out=values)
        if np.isinf(values).sum() > infinite or (values == 0).sum() > zero:
            size = "large" if exponent < 0 else "small"
            raise ValueError(f"some distances are too {size} for float64: rescale the data")
    return values
