import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from naive import distances as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse
from scipy.spatial.distance import squareform

import linkwood as lw
from linkwood._runtime.run import Run
from linkwood.distance.measure import measure

METRICS = [*naive.SUMS, *sorted(set(naive.OTHERS) - {"haversine"})]


def documents(n, words=900, seed=0):
    """A few words are in most rows and most words in a few. Some rows repeat, or nearly."""
    rng = np.random.default_rng(seed)
    rows = rng.exponential(size=(n, words)) * (rng.random((n, words)) < 3 / np.arange(2, words + 2))
    rows[-1], rows[-2] = rows[0], rows[1] * (1 + 1e-7 * rng.random(words))
    return rows[:, rng.permutation(words)]


def options_for(metric):
    return {"p": 3} if metric == "minkowski" else {}


@pytest.mark.parametrize("metric", METRICS)
@given(
    rows=arrays(
        float,
        st.tuples(st.integers(2, 8), st.integers(1, 7)),
        elements=st.sampled_from([0, 0, 0, 1, 0.3, -2, -0.3, 7]),
        fill=st.nothing(),
    )
)
def test_follows_the_definition(metric, rows):
    rows = np.abs(rows) if metric == "chisquare" else rows
    expected = naive.pdist(rows, metric, **options_for(metric))
    if np.isnan(expected).any():
        with pytest.raises(ValueError, match="undefined for a row"):
            lw.pdist(sparse.csr_array(rows), metric)
    else:
        actual = lw.pdist(sparse.csr_array(rows), metric, **options_for(metric))
        assert_allclose(actual, expected, 1e-12, 1e-14)


@pytest.mark.parametrize("metric", METRICS)
def test_agrees_with_dense_rows_even_for_close_ones(metric):
    rows, options = documents(600), options_for(metric)
    actual = squareform(lw.pdist(sparse.csr_array(rows), metric, **options))
    expected = squareform(lw.pdist(rows, metric, **options))
    assert_allclose(actual, expected, 1e-12, 1e-20)
    assert actual[0, -1] == 0


@pytest.mark.parametrize("metric", ["correlation", "jaccard", "manhattan", "chebyshev"])
def test_every_way_of_reading_gives_the_same_bits(metric):
    rows = sparse.csr_array(documents(700))
    square = squareform(lw.pdist(rows, metric, n_jobs=3))
    distances = measure(rows, metric, {}, Run(n_jobs=1))
    assert_array_equal(naive.read_by_pair(distances), square)
    shuffled = np.random.default_rng(0).permutation(700)[:50]
    for width in (8, 200, 512):
        assert_array_equal(naive.read_by_tile(distances, shuffled, width=width), square[shuffled])


def test_rows_with_nothing_in_common_are_at_cosine_distance_exactly_one():
    rows = sparse.csr_array(linalg.block_diag(*np.random.default_rng(0).random((20, 1, 7))))
    assert (lw.pdist(rows, "cosine") == 1).all()


@pytest.mark.parametrize(
    "form",
    [
        *(sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix, sparse.lil_array),
        *(sparse.dok_array, lambda rows: sparse.csr_array(rows, dtype=np.int8)),
        lambda rows: sparse.csr_array(rows, dtype=np.float32),
    ],
)
def test_formats(form):
    rows = np.ceil(documents(20, 30))
    expected = lw.cdist(rows[:5], rows, "cosine")
    for first, second in (
        (form(rows[:5]), form(rows)),
        (rows[:5], form(rows)),
        (form(rows[:5]), rows),
    ):
        assert_allclose(lw.cdist(first, second, "cosine"), expected, atol=1e-15)


@pytest.mark.parametrize("metric", ["jaccard", "spearman", "euclidean"])
def test_unsorted_repeated_and_zero_entries_are_read_and_left_as_they_are(metric):
    parts = np.array([1.0, 0, 2, 3, 5, 4]), np.array([2, 1, 0, 2, 1, 0]), np.array([0, 4, 6])
    rows = sparse.csr_array(tuple(part.copy() for part in parts), shape=(2, 3))
    assert_allclose(lw.pdist(rows, metric), lw.pdist([[2, 0, 4], [4, 5, 0]], metric))
    for kept, part in zip((rows.data, rows.indices, rows.indptr), parts):
        assert_array_equal(kept, part)


def test_memory_follows_the_entries():
    rng = np.random.default_rng(0)
    place = np.repeat(np.arange(2000), 5), rng.integers(2**40, size=10_000)
    rows = sparse.csr_array((rng.random(10_000), place), shape=(2000, 2**40))
    measure(rows, "correlation", {}, Run())  # compiles
    tracemalloc.start()
    distances = measure(rows, "correlation", {}, Run())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300 * rows.nnz
    assert_allclose(naive.read_by_pair(distances, np.array([5]), 5), 1)


def test_a_matrix_without_entries():
    assert lw.pdist(sparse.csr_array((3, 4))).tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("rows", "metric", "message"),
    [
        ([[0, 0], [0, 0], [1, np.nan]], "euclidean", "row 2, column 1 is NaN: sparse data cannot"),
        ([[0, 1], [np.inf, 0]], "cosine", "row 1, column 0 is inf"),
        ([[0, 1], [0, -1]], "chisquare", "row 1, column 1 is -1.0"),
        ([[0, 1], [0, 0]], "cosine", "row of zeros: row 1"),
        ([[0, 1], [0, 1]], "haversine", "takes a dense table"),
        ([[0, 1], [1, 0]], "seuclidean", "needs the option V"),
        ([[0, 1j]], "euclidean", "real numbers"),
        ([0, 1], "euclidean", "a table of rows"),
    ],
)
def test_errors_name_the_cause(rows, metric, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        lw.pdist(sparse.csr_array(np.array(rows)), metric, missing="pairwise")
