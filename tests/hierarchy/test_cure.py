import numpy as np
import pandas as pd
import pytest
from estimator_contract import check_contract, same_partition
from naive import cure as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

import linkwood as lw
from linkwood.hierarchy.cure import merging

POINTS, TRUTH = naive.discs_and_ellipses(3000, seed=0)


@pytest.fixture(params=["table", "tree"])
def either_engine(request, monkeypatch):
    monkeypatch.setattr(merging, "_NARROW", -100 if request.param == "table" else 100)


def agreement(truth, labels):
    return adjusted_rand_score(truth[truth >= 0], labels[truth >= 0])


def groups(labels):
    return sorted(np.flatnonzero(labels == label).tolist() for label in np.unique(labels))


def test_estimator_checks():
    check_contract(lw.CURE())


@pytest.mark.parametrize(
    ("count", "shrink", "columns"),
    [(10, 0.3, 2), (3, 0.5, 3), (2, 0.2, 2), (4, 0.7, 19), (5, 0, 1)],
)
@pytest.mark.usefixtures("either_engine")
def test_merges_are_those_of_the_definition(count, shrink, columns):
    points = np.random.default_rng(count).normal(size=(130, columns))
    model = lw.CURE(4, n_representatives=count, shrink=shrink, remove_outliers=False).fit(points)
    clusters, low = naive.merge_down(points, [[row] for row in range(130)], 4, count, shrink)
    _, high = naive.merge_down(points, clusters, 1, count, shrink)
    assert groups(model.labels_) == clusters
    assert_array_equal(model.tree_.cut(4), model.labels_)
    assert_allclose(model.tree_.linkage[:, 2], low + high)
    for label, rows in enumerate(clusters):
        ours = model.representatives_[model.representative_labels_ == label]
        expected = naive.representatives(points[rows], count, shrink)
        assert_allclose(np.sort(ours, axis=0), np.sort(expected, axis=0))


@pytest.mark.parametrize(("count", "shrink", "method"), [(1, 1, "centroid"), (1500, 0, "single")])
@pytest.mark.usefixtures("either_engine")
def test_the_extremes_are_known_linkages(count, shrink, method):
    model = lw.CURE(n_representatives=count, shrink=shrink, remove_outliers=False).fit(
        POINTS[::2][:1500]
    )
    assert_allclose(model.tree_.linkage, hierarchy.linkage(POINTS[::2][:1500], method))


@pytest.mark.usefixtures("either_engine")
def test_equal_rows_weigh_on_the_mean():
    points = np.random.default_rng(1).normal(size=(40, 2))[
        np.random.default_rng(2).integers(40, size=90)
    ]
    model = lw.CURE(1, n_representatives=4, remove_outliers=False).fit(points)
    _, heights = naive.merge_down(points, [[row] for row in range(90)], 1, 4, 0.3)
    assert_allclose(model.tree_.linkage[:, 2], heights, atol=1e-12)


