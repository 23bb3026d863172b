"""Every engine against the definitions on small inputs, and against SciPy on large ones."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from naive import linkage as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import linkwood as lw
from linkwood.hierarchy import choice
from linkwood.hierarchy.agglomerative import clusters_below
from linkwood.hierarchy.engines import centroids, medians, members
from linkwood.hierarchy.engines.indexed import merge_on_tree_in_order

CLASSIC = ["single", "complete", "average", "weighted", "ward", "centroid", "median"]

ROUTES = [
    *(("prim", "single", metric) for metric in ("euclidean", "chebyshev", "precomputed")),
    *(("matrix", method, "euclidean") for method in [*CLASSIC, "ward.D", "ess", "flexible"]),
    *(("matrix", "pairwise-median", metric) for metric in ("euclidean", "cityblock")),
    *(("matrix", "midpoint", metric) for metric in ("cityblock", "cosine", "canberra")),
    *(("queue", method, "euclidean") for method in ("ward", "centroid", "median")),
    *(("queue on screen", method, "euclidean") for method in ("ward", "centroid", "median")),
    *(("stored", method, "cityblock") for method in ("complete", "average", "weighted")),
    ("stored", "pairwise-median", "euclidean"),
    *(("tree", method, "euclidean") for method in ("single", "complete", "average", "weighted")),
    *((engine, method, "euclidean") for engine in ("tree", "screen") for method in ("ward", "ess")),
    *(("screen", method, "euclidean") for method in ("single", "average")),
    *(("screen", method, "cosine") for method in ("average", "weighted", "ward.D")),
    *(("tree", method, "sqeuclidean") for method in ("average", "weighted")),
    *(
        ("tree", method, "precomputed")
        for method in ("single", "complete", "average", "ward", "ess")
    ),
    *(("no matrix", method, "euclidean") for method in ("complete", "average", "weighted")),
    *(("no matrix", method, "precomputed") for method in ("ward", "ward.D")),
]


@st.composite
def tables(draw):
    """Continuous, tied or repeated rows, none of them zero."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, columns = draw(st.sampled_from([1, 2, 3, 9, 30, 45])), draw(st.sampled_from([1, 2, 5, 9]))
    match draw(st.sampled_from(["continuous", "tied", "repeated", "skewed"])):
        case "continuous":
            return rng.normal(size=(n, columns))
        case "tied":
            return rng.integers(1, 5, (n, columns)).astype(float)
        case "repeated":
            return rng.normal(size=(n // 3 + 1, columns))[rng.integers(n // 3 + 1, size=n)]
        case "skewed":
            return rng.lognormal(0, 2, (n, columns))


@pytest.mark.parametrize(("engine", "method", "metric"), ROUTES)
@settings(max_examples=16)
@given(X=tables())
def test_each_merge_is_of_a_closest_pair(on_engine, engine, method, metric, X):
    if metric == "precomputed":
        X = squareform(pdist(X, "cityblock"))
    if (method, metric) == ("midpoint", "cosine"):
        X = abs(X)  # opposite rows have no mean direction
    tree = on_engine(engine, lw.agglomerate, X, method, metric)
    naive.assert_greedy(tree.linkage, X, method, metric)

    for height in [0, *tree.linkage[len(X) // 2 :: 7, 2]]:
        labels = on_engine(engine, clusters_below, X, height, method, metric)
        assert_array_equal(labels, tree.cut(height=height))


@pytest.mark.parametrize("engine", ["matrix", "tree", "screen", "no matrix"])
@pytest.mark.parametrize(
    ("method", "update"), [("complete", np.maximum), ("weighted", lambda a, b: (a + b) / 2)]
)
@pytest.mark.parametrize(("values", "columns"), [(3, 3), (25, 2), (4, 7), (2, 12)])
def test_ties_go_to_the_lowest_rows(on_engine, engine, method, update, values, columns):
    X = np.random.default_rng(values).integers(values, size=(300, columns))
    for metric in ("precomputed",) if engine == "no matrix" else ("precomputed", "euclidean"):
        D = squareform(pdist(X, "cityblock" if metric == "precomputed" else metric))
        Z = on_engine(engine, lw.linkage, D if metric == "precomputed" else X, method, metric)
        assert_array_equal(Z, naive.by_updates(D, update))


@pytest.mark.parametrize("engine", ["matrix", "queue", "tree", "screen"])
def test_ward_breaks_the_ties_of_an_even_line_by_rows(on_engine, engine):
    X = np.random.default_rng(0).permutation(64)[:, None] * 1.0
    first = on_engine(engine, lw.linkage, X, "ward")
    expected = naive.linkage(X, "ward")
    assert_array_equal(first[first[:, 2] == 1], expected[expected[:, 2] == 1])


@pytest.mark.parametrize("in_kernel", [1, 12])
def test_large_medians_are_computed_outside_the_kernel(monkeypatch, in_kernel):
    X = np.random.default_rng(0).normal(size=(90, 6))
    monkeypatch.setattr(medians, "_MOST_WORK_IN_KERNEL", 10 * in_kernel)
    assert_allclose(lw.linkage(X, "pairwise-median"), naive.linkage(X, "pairwise-median"))


@pytest.mark.parametrize("kind", ["shells", "tied"])
def test_medians_from_tiles_and_samples_are_those_of_all_pairs(monkeypatch, kind):
    X = hub(900, 6) if kind == "shells" else np.round(blobs(900, 6))
    Z = lw.linkage(X, "pairwise-median")
    monkeypatch.setattr(medians, "_MOST_WORK_IN_KERNEL", 100)
    assert_array_equal(Z, lw.linkage(X, "pairwise-median"))


def blobs(n, columns, seed=0):
    rng = np.random.default_rng(seed)
    return (
        rng.normal(size=(n, columns)) + 4 * rng.normal(size=(8, columns))[rng.integers(8, size=n)]
    )


def hub(n, columns):
    """Rows near the middle are everyone's nearest."""
    rng = np.random.default_rng(1)
    return rng.normal(size=(n, columns)) * rng.uniform(0.05, 1, (n, 1))


def far_apart(n, columns):
    X = np.random.default_rng(2).normal(size=(n, columns))
    X[::2] += 1e9
    return X


LARGE = {
    "few columns": lambda: blobs(3200, 2),
    "some columns": lambda: np.random.default_rng(0).normal(size=(3200, 14)),
    "many columns": lambda: blobs(2600, 99),
    "hub": lambda: hub(2600, 70),
    "far apart": lambda: far_apart(3200, 3),
    "far apart in many columns": lambda: far_apart(2600, 66),
    "growing gaps": lambda: (np.arange(3200.0) ** 1.5)[:, None],
}


@pytest.mark.parametrize("method", CLASSIC)
@pytest.mark.parametrize("kind", LARGE)
def test_large_inputs_give_scipys_matrix(monkeypatch, kind, method):
    X = LARGE[kind]()
    monkeypatch.setattr(choice, "MOST_ROWS_BEFORE_SHORTLISTS", 1000)
    assert_allclose(lw.linkage(X, method), hierarchy.linkage(X, method), rtol=1e-9)


@pytest.mark.parametrize("columns", [3, 70])
def test_a_remote_column_is_moved_without_changing_a_bit(columns):
    X = blobs(2600, columns)
    X[:, 0] = 128 * (X[:, 0] > 0)
    remote = X + 2.0**59 * (np.arange(columns) == 0)
    assert abs(centroids._near_origin(remote)).max() <= 128
    assert_array_equal(lw.linkage(remote, "ward"), lw.linkage(X, "ward"))


@pytest.mark.parametrize("method", CLASSIC)
def test_large_matrices_give_scipys_matrix_and_stay_as_they_were(method):
    y = pdist(blobs(1500, 6), "cityblock")
    before, expected = y.copy(), hierarchy.linkage(y, method)
    assert_allclose(lw.linkage(y, method), expected, rtol=1e-10)
    assert_allclose(lw.linkage(squareform(y), method, "precomputed"), expected, rtol=1e-10)
    assert_array_equal(y, before)


@pytest.mark.parametrize(
    ("method", "metric"),
    [("average", "cosine"), ("weighted", "correlation"), ("single", "cityblock")],
)
@pytest.mark.parametrize("X", [blobs(3100, 4), hub(2600, 66) + 0.2], ids=["narrow", "wide"])
def test_other_metrics_give_scipys_matrix(X, method, metric):
    expected = hierarchy.linkage(X, method, metric)
    assert_allclose(lw.linkage(X, method, metric), expected, rtol=1e-9, atol=1e-14)


@pytest.mark.parametrize("method", ["complete", "average", "weighted", "centroid"])
@pytest.mark.parametrize("X", [blobs(1500, 5), hub(500, 80)], ids=["blobs", "hub"])
def test_a_small_memory_budget_gives_the_same_tree(X, method):
    Z = lw.linkage(X, method, max_memory="40kB")
    assert_allclose(Z, hierarchy.linkage(X, method), rtol=1e-10)


@pytest.mark.parametrize("method", ["complete", "average", "weighted"])
def test_giant_clusters_are_not_read_again_for_each_cost(monkeypatch, method):
    def counted(job, pairs, mass, profiles, rows, last):
        parts.append(len(set(profiles.of_row[rows]) - {-1}))
        return renew_profile(job, pairs, mass, profiles, rows, last)

    X, parts, renew_profile = hub(900, 60), [], members.renew_profile
    X[:, 0] += 2.5 * (np.arange(900) % 3)  # three hubs, which meet while they still grow
    monkeypatch.setattr(members, "renew_profile", counted)
    Z = lw.linkage(X, method, max_memory="4kB")
    assert_allclose(Z, hierarchy.linkage(X, method), rtol=1e-10)
    assert max(parts) > 1


def test_an_early_stop_hands_the_queue_only_clusters_that_are_in_the_tree(monkeypatch):
    class SoonThin(centroids.Rounds):
        def search(self, search):
            super().search(search)
            self.searches = getattr(self, "searches", 0) + 1

        def merge(self):
            goes_on = super().merge()
            self.thin_rounds = getattr(self, "searches", 0)
            return goes_on

    def watched(job, clusters, names, finder):
        present = np.flatnonzero(~np.isnan(clusters.sites.marks[:, 0]))
        handed_over.append(np.isin(present, finder.tree.site_at).all())
        merge_on_tree_in_order(job, clusters, names, finder)

    handed_over = []
    monkeypatch.setattr(centroids, "Rounds", SoonThin)
    monkeypatch.setattr(centroids, "merge_on_tree_in_order", watched)
    X = np.vstack([blobs(1500, 2), 1e6 * blobs(2000, 2)])
    expected = lw.Tree(hierarchy.linkage(X, "ward")).cut(height=30)
    assert_array_equal(clusters_below(X, 30, "ward"), expected)
    assert handed_over == [True]


@pytest.mark.parametrize("method", ["single", "average", "ward"])
def test_rows_that_are_all_equally_far_apart(method):
    Z = lw.linkage(np.eye(450) * 3, method)
    assert hierarchy.is_valid_linkage(Z)
    assert_allclose(Z[:, 2], 18**0.5, rtol=1e-12)


@pytest.mark.parametrize("method", ["single", "average", "ward"])
@pytest.mark.parametrize("columns", [2, 70])
def test_threads_change_no_bit(method, columns):
    X = np.round(blobs(6000, columns), 1)
    one = lw.linkage(X, method, n_jobs=1)
    for n_jobs in (2, 5):
        assert_array_equal(lw.linkage(X, method, n_jobs=n_jobs), one)


@pytest.mark.parametrize("method", ["single", "average", "ward", "centroid"])
@pytest.mark.parametrize("columns", [2, 70])
@pytest.mark.parametrize("scale", [2.0**660, 2.0**-660])
def test_extreme_scales_scale_the_heights(method, columns, scale):
    X = blobs(3100 if columns == 2 else 1300, columns)
    assert_allclose(lw.linkage(X * scale, method), lw.linkage(X, method) * [1, 1, scale, 1], 1e-12)


@pytest.mark.parametrize("method", ["single", "average", "ward"])
@pytest.mark.parametrize("columns", [2, 70])
def test_a_far_outlier_leaves_the_other_merges_as_they_were(method, columns):
    X = blobs(3100 if columns == 2 else 1300, columns)
    with_outlier = lw.linkage(np.vstack([X, np.full(columns, 1e200)]), method)
    assert_allclose(with_outlier[:-1, 2:], lw.linkage(X, method)[:, 2:], rtol=1e-10)
