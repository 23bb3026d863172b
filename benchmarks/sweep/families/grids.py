"""The grid methods. They have no peers, so what counts is growth and the spread across data."""

from collections.abc import Callable
from typing import Any

import numpy as np

import linkwood as lw

from ..grid import Work, up_to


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


WORKS = [
    *_works(lw.STING, _is_flat),
    *_works(lw.WaveCluster, _is_flat),
    *_works(lw.CLIQUE, up_to(10_000, or_columns=2)),
]
