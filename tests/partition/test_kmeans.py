import pickle
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from estimator_contract import check_contract, same_partition
from hypothesis import given
from hypothesis import strategies as st
from naive import partition as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning

import linkwood as lw
from linkwood._runtime.run import Run
from linkwood.partition.means import lloyd, scanning
from linkwood.partition.means.points import Points
from linkwood.partition.means.seeding import inside_bounds

FORMS = [np.asarray, sparse.csr_array]


@pytest.fixture(params=["as a small table", "in several spans", "as a large one"])
def either_search(request, monkeypatch):
    if request.param == "in several spans":
        monkeypatch.setattr(scanning, "_MOST_WORK", 100_000)
        monkeypatch.setattr(scanning, "_FEW_CENTRES", 1000)
    if request.param == "as a large one":
        monkeypatch.setattr(lloyd, "scanning_work", lambda points, k: np.inf)
        monkeypatch.setattr(lloyd, "suits_scanning", lambda points, k, run: False)


def blobs(n, d, seed=0, spread=4.0):
    rng = np.random.default_rng(seed)
    return rng.normal(0, spread, (12, d))[rng.integers(12, size=n)] + rng.normal(size=(n, d))


def column(values):
    return np.array(values, float)[:, None]


def assert_is_lloyd(rows, k, form=np.asarray, max_iter=300, weights=None, **options):
    model = lw.KMeans(k, init=rows[:k], tol=0, max_iter=max_iter, **options)
    model.fit(form(rows), sample_weight=weights)
    spherical = options.get("metric") == "cosine"
    centres, labels, iterations = naive.lloyd(rows, rows[:k], max_iter, weights, spherical)
    assert_array_equal(model.labels_, labels)
    assert_allclose(model.cluster_centers_, centres, 500 * np.finfo(rows.dtype).eps, 1e-13)
    assert model.n_iter_ == iterations
    assert_array_equal(model.predict(form(rows)), labels)
    return model


def test_estimator_checks():
    check_contract(lw.KMeans(3, n_init=2, max_iter=20))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("n", "d", "k"),
    [
        (1, 1, 1),
        (33, 1, 2),
        (700, 2, 5),
        (4000, 2, 70),
        (2000, 7, 37),
        (1500, 33, 50),
        (300, 300, 40),
    ],
)
@pytest.mark.usefixtures("either_search")
def test_iterates_are_lloyds(n, d, k, form):
    assert_is_lloyd(blobs(n, d), k, form)


@pytest.mark.parametrize(("n", "d", "k"), [(40_001, 1, 13), (40_001, 2, 20), (17_000, 3, 13)])
def test_filtering_through_several_levels_of_boxes(n, d, k):
    assert_is_lloyd(blobs(n, d), k, max_iter=12)


@pytest.mark.parametrize("max_iter", [1, 2, 5])
@pytest.mark.usefixtures("either_search")
def test_an_iteration_limit_gives_that_iterate(max_iter):
    assert_is_lloyd(blobs(1000, 3), 20, max_iter=max_iter)


@pytest.mark.usefixtures("either_search")
def test_float32_rows_are_iterated_in_float64():
    model = assert_is_lloyd(blobs(2000, 9).astype(np.float32), 40)
    assert model.cluster_centers_.dtype == np.float32


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.usefixtures("either_search")
def test_weights(form):
    weights = np.random.default_rng(1).exponential(100, 1000)
    model = assert_is_lloyd(rows := blobs(1000, 4), 20, form, weights=weights)
    inertia = weights @ naive.squared_distances(rows, model.cluster_centers_).min(axis=1)
    assert model.inertia_ == pytest.approx(inertia, rel=1e-12)
    assert model.score(form(rows), sample_weight=weights) == pytest.approx(-inertia, rel=1e-12)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.usefixtures("either_search")
