import dask.array as da
import numpy as np
import pytest
from dask_data import UNEVEN, blobs, in_blocks, with_unknown_sizes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

import linkwood as lw
from linkwood.hierarchy.birch import blocks

X, TRUTH = blobs(3000, 5, 6)


@pytest.fixture
def short_stretches(monkeypatch):
    monkeypatch.setattr(blocks, "CELLS_PER_BLOCK", 5 * 130)  # more than one level of merging


def test_one_stretch_gives_the_local_result():
    found, local = (lw.Birch(6, max_leaves=99).fit(rows) for rows in (in_blocks(X, UNEVEN), X))
    assert_array_equal(found.subcluster_centers_, local.subcluster_centers_)
    assert_array_equal(found.labels_.compute(), local.labels_)
    assert_allclose(found.transform(in_blocks(X, UNEVEN)).compute(), local.transform(X))


@pytest.mark.usefixtures("short_stretches")
@pytest.mark.parametrize("form", [in_blocks, with_unknown_sizes])
def test_the_blocks_do_not_change_the_result(client, assert_nothing_left, form):
    whole = lw.Birch(6, max_leaves=99).fit(in_blocks(X, (len(X),)))
    cut = lw.Birch(6, max_leaves=99, client=client).fit(form(X, UNEVEN))
    assert_nothing_left()
    assert_array_equal(cut.tree_.linkage, whole.tree_.linkage)
    assert isinstance(cut.labels_, da.Array)
    labels = cut.labels_.compute(scheduler=client)
    assert_array_equal(labels, whole.predict(X))
    assert adjusted_rand_score(TRUTH, labels) > 0.99


@pytest.mark.usefixtures("short_stretches")
@pytest.mark.parametrize("options", [{"max_leaves": 60}, {"threshold": 1.5}], ids=str)
@pytest.mark.parametrize("scale", [1, 1e200, 1e-200])
def test_merged_leaves_keep_every_row_and_the_threshold(options, scale):
    rows = X[np.abs(X).max(axis=1).argsort()]  # so that the stretches differ in their units
    options = {"threshold": 1.5 * scale} if "threshold" in options else options
    model = lw.Birch(6, **options).fit(in_blocks(rows * scale, UNEVEN))
    sizes, centres = model.subcluster_sizes_, model.subcluster_centers_ / scale
    assert sizes.sum() == len(X)
    assert len(sizes) <= options.get("max_leaves", len(X) / 4)
    assert model.subcluster_radii_.max() <= model.threshold_ * (1 + 1e-12)
    assert_allclose(sizes @ centres, X.sum(axis=0))
    squares = sizes @ ((centres**2).sum(axis=1) + (model.subcluster_radii_ / scale) ** 2)
    assert squares == pytest.approx((X**2).sum())


def test_partial_fit_adds_a_collection_to_the_summary():
    model = lw.Birch(6, max_leaves=99).fit(X[:1000])
    model.partial_fit(da.from_array(X[1000:], (600, 5)))
    assert model.subcluster_sizes_.sum() == len(X)
    assert adjusted_rand_score(TRUTH, model.predict(in_blocks(X, UNEVEN)).compute()) > 0.99
    assert model.labels_.shape == (2000,)
