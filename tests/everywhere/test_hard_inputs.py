"""One table of hard inputs, run over every algorithm. Warnings are errors."""

import copy
import itertools
import math
import warnings
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pytest
from estimator_contract import same_partition
from everywhere.algorithms import ALGORITHMS, GROUPS, STEP, groups
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial import distance
from sklearn.exceptions import ConvergenceWarning

import linkwood as lw

# For the plain engines, the k-d trees, and the screened searches.
SHAPES = {"small": (150, 2), "long": (3300, 2), "wide": (1260, 72)}


class Trial(NamedTuple):
    name: str
    shape: tuple[int, int]

    @property
    def algorithm(self):
        return ALGORITHMS[self.name]

    @property
    def rows(self):
        return groups(*self.shape)[0].copy()

    def run(self, data, k=GROUPS, unit=1.0):
        before = copy.deepcopy(data)
        try:
            return self.algorithm.run(data, k, unit)
        finally:
            assert_array_equal(np.asarray(data), np.asarray(before), strict=True)


@lru_cache(maxsize=1)
def plain_outcome(trial):
    return trial.run(trial.rows)


def assert_same(outcome, expected, factor=1.0, noise=0.0, compared=...):
    if expected.labels is not None:
        assert_array_equal(outcome.labels, expected.labels)
    if expected.predicted is not None:
        assert_array_equal(outcome.predicted, expected.predicted)
    if expected.lengths is not None:
        lengths, expected = outcome.lengths[compared] / factor, expected.lengths[compared]
        assert (abs(lengths - expected) <= 1e-9 * expected + noise).all()


def plain(trial):
    """The result to which the other forms of this table are compared."""
    outcome, (rows, truth) = plain_outcome(trial), groups(*trial.shape)
    for labels in (outcome.labels, outcome.predicted):
        assert labels is None or same_partition(labels, truth)
    if trial.name == "pdist":
        assert_allclose(outcome.lengths, distance.pdist(rows), rtol=1e-13)
    elif trial.name == "cdist":
        assert_allclose(outcome.lengths, distance.cdist(rows, rows[:200]).ravel(), rtol=1e-13)
    elif trial.name in ("single", "complete", "average", "weighted", "ward", "centroid", "median"):
        assert_allclose(outcome.lengths, hierarchy.linkage(rows, trial.name)[:, 2], rtol=1e-9)


def as_plain(convert, trial, unit=1.0):
    data = convert(trial.rows)
    if trial.algorithm.power * abs(np.log10(unit)) > 308:
        with pytest.raises(ValueError, match=r"too (large|small) for float64"):
            trial.run(data, unit=unit)
        return
    # Midpoints are rounded as the rows are. A rounded tie sends random splits another way.
    noise = 20 * np.spacing(np.max(np.asarray(data, float))) / unit * (trial.name == "midpoint")
    compared = slice(1 - GROUPS if trial.name == "bisecting-kmeans" and unit != 1 else 0, None)
    outcome, factor = trial.run(data, unit=unit), unit**trial.algorithm.power
    assert_same(outcome, plain_outcome(trial), factor, noise, compared)


def read_only(rows):
    rows.setflags(write=False)
    return rows


def strided(rows):
    return np.repeat(np.repeat(rows[::-1], 2, axis=0), 3, axis=1)[::-2, ::3]


def pandas_frame(rows):
    """With names, and a column whose type NumPy does not have."""
    frame = pd.DataFrame(rows, index=[f"r{row}" for row in range(len(rows))]).add_prefix("c")
    return frame.astype({"c0": "Float64"})


def booleans(trial):
    rows = trial.rows > 5
    assert_same(outcome := trial.run(rows, unit=0.1), trial.run(rows.astype(float), unit=0.1))
    assert outcome.labels is None or same_partition(outcome.labels, groups(*trial.shape)[1])


def refused_cell(value, trial):
    rows = trial.rows
    rows[-7, 1] = value
    with pytest.raises(
        ValueError, match=rf"row {len(rows) - 7}( of [AB])?, column 1 is (NaN|-inf)"
    ):
        trial.run(rows)


def no_rows(trial):
    with pytest.raises(ValueError, match="the data is empty"):
        trial.run(trial.rows[:0], k=1)


def few_rows(count, trial):
    rows = trial.rows[:count]
    if trial.name == "OPTICS":
        with pytest.raises(ValueError, match="min_samples"):
            trial.run(rows)
        return
    outcome = trial.run(rows, k=count)
    if outcome.labels is None:
        expected = distance.pdist(rows) if trial.name == "pdist" else distance.cdist(rows, rows)
        assert_allclose(outcome.lengths, expected.ravel())
    elif trial.algorithm.takes_count:
        assert sorted(outcome.labels) == list(range(count))
        # Birch may be given more rows later, so it warns, which here is an error too.
        with pytest.raises((ValueError, ConvergenceWarning), match=rf"\b{count + 1}\b"):
            trial.run(rows, k=count + 1)
    else:  # too few to be dense, or each a hill of its own
        assert outcome.labels.tolist() in ([-1] * count, list(range(count)))


