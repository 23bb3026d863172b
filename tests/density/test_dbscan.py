import json
import pickle

import numpy as np
import pandas as pd
import pytest
from estimator_contract import check_contract
from naive import density as naive
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph, radius_neighbors_graph

import linkwood as lw
from linkwood.evaluate.gallery import gallery_data

STEPS = np.array([[0.0], [1], [2], [10], [11], [12]])


def assert_as_scikit_learn(X, sample_weight=None, **settings):
    ours = lw.DBSCAN(**settings).fit(X, sample_weight=sample_weight)
    theirs = cluster.DBSCAN(**settings).fit(X, sample_weight=sample_weight)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_array_equal(ours.core_sample_indices_, theirs.core_sample_indices_)
    return ours, theirs


def radius_for(distances, share):
    """A radius that lies between two distances, where rounding cannot matter."""
    values = np.unique(distances.round(9))
    return values[int(share * len(values)) :][:2].mean()


def test_estimator_contract():
    check_contract(lw.DBSCAN())


@pytest.mark.parametrize("d", [1, 2, 5, 10, 80])
@pytest.mark.parametrize("share", [0.002, 0.02, 0.2, 0.999])
def test_labels_and_roles_follow_the_definition(blobs, d, share):
    X = blobs(1100, d)
    eps = np.quantile(pdist(X), share)
    for min_samples in (1, 5, 60):
        model = lw.DBSCAN(eps, min_samples=min_samples).fit(X)
        labels, is_core = naive.dbscan(cdist(X, X), eps, min_samples)
        assert_array_equal(model.labels_, labels)
        assert_array_equal(model.roles_ == "core", is_core)
        assert_array_equal(model.roles_ == "noise", labels < 0)
        assert_array_equal(model.roles_ == "border", ~is_core & (labels >= 0))


@pytest.mark.parametrize("n", [1, 2, 7, 16, 17, 128, 129, 1025])
@pytest.mark.parametrize("eps", [1, 2, 5])
def test_equal_rows_and_distances_on_the_edge(n, eps):
    X = np.random.default_rng(n).integers(0, 2 + int(1.2 * eps * n**0.5), (n, 2)).astype(float)
    assert_array_equal(
        lw.DBSCAN(eps, min_samples=4).fit(X).labels_, naive.dbscan(cdist(X, X), eps, 4)[0]
    )


@pytest.mark.parametrize("n_jobs", [1, 8])
@pytest.mark.parametrize(("d", "eps"), [(2, 0.03), (2, 0.15), (5, 0.5)])
def test_many_rows_on_any_threads(blobs, d, eps, n_jobs):
    ours, theirs = assert_as_scikit_learn(blobs(20_000, d), eps=eps, n_jobs=n_jobs)
    assert_array_equal(ours.components_, theirs.components_)


@pytest.mark.parametrize("metric", ["cosine", "chebyshev", "haversine", "braycurtis"])
def test_other_metrics(blobs, metric):
    X = blobs(500) / 12 if metric == "haversine" else blobs(500, 4) + 5
    assert_as_scikit_learn(X, eps=radius_for(lw.pdist(X, metric), 0.02), metric=metric)


def test_sparse_rows(blobs):
    X = np.maximum(blobs(600, 12), 0)
    ours, theirs = assert_as_scikit_learn(sparse.csr_array(X), eps=radius_for(pdist(X), 0.03))
    assert (ours.components_ != theirs.components_).nnz == 0
    assert_array_equal(ours.predict(X), lw.DBSCAN(ours.eps).fit(X).predict(X))


def test_mixed_columns():
    table = pd.DataFrame({"size": [1, 2, np.nan, 50, 51, 52, 99], "kind": list("aaabbbc")})
    model = lw.DBSCAN(0.1, min_samples=3, metric="gower", missing="pairwise").fit(table)
    assert_array_equal(model.labels_, [0, 0, 0, 1, 1, 1, -1])
    assert_array_equal(model.predict(table[4:]), [1, 1, -1])


