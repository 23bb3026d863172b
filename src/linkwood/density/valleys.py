"""The xi method: clusters are valleys of the reachability plot, between two steep slopes.

It follows figure 19 of the OPTICS paper with scikit-learn's corrections, and the predecessor
correction of Schubert and Gertz (2018).
"""

from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array, kernel, struct
from .optics import Ordering

_DOWN, _UP = -1, 1
_STEEPNESSES = 0.2, 0.1, 0.05, 0.03, 0.02, 0.01
_NEARLY = 0.9


@struct
class Plot(NamedTuple):
    height: Array  # the reachability in order, and then infinity
    slope: Array  # from each place to the next: _DOWN, 0 or _UP
    is_steep: Array
    source: Array  # the place of the predecessor, or -1
    keep: float  # 1 - xi
    patience: int  # the most places in a row that a steep slope may be gentle
    least_size: int
    corrects: bool

    def slope_end(self, start: int, direction: int) -> int:
        end = start
        for place in range(start + 1, len(self.slope)):
            if self.slope[place] == -direction or place - end > self.patience + 1:
                break
            if self.is_steep[place]:
                end = place
        return end

    def valley(self, start: int, foot: int, rise: int, end: int) -> tuple[int, int]:
        """Trim the valley that falls from start to foot and rises to end. It is empty, (0, -1),
        if it does not qualify."""
        height, left, right = self.height, self.height[start], self.height[end + 1]
        if left * self.keep >= right:
            while start < foot and height[start + 1] > right:
                start += 1
        elif right * self.keep >= left:
            while end > rise and height[end - 1] > left:
                end -= 1
        while self.corrects and end >= rise:
            if height[start] > height[end] or start <= self.source[end] < end:
                break
            end -= 1
        return (start, end) if end >= rise and end - start + 1 >= self.least_size else (0, -1)


def xi_clusters(
    ordering: Ordering, xi: float, min_samples: int, least_size: int, corrects: bool
) -> tuple[Array, Array]:
    """Return each row's innermost cluster, and every cluster's first and last place in order."""
    rows, n, keep = ordering.rows, len(ordering.rows), np.float64(1 - xi)
    height = np.append(ordering.reachability[rows], np.inf)
    with np.errstate(all="ignore"):  # 0 / 0 and inf / inf are level, and x / 0 is steep
        ratio = height[:-1] / height[1:]
        is_steep = (ratio >= 1 / keep) | (ratio <= keep)
    slope = np.select([ratio > 1, ratio < 1], [_DOWN, _UP])
    place_of = np.full(n + 1, -1)
    place_of[rows] = np.arange(n)
    source = place_of[ordering.predecessor[rows]]
    plot = Plot(height, slope, is_steep, source, float(keep), min_samples, least_size, corrects)
    falls, ridges = np.empty((n, 2), np.int64), np.empty(n)
    valleys = np.empty((0, 2), np.int64)
    valleys = np.empty((_find_valleys(plot, falls, ridges, valleys), 2), np.int64)
    _find_valleys(plot, falls, ridges, valleys)
    labels = np.full(n, -1)
    _label_innermost(valleys, labels)
    return labels[place_of[:n]], valleys


def automatic_xi(ordering: Ordering, min_samples: int, least_size: int, corrects: bool) -> float:
    """Of the steepnesses whose valleys hold nearly the most rows, take that with most valleys."""
    trials = []
    for xi in _STEEPNESSES:
        labels, _ = xi_clusters(ordering, xi, min_samples, least_size, corrects)
        count = int(labels.max()) + 1
        trials.append((count, xi, np.count_nonzero(labels >= 0) if count > 1 else 0))
    enough = _NEARLY * max(held for _, _, held in trials)
    return max(trial for trial in trials if trial[2] >= enough)[1]


@kernel
def _find_valleys(plot: Plot, falls: Array, ridges: Array, valleys: Array) -> int:
    """Count the valleys, and list those that fit. Each open fall has a ridge: the greatest
    height since."""
    height, found, open_falls, place, ridge = plot.height, 0, 0, 0, 0.0
    while place < len(plot.slope):
        ridge = max(ridge, height[place])
        if not plot.is_steep[place]:
            place += 1
            continue
        kept = 0
        for fall in range(open_falls):
            if ridge < np.inf and ridge <= height[falls[fall, 0]] * plot.keep:
                falls[kept, 0], falls[kept, 1] = falls[fall, 0], falls[fall, 1]
                ridges[kept] = max(ridges[fall], ridge)
                kept += 1
        direction = _UP if plot.slope[place] == _UP else _DOWN
        open_falls, end = kept, plot.slope_end(place, direction)
        if direction == _DOWN:
            falls[kept, 0], falls[kept, 1], ridges[kept] = place, end, 0.0
            open_falls += 1
        else:
            for fall in range(open_falls - 1, -1, -1):
                if height[end + 1] * plot.keep < ridges[fall]:
                    continue
                first, last = plot.valley(falls[fall, 0], falls[fall, 1], place, end)
                if last >= 0 and found < len(valleys):
                    valleys[found, 0], valleys[found, 1] = first, last
                found += last >= 0
        place, ridge = end + 1, 0.0
    return found


@kernel
def _label_innermost(valleys: Array, labels: Array) -> None:
    # A valley ends on the same rise as those before it or on a later one, so it overlaps one
    # of them only if it begins before the last one's end.
    cluster, taken_until = 0, -1
    for valley in range(len(valleys)):
        if valleys[valley, 0] > taken_until:
            taken_until = valleys[valley, 1]
            for place in range(valleys[valley, 0], taken_until + 1):
                labels[place] = cluster
            cluster += 1
