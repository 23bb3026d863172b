import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask_data import UNEVEN, blobs, in_blocks, with_unknown_sizes
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

import linkwood as lw

X, TRUTH = blobs(3000, 5, 6)


def assert_same_fit(found, local, client=None):
    assert isinstance(found.labels_, da.Array)
    assert_array_equal(found.labels_.compute(scheduler=client), local.labels_)
    assert found.cluster_centers_.dtype == local.cluster_centers_.dtype
    assert_allclose(found.cluster_centers_, local.cluster_centers_, rtol=1e-13)
    assert found.inertia_ == pytest.approx(local.inertia_, rel=1e-11)
    assert found.n_iter_ == local.n_iter_


@pytest.mark.parametrize("form", [in_blocks, with_unknown_sizes])
def test_the_same_start_gives_the_local_result(client, assert_nothing_left, form):
    options = {"n_clusters": 9, "init": X[:9]}
    found = lw.KMeans(client=client, **options).fit(form(X, UNEVEN))
    assert_nothing_left()
    assert found.labels_.chunks == (UNEVEN,)
    assert_same_fit(found, lw.KMeans(**options).fit(X), client)


@pytest.mark.parametrize(
    "options",
    [{"tol": 0}, {"tol": 0.01}, {"max_iter": 2}, {"metric": "cosine"}, {"init": "bounds"}],
    ids=str,
)
def test_options_act_as_in_memory(options):
    options = {"n_clusters": 9, "init": X[:9], "n_init": 1, "random_state": 0, **options}
    assert_same_fit(lw.KMeans(**options).fit(in_blocks(X, UNEVEN)), lw.KMeans(**options).fit(X))


@pytest.mark.parametrize(
    "rows",
    [X.astype(np.float32), X + 1e9, X * 1e200, X * 1e-200, X.round().astype(int)],
    ids=["float32", "offset", "huge", "tiny", "whole"],
)
def test_hard_numbers(rows):
    model = lw.KMeans(7, init=rows[:7])
    assert_same_fit(clone(model).fit(da.from_array(rows, (700, 2))), model.fit(rows))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_empty_clusters_are_refilled_as_in_memory(seed):
    random = np.random.default_rng(seed)
    rows = random.integers(0, 3 + seed % 3, (90, 2)).astype(float)
    start = np.vstack([rows[: 1 + seed % 4], 50 + random.random((7, 2))])
    model = lw.KMeans(len(start), init=start, max_iter=1 + seed % 5 * 3)
    assert_same_fit(clone(model).fit(in_blocks(rows, (1, 40, 0, 9, 40))), model.fit(rows))


def test_too_few_distinct_rows_are_reported():
    rows = np.repeat([[0.0], [5.0]], 20, axis=0)
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(2\)"):
        model = lw.KMeans(4, random_state=0).fit(da.from_array(rows, 7))
    assert model.inertia_ == 0


@pytest.mark.parametrize("form", [np.asarray, lambda w: da.from_array(w, 333), "series"])
def test_weights_in_blocks_of_their_own(form):
    weights = np.random.default_rng(0).integers(0, 4, len(X)) / 3
    weights[:800] = 0
    rows = X.copy()
    rows[5] = 1e300  # of no weight, so it must not set the units
    given = dd.from_pandas(pd.Series(weights), 4) if form == "series" else form(weights)
    model = lw.KMeans(6, init=X[-6:])
    found = clone(model).fit(in_blocks(rows, UNEVEN), sample_weight=given)
    assert_same_fit(found, model.fit(rows, sample_weight=weights))
    score = found.score(in_blocks(rows, UNEVEN), sample_weight=given)
    assert score == pytest.approx(-model.inertia_)


def test_sparse_blocks():
    rows = sparse.csr_matrix(np.where(X > 2, X, 0))
    model = lw.KMeans(5, init=np.vstack([X[:3], X[:2] + 999]))
    assert_same_fit(clone(model).fit(da.from_array(rows, (800, 5), asarray=False)), model.fit(rows))


@pytest.mark.parametrize("init", ["k-means||", "k-means++", "random"])
def test_a_seed_gives_one_result_however_the_rows_are_cut(init):
    model = lw.KMeans(8, init=init, n_init=2, random_state=3)
    whole, cut = (clone(model).fit(in_blocks(X, sizes)) for sizes in ((len(X),), UNEVEN))
    assert_array_equal(*dask.compute(whole.labels_, cut.labels_))


@pytest.mark.parametrize("seed", range(3))
def test_seeding_finds_small_far_groups(seed):
    random = np.random.default_rng(seed)
    truth = np.repeat(np.arange(20), [3000] * 4 + [5] * 16)
    centres = random.normal(size=(20, 8)) * 10 ** random.uniform(2.5, 6, (20, 1))
    rows = centres[truth] + random.normal(size=(len(truth), 8))
    labels = lw.KMeans(20, random_state=seed).fit_predict(da.from_array(rows, (4000, 8)))
    assert adjusted_rand_score(truth, labels.compute()) == 1


def test_a_frame_keeps_its_columns_and_takes_its_labels(client):
    frame = pd.DataFrame(X, columns=list("abcde"))
    lazy = dd.from_pandas(frame, 5)
    lazy, frame = lazy.query("index >= 700"), frame[700:]  # which empties a partition
    model = lw.KMeans(6, random_state=0, client=client).fit(lazy)
    assert list(model.feature_names_in_) == list("abcde")
    labelled = lazy.assign(cluster=model.labels_).compute(scheduler=client)
    assert_array_equal(labelled["cluster"], model.predict(frame))
    assert adjusted_rand_score(TRUTH[700:], labelled["cluster"]) > 0.99
    assert_array_equal(model.predict(lazy).compute(scheduler=client), labelled["cluster"])
    assert_allclose(model.transform(lazy).compute(), model.transform(frame))
    with pytest.raises(ValueError, match="same order"):
        model.predict(lazy[list("edcba")])


def test_rows_in_memory_go_to_the_client_and_come_back(client):
    model = lw.KMeans(6, init=X[:6], client=client).fit(X)
    assert isinstance(model.labels_, np.ndarray)
    assert_array_equal(model.labels_, lw.KMeans(6, init=X[:6]).fit_predict(X))


def test_a_client_is_shared_by_clones_and_left_out_of_pickles(client):
    model = lw.KMeans(6, random_state=0, client=client).fit(in_blocks(X, UNEVEN))
    assert clone(model).client is client
    restored = pickle.loads(pickle.dumps(model))
    assert restored.client is None
    assert model.client is client
    assert_array_equal(restored.predict(X), restored.labels_.compute())
