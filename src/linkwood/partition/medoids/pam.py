"""Partitioning around medoids: the classic BUILD and SWAP, and FasterPAM.

A pass takes n^2 distances, which are computed tile by tile and never kept.
"""

import itertools
from collections.abc import Callable

import numpy as np

from ..._runtime.kernel import Array
from ..._runtime.lanes import WIDTH
from ..._runtime.run import Run, spans
from ...distance.measure import Distances
from .assignment import Assignment, Search, improves, swapped, unassigned, with_medoids
from .prices import Prices
from .small import is_small, small_faster_pam

_BATCHES = 16
_NARROWEST_STRIP, _WIDEST_STRIP = 128, 256
_NEAR_TIE = 1e-11  # of the loss
_MOST_NEAR_TIES = 16


def spread_medoids(
    distances: Distances, k: int, random: np.random.RandomState, run: Run
) -> Assignment:
    """Draw each medoid in proportion to its distance from those so far (k-medoids++)."""
    assignment, chances = unassigned(distances.n), np.ones(distances.n)
    for count in range(k):
        chances[assignment.medoids] = 0.0
        if not chances.any():  # every row equals a medoid
            chances += 1.0
            chances[assignment.medoids] = 0.0
        running = chances.cumsum()
        drawn = np.searchsorted(running / running[-1], random.random_sample(1), side="right")
        assignment = with_medoids(distances, assignment, drawn, run)
        chances = assignment.first.copy()
        run.report("Choosing the first medoids", count / k)
    return assignment


def build(distances: Distances, k: int, run: Run) -> Assignment:
    """Add the medoid that lowers the loss most, k times. As in R, the last row wins a tie."""
    n = distances.n
    # Replacing the one medoid of rows that are all at 0 from it costs the sum of the distances.
    nowhere = unassigned(n)._replace(medoids=np.zeros(1, np.int64), first=np.zeros(n))
    assignment = unassigned(n)
    for count in range(k):
        price = Prices.of_adding if count else Prices.of_best_swaps
        prices = _of_all_rows(price, distances, assignment if count else nowhere, run, "BUILD")
        prices[assignment.medoids] = np.inf
        last_best = n - 1 - prices[::-1].argmin(axis=0, keepdims=True)
        assignment = with_medoids(distances, assignment, last_best, run)
    return assignment


def swap(distances: Distances, assignment: Assignment, max_iter: int | None, run: Run) -> Search:
    """Make the best of all swaps until none helps (Kaufman and Rousseeuw 1990)."""
    iterations = 0
    while iterations != max_iter:
        iterations += 1
        after = _best_swap(distances, assignment, run)
        if after is None or not improves(after, assignment):
            break
        assignment = after
    return Search(assignment, iterations)


def _best_swap(distances: Distances, assignment: Assignment, run: Run) -> Assignment | None:
    """Swaps that all but tie are added up again as R adds them, and compared in R's order."""
    prices = _of_all_rows(Prices.of_best_swaps, distances, assignment, run, "SWAP")
    prices[assignment.medoids] = np.inf
    if not prices.min() < 0:
        return None
    limit = prices.min() + _NEAR_TIE * assignment.first.sum()
    candidates = np.sort(prices.argsort(kind="stable")[:_MOST_NEAR_TIES])
    candidates = candidates[prices[candidates] <= limit]
    slots = assignment.medoids.argsort()

    def good_slots(candidate: int) -> Array:
        strip = candidate // WIDTH * WIDTH, candidate + 1
        by_slot = Prices(distances, [strip], assignment, run).of_candidate(-1)
        return slots[by_slot[slots] <= limit][:_MOST_NEAR_TIES]

    options = (
        swapped(distances, assignment, int(slot), candidate, run)
        for candidate in candidates.tolist()
        for slot in good_slots(candidate)
    )
    return min(options, key=lambda after: (after.first - assignment.first).cumsum()[-1])


def _of_all_rows(
    price: Callable[[Prices], Array],
    distances: Distances,
    assignment: Assignment,
    run: Run,
    stage: str,
) -> Array:
    batches, parts = _in_batches(_strips(distances.n)), []
    for done, batch in enumerate(batches):
        run.report(stage, done / len(batches))
        parts.append(price(Prices(distances, batch, assignment, run)))
    return np.concatenate(parts)


def faster_pam(
    distances: Distances,
    assignment: Assignment,
    max_iter: int | None,
    random: np.random.RandomState,
    run: Run,
) -> Search:
    """Swap eagerly until a whole pass finds no swap that helps (Schubert and Rousseeuw 2021).

    Candidates are priced in batches, which threads share; each batch makes all the swaps it can.
    """
    if is_small(distances, len(assignment.medoids), run):
        return small_faster_pam(distances, assignment, max_iter, random, run)
    strips = _strips(distances.n)
    batches = _in_batches([strips[position] for position in random.permutation(len(strips))])
    # Late passes change few rows, so a batch's old prices are quick to bring up to date.
    keeps_prices = run.affords(8 * distances.n * (len(assignment.medoids) + 4 * len(batches)))
    kept: dict[int, Prices] = {}
    idle = steps = 0
    for batch in itertools.cycle(batches):
        passes, done = divmod(steps, len(batches))
        if idle == len(batches) or passes == max_iter:
            break
        run.report(f"FasterPAM, pass {passes + 1}", done / len(batches))
        prices = kept.get(done) or Prices(distances, batch, assignment, run)
        if keeps_prices:
            kept[done] = prices
        after = _swap_eagerly(distances, prices, assignment, run)
        idle = idle + 1 if after is assignment else 0
        assignment, steps = after, steps + 1
    return Search(assignment, -(-steps // len(batches)))


def _swap_eagerly(
    distances: Distances, prices: Prices, assignment: Assignment, run: Run
) -> Assignment:
    while True:
        prices.follow(assignment)
        price, slot, candidate = prices.best_swap()
        if not price < 0:
            return assignment
        after = swapped(distances, assignment, slot, candidate, run)
        if not improves(after, assignment):
            return assignment
        assignment = after


def _strips(n: int) -> list[tuple[int, int]]:
    width = n // (4 * _BATCHES * WIDTH) * WIDTH
    return spans(n, min(max(width, _NARROWEST_STRIP), _WIDEST_STRIP))


def _in_batches(strips: list[tuple[int, int]]) -> list[list[tuple[int, int]]]:
    size = max(round(len(strips) / _BATCHES / 2) * 2, 2)
    return [strips[start:stop] for start, stop in spans(len(strips), size)]