def equal_rows(trial):
    rows = np.full(trial.shape, 0.1)
    outcome = trial.run(rows, k=1)
    assert not any(part.any() for part in outcome if part is not None)
    if outcome.labels is not None and trial.algorithm.takes_count:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            found = len(set(trial.run(rows).labels))
        assert (found, ["distinct" in str(w.message) for w in caught]) in [
            (GROUPS, []),
            (1, [True]),
        ]


def far_outlier(far, trial):
    rows, truth = np.vstack([trial.rows, np.full(trial.shape[1], far)]), groups(*trial.shape)[1]
    rows = np.roll(rows, 1, axis=0)
    outcome = trial.run(rows, GROUPS + (not trial.algorithm.sheds_outliers))
    if outcome.labels is None:
        expected = distance.cdist(rows, rows[:200])
        expected[:, 0] = [math.dist(rows[0], row) for row in rows]  # which does not overflow
        expected[0] = expected[:200, 0]
        whole = distance.squareform(outcome.lengths) if trial.name == "pdist" else outcome.lengths
        assert_allclose(whole.reshape(len(rows), -1)[:, :200], expected, rtol=1e-13)
    elif trial.name == "CLARANS":  # its random swaps need not try the outlier, but mix no groups
        assert len(set(zip(outcome.labels[1:], truth))) == len(set(outcome.labels[1:]))
    else:
        assert same_partition(outcome.labels[1:], truth)
        assert trial.algorithm.sheds_outliers or outcome.labels[0] not in outcome.labels[1:]
        if outcome.lengths is not None and trial.name not in ("bisecting-kmeans", "diana"):
            assert_allclose(outcome.lengths[:-1], plain_outcome(trial).lengths, rtol=1e-9)


def outlier_beyond_squares(trial):
    """The squares of the other gaps, beside that of this one, are too small for float64."""
    try:
        far_outlier(1e300, trial)
    except ValueError as error:
        refusal = str(error)
    else:
        return
    assert "float64" in refusal


INPUTS = {
    "plain": plain,
    "no rows": no_rows,
    "one row": partial(few_rows, 1),
    "two rows": partial(few_rows, 2),
    "equal rows": equal_rows,
    "constant column": partial(as_plain, lambda rows: np.insert(rows, 1, 0.1, axis=1)),
    "large constant column": partial(as_plain, lambda rows: np.insert(rows, 1, 1.1e18, axis=1)),
    "NaN": partial(refused_cell, np.nan),
    "infinity": partial(refused_cell, -np.inf),
    "integers": partial(as_plain, lambda rows: (rows / STEP).astype(np.uint32), unit=1 / STEP),
    "booleans": booleans,
    "float32": partial(as_plain, lambda rows: rows.astype(np.float32)),
    "huge": partial(as_plain, lambda rows: rows * 1e200, unit=1e200),
    "tiny": partial(as_plain, lambda rows: rows * 1e-200, unit=1e-200),
    "offset": partial(as_plain, lambda rows: rows + 1e9),
    "outlier": partial(far_outlier, 1e9),
    "remote outlier": partial(far_outlier, -1e100),
    "outlier beyond the range of squares": outlier_beyond_squares,
    "strided": partial(as_plain, strided),
    "Fortran": partial(as_plain, np.asfortranarray),
    "read-only": partial(as_plain, read_only),
    "big-endian": partial(as_plain, lambda rows: rows.astype(">f8")),
    "pandas": partial(as_plain, pandas_frame),
    "Polars": partial(as_plain, lambda rows: pl.DataFrame(rows, orient="row")),
}


# These are refused or converted before any engine is chosen.
ONLY_SMALL = (
    *("no rows", "one row", "two rows", "integers", "big-endian", "pandas", "Polars"),
    *("large constant column", "outlier beyond the range of squares"),  # and these are slow
)


def trials():
    for name, size, hardship in itertools.product(ALGORITHMS, SHAPES, INPUTS):
        if size == "wide" and ALGORITHMS[name].grid:
            continue
        if size == "small" or hardship not in ONLY_SMALL:
            yield pytest.param(Trial(name, SHAPES[size]), hardship, id=f"{name}-{size}-{hardship}")


@pytest.mark.parametrize(("trial", "hardship"), list(trials()))
def test_right_result_or_clear_error(trial, hardship):
    INPUTS[hardship](trial)


@pytest.mark.parametrize("far", [1e3, -1e38])
def test_an_outlier_does_not_change_the_automatic_number_of_density_peaks(far):
    rows, truth = groups(*SHAPES["long"])
    labels = lw.DensityPeaks().fit_predict(np.vstack([rows, [far, far]]))
    assert same_partition(labels[:-1], truth)


def test_every_estimator_is_in_the_table():
    estimators = {name for name in lw.__all__ if hasattr(getattr(lw, name), "fit_predict")}
    assert estimators - set(ALGORITHMS) == {"Model"}  # which wraps one of the others
