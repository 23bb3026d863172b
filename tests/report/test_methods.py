import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import linkwood as lw
from linkwood.report.plane import plane_of

RNG = np.random.default_rng(3)
ROWS = RNG.normal(size=(300, 2)) + np.array([[0, 0], [12, 0], [0, 12]])[RNG.integers(3, size=300)]
METHODS = [
    (lw.KMeans(3, random_state=0), "centres", "#scatter-marks .marker"),
    (lw.KMedoids(3), "medoids", "#scatter-marks .marker"),
    (lw.DBSCAN(eps=0.6), "border", "#dots"),
    (lw.DENCLUE(), "attractors", "#scatter-marks .marker"),
    (lw.OPTICS(min_samples=20), "Reachability", "#figure"),
    (lw.DensityPeaks(3), "Decision graph", "#figure"),
    (lw.Birch(n_clusters=3), "Tree of the subclusters", "#figure"),
    (lw.CURE(3), "Tree of the sample", "#figure"),
    (lw.Chameleon(3), "Tree of the graph's parts", "#figure"),
    (lw.STING(), "Dense cells", "#scatter-cells"),
    (lw.WaveCluster(), "Dense cells", "#scatter-cells"),
    (lw.CLIQUE(), "Dense units", "#subspaces"),
    (lw.AgglomerativeClustering(3), "Drag the line", "#tree-lines"),
]


@pytest.mark.parametrize(
    ("estimator", "words", "picture"), METHODS, ids=[type(each[0]).__name__ for each in METHODS]
)
def test_each_method_has_its_labels_and_its_own_picture(read, estimator, words, picture):
    reader = read(estimator.fit(ROWS), ROWS)
    assert reader.labels() == estimator.labels_.tolist()
    assert words in reader.text("main")
    assert reader.page.locator(picture).bounding_box()["height"] > 40
    assert type(estimator).__name__ in reader.text("#settings")


@pytest.mark.parametrize("wrapper", ["Model", "Pipeline"])
def test_prepared_rows_are_profiled_in_their_own_units(read, wrapper):
    rows, means = ROWS * 1000 + 50_000, lw.KMeans(3, random_state=0)
    if wrapper == "Model":
        model = lw.Model(means, lw.Preparation(scale="standard"))
    else:
        model = make_pipeline(StandardScaler(), means)
    reader = read(model.fit(rows), rows)
    assert reader.labels() == means.labels_.tolist()
    assert reader.clusters()[0][2] == f"{rows[means.labels_ == 0, 0].mean():,.0f}"
    assert "standard" in reader.text("#settings").lower()
    assert "1" in reader.texts("#scatter-axes .tick")


def test_labels_may_skip_numbers_or_all_be_noise(read):
    reader = read([7, -1, 2, 7], ROWS[:4])
    assert [(line[0], line[1][0]) for line in reader.clusters()] == [
        ("2", "1"),
        ("7", "2"),
        ("noise", "1"),
    ]
    assert read([-1, -1], ROWS[:2]).text("#outcome") == "0 clusters and 2 rows of noise"


def test_thousands_of_clusters_can_be_sorted_by_size(read):
    labels = np.r_[np.arange(5000), 4321, 4321, 17]
    reader = read(labels, RNG.normal(size=(len(labels), 3)))
    reader.page.click("#clusters [data-key=Rows]")
    assert [line[0] for line in reader.clusters()[:3]] == ["4321", "17", "0"]


def test_the_centres_of_directions_lie_among_their_rows():
    rows = ROWS * 100 + 500
    means = lw.KMeans(3, metric="cosine", random_state=0).fit(rows)
    marks = plane_of(means, rows, "cosine")["marks"]
    wanted = [rows[means.labels_ == label].mean(axis=0) for label in range(3)]
    np.testing.assert_allclose(np.c_[marks["xs"], marks["ys"]], wanted)


def test_an_estimator_s_tree_names_the_rows(read):
    table = pd.DataFrame(ROWS[:4], list("abcd"))
    model = lw.AgglomerativeClustering(2).fit(table)
    assert [name for name, _ in read(model).table()[1:]] == list("abcd")
    with pytest.raises(ValueError, match="another order"):
        lw.report_html(model, table[::-1])
