"""The grid methods. They have no peers, so what counts is growth and the spread across data."""

from collections.abc import Callable
from typing import Any

import numpy as np

import linkwood as lw

from ..grid import Work


def _works(method: Any, allows: Callable[[int, int], bool]) -> list[Work]:
    def fitted(table: np.ndarray) -> tuple[Any, np.ndarray]:
        return method().fit(table), table

    name = method.__name__
    return [
        Work(f"fit {name}", method().fit, allows=allows),
        Work(f"predict {name}", _predict, {}, fitted, lambda n, d: allows(n, d) and d == 2),
    ]


def _predict(fitted: tuple[Any, np.ndarray]) -> Any:
    return fitted[0].predict(fitted[1])


def _is_flat(n: int, d: int) -> bool:
    return d == 2


def _is_wide(n: int, d: int) -> bool:
    return n <= 1000 and d > 16


WORKS = [
    *_works(lw.STING, _is_flat),
    *_works(lw.WaveCluster, _is_flat),
    *_works(lw.CLIQUE, lambda n, d: d == 2 or (n <= 10_000 and d == 16)),
    # A cluster in all of many columns is one in each of their subspaces, which are too many.
    Work("fit CLIQUE pairs", lw.CLIQUE(max_dimensions=2).fit, allows=_is_wide),
]
