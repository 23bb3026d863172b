"""The arithmetic of SciPy's further metrics, which may be undefined for a pair and give NaN."""

from typing import Any, NamedTuple

from .._runtime.kernel import Array, struct
from .._runtime.lanes import Lanes, maximum, multiply_add
from .formulas import Formula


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
