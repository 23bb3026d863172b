import numpy as np
import pytest
from estimator_contract import check_contract, same_partition
from naive import density as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import linkwood as lw
from linkwood.density import climbing


def test_estimator_contract():
    check_contract(lw.DENCLUE())


@pytest.mark.parametrize(("d", "bandwidth"), [(1, 0.3), (2, 0.5), (10, 1.5), (70, 4)])
def test_densities_and_attractors_follow_the_definition(blobs, d, bandwidth):
    X = blobs(200, d)
    model = lw.DENCLUE(bandwidth).fit(X)
    assert_allclose(model.density_, naive.gaussian_density(X, X, bandwidth), rtol=1e-6)
    peaks = naive.gaussian_density(model.attractors_, X, bandwidth)
    assert_allclose(model.attractor_densities_, peaks, rtol=1e-5)
    to_attractors = cdist(naive.attractors(X, bandwidth), model.attractors_)
    assert to_attractors.min(axis=1).max() < 0.02 * bandwidth
    assert_array_equal(model.labels_, model.attractor_labels_[to_attractors.argmin(axis=1)])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("min_density", [0.0005, 0.002, 0.007, 0.02, 0.05])
def test_dense_paths_join_attractors(blobs, seed, min_density):
    X = blobs(200, seed=seed)
    labels = lw.DENCLUE(0.4, min_density=min_density).fit_predict(X)
    assert same_partition(labels, naive.denclue(X, 0.4, min_density))


def test_a_pass_is_judged_between_rows_too():
    X, middle = np.repeat([[0.0], [4.0]], 5, axis=0), np.exp(-2) / np.sqrt(2 * np.pi)
    assert lw.DENCLUE(1, min_density=0.99 * middle).fit(X).n_clusters_ == 1
    assert lw.DENCLUE(1, min_density=1.01 * middle).fit(X).n_clusters_ == 2


@pytest.mark.parametrize(("name", "count"), [("s1", 15), ("a1", 20), ("unbalance", 8)])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-200, 0), (1e200, 0), (1e-3, 1e9)])
def test_the_defaults_find_known_clusters_in_any_units(labelled, name, count, scale, offset):
    X, truth = labelled(f"sipu_{name}")
    model = lw.DENCLUE().fit(X * scale + offset)
    assert model.n_clusters_ == count
    assert adjusted_rand_score(truth, model.labels_) > 0.95


@pytest.mark.parametrize("min_density", [0.01, 0.1, 0.3])
def test_rings(labelled, min_density):
    X, truth = labelled("fcps_chainlink")
    assert same_partition(lw.DENCLUE(min_density=min_density).fit_predict(X), truth)


def test_a_far_row_is_noise_and_leaves_the_bandwidth_alone(blobs):
    plain, spoilt = lw.DENCLUE().fit(blobs(500)), lw.DENCLUE().fit([*blobs(500), [1e9, 0]])
    assert spoilt.bandwidth_ == pytest.approx(plain.bandwidth_, rel=0.1)
    assert spoilt.labels_[-1] == -1


def test_equal_rows():
    assert not lw.DENCLUE().fit_predict(np.ones((9, 2))).any()
    truth = np.arange(3).repeat(40)
    assert_array_equal(lw.DENCLUE().fit_predict(10.0 * truth[:, None]), truth)


def test_shared_trails_change_few_labels_and_do_not_depend_on_threads(blobs, monkeypatch):
    X = blobs(4000)
    alone = lw.DENCLUE(0.25).fit_predict(X)
    monkeypatch.setattr(climbing, "_MOST_FINE_CLIMBS", 0)
    one, other = (lw.DENCLUE(0.25, n_jobs=n_jobs).fit_predict(X) for n_jobs in (1, 4))
    assert_array_equal(one, other)
    assert adjusted_rand_score(alone, one) > 0.998


def test_new_rows_climb(blobs):
    X = blobs(400)
    model = lw.DENCLUE(0.4, min_density=0.01).fit(X)
    assert_array_equal(model.predict(X), model.labels_)
    assert_array_equal(model.predict(model.attractors_ + 0.01), model.attractor_labels_)
    assert_array_equal(model.predict([[1e3, 0]]), [-1])


def test_real_places(places):
    model = lw.DENCLUE().fit(places)
    _, first, equal = np.unique(places, axis=0, return_index=True, return_inverse=True)
    assert_array_equal(model.labels_, model.labels_[first][equal])
    assert model.n_clusters_ > 10
    assert (model.labels_ == -1).mean() < 0.05


@pytest.mark.parametrize(
    ("settings", "X", "words"),
    [
        ({"bandwidth": 0}, [[0], [1]], "'bandwidth' parameter"),
        ({"min_density": -1}, [[0], [1]], "'min_density' parameter"),
        ({"bandwidth": 1e-300}, [[0], [1]], "out of all proportion"),
        ({}, [[0], [np.nan]], "row 1, column 0 is NaN"),
    ],
)
def test_bad_input_is_named(settings, X, words):
    with pytest.raises(ValueError, match=words):
        lw.DENCLUE(**settings).fit(X)
