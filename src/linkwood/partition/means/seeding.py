"""Where k-means starts.

The random numbers are drawn as scikit-learn draws them, so a seed gives the start that it gives
there.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, inline, kernel
from ..._runtime.lanes import (
    WIDTH,
    aligned_empty,
    bits,
    load,
    lowest_bit,
    maximum,
    store,
    total,
    where,
)
from ..._runtime.run import Run, spans
from .points import Points
from .rows import Centres, Rows
from .screen import (
    ALL_LANES,
    BATCH,
    Prober,
    Probes,
    Screen,
    aligned,
    error_of,
    panel_height,
)

_CELLS_PER_TASK = 1_000_000
_MOST_BATCHES_PER_TASK = 4096
# What adding that many terms in float32 can lose, with room to spare.
_SUMMING_ERROR = 2 * _MOST_BATCHES_PER_TASK * 2.0**-24


def random_rows(points: Points, k: int, random: np.random.RandomState) -> Array:
    chances = points.weights / points.weights.sum()
    return points.dense(random.choice(points.n, k, replace=False, p=chances))


def inside_bounds(points: Points, k: int, random: np.random.RandomState) -> Array:
    return random.uniform(*column_bounds(points), (k, points.columns))


def column_bounds(points: Points) -> tuple[Array, Array]:
    ends = points.matrix.min(axis=0), points.matrix.max(axis=0)
    low, high = (end.toarray().ravel() if points.sparse else end for end in ends)
    return low, high


def kmeans_plus_plus(
    points: Points, k: int, random: np.random.RandomState, run: Run, stage: str | None = None
) -> Array:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007), in O(n k d log k) time.

    Each step draws 2 + ln k rows, in proportion to their weighted squared distance from the
    centres so far, and keeps the one that lowers the sum of those most.
    """
    trials = 2 + int(math.log(k))
    cover = _Cover(points, trials, run)
    centres = np.empty((k, points.columns))
    for count in range(k):
        drawn = cover.draw(random.random_sample(trials if count else 1))
        candidates = points.centres(points.dense(drawn), run)
        best = cover.best_of(candidates) if count else 0
        centres[count] = candidates.values[best]
        if count + 1 < k:
            cover.add(candidates, best, first=count == 0)
        if stage is not None:
            run.report(stage, count / k)
    return centres


class _Closest(NamedTuple):
    """Each row's squared distance to its closest centre. The arrays are padded to batches."""

    exact: Array
    rough: Array  # in the screen's units
    weights: Array
    rough_weights: Array
    batch_costs: Array  # the weighted sum of `exact` in each batch
    nearer: Array  # [candidate, batch]: a mask of the rows that it may be closer to


