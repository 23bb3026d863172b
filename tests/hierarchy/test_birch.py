import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
from estimator_contract import check_contract, same_partition
from naive import birch as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import adjusted_rand_score

import linkwood as lw

BLOBS, TRUTH = make_blobs(4000, centers=[[0, 0, 0], [12, 0, 0], [0, 12, 0]], random_state=0)


def test_estimator_checks():
    check_contract(lw.Birch())


@pytest.mark.parametrize(("branching", "columns"), [(2, 2), (3, 1), (8, 3), (20, 9)])
def test_leaves_are_those_of_the_definition(branching, columns):
    points, threshold = (
        np.random.default_rng(branching).normal(size=(250, columns)),
        columns**2 / 50,
    )
    model = lw.Birch(None, threshold=threshold, branching_factor=branching).fit(points)
    leaves = [points[rows] for rows in naive.leaves(points, threshold, branching)]
    assert branching < len(leaves) < len(points)
    assert_array_equal(model.subcluster_sizes_, [len(leaf) for leaf in leaves])
    assert_allclose(model.subcluster_centers_, [leaf.mean(axis=0) for leaf in leaves], atol=1e-12)
    assert_allclose(model.subcluster_radii_, [naive.radius(leaf) for leaf in leaves], atol=1e-12)


def test_a_given_threshold_gives_scikit_learns_subclusters():
    settings = {"n_clusters": None, "threshold": 0.4, "branching_factor": 12}
    ours, theirs = lw.Birch(**settings).fit(BLOBS), sklearn.cluster.Birch(**settings).fit(BLOBS)
    assert same_partition(ours.labels_, theirs.labels_)
    assert_allclose(*(np.sort(model.transform(BLOBS[:9])) for model in (ours, theirs)), atol=1e-6)
    assert ours.threshold_ == 0.4


@pytest.mark.parametrize("drift", [0, 0.1])
@pytest.mark.parametrize(("most", "columns"), [(1, 2), (7, 2), (300, 2), (300, 60)])
def test_rebuilds_bound_the_leaves_and_lose_nothing(most, columns, drift):
    points = np.random.default_rng(0).normal(size=(5000, columns))
    points[:, 0] += drift * np.arange(-2500, 2500)  # which leaves old nodes ever emptier
    model = lw.Birch(1, max_leaves=most, branching_factor=10).fit(points)
    sizes, centres = model.subcluster_sizes_, model.subcluster_centers_
    assert most / 4 <= len(sizes) <= most
    assert sizes.sum() == len(points)
    assert np.count_nonzero(model._summary.nodes.filled) <= most / 2 + 1
    assert model.subcluster_radii_.max() <= model.threshold_ * (1 + 1e-12)
    assert_allclose(sizes @ centres, points.sum(axis=0), atol=1e-8)
    squares = model.subcluster_radii_**2 + (centres**2).sum(axis=1)
    assert_allclose(sizes @ squares, (points**2).sum())


def test_batches_give_the_result_of_one_fit():
    whole, streamed = lw.Birch(max_leaves=200).fit(BLOBS), lw.Birch(max_leaves=200)
    for batch in np.array_split(BLOBS, 7):
        streamed = pickle.loads(pickle.dumps(streamed.partial_fit(batch)))
    assert_array_equal(streamed.subcluster_centers_, whole.subcluster_centers_)
    assert_array_equal(streamed.predict(BLOBS), whole.labels_)
    assert_array_equal(streamed.labels_, whole.labels_[-len(batch) :])
    assert streamed.set_params(n_clusters=5).partial_fit().cluster_centers_.shape == (5, 3)


def test_a_batch_of_another_magnitude_rescales_the_summary():
    model = lw.Birch(None).partial_fit([[1.0], [2.0]]).partial_fit([[1e200], [2.0]])
    assert_array_equal(model.subcluster_centers_, [[1.0], [2.0], [1e200]])
    assert_array_equal(model.subcluster_sizes_, [1, 2, 1])


