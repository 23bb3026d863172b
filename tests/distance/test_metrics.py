"""Complete, dense rows."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from naive import distances as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance as scipy_distance
from sklearn.metrics import pairwise

import linkwood as lw
from linkwood._runtime.run import Run
from linkwood.distance.measure import PointDistances, measure, measure_across

METRICS = [*naive.SUMS, *naive.OTHERS]
ANGULAR = ["cosine", "correlation", "spearman"]


def rows_for(metric, n, columns=7, seed=0):
    rng = np.random.default_rng(seed)
    if metric == "haversine":
        return rng.uniform(-1.5, 1.5, (n, 2)) * [1, 2]
    rows = rng.normal(size=(n, columns)).round(1) * (rng.random((n, columns)) < 0.7)
    rows[:, 0] += 5
    return np.abs(rows) if metric == "chisquare" else rows


def options_for(metric):
    return {"p": 2.5} if metric == "minkowski" else {}


@pytest.mark.parametrize("metric", [name for name in METRICS if name != "haversine"])
@given(
    rows=arrays(
        float,
        st.tuples(st.integers(2, 10), st.integers(1, 5)),
        elements=st.integers(-40, 40).map(lambda eighths: eighths / 8),
        fill=st.nothing(),
    )
)
def test_pdist_follows_the_definition(metric, rows):
    rows = np.abs(rows) if metric == "chisquare" else rows
    expected = naive.pdist(rows, metric, **options_for(metric))
    if np.isnan(expected).any():
        with pytest.raises(ValueError, match="undefined for a row"):
            lw.pdist(rows, metric)
    else:
        assert_allclose(lw.pdist(rows, metric, **options_for(metric)), expected, 1e-13, 1e-15)


@pytest.mark.parametrize("metric", METRICS)
def test_every_way_of_reading_gives_the_same_bits(metric):
    rows, options = rows_for(metric, 601), options_for(metric)
    distances = measure(rows, metric, options, Run())
    assert isinstance(distances, PointDistances)
    square = scipy_distance.squareform(lw.pdist(rows, metric, n_jobs=3, **options))
    assert_array_equal(naive.read_by_pair(distances), square)
    assert_array_equal(lw.cdist(rows[:37], rows, metric, n_jobs=1, **options), square[:37])
    assert_array_equal(lw.cdist(rows[:3], rows[:255], metric, **options), square[:3, :255])
    assert_array_equal(lw.cdist(rows[:32], rows, metric, **options), square[:32])
    slack = 1e-15 if metric in ("cosine", "correlation") else 0  # a few by many are scaled quickly
    assert_allclose(lw.cdist(rows[:3], rows, metric, **options), square[:3], rtol=0, atol=slack)


@pytest.mark.parametrize(
    "metric",
    [
        *("euclidean", "sqeuclidean", "cityblock", "chebyshev", "canberra"),
        *("cosine", "correlation", "hamming", "jaccard"),
    ],
)
def test_agrees_with_scipy(metric):
    rows = rows_for(metric, 550, 19)
    assert_allclose(lw.pdist(rows, metric), scipy_distance.pdist(rows, metric), 1e-13, 1e-15)


@pytest.mark.parametrize("p", [0.5, 1, 1.5, 2, 3, 4, 7.5, 60, np.inf])
def test_minkowski_agrees_with_scipy(p):
    rows = rows_for("minkowski", 40)
    expected = scipy_distance.pdist(rows, "minkowski", p=p)
    assert_allclose(lw.pdist(rows, "minkowski", p=p), expected, 1e-13)


def test_agrees_with_scikit_learn():
    places, counts = rows_for("haversine", 50), rows_for("chisquare", 50)
    expected = pairwise.haversine_distances(places)
    assert_allclose(lw.cdist(places, places, "haversine"), expected, 1e-12)
    assert_allclose(lw.pdist(places, "haversine"), naive.pdist(places, "haversine"), 1e-12)
    expected = -pairwise.additive_chi2_kernel(counts) / 2
    assert_allclose(lw.cdist(counts, counts, "chisquare"), expected, 1e-13)


def test_agrees_with_r(public_data):
    table = pd.read_csv(public_data / "r/USArrests.csv", index_col=0)
    expected = json.loads((public_data / "r/USArrests.json").read_text())["dist"]
    assert_allclose(lw.pdist(table), expected, 1e-15)


@pytest.mark.parametrize(
    ("other", "name"),
    [
        ("l2", "euclidean"),
        ("nan_euclidean", "euclidean"),
        ("L1", "manhattan"),
        ("cityblock", "manhattan"),
        ("maximum", "chebyshev"),
        ("pearson", "correlation"),
        ("binary", "jaccard"),
    ],
)
def test_other_names(other, name):
    rows = rows_for(name, 9)
    assert_array_equal(lw.pdist(rows, other), lw.pdist(rows, name))


@pytest.mark.parametrize("metric", METRICS)
def test_equal_rows_are_at_exactly_zero(metric):
    rows = np.repeat(rows_for(metric, 1, 37) / 3, 41, axis=0)
    assert not lw.pdist(rows, metric, **options_for(metric)).any()


def test_rows_with_one_direction_are_at_exactly_zero():
    row = np.array([3.0, 1, 7, 0, 11])
    assert not lw.pdist([row, 3 * row, 49 * row], "cosine").any()
    assert not lw.pdist([row, 3 * row + 1e9, 49 * row - 5], "correlation").any()


def test_cosine_keeps_its_digits_for_small_angles():
    assert_allclose(lw.pdist([[1, 0], [1, 1e-10]], "cosine"), [0.5e-20], 1e-12)


def test_one_row_has_no_pairs():
    assert lw.pdist([[1, 2]]).shape == (0,)
    assert lw.cdist([[0, 0]], [[3, 4]]).tolist() == [[5]]


@pytest.mark.parametrize("metric", ["euclidean", *ANGULAR])
def test_threads_do_not_change_the_bits(metric):
    rows = rows_for(metric, 700, 1600)
    results = [lw.pdist(rows, metric, n_jobs=n_jobs) for n_jobs in (1, 2, 5)]
    assert_array_equal(results[0], results[1])
    assert_array_equal(results[0], results[2])


@pytest.mark.parametrize("metric", ["euclidean", *ANGULAR])
def test_queries_follow_the_data(metric):
    rows = rows_for(metric, 30)
    distances, first_query = measure_across(rows[20:], rows[:20], metric, {}, Run())
    assert (distances.n, first_query) == (30, 20)
    expected = scipy_distance.squareform(lw.pdist(rows, metric))
    assert_array_equal(naive.read_by_pair(distances), expected)


def test_a_matrix_beyond_max_memory_is_refused():
    rows = rows_for("euclidean", 1000)
    with pytest.raises(MemoryError, match="1,000 rows needs 4 MB"):
        lw.pdist(rows, max_memory="1MB")
    with pytest.raises(MemoryError, match="1,000 x 1,000 distances needs 8 MB"):
        lw.cdist(rows, rows, max_memory="1MB")
