import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from numpy.testing import assert_array_equal
from pictures import words
from scipy.spatial.distance import pdist

import linkwood as lw
from linkwood.plot.palette import cluster_colours

ROWS = np.random.default_rng(0).normal(size=(90, 2)) + 15 * np.eye(3, 2)[np.arange(90) % 3]


def test_each_score_is_drawn_with_the_best_k():
    choice = lw.choose_k(ROWS)
    figure = lw.plot.choose_k(choice)
    figure.canvas.draw()
    names = "silhouette", "calinski_harabasz", "davies_bouldin", "gap", "ess"
    for name, ax in zip(names, figure.axes, strict=True):
        best, curve, _ = ax.lines
        assert best.get_xdata()[0] == 3
        assert_array_equal(curve.get_xydata(), choice.table[["k", name]])


def test_scores_straight_from_data_into_a_given_figure():
    figure = pyplot.figure()
    assert lw.plot.choose_k(pdist(ROWS), metric="precomputed", figure=figure) is figure
    assert figure.get_suptitle() == "Recommended: k = 3"
    with pytest.raises(TypeError, match="metric cannot apply"):
        lw.plot.choose_k(lw.choose_k(ROWS), metric="cosine")


def test_a_comparison_shows_clusters_and_refusals():
    result = lw.compare(pdist(ROWS), {"$one$": "single", "two": "birch"}, k=3, metric="precomputed")
    ran, refused = lw.plot.compare(result).axes
    assert ran.get_title() == "$one$"
    assert not ran.title.get_parse_math()
    assert ran.get_xlabel().startswith("3 clusters")
    assert set(map(to_hex, ran.collections[0].get_facecolor())) == set(cluster_colours(3))
    assert " ".join(words(refused.texts)).startswith(result.runs[1].message[:20])
