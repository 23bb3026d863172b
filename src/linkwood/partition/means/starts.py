"""From the `init` and `n_init` of k-means to the centres of each start, in the points' units."""

import warnings
from typing import Any

import numpy as np

from ..._runtime.kernel import Array
from ..._runtime.run import Run
from ..._validate import is_sparse
from .points import Points, Units, checked_matrix
from .seeding import inside_bounds, kmeans_plus_plus, random_rows

CAREFUL = ("k-means++", "k-means||")  # the first in memory, the second on Dask, by either name
_RESTARTS_OF_CRUDE_SEEDING = 10


def number_of_starts(init: Any, n_init: Any) -> int:
    if isinstance(init, str) or callable(init):
        if n_init != "auto":
            return int(n_init)
        return 1 if init in CAREFUL else _RESTARTS_OF_CRUDE_SEEDING
    if n_init not in ("auto", 1):
        warnings.warn(
            f"Explicit initial center position passed: n_init={n_init} starts would all be the "
            "same, so one is made",
            RuntimeWarning,
            stacklevel=5,
        )
    return 1


def start_in_memory(
    init: Any, points: Points, k: int, spherical: bool, random: np.random.RandomState, run: Run
) -> Array:
    if callable(init):
        init = init(points.in_users_units(), k, random_state=random)
    elif not isinstance(init, str):
        pass
    elif init in CAREFUL:
        return kmeans_plus_plus(points, k, random, run, "Choosing the first centres")
    elif init == "random":
        return random_rows(points, k, random)
    else:
        init = points.unscaled(inside_bounds(points, k, random))
    return given_start(init, points, k, spherical, run)


def given_start(given: Any, points: Units, k: int, spherical: bool, run: Run) -> Array:
    try:
        centres, _ = checked_matrix(given, spherical, run)
    except ValueError as error:
        raise ValueError(f"init gives no usable centres: {error}") from None
    wanted = {"clusters": k, "features of the data": points.columns}
    for size, (what, count) in zip(centres.shape, wanted.items()):
        if size != count:
            raise ValueError(
                f"The shape of the initial centers {centres.shape} does not match the number "
                f"of {what} {count}"
            )
    return points.scaled(centres.toarray() if is_sparse(centres) else centres)
