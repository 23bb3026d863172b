import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from estimator_contract import check_contract, same_partition
from hypothesis import given
from hypothesis import strategies as st
from naive import partition as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import linkwood as lw
from linkwood._runtime.run import Run
from linkwood.distance.measure import measure
from linkwood.partition.medoids.assignment import assigned, swapped
from linkwood.partition.medoids.prices import Prices, swap_prices

every_method = pytest.mark.parametrize(
    "make",
    [
        lambda k, **options: lw.KMedoids(k, random_state=0, **options),
        lambda k, **options: lw.KMedoids(k, method="pam", **options),
        lambda k, **options: lw.CLARANS(k, random_state=0, **options),
    ],
    ids=["fasterpam", "pam", "clarans"],
)


def blobs(n, d=2, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(0, 4, (9, d))[rng.integers(9, size=n)] + rng.normal(size=(n, d))


def column(values):
    return np.array(values, float)[:, None]


def assert_fits(model, matrix):
    to_medoids = matrix[:, model.medoid_indices_]
    assert len(set(model.medoid_indices_)) == model.n_clusters
    assert_array_equal(model.labels_[model.medoid_indices_], np.arange(model.n_clusters))
    own = to_medoids[np.arange(len(matrix)), model.labels_]
    assert_allclose(own, to_medoids.min(axis=1), atol=1e-12)
    assert model.inertia_ == pytest.approx(own.sum())


@every_method
def test_estimator_checks(make):
    check_contract(make(3))


@pytest.mark.parametrize("k", [1, 2, 30])
def test_prices_are_the_changes_in_loss(k):
    rows = blobs(150)
    matrix, run = squareform(pdist(rows)), Run()
    distances = measure(rows, "euclidean", {}, run)
    before = assigned(distances, np.arange(k), run)
    prices = Prices(distances, [(128, 150), (8, 48)], before, run)
    after = swapped(distances, before, k - 1, 99, run)
    prices.follow(after)
    medoids, candidates = list(after.medoids), np.r_[128:150, 8:48]
    expected = np.array(
        [
            [naive.loss(matrix, [*medoids[:slot], row, *medoids[slot + 1 :]]) for slot in range(k)]
            for row in candidates
        ]
    ) - naive.loss(matrix, medoids)
    assert_allclose(prices.of_best_swaps(), expected.min(axis=1), atol=1e-10)
    assert_allclose(prices.of_candidate(30), expected[30], atol=1e-10)
    price, slot, candidate = prices.best_swap()
    assert price == pytest.approx(expected.min())
    assert price == pytest.approx(expected[candidates == candidate, slot][0])
    slots = candidates % k
    one_by_one = swap_prices(distances, slots, candidates, after, run)
    assert_allclose(one_by_one, expected[np.arange(len(slots)), slots], atol=1e-10)


@pytest.mark.parametrize("name", ["USArrests", "eurodist", "UScitiesD"])
@pytest.mark.parametrize("k", [2, 3, 4, 5])
def test_pam_equals_r(public_data, name, k):
    expected = json.loads((public_data / "r" / f"{name}.json").read_text())["pam"][str(k)]
    table = pd.read_csv(public_data / "r" / f"{name}.csv", index_col=0)
    metric = "euclidean" if name == "USArrests" else "precomputed"
    model = lw.KMedoids(k, metric=metric, method="pam").fit(table)
    assert_array_equal(model.medoid_indices_ + 1, expected["medoids"])
    assert_array_equal(model.labels_ + 1, expected["clustering"])
    assert model.inertia_ / len(table) == pytest.approx(expected["objective_swap"], rel=1e-12)
    model.set_params(max_iter=0).fit(table)
    assert model.inertia_ / len(table) == pytest.approx(expected["objective_build"], rel=1e-12)


@given(st.integers(0, 1000), st.integers(2, 30), st.integers(1, 6))
def test_tied_distances(seed, n, k):
    k, rows = min(k, n), np.random.default_rng(seed).integers(0, 5, (n, 2))
    matrix = squareform(pdist(rows, "cityblock"))
    classic = lw.KMedoids(k, metric="precomputed", method="pam").fit(matrix)
    assert sorted(classic.medoid_indices_) == naive.pam(matrix, k)
    faster = lw.KMedoids(k, metric="precomputed", random_state=seed).fit(matrix)
    exhaustive = lw.CLARANS(k, metric="precomputed", random_state=seed).fit(matrix)
    for model in (classic, faster, exhaustive):
        assert_fits(model, matrix)
        assert naive.is_swap_optimal(matrix, model.medoid_indices_)


@pytest.mark.parametrize("init", ["k-medoids++", "random", "build", [5, 4, 3, 2, 1, 0]])
@pytest.mark.parametrize("small", [True, False])
def test_fasterpam_ends_where_no_swap_helps(monkeypatch, small, init):
    monkeypatch.setattr("linkwood.partition.medoids.pam.is_small", lambda *_: small)
    rows = blobs(700)
    model = lw.KMedoids(6, init=init, random_state=0).fit(rows)
    assert_fits(model, matrix := squareform(pdist(rows)))
    assert naive.is_swap_optimal(matrix, model.medoid_indices_)
    assert_array_equal(model.cluster_centers_, rows[model.medoid_indices_])


def test_max_iter_limits_the_passes():
    start = lw.KMedoids(9, init=np.arange(9), max_iter=0).fit(rows := blobs(700))
    assert sorted(start.medoid_indices_) == list(range(9))
    assert start.set_params(max_iter=1).fit(rows).n_iter_ == 1


@every_method
def test_every_form_of_the_same_distances_gives_the_same_medoids(make):
    rows = blobs(300, 40)
    expected = make(5).fit(rows).medoid_indices_
    for data, options in (
        (pdist(rows), {"metric": "precomputed"}),
        (squareform(pdist(rows)), {"metric": "precomputed"}),
        (rows, {"max_memory": "100kB"}),
        (sparse.coo_array(rows), {}),
    ):
        assert_array_equal(make(5, **options).fit(data).medoid_indices_, expected)


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        ("cosine", {}),
        ("minkowski", {"p": 3}),
        ("seuclidean", {}),
        ("mahalanobis", {}),
        (lambda a, b: abs(a - b).max(), {}),
    ],
)
def test_other_metrics(metric, options):
    rows = blobs(60, 3) * [1, 10, 100]
    model = lw.KMedoids(4, metric=metric, metric_params=options, random_state=0).fit(rows)
    assert_fits(model, squareform(pdist(rows, metric, **options)))
    assert_array_equal(model.predict(rows[::-2]), model.labels_[::-2])


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_variances_that_cannot_be_kept_are_refused(metric, scale):
    with pytest.raises(ValueError, match="cannot hold the variances"):
        lw.KMedoids(2, metric=metric).fit(blobs(30) * scale)


