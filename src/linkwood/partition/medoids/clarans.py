"""CLARANS (Ng and Han 2002): move to the first random neighbour that has a lower loss.

A neighbour of a set of medoids has one of them exchanged for another row.
"""

from collections.abc import Iterator

import numpy as np

from ..._runtime.kernel import Array
from ..._runtime.run import Run
from ...distance.measure import Distances
from .assignment import Assignment, Search, assigned, improves, swapped
from .prices import swap_prices

_LEAST_NEIGHBOURS = 250
_SHARE_OF_NEIGHBOURS = 0.0125
_SMALLEST_BATCH, _LARGEST_BATCH = 64, 1024


def clarans(
    distances: Distances,
    k: int,
    n_init: int,
    max_neighbors: int | None,
    random: np.random.RandomState,
    run: Run,
) -> Search:
    """Return the best of `n_init` searches, and the number of neighbours that they examined.

    A search ends when `max_neighbors` neighbours in a row are no better.
    """
    if max_neighbors is None:
        max_neighbors = max(_LEAST_NEIGHBOURS, int(_SHARE_OF_NEIGHBOURS * k * (distances.n - k)))
    best, examined = None, 0
    for search in range(n_init):
        stage = f"CLARANS, search {search + 1} of {n_init}"
        current = assigned(distances, random.choice(distances.n, k, replace=False), run)
        while True:
            better, tried = _first_better(distances, current, max_neighbors, random, run, stage)
            examined += tried
            if better is None:
                break
            current = better
        if best is None or improves(current, best):
            best = current
    assert best is not None
    return Search(best, examined)


def _first_better(
    distances: Distances,
    current: Assignment,
    limit: int,
    random: np.random.RandomState,
    run: Run,
    stage: str,
) -> tuple[Assignment | None, int]:
    """Neighbours are priced a batch ahead, and taken in the order in which they were drawn."""
    k, tried = len(current.medoids), 0
    others = np.delete(np.arange(distances.n), current.medoids)
    for neighbours in _draw_neighbours(k * len(others), limit, random):
        run.report(stage, tried / limit)
        slots, candidates = neighbours % k, others[neighbours // k]
        prices = swap_prices(distances, slots, candidates, current, run)
        for position in np.flatnonzero(prices < 0):
            after = swapped(distances, current, int(slots[position]), candidates[position], run)
            if improves(after, current):
                return after, tried + int(position) + 1
        tried += len(neighbours)
    return None, tried


def _draw_neighbours(total: int, limit: int, random: np.random.RandomState) -> Iterator[Array]:
    """Yield batches that grow with the failures so far. If `limit` covers all, each comes once."""
    every = random.permutation(total) if limit >= total else None
    drawn, limit = 0, min(limit, total)
    while drawn < limit:
        size = min((drawn // (8 * _SMALLEST_BATCH) + 1) * _SMALLEST_BATCH, _LARGEST_BATCH)
        size = min(size, limit - drawn)
        yield random.randint(total, size=size) if every is None else every[drawn : drawn + size]
        drawn += size