@pytest.mark.usefixtures("either_engine")
def test_partitions_merge_apart_and_then_together():
    points = POINTS[::20][:150]
    model = lw.CURE(2, n_partitions=3, remove_outliers=False, random_state=5).fit(points)
    clusters, heights = [], []
    for rows in np.array_split(np.random.RandomState(5).permutation(150), 3):
        merged, low = naive.merge_down(points, [[row] for row in rows], 50 // 3, 10, 0.3)
        clusters, heights = clusters + merged, heights + low
    assert_allclose(
        model.tree_.linkage[:, 2], heights + naive.merge_down(points, clusters, 1, 10, 0.3)[1]
    )


@pytest.mark.usefixtures("either_engine")
def test_both_eliminations():
    rng = np.random.default_rng(0)
    blobs = np.vstack([rng.random((80, 2)), rng.random((80, 2)) + np.array([2, 0])])
    points = np.vstack([blobs, [[9, 9], [-30, 0], [-30, 0.001]]])
    early, _ = naive.merge_down(points, [[row] for row in range(163)], 163 // 3, 10, 0.3)
    late, _ = naive.merge_down(points, [rows for rows in early if len(rows) > 1], 6, 10, 0.3)
    assert [160] in early
    assert [161, 162] in late
    least = 0.05 * sum(map(len, late)) / 2
    final, _ = naive.merge_down(points, [rows for rows in late if len(rows) >= least], 2, 10, 0.3)
    model = lw.CURE(2).fit(points)
    assert [model.sample_indices_[rows].tolist() for rows in groups(model.tree_.cut(2))] == final
    assert_array_equal(model.outlier_indices_, np.setdiff1d(range(163), model.sample_indices_))
    assert_array_equal(model.labels_[:160], np.repeat([0, 1], 80))
    assert not lw.CURE(2, remove_outliers=False).fit_predict(points)[:160].any()


@pytest.mark.parametrize("partitions", [1, 4])
@pytest.mark.parametrize("seed", range(3))
def test_discs_and_chained_ellipses(seed, partitions):
    points, truth = naive.discs_and_ellipses(30_000, seed)
    labels = lw.CURE(5, n_partitions=partitions, random_state=seed).fit_predict(points)
    assert agreement(truth, labels) > 0.98


def test_k_means_and_single_linkage_fail_there():
    assert agreement(TRUTH, lw.CURE(5).fit_predict(POINTS)) > 0.98
    assert agreement(TRUTH, KMeans(5, n_init=5, random_state=0).fit_predict(POINTS)) < 0.8
    single = hierarchy.fcluster(hierarchy.linkage(POINTS), 5, "maxclust")
    assert agreement(TRUTH, single) < 0.8


def test_other_rows_go_to_the_nearest_representative():
    frame = pd.DataFrame(POINTS, index=[f"row {row}" for row in range(len(POINTS))])
    model = lw.CURE(5, sample_size=600, random_state=0).fit(frame)
    nearest = model.representative_labels_[cdist(POINTS, model.representatives_).argmin(axis=1)]
    assert_array_equal(model.predict(frame), nearest)
    sampled = model.sample_indices_
    assert len(sampled) + len(model.outlier_indices_) == 600
    assert_array_equal(np.delete(model.labels_, sampled), np.delete(nearest, sampled))
    assert_array_equal(model.labels_[sampled], model.tree_.cut(5))
    assert list(model.tree_.names) == list(frame.index[sampled])


@pytest.mark.usefixtures("either_engine")
def test_threads_change_nothing():
    one, many = (lw.CURE(5, n_partitions=4, random_state=0, n_jobs=n).fit(POINTS) for n in (1, 4))
    assert_array_equal(one.tree_.linkage, many.tree_.linkage)


@pytest.mark.parametrize(("scale", "offset"), [(1e200, 0), (1e-200, 0), (1, 1e9)])
@pytest.mark.usefixtures("either_engine")
def test_any_units(scale, offset):
    plain, model = lw.CURE(5).fit(POINTS), lw.CURE(5).fit(POINTS * scale + offset)
    assert same_partition(model.labels_, plain.labels_)
    assert_allclose(model.tree_.linkage[-4:, 2] / scale, plain.tree_.linkage[-4:, 2], 1e-5)


@pytest.mark.parametrize(
    "distort",
    [
        lambda rows: rows,
        lambda rows: 0.1 * (rows > 0.8),
        lambda rows: rows / np.abs(rows[:, :1]) ** 3,
        lambda rows: rows + 1e7 * (np.arange(len(rows))[:, None] % 3),
        lambda rows: rows + 1e14,
        lambda rows: np.vstack([rows, 1e60 * rows[:2]]),
    ],
)
@pytest.mark.parametrize(("columns", "shrink"), [(4, 0.3), (12, 1), (40, 0.3), (12, 1e-9)])
def test_what_float32_cannot_tell_apart_changes_no_merge(distort, columns, shrink, monkeypatch):
    points = distort(np.random.default_rng(columns).normal(size=(400, columns)))
    model = lw.CURE(2, shrink=shrink, n_partitions=2, random_state=0)
    on_table = model.fit(points).tree_.linkage
    monkeypatch.setattr(merging, "_NARROW", 100)
    assert_array_equal(on_table, model.fit(points).tree_.linkage)


def test_too_few_distinct_rows_warn():
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(2\)"):
        assert_array_equal(lw.CURE(3).fit_predict([[0], [0], [5], [5], [0]]), [0, 0, 1, 1, 0])


def test_refusals():
    with pytest.raises(ValueError, match="sample_size=3 is less than n_clusters=5"):
        lw.CURE(5, sample_size=3).fit(POINTS)
    with pytest.raises(MemoryError, match="Lower sample_size"):
        lw.CURE(max_memory="100kB").fit(POINTS)
    with pytest.raises(ValueError, match="row 3090, column 1 is inf"):
        lw.CURE(sample_size=10).fit(np.vstack([POINTS, [[0, np.inf]]]))


@pytest.mark.parametrize("name", ["sipu_unbalance", "sipu_s1", "sipu_aggregation", "fcps_lsun"])
def test_public_sets(public_data, name):
    table = np.loadtxt(public_data / f"labelled/{name}.csv.gz", delimiter=",", skiprows=1)
    labels = lw.CURE(int(table[:, -1].max()), random_state=0).fit_predict(table[:, :-1])
    assert adjusted_rand_score(table[:, -1], labels) > 0.98


@pytest.mark.parametrize("offset", [0, 1e15])
def test_the_memory_budget_changes_no_bit(offset):
    points = np.random.default_rng(0).integers(3, size=(200, 9)) + offset
    free, bound = (lw.CURE(30, max_memory=size).fit(points) for size in (None, "300kB"))
    assert_array_equal(free.representatives_, bound.representatives_)
    assert_array_equal(free.tree_.linkage, bound.tree_.linkage)
