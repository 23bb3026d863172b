"""The arithmetic of SciPy's further metrics, which may be undefined for a pair and give NaN."""

import math
from typing import Any, NamedTuple

from .._runtime.kernel import Array, inline, struct
from .._runtime.lanes import Lanes, maximum, multiply_add, sqrt, where
from .formulas import Formula

_HALVINGS = tuple((2.0**count, count * math.log(2)) for count in (32, 16, 8, 4, 2, 1))
_SERIES = tuple(2 / odd for odd in range(21, 0, -2))  # of 2 artanh(z) / z, in z^2


@struct
class ColumnWeighted(NamedTuple):
    """For a formula whose state is a sum over the columns."""

    formula: Formula
    weights: Array

    def start(self, zero: Lanes) -> Lanes:
        return zero

    def add(self, state: Lanes, a: Lanes, b: Lanes, column: int) -> Lanes:
        # Unlike 0.0, adding -0.0 changes no value, so the compiler drops the addition.
        return state + self.weights[column] * self.formula.add(-0.0, a, b, column)

    def finish(self, state: Lanes) -> Lanes:
        return self.formula.finish(state)


@struct
class BrayCurtis(NamedTuple):
    def start(self, zero: Lanes) -> tuple[Lanes, Lanes]:
        return zero, zero

    def add(self, state: Any, a: Lanes, b: Lanes, column: int) -> tuple[Lanes, Lanes]:
        return state[0] + abs(a - b), state[1] + abs(a + b)

    def finish(self, state: Any) -> Lanes:
        return state[0] / state[1]


@struct
class Mismatches(NamedTuple):
    """On rows of zeros and ones: the share of the columns that count against a pair."""

    columns: float
    # How much a column counts, by the number of the two rows that have a one in it.
    both_for: float
    one_against: float
    neither_for: float
    neither_against: float

    def start(self, zero: Lanes) -> tuple[Lanes, Lanes]:
        return zero, zero

    def add(self, state: Any, a: Lanes, b: Lanes, column: int) -> tuple[Lanes, Lanes]:
        return multiply_add(a, b, state[0]), state[1] + maximum(a, b)

    def finish(self, state: Any) -> Lanes:
        both, either = state
        neither = self.columns - either
        against = self.one_against * (either - both) + self.neither_against * neither
        return against / (against + self.both_for * both + self.neither_for * neither)


@struct
class Yule(NamedTuple):
    """On rows of zeros and ones. It is 0 if one row's ones are among the other's."""

    columns: float

    def start(self, zero: Lanes) -> tuple[Lanes, Lanes, Lanes]:
        return zero, zero, zero

    def add(self, state: Any, a: Lanes, b: Lanes, column: int) -> tuple[Lanes, Lanes, Lanes]:
        return multiply_add(a, b, state[0]), state[1] + a, state[2] + b

    def finish(self, state: Any) -> Lanes:
        both, in_a, in_b = state
        discordant = (in_a - both) * (in_b - both)
        concordant = both * (self.columns - in_a - in_b + both)
        return 2.0 * discordant / maximum(discordant + concordant, 1.0)


@struct
class JensenShannon(NamedTuple):
    """On rows that are not negative and sum to 1."""

    def start(self, zero: Lanes) -> Lanes:
        return zero

    def add(self, state: Lanes, a: Lanes, b: Lanes, column: int) -> Lanes:
        mean = 0.5 * (a + b)
        return state + where(mean == 0.0, 0.0, _entropy(a, mean) + _entropy(b, mean))

    def finish(self, state: Lanes) -> Lanes:
        return sqrt(0.5 * where(state < 0.0, 0.0, state))


@inline
def _entropy(share: Lanes, mean: Lanes) -> Lanes:
    """Return share x log(share / mean), for a share of at most twice the mean.

    Lanes have no logarithm. This brings the share within a factor of root 2 of the mean, and sums
    a series. It falls short only for a share so small that the product adds nothing.
    """
    is_high = share > math.sqrt(2) * mean
    scaled, offset = where(is_high, 0.5 * share, share), where(is_high, math.log(2), 0.0)
    for factor, logarithm in _HALVINGS:
        is_low = scaled * factor < math.sqrt(2) * mean
        scaled = where(is_low, scaled * factor, scaled)
        offset = where(is_low, offset - logarithm, offset)
    z = (scaled - mean) / (scaled + mean)
    series = 0.0 * z
    for coefficient in _SERIES:
        series = series * (z * z) + coefficient
    return share * (z * series + offset)
