"""Where k-means starts on blocks.

A row's random numbers depend on its place in the whole data, so a seed gives the same start however
the rows are cut into blocks.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._runtime.kernel import Array
from ..._runtime.run import Run
from ..means.iteration import Settings
from ..means.lloyd import Lloyd
from ..means.points import Points
from ..means.seeding import column_bounds, kmeans_plus_plus
from ..means.starts import CAREFUL, given_start
from .lloyd import nearest_and_away
from .points import BlockPoints, added

_DRAWS_PER_CENTRE, _LEAST_DRAWS = 2, 32  # in a round
_LEAST_ROUNDS, _MOST_ROUNDS = 2, 8
_TRIES_ON_CANDIDATES = 5


class _Round(NamedTuple):
    weights: Array  # of the rows that are nearest to each candidate so far
    cost: float
    # A draw without replacement is the rows that arrive first, after exponential waits whose
    # rates are their chances (Efraimidis and Spirakis 2006). That needs no total beforehand.
    wanted: int
    waits: Array  # their logarithms
    rows: Array


def start_on_blocks(
    init: Any, points: BlockPoints, k: int, spherical: bool, random: np.random.RandomState, run: Run
) -> Array:
    if not isinstance(init, str):
        pass
    elif init in CAREFUL:
        return _kmeans_parallel(points, k, spherical, random)
    elif init == "random":
        return np.array(_draw(points, None, k, random).rows)
    else:
        bounds = points.fold(_bounds, _joint_bounds)
        init = points.unscaled(random.uniform(bounds[0], bounds[1], (k, points.columns)))
    return given_start(init, points, k, spherical, run)


def _kmeans_parallel(
    points: BlockPoints, k: int, spherical: bool, random: np.random.RandomState
) -> Array:
    """k-means|| (Bahmani et al. 2012): a few passes draw candidates, many at a time, in proportion
    to their squared distance from those so far. Clustering the weighted candidates gives the start.

    Rounds go on while they halve the cost, as they do until every distinct group has been found.
    """
    count, run = max(_DRAWS_PER_CENTRE * k, _LEAST_DRAWS), points.session.run
    candidates, cost = _draw(points, None, 1, random).rows, np.inf
    for done in range(_MOST_ROUNDS + 1):
        run.report("Choosing the first centres", done / _MOST_ROUNDS)
        found = _draw(points, candidates, count, random)
        settled = done >= _LEAST_ROUNDS and len(candidates) > k and 2 * found.cost > cost
        if settled or done == _MOST_ROUNDS or not len(found.rows):
            break
        candidates, cost = np.vstack([candidates, np.unique(found.rows, axis=0)]), found.cost
    if len(candidates) <= k:
        return np.resize(candidates, (k, points.columns))
    used = found.weights > 0
    sample = Points(candidates[used], 0, found.weights[used] / found.weights.max())
    lloyd = Lloyd(sample, k, Settings(spherical=spherical), run)
    starts = (kmeans_plus_plus(sample, k, random, run) for _ in range(_TRIES_ON_CANDIDATES))
    return min(map(lloyd.from_start, starts), key=lambda clustering: clustering.inertia).centres


def _draw(
    points: BlockPoints, candidates: Array | None, count: int, random: np.random.RandomState
) -> _Round:
    seed = int(random.randint(2**62, dtype=np.int64))
    found: _Round = points.fold(_round, _joint_round, candidates=candidates, count=count, seed=seed)
    return found


def _round(
    points: Points, first_row: int, candidates: Array | None, count: int, seed: int
) -> _Round:
    uniforms = np.random.Generator(np.random.PCG64(seed).advance(first_row)).random(points.n)
    weights: Array = np.empty(0)
    chances = points.weights
    if candidates is not None:
        labels, away = nearest_and_away(points, candidates)
        weights, chances = np.bincount(labels, chances, len(candidates)), chances * away
    with np.errstate(divide="ignore", invalid="ignore"):
        waits = np.log(-np.log1p(-uniforms)) - np.log(chances)
    first = np.argpartition(waits, min(count, points.n) - 1)[:count]
    first = first[np.argsort(waits[first])]
    first = first[chances[first] > 0]
    return _Round(weights, float(chances.sum()), count, waits[first], points.dense(first))


def _joint_round(*parts: _Round) -> _Round:
    weights, costs, counts, waits, rows = zip(*parts)
    joint = np.concatenate(waits)
    first = joint.argsort()[: counts[0]]
    return _Round(added(*weights), sum(costs), counts[0], joint[first], np.vstack(rows)[first])


def _bounds(points: Points, first_row: int) -> tuple[Array, Array]:
    return column_bounds(points)


def _joint_bounds(*parts: tuple[Array, Array]) -> tuple[Array, Array]:
    lows, highs = zip(*parts)
    return np.min(lows, axis=0), np.max(highs, axis=0)
