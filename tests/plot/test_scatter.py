import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex, to_rgb
from numpy.testing import assert_allclose, assert_array_equal
from pictures import assert_apart, colour_at, saved, words
from scipy.spatial.distance import pdist

import linkwood as lw
from linkwood.plot.palette import NOISE, cluster_colours
from linkwood.plot.projection import project


def blobs(n, d=2):
    labels = np.arange(n) % 3
    return np.random.default_rng(0).normal(size=(n, d)) + 12 * np.eye(3, d)[labels], labels


def dot_colours(ax):
    return {
        tuple(point): to_hex(colour)
        for dots in ax.collections
        for point, colour in zip(dots.get_offsets(), [*dots.get_facecolor(), *dots.get_edgecolor()])
    }


def test_each_row_has_its_clusters_colour():
    rows, labels = blobs(90)
    labels[:4] = -1
    ax = lw.plot.scatter(rows, labels)
    palette = [*cluster_colours(3), NOISE]
    assert dot_colours(ax) == {tuple(row): palette[label] for row, label in zip(rows, labels)}
    assert words(ax.get_legend().get_texts()) == ["0  (28)", "1  (29)", "2  (29)", "noise  (4)"]
    for badge in ax.texts:
        assert dot_colours(ax)[badge.xy] == palette[int(badge.get_text())]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_centres_are_projected_with_the_rows(metric):
    rows, _ = blobs(90, 5)
    model = lw.KMeans(3, metric=metric, random_state=0).fit(rows)
    ax = lw.plot.scatter(rows, model)
    points = project(rows, metric).points
    means = [points[model.labels_ == label].mean(axis=0) for label in range(3)]
    assert_allclose(ax.lines[0].get_xydata(), means, atol=1e-9)
    assert ax.get_xlabel().startswith("PC 1")


def test_medoids_among_distances():
    distances = pdist(blobs(30)[0])
    model = lw.KMedoids(3, metric="precomputed").fit(distances)
    points = project(distances, "precomputed").points
    ax = lw.plot.scatter(distances, model)
    assert_array_equal(ax.lines[0].get_xydata(), points[model.medoid_indices_])


def test_noise_core_and_border_rows_are_told_apart():
    rows, _ = blobs(300)
    model = lw.DBSCAN(0.5).fit(rows)
    ax = lw.plot.scatter(rows, model)
    for role, dots in zip(["noise", "core", "border"], ax.collections, strict=True):
        assert set(map(tuple, dots.get_offsets())) == set(map(tuple, rows[model.roles_ == role]))
    assert len(ax.collections[2].get_facecolor()) == 0
    assert words(ax.get_legend().get_texts())[-2:] == ["core", "border"]


def test_a_crowd_keeps_its_colours_and_lone_rows_in_a_small_file():
    rows, labels = blobs(300_000)
    rows[0] = 20, 20
    ax = lw.plot.scatter(rows, labels)
    middles = [to_rgb(colour_at(ax, x, y - 1)) for x, y in [(12, 0), (0, 12), (0, 0)]]
    assert_allclose(middles, list(map(to_rgb, cluster_colours(3))), atol=0.05)
    assert len(saved(ax.figure, "svg")) < 400_000
    assert len(saved(ax.figure, "pdf")) < 400_000
    ax.set(aspect="auto", xlim=(19, 21), ylim=(19, 21))
    ax.figure.canvas.draw()
    alpha = ax.images[0].get_array()[:, :, 3]
    assert_allclose(np.argwhere(alpha).mean(axis=0) / alpha.shape, 0.5, atol=0.01)


def test_names_and_numbers_do_not_overlap_on_small_shared_axes():
    rows, labels = blobs(60)
    ax = pyplot.subplots(1, 2, figsize=(5, 2.5), sharex=True, sharey=True)[1][0]
    frame = pd.DataFrame(rows, [f"row {i}" for i in range(60)])
    assert lw.plot.scatter(frame, labels, legend=False, ax=ax) is ax
    assert_apart(ax.figure, lambda: ax.texts)


@pytest.mark.parametrize("rows", [np.ones((1, 1)), np.ones((3, 2)), np.ones((30_000, 3))])
@pytest.mark.parametrize("label", [0, -1])
def test_equal_rows(rows, label):
    ax = lw.plot.scatter(rows, np.full(len(rows), label))
    ax.figure.canvas.draw()
    assert words(ax.get_legend().get_texts())[0].endswith(f"({len(rows):,})")


def test_refusals():
    frame = pd.DataFrame(blobs(3)[0], list("abc"))
    with pytest.raises(ValueError, match="another order"):
        lw.plot.scatter(frame, pd.Series([0, 1, 1], list("cba")))
    with pytest.raises(ValueError, match="centers must have the data's 2 columns"):
        lw.plot.scatter(frame, [0, 1, 1], centers=[[1, 2, 3]])
    with pytest.raises(TypeError, match="fitted estimator"):
        lw.plot.scatter(frame, lw.KMeans(2))
    with pytest.raises(TypeError, match="fitted OPTICS"):
        lw.plot.reachability(lw.KMeans(2).fit(frame))
    assert not pyplot.get_fignums()


def test_decision_graph():
    model = lw.DensityPeaks(min_rho=1, min_delta=5).fit(blobs(300)[0])
    ax = lw.plot.decision_graph(model)
    assert set(dot_colours(ax)) == set(zip(model.rho_, model.delta_))
    centres = {
        str(i): (model.rho_[c], model.delta_[c]) for i, c in enumerate(model.center_indices_)
    }
    assert {badge.get_text(): badge.xy for badge in ax.texts} == centres
    assert (ax.lines[0].get_xdata()[0], ax.lines[1].get_ydata()[0]) == (1, 5)


def test_reachability():
    rows = np.array([[0.0], [1], [2], [10], [12], [14], [30]])
    model = lw.OPTICS(min_samples=2, cluster_method="dbscan", eps=3).fit(rows)
    ax = lw.plot.reachability(model)
    first, second = cluster_colours(2)
    bars = [(1, first), (1, first), (8, second), (2, second), (2, second), (16, NOISE)]
    for place, (height, colour) in enumerate(bars, start=1):
        assert colour_at(ax, place + 0.5, height - 0.4) == colour
        assert colour_at(ax, place + 0.5, height + 0.4) == "#ffffff"
    assert [line[0, 0] for line in ax.collections[1].get_segments()] == [0.5]


def test_reachability_keeps_every_ridge_of_many_rows():
    model = lw.OPTICS(min_samples=5, max_eps=8).fit(blobs(6000)[0])
    ax = lw.plot.reachability(model)
    tallest = max(path.vertices[:, 1].max() for path in ax.collections[0].get_paths())
    assert tallest == model.reachability_[np.isfinite(model.reachability_)].max()