def test_gower_keeps_the_fitted_ranges():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"size": rng.normal(size=80), "kind": rng.choice(list("abcdef"), 80)})
    table["weight"] = rng.exponential(size=80)
    model = lw.KMedoids(3, metric="gower", random_state=0).fit(table)
    assert_fits(model, squareform(lw.pdist(table, "gower")))
    assert_array_equal(model.predict(table[:30]), model.labels_[:30])
    assert model.cluster_centers_.equals(table.iloc[model.medoid_indices_])


def test_missing_cells():
    rows = blobs(80, 4)
    rows[1::3, 2] = np.nan
    with pytest.raises(ValueError, match="row 1, column 2 is NaN"):
        lw.CLARANS(3).fit(rows)
    model = lw.CLARANS(3, missing="pairwise", random_state=0).fit(rows)
    assert_fits(model, squareform(lw.pdist(rows, missing="pairwise")))
    assert_array_equal(model.predict(rows), model.labels_)


@every_method
def test_a_square_matrix_may_carry_rounding_errors(make):
    matrix = squareform(pdist(blobs(200)))
    rounded = matrix + 1e-9 * np.random.default_rng(0).normal(size=matrix.shape)
    clean, model = (make(5, metric="precomputed").fit(each) for each in (matrix, rounded))
    assert_array_equal(model.medoid_indices_, clean.medoid_indices_)
    assert model.inertia_ == pytest.approx(clean.inertia_)


