import numpy as np
import pytest
from estimator_contract import check_contract, same_partition
from naive import density as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import adjusted_rand_score

import linkwood as lw


def assert_follows_definition(model, distances):
    rho = naive.peak_densities(distances, model.cutoff_, model.kernel)
    assert_allclose(model.rho_, rho, rtol=1e-9, atol=1e-300)
    # Densities that differ by a rounding error may be ordered either way.
    delta, labels, halo = naive.density_peaks(
        distances, model.rho_, model.cutoff_, model.n_clusters
    )
    assert_allclose(model.delta_, delta)
    assert same_partition(model.labels_, labels)
    assert_array_equal(model.halo_, halo)
    assert_array_equal(model.labels_[model.center_indices_], np.arange(model.n_clusters))


def test_estimator_contract():
    check_contract(lw.DensityPeaks())


@pytest.mark.parametrize("kernel", ["gaussian", "cutoff"])
@pytest.mark.parametrize("d", [1, 2, 8, 80])
def test_follows_the_definition(blobs, kernel, d):
    X = blobs(700, d)
    model = lw.DensityPeaks(6, kernel=kernel).fit(X)
    assert model.cutoff_ == pytest.approx(np.quantile(pdist(X), 0.02))
    assert_follows_definition(model, cdist(X, X))


@pytest.mark.parametrize("kernel", ["gaussian", "cutoff"])
@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_equal_densities_are_ordered_by_row(kernel, metric):
    X = np.random.default_rng(0).integers(0, 16, (600, 2)).astype(float)
    model = lw.DensityPeaks(5, cutoff=2, kernel=kernel, metric=metric)
    assert_follows_definition(model.fit(X if metric == "euclidean" else pdist(X)), cdist(X, X))
    first_equal = cdist(X, X).argmin(axis=1)
    repeats = first_equal != np.arange(len(X))
    assert_array_equal(model.nearest_denser_[repeats], first_equal[repeats])


def test_cosine(blobs):
    X = blobs(400, 5)
    assert_follows_definition(lw.DensityPeaks(3, metric="cosine").fit(X), lw.cdist(X, X, "cosine"))


def test_thresholds_and_halo(blobs):
    model = lw.DensityPeaks(min_rho=3, min_delta=1, halo=True).fit(blobs(600))
    assert set(model.center_indices_) == set(
        np.flatnonzero((model.rho_ >= 3) & (model.delta_ >= 1))
    )
    assert 0 < model.halo_.sum() < 600
    assert_array_equal(model.labels_ == -1, model.halo_)
    nothing = lw.DensityPeaks(min_rho=1e6).fit(blobs(600))
    assert nothing.n_clusters_ == 0
    assert (nothing.labels_ == -1).all()


@pytest.mark.parametrize("count", [1, 2, 3, 9])
@pytest.mark.parametrize("size", [60, 400])
def test_the_gap_gives_the_count(count, size):
    truth = np.arange(count).repeat(size)
    X = 12 * np.column_stack(divmod(truth, 3))
    assert_array_equal(lw.DensityPeaks().fit_predict(X), truth)
    noise = np.random.default_rng(0).normal(size=X.shape)
    assert_array_equal(lw.DensityPeaks(cutoff=1).fit_predict(X + noise), truth)


def test_the_count_includes_small_and_sparse_clusters():
    truth = np.arange(5).repeat([900, 900, 60, 60, 60])
    spread = np.where(truth < 2, 0.5, 1.0)[:, None]
    X = 15 * np.column_stack(divmod(truth, 2))
    X = X + spread * np.random.default_rng(0).normal(size=X.shape)
    assert_array_equal(lw.DensityPeaks().fit_predict(X), truth)


@pytest.mark.parametrize("seed", range(3))
def test_the_count_passes_over_bumps_on_a_plateau(seed):
    truth = np.arange(2).repeat(800)
    X = np.random.default_rng(seed).random((1600, 2)) + 1.25 * truth[:, None] * [1, 0]
    assert lw.DensityPeaks().fit(X).n_clusters_ == 2


def test_the_sampled_cutoff_is_close_and_repeatable(blobs):
    X = blobs(4000)
    one, other = (lw.DensityPeaks(4, n_jobs=n_jobs).fit(X) for n_jobs in (1, 4))
    assert (pdist(X) < one.cutoff_).mean() == pytest.approx(0.02, rel=0.05)
    assert_array_equal(one.rho_, other.rho_)


@pytest.mark.parametrize("n", [1, 2, 30, 5000])
def test_the_cutoff_is_never_zero(n):
    X = np.zeros((n, 2))
    assert lw.DensityPeaks().fit(X).cutoff_ > 0
    X[-1, 0] = 3
    assert lw.DensityPeaks().fit(X).cutoff_ == (3 if n > 1 else 1)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e200, 0), (1e-200, 0)])
def test_any_units(blobs, scale, offset):
    plain, moved = (lw.DensityPeaks(4).fit(X) for X in (blobs(300), blobs(300) * scale + offset))
    assert_array_equal(moved.labels_, plain.labels_)
    assert_allclose(moved.delta_ / scale, plain.delta_, atol=1e-6)


def test_new_rows_take_the_label_of_the_nearest(blobs):
    X, new = np.split(blobs(800), [600])
    model = lw.DensityPeaks(5).fit(X)
    assert_array_equal(model.predict(new), model.labels_[cdist(new, X).argmin(axis=1)])


@pytest.mark.parametrize(
    ("name", "count", "score"), [("aggregation", 7, 0.997), ("spiral", 3, 1), ("s1", 15, 0.989)]
)
def test_known_clusters(labelled, name, count, score):
    X, truth = labelled(f"sipu_{name}")
    assert adjusted_rand_score(truth, lw.DensityPeaks(count).fit_predict(X)) >= score


def test_the_count_of_touching_clusters_of_even_density(labelled):
    assert lw.DensityPeaks().fit(labelled("sipu_aggregation")[0]).n_clusters_ == 7


def test_real_places(places):
    X = places[::6]
    assert_follows_definition(lw.DensityPeaks(10).fit(X), cdist(X, X))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"cutoff": 0}, "'cutoff' parameter"),
        ({"n_clusters": 0}, "'n_clusters' parameter"),
        ({"n_clusters": 21}, "more than the number of rows"),
        ({"n_clusters": 2, "min_rho": 1}, "not both"),
    ],
)
def test_bad_settings_are_named(blobs, settings, words):
    with pytest.raises(ValueError, match=words):
        lw.DensityPeaks(**settings).fit(blobs(20))
