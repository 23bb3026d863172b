import numpy as np
import pytest
from naive import linkage as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import ward_tree
from sklearn.neighbors import kneighbors_graph

import linkwood as lw
from linkwood.hierarchy.agglomerative import clusters_below
from linkwood.hierarchy.methods import METHODS


def test_the_linkage_is_over_all_pairs_not_only_the_edges():
    X, path = [[0], [10], [21], [33], [46]], sparse.eye_array(5, k=1)
    expected = [[0, 1, 10, 2], [2, 3, 12, 2], [4, 6, 25, 3], [5, 7, 46, 5]]
    assert_array_equal(lw.linkage(X, "complete", connectivity=path), expected)
    assert_array_equal(lw.linkage(X, "complete", connectivity=path.T.toarray()), expected)
    assert_array_equal(lw.linkage(X, "complete", connectivity=lambda data: path), expected)


@pytest.mark.parametrize(
    ("method", "metric"),
    [
        *((method, "euclidean") for method in METHODS),
        *((method, "precomputed") for method in ("ward", "centroid", "median")),
        ("average", "cosine"),
        ("midpoint", "cityblock"),
    ],
)
@pytest.mark.parametrize(("density", "columns"), [(0.02, 3), (0.1, 3), (0.1, 70), (1, 3)])
def test_only_adjacent_clusters_merge(method, metric, density, columns):
    rng = np.random.default_rng(3)
    X, graph = rng.normal(size=(30, columns)), rng.random((30, 30)) < density
    X = squareform(pdist(X)) if metric == "precomputed" else X
    tree = lw.agglomerate(X, method, metric, connectivity=graph)
    assert_allclose(tree.linkage, naive.linkage(X, method, metric, adjacent=graph | graph.T))
    height = np.sort(tree.linkage[:, 2])[12]
    labels = clusters_below(X, height, method, metric, connectivity=graph)
    assert_array_equal(labels, tree.cut(height=height))


def test_ties_go_to_the_lowest_rows():
    rng = np.random.default_rng(0)
    X, graph = rng.integers(3, size=(40, 2)), rng.random((40, 40)) < 0.1
    expected = naive.linkage(X, "complete", adjacent=graph | graph.T)
    assert_array_equal(lw.linkage(X, "complete", connectivity=graph), expected)


def test_ward_gives_scikit_learns_tree():
    X = np.random.default_rng(0).normal(size=(2000, 3))
    graph = kneighbors_graph(X, 10)
    children, *_, distances = ward_tree(X, connectivity=graph, return_distance=True)
    Z = lw.linkage(X, "ward", connectivity=graph)
    assert_array_equal(Z[:, :2], np.sort(children))
    assert_allclose(Z[:, 2], distances)


def test_an_objective_on_a_graph():
    X, path = np.random.default_rng(0).normal(size=(20, 2)), sparse.eye_array(20, k=1)
    tree = lw.agglomerate(
        X, connectivity=path, objective=lambda rows: len(rows) * rows.var(0).sum()
    )
    assert_allclose(tree.linkage, lw.linkage(X, "ward", connectivity=path))


def test_components_join_last_at_infinity():
    graph = sparse.coo_array(([1, 1], ([0, 1], [2, 3])), shape=(5, 5))
    tree = lw.agglomerate([[0], [1], [4], [9], [2]], "average", connectivity=graph)
    assert_array_equal(tree.linkage[:, 2], [4, 8, np.inf, np.inf])
    assert_array_equal(tree.cut(height=np.inf), [0, 1, 0, 1, 2])
    with pytest.warns(UserWarning, match="3 separate components"):
        tree.cut(k=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"connectivity": np.ones((2, 2))}, r"shape \(2, 2\), but there are 3 rows"),
        ({"connectivity": np.diag([np.nan, 1], 1)}, r"NaN for pair \(0, 1\)"),
        ({"connectivity": np.ones((3, 3)), "sample_weight": [1, 0, 1]}, "above 0.*row 1"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        lw.agglomerate([[0], [1], [5]], **options)
