"""What the searches look among: points in space, with a cost between each two."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from .._runtime.kernel import Array, struct
from .._runtime.lanes import WIDTH, Lanes, load, spread, total, where
from .._validate import read_only
from ..distance.formulas import Formula, fold

Parts: TypeAlias = Sequence[tuple[Any, Array]]  # tables or sites, each with the rows to take


class Sites(Protocol):
    """Costs rise with the state of `formula`, and may depend on a few marks of each site."""

    @property
    def formula(self) -> Formula: ...

    @property
    def points(self) -> Array:
        """[site, column]; searches take only its shape."""

    @property
    def marks(self) -> Array:
        """[site, mark]. A NaN in the first mark says that the site is gone."""

    def coordinate(self, site: int, column: int) -> float: ...

    def cost(self, a: int, b: int) -> float: ...

    def query(self, site: int) -> Any:
        """Return what `floor` needs to know of the site that searches."""

    def floor(self, query: Any, state: Lanes, low: Array, high: Array, group: int) -> Lanes:
        """Bound the cost of sites at `state` or more, whose marks lie within a range.

        Mark m of lane i ranges from low[group, columns + m, i] to high[group, columns + m, i].
        """

    def confirm(self, a: int, b: int, floor: float) -> float:
        """Return the cost from a to b, given the floor of b alone."""


class ScreenedSites(Sites, Protocol):
    """Sites whose state is a squared Euclidean distance."""

    def terms(self, site: int) -> tuple[float, float, float]:
        """Return (softness, own, label).

        Sites of different labels cost state / (sum of softnesses) + (sum of owns).
        """

    def rough_cost(self, a: int, b: int, exact_up_to: float) -> float:
        """A cost above `exact_up_to` may be rounded in any way that leaves it above."""

    def gathered(self, parts: Parts) -> "ScreenedSites":
        """In Python, return a copy of some sites of this kind."""


def gathered_rows(parts: Parts) -> Array:
    """Return the rows of several tables as one, in a single copy."""
    first, ends = parts[0][0], np.cumsum([len(rows) for _, rows in parts])
    result = np.empty((ends[-1], *first.shape[1:]), first.dtype)
    for (table, rows), room in zip(parts, np.split(result, ends[:-1])):
        table.take(rows, axis=0, out=room, mode="clip")  # the default mode copies twice
    return result


def gathered_field(parts: Parts, field: str) -> Array:
    return gathered_rows([(getattr(sites, field), rows) for sites, rows in parts])


@struct
class LabelledPoints(NamedTuple):
    """Points that cost the state of the formula, and never find a point of their own label."""

    formula: Formula
    points: Array
    marks: Array  # the label

    def coordinate(self, site: int, column: int) -> float:
        return self.points[site, column]

    def cost(self, a: int, b: int) -> float:
        return fold(self.formula, self.points, a, b)

    def query(self, site: int) -> float:
        return self.marks[site, 0]

    def floor(self, query: float, state: Lanes, low: Array, high: Array, group: int) -> Lanes:
        label = self.points.shape[1]
        all_own = (load(low, group, label, 0) == query) & (load(high, group, label, 0) == query)
        return where(all_own, np.inf, state)

    def confirm(self, a: int, b: int, floor: float) -> float:
        return floor

    def terms(self, site: int) -> tuple[float, float, float]:
        return 0.5, 0.0, self.marks[site, 0]

    def rough_cost(self, a: int, b: int, exact_up_to: float) -> float:
        points, columns = self.points, self.points.shape[1]
        if columns >= 2 * WIDTH:  # add in lanes, which is quick but not the order of the tiles
            sums = spread(0.0, load(points, a, 0))
            for column in range(0, columns - WIDTH + 1, WIDTH):
                gaps = load(points, a, column) - load(points, b, column)
                sums += gaps * gaps
            squares = total(sums)
            for column in range(columns // WIDTH * WIDTH, columns):
                squares += (points[a, column] - points[b, column]) ** 2
            if squares * (1 - 2.0**-30) > exact_up_to:
                return squares
        return self.cost(a, b)

    def gathered(self, parts: Parts) -> "LabelledPoints":
        points = read_only(gathered_field(parts, "points"))
        return LabelledPoints(self.formula, points, gathered_field(parts, "marks"))