def test_predict_from_precomputed_distances():
    matrix = squareform(pdist(blobs(50)))
    model = lw.KMedoids(4, metric="precomputed", random_state=0).fit(squareform(matrix))
    assert_array_equal(model.predict(matrix[:7]), model.labels_[:7])
    with pytest.raises(ValueError, match="expecting 50 features"):
        model.predict(matrix[:, :4])
    with pytest.raises(ValueError, match=r"row 0, column 1 .* cannot be negative"):
        model.predict(-matrix)


@every_method
def test_medoids_are_distinct_rows_even_if_equal(make):
    model = make(3).fit(column([0, 0, 0, 5, 5]))
    assert len(set(model.medoid_indices_)) == len(set(model.labels_)) == 3
    assert model.inertia_ == 0
    assert_array_equal(make(1).fit_predict([[7.0]]), [0])


@every_method
@pytest.mark.parametrize(("offset", "scale"), [(1.7e9, 1), (0, 1e200), (0, 1e-200)])
def test_offsets_and_scales(make, offset, scale):
    model = make(2).fit(offset + scale * column([0, 1, 2, 10, 11, 12]))
    assert_array_equal(model.medoid_indices_, [1, 4])
    assert model.inertia_ / scale == pytest.approx(4)
    assert_array_equal(model.predict(offset + scale * column([5.5, 6.5])), [0, 1])


@every_method
def test_threads_change_no_bit(make):
    rows = blobs(2600)
    one, many = (make(5, n_jobs=n_jobs).fit(rows) for n_jobs in (1, 5))
    assert_array_equal(one.medoid_indices_, many.medoid_indices_)
    assert (one.inertia_, one.n_iter_) == (many.inertia_, many.n_iter_)


@pytest.mark.parametrize("kind", [lw.KMedoids, lw.CLARANS])
def test_memory_is_linear(kind):
    rows, model = blobs(4000, 40), kind(4, max_memory="8MB", random_state=0)
    model.fit(rows[:2000])
    tracemalloc.start()
    model.fit(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6  # the condensed matrix has 64 MB


def test_too_little_memory_is_refused():
    with pytest.raises(MemoryError, match="table of swaps needs"):
        lw.KMedoids(50, max_memory="10kB").fit(blobs(300))


def test_clarans_gives_up_after_the_papers_number_of_neighbours():
    def examined(n, k, **options):
        return lw.CLARANS(k, **options).fit(np.zeros((n, 1))).n_iter_

    assert examined(4010, 10) == 2 * 500
    assert examined(500, 10) == 2 * 250
    assert examined(12, 2) == 2 * 20
    assert examined(500, 10, n_init=3, max_neighbors=7) == 3 * 7


def test_clarans_comes_close_to_pam():
    rows = blobs(2000)
    search, reference = lw.CLARANS(9, random_state=0).fit(rows), lw.KMedoids(9, method="pam")
    assert search.inertia_ < 1.03 * reference.fit(rows).inertia_


@every_method
def test_progress(make):
    reports = []
    model = make(2, progress=lambda stage, fraction: reports.append(fraction))
    assert same_partition(model.fit_predict(column([0, 1, 10, 11])), [0, 0, 1, 1])
    assert reports
    assert all(0 <= fraction <= 1 for fraction in reports)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 5}, "n_clusters=5 is more than the number of rows"),
        ({"method": "clara"}, "'method' parameter"),
        ({"metric": "euclidian"}, "Did you mean 'euclidean'"),
        ({"init": [0]}, "2 whole row numbers"),
        ({"init": [0.5, 1]}, "2 whole row numbers"),
        ({"init": [0, 4]}, "row 4, but the rows are 0 to 3"),
        ({"init": [1, 1]}, "row 1 more than once"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(ValueError, match=message):
        lw.KMedoids(**{"n_clusters": 2, **options}).fit(column([0, 1, 10, 11]))