def test_cosine_is_spherical_kmeans(form):
    rows = blobs(800, 6) * np.random.default_rng(0).lognormal(0, 3, (800, 1))
    model = assert_is_lloyd(rows, 20, form, metric="cosine")
    distances = cdist(rows, model.cluster_centers_, "cosine")
    assert_allclose(model.transform(form(rows)), distances, atol=1e-13)
    assert model.inertia_ == pytest.approx(distances.min(axis=1).sum())


def test_opposite_directions_leave_the_centre_where_it_is():
    model = lw.KMeans(1, init=[[0, 3]], metric="cosine").fit([[1, 0], [-2, 0]])
    assert_array_equal(model.cluster_centers_, [[0, 1]])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("k", [20, 50])
@pytest.mark.usefixtures("either_search")
def test_the_first_centre_wins_a_tie(k, form):
    grid = np.mgrid[:40, :40].reshape(2, -1).T.astype(float)
    assert_is_lloyd(np.random.default_rng(0).permutation(grid), k, form)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("remote", [1e4, 1e9, 1e30, 1e100])
@pytest.mark.parametrize("d", [1, 4])
@pytest.mark.usefixtures("either_search")
def test_remote_rows_leave_the_others_exact(d, remote, form):
    rows = blobs(1500, d)
    rows[3], rows[700], rows[701] = remote, 0.9 * remote, 1.2 * remote
    assert_is_lloyd(rows, 40, form)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.usefixtures("either_search")
def test_clusters_too_fine_for_float32(form):
    rows = blobs(1500, 2) + 1e7 * np.random.default_rng(0).integers(3, size=(1500, 1))
    assert_is_lloyd(rows, 40, form)


@given(st.data())
def test_tied_tables_fill_every_cluster_that_they_can(data):
    rng = np.random.default_rng(data.draw(st.integers(0, 1000)))
    n, d = data.draw(st.integers(1, 70)), data.draw(st.integers(1, 4))
    rows, k = 0.1 * rng.integers(0, 4, (n, d)), data.draw(st.integers(1, n))
    form = data.draw(st.sampled_from(FORMS))
    model = lw.KMeans(
        k,
        init=data.draw(st.sampled_from(["k-means++", "random", "bounds"])),
        n_init=1,
        max_iter=data.draw(st.sampled_from([1, 2, 300])),
        random_state=0,
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(form(rows), sample_weight=rng.uniform(0.1, 3, n))
    distinct = len(np.unique(rows, axis=0))
    assert len(set(model.labels_)) == min(k, distinct)
    assert [warning.category for warning in caught] == [ConvergenceWarning] * (distinct < k)
    assert model.n_iter_ < 50
    squares = naive.squared_distances(rows, model.cluster_centers_)
    assert_allclose(squares[np.arange(n), model.labels_], squares.min(axis=1), atol=1e-15)
    assert_array_equal(model.predict(form(rows)), model.labels_)


@pytest.mark.usefixtures("either_search")
def test_empty_clusters_are_refilled_as_in_scikit_learn():
    rows = blobs(500, 2)
    start = np.vstack([rows[:6], [[900, 900]]])
    ours, theirs = (kind(7, init=start).fit(rows) for kind in (lw.KMeans, cluster.KMeans))
    assert_array_equal(ours.labels_, theirs.labels_)
    assert ours.n_iter_ == theirs.n_iter_


@pytest.mark.usefixtures("either_search")
@pytest.mark.parametrize("max_iter", [1, 300])
def test_a_cluster_that_empties_later_is_refilled(max_iter):
    rows, start = column([2.9, 3, 4, 7.5, 8, 8.1]), column([0.9, 5.5, 10.1])
    model = lw.KMeans(3, init=start, max_iter=max_iter, tol=0).fit(rows)
    assert_array_equal(model.labels_, [0, 0, 1, 2, 2, 2])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("ignored", [100, 1e300])
def test_weight_zero_deletes_a_row(ignored, form):
    model = lw.KMeans(2, init=[[5], [-500]])
    model.fit(form(column([0, 1, 10, 11, ignored])), sample_weight=[1, 1, 1, 1, 0])
    assert_array_equal(model.cluster_centers_, [[0.5], [10.5]])
    assert model.inertia_ == 1
    assert_array_equal(model.labels_[:4], [0, 0, 1, 1])
    assert len(model.labels_) == 5


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("offset", "scale"), [(1.7e9, 1), (1e15, 1), (0, 1e200), (0, 1e-200)])
@pytest.mark.usefixtures("either_search")
def test_offsets_and_scales(offset, scale, form):
    rows = form(offset + scale * column([0, 1, 2, 10, 11, 12]))
    model = lw.KMeans(2, random_state=0).fit(rows)
    assert same_partition(model.labels_, [0, 0, 0, 1, 1, 1])
    clusters = model.labels_[[0, 3]]
    assert_allclose(model.cluster_centers_[clusters], offset + scale * column([1, 11]), 1e-15)
    assert model.inertia_ == 4 * scale * scale
    new = form(offset + scale * column([5.5, 6.5]))
    assert_array_equal(model.predict(new), clusters)
    assert_allclose(model.transform(new)[:, clusters] / scale, [[4.5, 5.5], [5.5, 4.5]], 1e-14)