def test_precomputed_distances(blobs):
    X, new = blobs(700), blobs(700)[::7] + 0.1
    expected = lw.DBSCAN(0.3).fit(X)
    near = cdist(new, X)
    for matrix, across in (
        (squareform(pdist(X)), near),
        (pdist(X), near),
        (radius_neighbors_graph(X, 0.4, mode="distance"), sparse.coo_array(near * (near < 0.4))),
    ):
        model = lw.DBSCAN(0.3, metric="precomputed").fit(matrix)
        assert_array_equal(model.labels_, expected.labels_)
        assert_array_equal(model.predict(across), expected.predict(new))


def test_a_graph_that_leads_one_way_and_stores_zeros(blobs):
    graph = kneighbors_graph(blobs(400).round(1), 4, mode="distance")
    assert (graph.data == 0).any()
    assert_as_scikit_learn(graph, eps=0.45, min_samples=4, metric="precomputed")


@pytest.mark.parametrize("least", [0, -2])
def test_weights(blobs, least):
    weights = np.random.default_rng(1).integers(least, 5, 900) / 2
    assert_as_scikit_learn(blobs(900), weights, eps=0.3)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1.7e9), (1e200, 0), (1e-200, 0)])
def test_any_units(scale, offset):
    model = lw.DBSCAN(1.5 * scale, min_samples=2).fit(STEPS * scale + offset)
    assert_array_equal(model.labels_, [0, 0, 0, 1, 1, 1])
    assert_array_equal(model.predict(np.array([[3.0], [6]]) * scale + offset), [0, -1])


def test_new_rows_take_the_nearest_core_row_within_eps():
    X = STEPS.copy()
    model = lw.DBSCAN(1.5, min_samples=3).fit(X)
    X[:] = 0
    model = pickle.loads(pickle.dumps(model))
    assert_array_equal(model.predict([[2.4], [3], [6], [9.6], [2.5]]), [0, -1, -1, 1, 0])


@pytest.mark.parametrize("d", [3, 80])
def test_predict_on_many_rows(blobs, d):
    X, new = np.split(blobs(1500, d), [1100])
    model = lw.DBSCAN(np.quantile(pdist(X), 0.02)).fit(X)
    distances = cdist(new, model.components_)
    nearest = model.labels_[model.core_sample_indices_][distances.argmin(axis=1)]
    expected = np.where(distances.min(axis=1) <= model.eps, nearest, -1)
    assert_array_equal(model.predict(new), expected)


def test_automatic_radius_parts_clusters_from_noise_in_any_units():
    rng = np.random.default_rng(0)
    squares = rng.random((3, 400, 2)) + 5 * np.arange(3)[:, None, None]
    X = np.concatenate([*squares, rng.uniform(-10, 20, (60, 2)), [[1e9, 0]]])
    model = lw.DBSCAN("auto").fit(X)
    assert_array_equal(model.labels_[:1200], np.arange(3).repeat(400))
    assert (model.labels_[1200:] == -1).mean() > 0.9
    assert_array_equal(lw.DBSCAN(model.eps_).fit(X).labels_, model.labels_)
    assert lw.DBSCAN("auto").fit(X * 1e-200).eps_ * 1e200 == pytest.approx(model.eps_)


@pytest.mark.parametrize("shape", ["rings", "moons"])
def test_automatic_radius_keeps_thin_shapes_whole(shape):
    X, truth = gallery_data()[shape]
    labels = lw.DBSCAN("auto").fit_predict(X)
    assert_array_equal(labels[labels >= 0], truth[labels >= 0])
    assert (labels < 0).mean() < 0.02


@pytest.mark.parametrize(("columns", "min_samples"), [(2, 1), (2, 5), (70, 5), (2, 501)])
def test_automatic_radius_gives_what_that_radius_gives(blobs, columns, min_samples):
    X = blobs(500, columns).round(1)
    model = lw.DBSCAN("auto", min_samples=min_samples).fit(X)
    given = lw.DBSCAN(model.eps_, min_samples=min_samples).fit(X)
    assert_array_equal(model.labels_, given.labels_)
    assert_array_equal(model.roles_, given.roles_)


def test_automatic_radius_builds_no_bridges_of_noise(labelled):
    X, truth = labelled("chameleon_t4_8k")
    assert adjusted_rand_score(truth, lw.DBSCAN("auto").fit_predict(X)) > 0.9


