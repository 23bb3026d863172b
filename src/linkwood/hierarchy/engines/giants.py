"""Clusters so large that their rows must not be read again for each search or cost.

Around a hub one cluster grows row by row, and needs a search for every few rows that it gains. So
each search leaves a profile: for every row, the summary of its pairs with the giant's rows so far.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, kernel
from ..._runtime.run import spans_by_work
from ...distance.pairs import TILE_COLUMNS, TILE_ROWS, Pairs, new_tile
from ..job import Job
from ..rules import AnyRule

MOST_GIANTS = 64  # so a giant holds at least one in so many of the rows


class Profiles(NamedTuple):
    """Each covers rows that follow one another in their cluster's list."""

    of_row: Array  # the profile that covers a row, or -1
    last: Array  # the last row that each covers
    heaviest: Array  # the row with the most mass
    mass: Array  # its mass then; a merge scales the masses of a cluster's rows alike
    gathered: Array  # [profile, row]


def new_profiles(n: int, most: int) -> Profiles:
    last, heaviest = np.empty((2, most), np.int64)
    return Profiles(np.full(n, -1), last, heaviest, np.empty(most), np.empty((most, n)))


def renew_profile(
    job: Job, pairs: Pairs, mass: Array, profiles: Profiles, rows: Array, last: int
) -> Array:
    """Have one profile cover a giant's `rows`, whose list ends in `last`, and return it."""
    by_row, covering = np.zeros(len(mass)), profiles.of_row[rows]
    for part in np.unique(covering[covering >= 0]):
        shrink = mass[profiles.heaviest[part]] / profiles.mass[part]
        by_row = job.rule.gather(by_row, profiles.gathered[part], shrink)
    new = rows[covering < 0]

    def add_rows(start: int, stop: int) -> None:
        _add_rows(job.rule, pairs, new, mass, start, stop, new_tile(), by_row)

    work = len(new) * job.distances.work_per_pair
    job.run.map(add_rows, spans_by_work(len(mass), work, TILE_COLUMNS))
    profiles.of_row[rows] = -1
    free = np.bincount(profiles.of_row + 1, minlength=MOST_GIANTS + 1)[1:].argmin()
    profiles.of_row[rows], profiles.gathered[free], profiles.last[free] = free, by_row, last
    profiles.heaviest[free] = heaviest = rows[mass[rows].argmax()]
    profiles.mass[free] = mass[heaviest]
    return by_row


@kernel
def _add_rows(
    rule: AnyRule,
    pairs: Pairs,
    rows: Array,
    mass: Array,
    first: int,
    last: int,
    tile: Array,
    by_row: Array,
) -> None:
    for start in range(first, last, TILE_COLUMNS):
        stop = min(start + TILE_COLUMNS, last)
        for top in range(0, len(rows), TILE_ROWS):
            strip, sums = rows[top : top + TILE_ROWS], by_row[start:stop]
            pairs.fill_tile(strip, start, stop, False, tile)
            for r, row in enumerate(strip):
                for column in range(len(sums)):
                    sums[column] = rule.gather(sums[column], rule.term(tile[r, column]), mass[row])


@kernel
def sum_by_cluster(
    rule: AnyRule, by_row: Array, mass: Array, label: Array, gathered: Array
) -> None:
    for row, cluster in enumerate(label):
        gathered[cluster] = rule.gather(gathered[cluster], by_row[row], mass[row])