@pytest.mark.parametrize("form", FORMS)
def test_a_remote_new_row_does_not_blur_the_others(form):
    model = lw.KMeans(2, init=column([0, 1e-200])).fit(column([0, 1e-200]))
    new = column([1e300, 0.75e-200, 3, 0.25e-200])
    assert_array_equal(model.predict(form(new))[[1, 3]], [1, 0])
    assert_allclose(model.transform(form(new)), abs(new - [0, 1e-200]), 1e-14)
    assert model.score(form(new), sample_weight=[0, 1, 2, 1]) == -18


def test_sparse_distances_do_not_cancel():
    rows = np.array([[1e12, 0.3, 0, 7e-9], [1e12, 0.3, 1e-9, 0], [0.1, 0, 1 / 3, 1e7]])
    model = lw.KMeans(3, init=rows).fit(sparse.csr_array(rows))
    assert model.inertia_ == 0
    assert_allclose(model.transform(sparse.csr_array(rows)), cdist(rows, rows), 1e-12)


def test_weighted_rows_leave_no_trace_in_a_former_cluster():
    rng = np.random.default_rng(0)
    rows = blobs(3000, 8) * (rng.random((3000, 8)) < 0.3)
    model = lw.KMeans(40, tol=0, random_state=0)
    model.fit(rows, sample_weight=10 ** rng.uniform(-6, 6, 3000))
    in_use = [rows[model.labels_ == label].any(axis=0) for label in range(40)]
    assert_array_equal(model.cluster_centers_ != 0, in_use)


def test_a_range_too_wide_is_refused_only_where_it_matters():
    with pytest.raises(ValueError, match=r"range in size from 1 to 1e\+300"):
        lw.KMeans(3).fit(column([0, 1, 10, 11, 1e300]))
    labels = lw.KMeans(2, random_state=0).fit_predict(column([1e-300, 0, 1, 10, 11]))
    assert same_partition(labels, [0, 0, 0, 1, 1])


@pytest.mark.parametrize("scale", [1e-38, 1e-20, 1e20, 1e36])
@pytest.mark.usefixtures("either_search")
def test_float32_scales(scale):
    rows = blobs(600, 5)
    scaled = (rows * scale).astype(np.float32)
    model, plain = (lw.KMeans(20, random_state=0).fit(table) for table in (scaled, rows))
    assert_array_equal(model.labels_, plain.labels_)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("far", [0, 1e5, 1e9])
def test_seeding_is_greedy_kmeans_plus_plus(far, form):
    rows = blobs(900, 3) + far * (np.arange(900)[:, None] % 3)
    seeds = naive.greedy_seeds(rows, 25, np.random.RandomState(5))
    model = lw.KMeans(25, max_iter=1, random_state=5).fit(form(rows))
    assert_allclose(model.cluster_centers_, naive.lloyd(rows, seeds, 1)[0], 1e-13)


