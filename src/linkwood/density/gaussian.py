"""Sums of Gaussian kernels, with an exponential function that works on lanes."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array, inline, kernel, struct, unsigned
from .._runtime.lanes import Lanes, bits, load, minimum, multiply_add, spread, total, where
from ..distance.formulas import Euclidean
from ..neighbors.scanners import ALL_LANES
from ..neighbors.space import PointSpace, Space
from ..neighbors.walk import Walk

_TAYLOR = tuple((-1.0) ** power / math.factorial(power) for power in range(7, -1, -1))
# (greatest exponent, halvings). Terms beyond the first are lost in the rounding of an ordinary
# sum; faint sums are taken again, as far as float64 reaches.
_NEAR, _FAR = (33.0, 6), (745.0, 14)
_FAINT = 0.01
_STAGE = "Summing densities"


@inline
def decay(x: Lanes, halvings: int) -> Lanes:
    """Return exp(-x * 2^halvings) for x from 0 to about 1.

    Besides 2^halvings roundings, its absolute error is below 2^(-7 halvings - 2).
    """
    value = spread(_TAYLOR[0], x)
    for coefficient in _TAYLOR[1:]:
        value = multiply_add(value, x, coefficient)
    for _ in range(halvings):
        value = value * value
    return value


def gaussian_sums(space: Space, width: float) -> Array:
    """Return each site's sum of exp(-(distance / width)^2) over the other sites.

    Equal rows get equal bits, since they add the same terms in the same order.
    """
    firsts, run_of = space.runs_of_equals()
    found, queries = np.empty(space.size), firsts
    for exponent, halvings in (_NEAR, _FAR):
        sums, equals = np.zeros((2, space.size))
        limit = space.cost_below(width * math.sqrt(exponent))
        factor = 2 ** (-halvings / 2) / max(width, 2.0**-1022)
        square = factor**2 if isinstance(space.formula, Euclidean) and factor < 1e150 else 0.0
        visitor = GaussianSum(space.formula, limit, factor, square, halvings, sums, equals)
        if isinstance(space, PointSpace):
            space.walk_from(_sum_over_leaves, queries, _STAGE, visitor, space.points)
        else:
            space.sweep(visitor, queries, _STAGE)
        found[queries] = (sums + (equals - 1))[queries]
        queries = queries[found[queries] < _FAINT]
    return found[firsts][run_of]


@struct
class GaussianSum(NamedTuple):
    formula: Any
    limit: float
    factor: float  # brings a distance to the root of what `decay` takes
    factor_of_costs: (
        float  # its square where costs are squared distances, which spares a root; or 0
    )
    halvings: int
    sums: Array
    equals: Array  # counted apart, so that a row's own term does not swamp a faint sum

    def bound(self, query: int) -> float:
        return self.limit

    def wants(self, query: int, floors: Lanes, low: Lanes, high: Lanes) -> int:
        return ALL_LANES

    def take(self, query: int, first: int, costs: Lanes, near: int) -> None:
        self.sums[unsigned(query)] += total(
            self.apart(query, costs, self.terms(costs, self.halvings))
        )

    def terms(self, costs: Lanes, halvings: int) -> Lanes:
        if self.factor_of_costs:
            x = costs * self.factor_of_costs
        else:
            x = self.formula.finish(costs) * self.factor
            x = x * x
        return where(costs < self.limit, decay(x, halvings), 0.0)

    def apart(self, query: int, costs: Lanes, terms: Lanes) -> Lanes:
        """Count the sites that equal the query, and return the terms of the others."""
        self.equals[unsigned(query)] += total(where(costs == 0.0, 1.0, 0.0))
        return where(costs == 0.0, 0.0, terms)


@kernel
def _sum_over_leaves(walk: Walk, queries: Array, visitor: GaussianSum, points: Array) -> None:
    """As a sweep would, but in a loop tight enough for the exponentials to overlap."""
    for query in queries:
        sums = spread(0.0, load(walk.tree.panels, 0, 0, 0))
        for listed in range(walk.list_pairs(points, query, visitor.limit)):
            group = walk.listed[unsigned(listed)]
            first, second = walk.costs(points, query, group), walk.costs(points, query, group + 1)
            if visitor.halvings == _NEAR[1]:  # a constant unrolls the squarings
                a, b = visitor.terms(first, _NEAR[1]), visitor.terms(second, _NEAR[1])
            else:
                a, b = visitor.terms(first, _FAR[1]), visitor.terms(second, _FAR[1])
            if bits(minimum(second, first) == 0.0):  # this order passes over the padding's NaN
                a, b = visitor.apart(query, first, a), visitor.apart(query, second, b)
            sums += a + b
        visitor.sums[query] = total(sums)