class _Cover:
    """How well the centres so far cover the rows, and what a further one would gain."""

    def __init__(self, points: Points, trials: int, run: Run) -> None:
        self._points, self._run = points, run
        batches = -(-points.n // BATCH)
        exact, weights = np.zeros((2, batches * BATCH))
        exact[: points.n], weights[: points.n] = 1.0, points.weights  # the first draw is by weight
        rough, rough_weights = aligned(2, batches * BATCH)
        rough_weights[:] = weights
        costs = np.einsum("ij->i", weights.reshape(batches, BATCH))
        nearer = np.full((trials, batches), ALL_LANES, np.uint16)
        self._closest = _Closest(exact, rough, weights, rough_weights, costs, nearer)
        size = _CELLS_PER_TASK / (BATCH * (points.cells_per_row + 8))
        self._spans = spans(batches, min(int(size) + 1, _MOST_BATCHES_PER_TASK))
        self._span_costs = np.add.reduceat(costs, [start for start, _ in self._spans])
        self._prober = Prober(points.screen, np.arange(trials))
        self._panels = aligned_empty((batches, panel_height(points.screen), BATCH), np.float32)
        self._tiles = aligned(len(self._spans), 3, self._prober.slots, BATCH)
        self._batches = np.empty((len(self._spans), BATCH), np.uint64)
        self._packed = False

    def draw(self, uniforms: Array) -> Array:
        """Return the rows at these shares of the cumulative cost."""
        rows = np.empty(len(uniforms), np.int64)
        _draw_rows(self._closest, self._span_costs, self._spans[0][1], uniforms, rows)
        return rows

    def best_of(self, candidates: Centres) -> int:
        screen, count = self._points.screen, len(candidates.values)
        if not self._span_costs.any():  # every row is on a centre, so none has anything to gain
            self._closest.nearer[0] = 0
            return 0
        probes = self._prober.fill(candidates.values, self._run)
        shared = screen, self._panels, self._packed, probes, self._closest, self._points.n
        own = zip(self._batches, self._tiles, self._spans)
        self._run.map(_screen_gains, [(*shared, batch, tiles, *span) for batch, tiles, span in own])
        self._packed = True
        at_least, at_most = self._tiles[:, 1:].sum(axis=(0, 3), dtype=np.float64).tolist()
        floor = max(at_least) * (1 - 2 * _SUMMING_ERROR)
        contenders = [trial for trial in range(count) if not at_most[trial] < floor]
        if len(contenders) == 1:
            return contenders[0]
        return max(contenders, key=lambda trial: sum(self._try(candidates, trial, keep=False)))

    def add(self, candidates: Centres, trial: int, first: bool) -> None:
        if first:
            self._closest.exact[: self._points.n] = np.inf
        self._span_costs = np.array(self._try(candidates, trial, keep=True))

    def _try(self, candidates: Centres, trial: int, keep: bool) -> list[float]:
        scale = self._points.screen.scale**2
        shared = self._points.rows, candidates, trial, self._closest, self._points.n, scale, keep
        return self._run.map(_try_exactly, [(*shared, *span) for span in self._spans])


@kernel
def _screen_gains(
    screen: Screen,
    panels: Array,
    packed: bool,
    probes: Probes,
    closest: _Closest,
    n: int,
    batch: Array,
    tiles: Array,
    start: int,
    stop: int,
) -> None:
    """Bound each candidate's gain from below, in tiles[1], and from above, in tiles[2]."""
    tile, at_least, at_most = tiles[0], tiles[1], tiles[2]
    trials = len(closest.nearer)
    for trial in range(trials):
        for lane in range(BATCH):
            at_least[trial, lane] = at_most[trial, lane] = 0.0
    for number in range(start, stop):
        first, panel = number * BATCH, panels[number]
        for lane in range(BATCH):
            batch[lane] = min(first + lane, n - 1)
        if not packed:
            screen.pack(batch, panel)
        screen.score(batch, panel, probes, 0, trials, tile)
        norm, rough = load(panel, 0, 0), load(closest.rough, first)
        weights, error = load(closest.rough_weights, first), error_of(rough, norm, screen.slack)
        hopeful, sure = rough - norm + error, rough - norm - error
        for trial in range(trials):
            score = load(tile, trial, 0)
            useless = score >= hopeful
            closest.nearer[trial, number] = bits(useless) ^ ALL_LANES
            most, least = where(useless, 0.0, hopeful - score), maximum(sure - score, 0.0)
            store(load(at_most, trial, 0) + weights * most, at_most, trial, 0)
            store(load(at_least, trial, 0) + weights * least, at_least, trial, 0)


@kernel
def _try_exactly(
    rows: Rows,
    candidates: Centres,
    trial: int,
    closest: _Closest,
    n: int,
    squared_scale: float,
    keep: bool,
    start: int,
    stop: int,
) -> float:
    """Return a candidate's gain or, if it is to be kept, the cost that is left."""
    exact, rough, weights, _, batch_costs, nearer = closest
    result = 0.0
    for number in range(start, stop):
        first, mask = number * BATCH, int(nearer[trial, number]) & ALL_LANES
        changed = False
        while mask:
            row = first + lowest_bit(mask)
            mask &= mask - 1
            if row >= n:
                break
            squared = rows.squared_distance(row, candidates, trial)
            if squared < exact[row]:
                if keep:
                    exact[row], rough[row], changed = squared, squared * squared_scale, True
                else:
                    result += weights[row] * (exact[row] - squared)
        if changed:
            front = load(weights, first) * load(exact, first)
            back = load(weights, first + WIDTH) * load(exact, first + WIDTH)
            batch_costs[number] = total(front + back)
        if keep:
            result += batch_costs[number]
    return result


@kernel
def _draw_rows(
    closest: _Closest, span_costs: Array, span_size: int, uniforms: Array, rows: Array
) -> None:
    whole = 0.0
    for cost in span_costs:
        whole += cost
    for draw in range(len(rows)):
        span, left = _locate(span_costs, uniforms[draw] * whole)
        first = span * span_size
        number, left = _locate(closest.batch_costs[first : first + span_size], left)
        first = rows[draw] = (first + number) * BATCH
        for row in range(first, first + BATCH):
            cost = closest.weights[row] * closest.exact[row]
            if cost > 0.0 and left >= 0.0:
                rows[draw] = row
                left -= cost


@inline
def _locate(costs: Array, target: float) -> tuple[int, float]:
    """Return the item in which the running sum passes `target`, and how far into it that is.

    Rounding never leads to an item without cost, unless all are so.
    """
    found, into = 0, 0.0
    for position in range(len(costs)):
        if costs[position] > 0.0:
            found, into = position, target
            target -= costs[position]
            if target < 0.0:
                break
    return found, into
