"""What `measure` hands to an algorithm."""

from .._runtime.kernel import Array
from .._validate import Names, read_only
from .formulas import Formula, Minkowski, WideMinkowski
from .pairs import Pairs, point_pairs
from .scale import unscale
from .tabulated_formulas import JensenShannon

_WORK_PER_READ = 4
_WORK_PER_POWER = 40
_MULTIPLIED_POWERS = (0.5, 1.5, 2.0, 3.0, 4.0)


class Distances:
    """The distances between n rows. Kernels read them from `pairs`, times 2^exponent."""

    def __init__(
        self, pairs: Pairs | None, n: int, exponent: int, names: Names, work: int = 0
    ) -> None:
        self._pairs, self.n, self.exponent, self.names = pairs, n, exponent, names
        # Roughly the arithmetic operations that one distance in a tile takes.
        self.work_per_pair = _WORK_PER_READ + work

    @property
    def pairs(self) -> Pairs:
        assert self._pairs is not None
        return self._pairs

    def unscale(self, values: Array, power: int = 1) -> Array:
        """Bring what was computed from distances to that `power` into the user's units."""
        return unscale(values, power * self.exponent)


def work_per_column(formula: Formula) -> int:
    powers = isinstance(formula, Minkowski | WideMinkowski) and formula.p not in _MULTIPLIED_POWERS
    return _WORK_PER_POWER if powers or isinstance(formula, JensenShannon) else 1


class PointDistances(Distances):
    """Distances that a formula gives on complete, dense rows, which searches can index."""

    def __init__(self, formula: Formula, points: Array, exponent: int, names: Names) -> None:
        work = points.shape[1] * work_per_column(formula)
        super().__init__(None, len(points), exponent, names, work)
        self.formula, self.points = formula, read_only(points)

    @property
    def pairs(self) -> Pairs:
        if self._pairs is None:
            self._pairs = point_pairs(self.formula, self.points)
        return self._pairs

    def take(self, rows: Array) -> "PointDistances":
        return PointDistances(self.formula, self.points.take(rows, axis=0), self.exponent, Names())
