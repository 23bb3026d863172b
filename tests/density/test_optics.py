import numpy as np
import pytest
from estimator_contract import check_contract
from naive import density as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn import cluster
from sklearn.datasets import load_iris
from sklearn.neighbors import radius_neighbors_graph

import linkwood as lw


def assert_ordered(model, ordering, cores, reachability, predecessor):
    assert_array_equal(model.ordering_, ordering)
    assert_array_equal(model.predecessor_, predecessor)
    assert_allclose(model.core_distances_, cores, atol=1e-14)
    assert_allclose(model.reachability_, reachability, atol=1e-14)


def test_estimator_contract():
    check_contract(lw.OPTICS())


@pytest.mark.parametrize("d", [1, 2, 7, 80])
@pytest.mark.parametrize("share", [0.005, 0.1, None])
@pytest.mark.parametrize("min_samples", [2, 5, 40])
@pytest.mark.filterwarnings("ignore:All reachability values are inf")
def test_ordering_follows_the_definition(blobs, d, share, min_samples):
    X = blobs(1100, d)
    max_eps = np.inf if share is None else np.quantile(pdist(X), share)
    model = lw.OPTICS(min_samples=min_samples, max_eps=max_eps).fit(X)
    assert_ordered(model, *naive.optics(cdist(X, X), min_samples, max_eps))


@pytest.mark.parametrize("max_eps", [1, 2, np.inf])
def test_ties_go_to_the_first_row(max_eps):
    X = np.random.default_rng(0).integers(0, 20, (500, 2)).astype(float)
    expected = naive.optics(cdist(X, X), 4, max_eps)
    graph = radius_neighbors_graph(X, min(max_eps, 99), mode="distance")
    for data, metric in ((X, "euclidean"), (pdist(X), "precomputed"), (graph, "precomputed")):
        model = lw.OPTICS(min_samples=4, max_eps=max_eps, metric=metric).fit(data)
        assert_ordered(model, *expected)


@pytest.mark.parametrize(
    "settings",
    [{}, {"p": 1, "min_samples": 0.05}, {"cluster_method": "dbscan", "eps": 0.45, "max_eps": 1.05}],
)
def test_same_as_scikit_learn_where_rounding_decides_ties(settings):
    X = load_iris().data
    ours, theirs = lw.OPTICS(**settings).fit(X), cluster.OPTICS(**settings).fit(X)
    assert_ordered(
        ours, theirs.ordering_, theirs.core_distances_, theirs.reachability_, theirs.predecessor_
    )
    assert_array_equal(ours.labels_, theirs.labels_)


@pytest.mark.parametrize("xi", [0.0, 0.01, 0.05, 0.3])
@pytest.mark.parametrize("predecessor_correction", [True, False])
@pytest.mark.parametrize(("min_samples", "min_cluster_size"), [(2, None), (5, None), (9, 0.04)])
def test_valleys_are_those_of_scikit_learn(
    blobs, xi, predecessor_correction, min_samples, min_cluster_size
):
    settings = {
        "xi": xi,
        "predecessor_correction": predecessor_correction,
        "min_samples": min_samples,
        "min_cluster_size": min_cluster_size,
    }
    for X, max_eps in ((blobs(700), np.inf), (blobs(700), 0.4), (blobs(700).round(), np.inf)):
        model = lw.OPTICS(max_eps=max_eps, **settings).fit(X)
        with np.errstate(divide="ignore"):
            labels, valleys = cluster.cluster_optics_xi(
                reachability=model.reachability_,
                predecessor=model.predecessor_,
                ordering=model.ordering_,
                **settings,
            )
        assert_array_equal(model.cluster_hierarchy_, valleys.reshape(-1, 2))
        assert_array_equal(model.labels_, labels)


def test_equal_rows():
    model = lw.OPTICS(min_samples=3).fit(np.repeat([[0.0], [5.0]], 4, axis=0))
    assert_array_equal(model.reachability_, [np.inf, 0, 0, 0, 5, 0, 0, 0])
    assert_array_equal(model.labels_, np.repeat([0, 1], 4))


@pytest.mark.parametrize("scale", [2.0**-660, 2.0**-50, 2.0**660])
def test_any_units(blobs, scale):
    plain, scaled = lw.OPTICS().fit(blobs(300)), lw.OPTICS().fit(blobs(300) * scale)
    assert_array_equal(scaled.labels_, plain.labels_)
    assert_allclose(scaled.reachability_ / scale, plain.reachability_)


def test_an_unbounded_radius_extracts_one_cluster(blobs):
    assert not lw.OPTICS(cluster_method="dbscan").fit(blobs(50)).labels_.any()


def test_predict():
    X, new = np.array([[0.0], [1], [2], [10], [11], [12]]), [[2.4], [3], [6], [9.6]]
    by_radius = lw.OPTICS(min_samples=3, cluster_method="dbscan", eps=1.5).fit(X)
    assert_array_equal(by_radius.predict(new), [0, -1, -1, 1])
    assert_array_equal(lw.OPTICS(min_samples=3).fit(X).predict(new), [0, 0, -1, 1])


def test_the_ordering_is_cached(blobs, tmp_path):
    stages = []
    model = lw.OPTICS(memory=str(tmp_path), progress=lambda stage, _: stages.append(stage))
    model.fit(blobs(100))
    assert "Ordering rows" in stages
    stages.clear()
    labels = model.set_params(xi=0.2).fit_predict(blobs(100))
    assert not stages
    assert_array_equal(labels, lw.OPTICS(xi=0.2).fit_predict(blobs(100)))


def test_real_places(places):
    X = places[::6]
    assert_ordered(lw.OPTICS().fit(X), *naive.optics(cdist(X, X), 5))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"max_eps": 0}, "'max_eps' parameter"),
        ({"eps": -1}, "'eps' parameter"),
        ({"min_samples": 0}, "'min_samples' parameter"),
        ({"min_samples": 21}, "min_samples=21 is more than the number of rows"),
        ({"min_cluster_size": 21}, "min_cluster_size=21 is more"),
        ({"cluster_method": "dbscan", "eps": 2, "max_eps": 1}, "more than max_eps=1"),
    ],
)
def test_bad_settings_are_named(blobs, settings, words):
    with pytest.raises(ValueError, match=words):
        lw.OPTICS(**settings).fit(blobs(20))


def test_automatic_steepness_gives_what_that_steepness_gives():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 2)) + 9 * np.arange(3).repeat(300)[:, None]
    model = lw.OPTICS(min_samples=30, min_cluster_size=60, xi="auto").fit(X)
    assert model.n_clusters_ == 3
    given = lw.OPTICS(min_samples=30, min_cluster_size=60, xi=model.xi_).fit(X)
    assert_array_equal(model.labels_, given.labels_)
