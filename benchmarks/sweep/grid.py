"""What the sweep times, and the tables that it times it on."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..data import mixture

ROWS = {"100": 100, "1k": 1000, "10k": 10_000, "1M": 1_000_000}
COLUMNS = 2, 16, 256
_TYPES = "float64", "float32"


def heavy_tails(n: int, d: int, seed: int) -> np.ndarray:
    """Student's t with two degrees of freedom, so that whole rows lie far out."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)) / np.sqrt(rng.exponential(size=(n, 1)))


def ties(n: int, d: int, seed: int) -> np.ndarray:
    return mixture(n, d, seed=seed).round()


def flags(n: int, d: int, seed: int) -> np.ndarray:
    return (np.random.default_rng(seed).random((n, d)) < 0.2) * 1.0


def sorted_rows(n: int, d: int, seed: int) -> np.ndarray:
    points = mixture(n, d, seed=seed)
    return points[points[:, 0].argsort()]


def giant(n: int, d: int, seed: int) -> np.ndarray:
    """One Gaussian cluster, and 3% of the rows in ten groups far from it."""
    rng = np.random.default_rng(seed)
    places = np.vstack([np.zeros(d), rng.normal(0, 30, (10, d))])
    return rng.normal(size=(n, d)) + places[rng.choice(11, n, p=[0.97] + [0.003] * 10)]


def uniform(n: int, d: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).random((n, d))


KINDS = {
    "tails": heavy_tails,
    "ties": ties,
    "flags": flags,
    "sorted": sorted_rows,
    "giant": giant,
    "uniform": uniform,
}


class Cell(NamedTuple):
    rows: str
    columns: int
    kind: str
    dtype: str

    @property
    def shape(self) -> str:
        return f"{self.rows} x{self.columns}"

    def table(self, seed: int) -> np.ndarray:
        return KINDS[self.kind](ROWS[self.rows], self.columns, seed).astype(self.dtype)


def up_to(rows: int, or_columns: int = 0) -> Callable[[int, int], bool]:
    """Allow tables of so many rows, and longer ones if they are narrow."""
    return lambda n, d: n <= rows or d <= or_columns


@dataclass(frozen=True)
class Work:
    name: str
    ours: Callable[[Any], Any]
    peers: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    # Makes the argument of each call from a table, outside the timing.
    prepare: Callable[[np.ndarray], Any] = np.asarray
    allows: Callable[[int, int], bool] = field(default=up_to(10_000))

    def cells(self, both_types: bool) -> Iterator[Cell]:
        """Unless both are asked for, the two types of number alternate like a chessboard."""
        axes = (enumerate(axis) for axis in (ROWS, COLUMNS, KINDS))
        for (i, rows), (j, columns), (k, kind) in product(*axes):
            if self.allows(ROWS[rows], columns):
                for dtype in _TYPES if both_types else [_TYPES[(i + j + k) % 2]]:
                    yield Cell(rows, columns, kind, dtype)