@pytest.mark.parametrize("options", [{}, {"n_init": 4}, {"init": "random"}, {"tol": 0.01}])
@pytest.mark.parametrize("form", FORMS)
def test_a_seed_gives_scikit_learns_result(options, form):
    rows = form(blobs(3000, 5))
    ours = lw.KMeans(20, random_state=3, **options).fit(rows)
    theirs = cluster.KMeans(20, random_state=3, **options).fit(rows)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert ours.n_iter_ == theirs.n_iter_
    assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=1e-12)
    assert_allclose(ours.transform(rows), theirs.transform(rows), 1e-9)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


@pytest.mark.parametrize(
    ("name", "k", "seeds"),
    [("s1", 15, 20), ("a1", 20, 20), ("unbalance", 8, 20), ("birch1", 100, 2)],
)
def test_inertia_is_no_worse_than_scikit_learns(public_data, name, k, seeds):
    rows = pd.read_csv(public_data / "labelled" / f"sipu_{name}.csv.gz").to_numpy(float)[:, :-1]
    ours, theirs = (
        np.mean([kind(k, random_state=seed).fit(rows).inertia_ for seed in range(seeds)])
        for kind in (lw.KMeans, cluster.KMeans)
    )
    assert ours <= theirs * (1 + 1e-12)


@pytest.mark.parametrize("form", FORMS)
def test_bounds_starts_inside_the_box(form):
    rows = form(np.array([[0.0, 5], [2, 9], [1, 6]]))
    centres = inside_bounds(Points(rows), 2000, np.random.RandomState(0))
    assert_allclose([centres.min(axis=0), centres.max(axis=0)], [[0, 5], [2, 9]], atol=0.02)


def test_a_callable_start_sees_the_users_rows():
    rows = 1e200 * column([0, 1, 10, 11])

    def ends(X, n_clusters, random_state):
        assert_array_equal(X, rows)
        return X[[-1, 0]]

    assert_array_equal(lw.KMeans(2, init=ends).fit_predict(rows), [1, 1, 0, 0])


@pytest.mark.usefixtures("either_search")
def test_options_that_change_nothing():
    rows = blobs(3000, 3)
    rows.setflags(write=False)
    expected = lw.KMeans(40, random_state=0).fit(rows).cluster_centers_
    for options in (
        *({"algorithm": name} for name in ("full", "lloyd", "elkan")),
        {"copy_x": False},
        {"verbose": 1},
        {"max_memory": "10kB"},
    ):
        model = lw.KMeans(40, random_state=0, **options)
        assert_array_equal(model.fit(rows).cluster_centers_, expected)
    assert_array_equal(model.fit(np.asfortranarray(rows)).cluster_centers_, expected)


@pytest.mark.parametrize(("form", "d"), [(np.asarray, 2), (np.asarray, 4), (sparse.csr_array, 4)])
def test_threads_change_no_bit(form, d):
    rows = form(blobs(120_000, d))

    def fit(n_jobs):
        model = lw.KMeans(40, max_iter=12, random_state=0, n_jobs=n_jobs).fit(rows)
        return pickle.dumps((model.cluster_centers_, model.labels_, model.inertia_))

    with ThreadPoolExecutor(3) as callers:
        assert len(set(callers.map(fit, (1, 2, 5)))) == 1
    ours, theirs = pickle.loads(fit(None))[1], cluster.KMeans(40, max_iter=12, random_state=0)
    assert_array_equal(ours, theirs.fit_predict(rows))


def test_transform_with_more_centres_than_a_tile():
    rows = blobs(700, 3)
    model = lw.KMeans(600, init=rows[:600], max_iter=1).fit(rows)
    assert_allclose(model.transform(rows), cdist(rows, model.cluster_centers_), 1e-14)
    assert_array_equal(model.predict(rows), model.labels_)
    with pytest.raises(MemoryError, match="700 x 600 distances"):
        model.set_params(max_memory="1MB").transform(rows)