def test_a_refused_batch_leaves_the_summary_whole():
    model = lw.Birch().partial_fit(BLOBS[:100])
    with pytest.raises(ValueError, match="row 1, column 2 is NaN"):
        model.partial_fit([[0, 0, 0], [0, 0, np.nan]])
    assert model.partial_fit(BLOBS[100:200]).subcluster_sizes_.sum() == 200


def test_the_tree_weighs_leaves_by_their_rows():
    model = lw.Birch(2).fit(np.repeat([[0.0], [3], [7]], [10, 10, 1], axis=0))
    assert_allclose(model.tree_.linkage[:, 2], [5.393598899706, 10.887062897225])


def test_rows_go_to_the_nearest_centre_or_leaf():
    model = lw.Birch(7, max_leaves=100).fit(BLOBS)
    assert_array_equal(model.labels_, cdist(BLOBS, model.cluster_centers_).argmin(axis=1))
    model.set_params(reassign="leaves").fit(BLOBS)
    nearest = cdist(BLOBS, model.subcluster_centers_).argmin(axis=1)
    assert_array_equal(model.labels_, model.tree_.cut(7)[nearest])


def test_a_clusterer_takes_the_leaves():
    points = np.vstack([BLOBS, [[99, 99, 99]]])
    labels = lw.Birch(sklearn.cluster.DBSCAN(3.5), threshold=0.5).fit_predict(points)
    assert same_partition(labels, np.append(TRUTH, -1))


@pytest.mark.parametrize(("scale", "offset"), [(1e200, 0), (1e-200, 0), (1, 1e9)])
def test_any_units(scale, offset):
    model = lw.Birch(max_leaves=200).fit(BLOBS * scale + offset)
    assert same_partition(model.labels_, TRUTH)
    assert_allclose(model.threshold_ / scale, lw.Birch(max_leaves=200).fit(BLOBS).threshold_, 1e-4)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, pd.DataFrame])
def test_other_forms_of_input(form):
    assert_array_equal(lw.Birch().fit_predict(form(BLOBS)), lw.Birch().fit_predict(BLOBS))


def test_labels_on_request_only():
    model = lw.Birch().fit(BLOBS).set_params(compute_labels=False)
    assert same_partition(model.fit_predict(BLOBS), TRUTH)
    assert not hasattr(model, "labels_")


def test_too_few_leaves_warn():
    with pytest.warns(ConvergenceWarning, match=r"found \(1\)"):
        assert not lw.Birch().fit_predict(np.ones((50, 2))).any()


def test_refusals():
    with pytest.raises(ValueError, match="max_leaves=2 is less than n_clusters=3"):
        lw.Birch(max_leaves=2).fit(BLOBS)
    with pytest.raises(MemoryError, match="Lower max_leaves"):
        lw.Birch(threshold=0, max_memory="50kB").fit(BLOBS)
    with pytest.raises(NotFittedError):
        lw.Birch().partial_fit()


@pytest.mark.parametrize("name", ["birch1", "s1", "unbalance"])
def test_public_sets(public_data, name):
    table = np.loadtxt(public_data / f"labelled/sipu_{name}.csv.gz", delimiter=",", skiprows=1)
    for rows in (table, np.random.default_rng(0).permutation(table)):
        labels = lw.Birch(int(rows[:, -1].max())).fit_predict(rows[:, :-1])
        assert adjusted_rand_score(rows[:, -1], labels) > 0.97


def test_close_calls_read_centres_in_either_order():
    points = np.random.default_rng(0).integers(3, size=(300, 16)).astype(float)
    model = lw.Birch(6).fit(points)
    model.cluster_centers_ = np.asfortranarray(points[:6])
    squares = np.square(points[:, None] - points[:6]).sum(axis=2)
    assert_array_equal(model.predict(points), squares.argmin(axis=1))