def test_later_predictions_may_need_another_scale(blobs):
    X = blobs(600, 9)
    model = lw.DBSCAN(2.5).fit(X)
    first = model.predict(X)
    assert_array_equal(model.predict(np.vstack([X, np.full(9, 1e300)])), [*first, -1])
    assert_array_equal(model.predict(X[:7]), first[:7])


def test_automatic_radius_on_equal_rows():
    model = lw.DBSCAN("auto").fit(np.repeat([[0.0], [3.0]], 6, axis=0))
    assert model.eps_ > 0
    assert_array_equal(model.labels_, np.repeat([0, 1], 6))


def test_same_as_r(public_data, labelled):
    reference = json.loads((public_data / "r" / "chameleon_t4_8k_dbscan.json").read_text())
    model = lw.DBSCAN(reference["eps"], min_samples=reference["minPts"])
    model.fit(labelled("chameleon_t4_8k")[0])
    assert_array_equal(model.roles_ == "core", reference["is_core"])
    assert_array_equal(model.labels_ + 1, reference["labels"])


@pytest.mark.parametrize("eps", [5, 50, 500])
def test_real_places(places, eps):
    assert_as_scikit_learn(places, eps=eps)


@pytest.mark.parametrize(
    ("settings", "X", "weights", "words"),
    [
        ({"eps": 0}, STEPS, None, "'eps' parameter"),
        ({"eps": np.nan}, STEPS, None, "'eps' parameter"),
        ({"min_samples": 0}, STEPS, None, "'min_samples' parameter"),
        ({"eps": "auto"}, STEPS, np.ones(6), "with sample_weight, give eps"),
        ({}, STEPS, np.ones(5), "there are 6 rows"),
        ({}, [[0, 1], [2, np.nan]], None, "row 1, column 1"),
        ({"metric": "precomputed"}, sparse.csr_array([[0, -1], [1, 0]]), None, "row 0, column 1"),
        ({"metric": "precomputed"}, sparse.csr_array([[0, 1, 1]]), None, "square"),
    ],
)
def test_bad_input_is_named(settings, X, weights, words):
    with pytest.raises(ValueError, match=words):
        lw.DBSCAN(**settings).fit(X, sample_weight=weights)


def test_rows_just_beyond_eps_do_not_hide_neighbours():
    """In many dimensions a rough screen comes first, and cannot tell these distances apart."""
    rng = np.random.default_rng(0)
    spokes = rng.normal(size=(4, 300, 80))
    lengths = np.where(np.arange(300) < np.array([[0], [3], [4], [9]]), 1 - 1e-9, 1 + 1e-9)
    spokes *= (lengths / np.linalg.norm(spokes, axis=2))[:, :, None]
    hubs = 0.3 * rng.normal(size=(4, 80))
    X = rng.permutation(np.concatenate([hubs, *(spokes + hubs[:, None])]))
    labels, is_core = naive.dbscan(cdist(X, X), 1, 5)
    assert is_core.sum() == 2
    assert_array_equal(lw.DBSCAN(1).fit_predict(X), labels)


@pytest.mark.parametrize("n_jobs", [1, 8])
@pytest.mark.parametrize("eps", [0.5, 1.1, 1.5, 2.1])
@pytest.mark.parametrize("n", [1500, 3000])
def test_binary_rows_in_the_tree_and_on_the_screen(n, eps, n_jobs):
    X = (np.random.default_rng(n).random((n, 20)) < 0.15) * 1.0
    for min_samples in (2, 12, 150):
        model = lw.DBSCAN(eps, min_samples=min_samples, n_jobs=n_jobs).fit(X)
        assert_array_equal(model.labels_, naive.dbscan(cdist(X, X), eps, min_samples)[0])


@pytest.mark.parametrize("columns", [2, 12])
def test_of_equally_near_core_rows_the_first_is_taken(columns):
    rng = np.random.default_rng(0)
    X, new = np.zeros((2, 1500, columns))
    X[:, :2], new[:, :2] = rng.integers(4, size=(1500, 2)), rng.integers(7, size=(1500, 2)) / 2
    model = lw.DBSCAN(0.8).fit(X)
    assert model.n_clusters_ == 16
    assert_array_equal(model.predict(new), model.labels_[cdist(new, X).argmin(axis=1)])