def test_progress_and_verbose(capsys):
    reports = []
    model = lw.KMeans(5, verbose=1, random_state=0, progress=lambda *told: reports.append(told))
    model.fit(blobs(300, 2))
    assert {stage for stage, _ in reports} == {"Choosing the first centres", "k-means"}
    assert all(0 <= fraction <= 1 for _, fraction in reports)
    assert capsys.readouterr().out.count("inertia") == model.n_iter_


def test_several_starts_from_one_array_warn():
    with pytest.warns(RuntimeWarning, match="n_init=3"):
        lw.KMeans(1, init=[[0.0]], n_init=3).fit(column([1, 2]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 5}, "n_clusters=5 is more than the number of rows"),
        ({"n_clusters": 0}, "'n_clusters' parameter"),
        ({"init": "kmeans"}, "'init' parameter"),
        ({"metric": "manhattan"}, "'metric' parameter"),
        ({"init": [[0, 0]]}, r"\(1, 2\) does not match the number of clusters 2"),
        ({"init": [[0], [1]]}, "does not match the number of features of the data 2"),
        ({"init": [0, 1]}, "init gives no usable centres: .* table of rows"),
        ({"init": [[0, 0], [1, np.nan]]}, "init .* row 1, column 1 is NaN"),
        ({"init": lambda X, k, random_state: X}, "number of clusters 2"),
        ({"metric": "cosine"}, "row of zeros: row 0"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(ValueError, match=message):
        lw.KMeans(**{"n_clusters": 2, **options}).fit([[0, 0], [1, 0], [5, 5], [6, 5]])


@pytest.mark.parametrize("form", FORMS)
def test_the_first_of_equal_centres_takes_their_rows(form):
    model = lw.KMeans(2).fit(column([0, 1]))
    model.cluster_centers_ = column([5, -5, 5, 0, -5, 0])
    assert_array_equal(model.predict(form(column([4, -9, 1, 2.5, 1e60]))), [0, 1, 3, 0, 0])


def test_very_wide_rows_are_packed_once():
    points = Points(np.zeros((32, 400_000), np.float32))
    tracemalloc.start()
    scanning.Scanning(points, 16, Run(1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * points.matrix.nbytes


def test_assigned_centres_are_used_and_checked():
    model = lw.KMeans(2).fit(column([0, 1]))
    model.cluster_centers_ = column([9, 5, 0])
    assert_array_equal(model.predict(column([1, 4, 8])), [2, 1, 0])
    model.cluster_centers_ = np.eye(2)
    with pytest.raises(ValueError, match="must be rows of 1 columns"):
        model.predict(column([1]))


def test_too_few_rows_with_weight():
    with pytest.raises(ValueError, match=r"sample_weight is above zero \(1\)"):
        lw.KMeans(2).fit(column([1, 2, 3]), sample_weight=[0, 2, 0])


@pytest.mark.parametrize("method", ["fit", "predict", "transform", "score"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("form", [*FORMS, np.float32])
def test_non_finite_cells_are_named(form, value, method):
    rows = blobs(20, 3)
    model = lw.KMeans(2).fit(rows)
    rows[17, 2] = value
    with pytest.raises(ValueError, match=r"row 17, column 2 is (NaN|-?inf)"):
        getattr(model, method)(form(rows))


def test_float32_frames_keep_their_type():
    rows = blobs(50, 2).astype(np.float32)
    for table in (pd.DataFrame(rows), sparse.csr_matrix(rows)):
        assert lw.KMeans(2).fit_transform(table).dtype == np.float32


def test_data_frames():
    table = pd.DataFrame({"a": [0, 1, 10, 11], "b": [0.0, 0, 1, 1]}, index=list("wxyz"))
    model = lw.KMeans(2, random_state=0).set_output(transform="pandas")
    assert list(model.fit_transform(table).index) == list("wxyz")
    table.loc["y", "b"] = np.nan
    with pytest.raises(ValueError, match=r"row 2 \('y'\), column 1 \('b'\) is NaN"):
        model.predict(table)
