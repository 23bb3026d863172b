"""SciPy's other metrics, and functions."""

import threading

import numpy as np
import pandas as pd
import pytest
from naive import distances as naive
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist, pdist

import linkwood as lw
from linkwood._runtime.run import Run
from linkwood.distance.measure import measure_across
from linkwood.distance.metrics import SCIPY_METRICS

ROWS = np.random.default_rng(0).random((75, 24))
ON_BOOLEANS = ("dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule")


def squared_gap(a, b, factor=1):
    return factor * ((a - b) ** 2).sum()


@pytest.mark.parametrize("metric", [*SCIPY_METRICS, squared_gap])
def test_agrees_with_scipy(metric):
    rows = ROWS < 0.5 if metric in ON_BOOLEANS else ROWS
    assert_allclose(lw.pdist(rows, metric), pdist(rows, metric), 1e-12)
    assert_allclose(lw.cdist(rows[:40], rows[40:], metric), cdist(rows[:40], rows[40:], metric))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_wide_rows_are_taken_in_several_blocks(form):
    rows = np.random.default_rng(0).random((100, 5000))
    assert_allclose(lw.pdist(form(rows), "braycurtis"), pdist(rows, "braycurtis"), 1e-13)
    expected = cdist(rows[:3], rows, "braycurtis")
    assert_allclose(lw.cdist(form(rows[:3]), rows, "braycurtis"), expected, 1e-13)


def test_mahalanobis_keeps_equal_rows_at_zero_and_ignores_an_offset():
    rows = np.round(ROWS[np.arange(76) % 75, :7] * 1024)
    distances = lw.pdist(rows + 1e9, "mahalanobis")
    assert distances[74] == 0
    assert_allclose(distances, pdist(rows, "mahalanobis"), 1e-9)


@pytest.mark.parametrize(
    ("metric", "options"),
    [("euclidean", {"w": -ROWS[0]}), ("euclidean", {"w": [1]}), ("seuclidean", {"V": [1.0]})],
)
def test_unsound_options_are_refused(metric, options):
    with pytest.raises(ValueError, match=r"(?i)weights|variance"):
        lw.pdist(ROWS, metric, **options)


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        ("cityblock", {"w": ROWS[0]}),
        ("euclidean", {"w": None}),
        ("minkowski", {"w": ROWS[0], "p": 3}),
        ("minkowski", {"w": ROWS[0], "p": 1}),
        ("minkowski", {"w": ROWS[0], "p": np.inf}),
        ("euclidean", {"w": ROWS[0]}),
        ("sqeuclidean", {"w": ROWS[0] > 0.5}),
        ("braycurtis", {"w": ROWS[0]}),
        ("seuclidean", {"V": ROWS[0]}),
        ("mahalanobis", {"VI": np.diag(ROWS[0] > 0.5) * 1.0}),
        ("mahalanobis", {"VI": np.diag(ROWS[0])}),
        (squared_gap, {"factor": 3}),
    ],
)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_options_are_passed_on(form, metric, options):
    rows = ROWS[:12]
    actual = lw.pdist(form(rows), metric, missing="error", **options)
    assert_allclose(actual, pdist(rows, metric, **options))


def test_a_function_is_called_once_for_each_pair_from_the_calling_thread():
    calls = []

    def record(a, b):
        calls.append((a[0], b[0], threading.get_ident()))
        return 1

    lw.pdist(np.arange(70)[:, None], record, n_jobs=4)
    assert calls == [(i, j, threading.get_ident()) for i in range(70) for j in range(i + 1, 70)]


def test_a_function_may_handle_nan():
    assert lw.pdist([[1, np.nan], [4, 2]], lambda a, b: np.nansum(abs(a - b))).tolist() == [3]


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis", "braycurtis", squared_gap])
def test_a_query_does_not_depend_on_the_others(metric):
    data, queries = ROWS[:60], ROWS[60:] * 3
    options = {
        "seuclidean": {"V": data.var(axis=0, ddof=1)},
        "mahalanobis": {"VI": np.linalg.inv(np.cov(data.T))},
    }.get(metric, {})
    distances, first = measure_across(queries, data, metric, {}, Run())
    for read in (naive.read_by_pair, naive.read_by_tile):
        actual = read(distances, np.arange(first, distances.n), first)
        assert_allclose(actual, cdist(queries, data, metric, **options))


def test_one_row():
    assert lw.pdist(ROWS[:1], "braycurtis").shape == (0,)


def test_errors_name_the_cause():
    frame = pd.DataFrame([[1, 5], [0, 0], [2, 5], [0, 0]], index=list("abcd"))
    with pytest.raises(ValueError, match=r"rows 1 \('b'\) and 3 \('d'\) is undefined"):
        lw.pdist(frame, "braycurtis")
    with pytest.raises(ValueError, match=r"row 1 of A and row 1 \('b'\) of B is undefined"):
        lw.cdist([[1, 1], [0, 0]], frame, "braycurtis")
    with pytest.raises(ValueError, match=r"rows 0 and 2 .* gives -1\.0, and distances cannot be"):
        lw.pdist([[1], [0], [2]], lambda a, b: a[0] - b[0])
    with pytest.raises(ValueError, match="column 1 is constant"):
        lw.pdist([[1, 5], [2, 5]], "seuclidean")
    with pytest.raises(ValueError, match="more rows than columns"):
        lw.pdist(ROWS[:5], "mahalanobis")
    with pytest.raises(MemoryError, match="75 rows under this metric"):
        lw.pdist(ROWS, "braycurtis", max_memory=1000)


@pytest.mark.parametrize("metric", ON_BOOLEANS)
def test_metrics_for_booleans_take_any_number_but_zero_as_true(metric):
    counts = np.array([[3, 0, -2, 0, 1], [0, 0, 0.5, 7, 1], [2, 2, 0, 0, 9]])
    assert_allclose(lw.pdist(counts, metric), pdist(counts != 0, metric))


@pytest.mark.parametrize("concentration", [0.01, 0.3, 100])
def test_jensen_shannon_over_shares_of_every_size(concentration):
    rows = 7 * np.random.default_rng(0).dirichlet([concentration] * 20, 60)
    rows[rows < 1e-200] = 0
    rows[-1] = rows[0]
    found = lw.pdist(rows, "jensenshannon")
    assert_allclose(found**2, pdist(rows, "jensenshannon") ** 2, rtol=1e-13, atol=1e-15)
    assert found[len(rows) - 2] == 0
    assert_allclose(lw.cdist(rows[:1], rows, "jensenshannon")[0, 1:], found[:59], rtol=0)
