import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from pictures import assert_apart, saved, words
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import squareform

import linkwood as lw
from linkwood.plot.folding import fold_cut, fold_evenly, fold_top
from linkwood.plot.overview import overview
from linkwood.plot.palette import NOISE, cluster_colours


def column(values):
    return np.array(values, float)[:, None]


def random_tree(n, method="ward", names=None):
    return lw.Tree(lw.linkage(np.random.default_rng(n).normal(size=(n, 2)), method), names)


def leaf_colours(ax):
    """Return the colour of each line that rises from height zero, left to right."""
    lines = ax.collections[0]
    stems = zip(lines.get_segments(), lines.get_colors())
    return [colour for _, colour in sorted((s[0, 0], to_hex(c)) for s, c in stems if s[0, 1] == 0)]


def tip_sizes(ax):
    names = words(ax.get_xticklabels())
    return [int(name[:-5].replace(",", "")) if name.endswith(" rows") else 1 for name in names]


def test_twelve_pairs_have_twelve_colours_that_match_their_labels():
    values = np.random.default_rng(0).permutation(np.arange(24) // 2 * 100 + np.arange(24) % 2)
    tree = lw.agglomerate(column(values), "average")
    ax = lw.plot.dendrogram(tree, 12)
    ax.figure.canvas.draw()
    palette = cluster_colours(12)
    assert leaf_colours(ax) == [palette[label] for label in tree.cut(12)[tree.order]]
    assert words(ax.get_xticklabels()) == [str(leaf) for leaf in tree.order]
    badges = {text.get_text(): to_hex(text.get_bbox_patch().get_facecolor()) for text in ax.texts}
    assert badges == {str(label): colour for label, colour in enumerate(palette)}
    assert len(words(ax.texts)) == 12


def test_the_cut_line_gives_the_same_cut():
    tree = random_tree(40)
    level = lw.plot.dendrogram(tree, 5).lines[0].get_ydata()[0]
    assert (tree.cut(height=level) == tree.cut(5)).all()
    assert lw.plot.dendrogram(tree, height=2.5).lines[0].get_ydata()[0] == 2.5
    assert not lw.plot.dendrogram(tree).lines


@pytest.mark.parametrize(("k", "min_size"), [(2, 1), (12, 1), (12, 4), (40, 1)])
def test_a_files_cut_line_gives_its_labels(k, min_size):
    tree = random_tree(40)
    labels = tree.cut(k, min_size=min_size)
    level = overview(tree, None, labels, None, None).lines[0].get_ydata()[0]
    assert (tree.cut(height=level, min_size=min_size) == labels).all()


def test_small_clusters_are_grey():
    ax = lw.plot.dendrogram(lw.agglomerate(column([0, 1, 50]), "single"), 2, min_size=2)
    assert sorted(leaf_colours(ax)) == sorted([NOISE, *cluster_colours(1) * 2])


@pytest.mark.parametrize("values", [np.arange(1500) ** 2, [0] * 1200 + [1]])
@pytest.mark.parametrize("max_leaves", [None, 1500])
def test_deep_chains(values, max_leaves):
    tree = lw.agglomerate(column(values), "single")
    _, ax = pyplot.subplots()
    lw.plot.dendrogram(tree, 2, max_leaves=max_leaves, ax=ax)
    assert_apart(ax.figure, ax.get_xticklabels)
    if max_leaves:
        assert len(ax.collections[0].get_segments()) == 3 * (len(values) - 1)
    else:
        assert sum(tip_sizes(ax)) == len(values)


def test_a_large_tree_folds_into_counted_wedges_and_a_small_file():
    tree = random_tree(50_000)
    ax = lw.plot.dendrogram(tree, 7)
    assert len(saved(ax.figure, "svg")) < 150_000
    assert sorted(tip_sizes(ax)) == sorted(np.bincount(tree.cut(40)))


def test_many_like_clusters_fold_into_the_top_of_the_tree():
    tree = random_tree(5000)
    assert sorted(tip_sizes(lw.plot.dendrogram(tree, 900))) == sorted(np.bincount(tree.cut(40)))


def test_large_clusters_stay_apart_among_many_outliers():
    rng = np.random.default_rng(0)
    values = np.r_[rng.uniform(0, 1, 500), rng.uniform(3, 4, 400), 10 + np.arange(300) ** 2 * 5]
    ax = lw.plot.dendrogram(lw.agglomerate(column(values), "single"), height=1)
    assert {500, 400} <= set(tip_sizes(ax))
    assert sum(tip_sizes(ax)) == 1200


@pytest.mark.parametrize("fold", [fold_top, fold_evenly])
@pytest.mark.parametrize("method", ["single", "average", "centroid"])
@pytest.mark.parametrize("tips", [2, 17, 200])
def test_folded_subtrees_meet_at_their_true_heights(fold, method, tips):
    tree = random_tree(200, method)
    folded = fold(tree, tree.cut(60, min_size=4), tips)
    assert folded.n_tips == tips
    true = squareform(cophenet(tree.linkage))[tree.order][:, tree.order]
    subtrees = {(at, at + size) for at, size in zip(tree._layout.start, tree.linkage[:, 3])}
    spans = zip(folded.edges, folded.edges[1:])
    below = [[a] if b - a == 1 or (a, b) in subtrees else [] for a, b in spans]
    for (left, right), height in zip(folded.children, folded.heights[tips:]):
        assert (true[np.ix_(below[left], below[right])] == height).all()
        below.append(below[left] + below[right])


@pytest.mark.parametrize(
    ("orientation", "size", "max_leaves"),
    [
        ("top", None, None),
        ("left", None, None),
        ("top", (2.5, 2), None),
        ("left", (2.5, 2), None),
        ("bottom", (3, 2), 60),
        ("right", (3, 2), 60),
    ],
)
def test_names_never_overlap(orientation, size, max_leaves):
    tree = random_tree(60, names=[f"Ågy sample {i}" for i in range(60)])
    ax = size and pyplot.subplots(figsize=size)[1]
    ax = lw.plot.dendrogram(tree, 9, orientation=orientation, max_leaves=max_leaves, ax=ax)
    names = ax.get_xticklabels if orientation in ("top", "bottom") else ax.get_yticklabels
    assert_apart(ax.figure, names)
    assert_apart(ax.figure, lambda: ax.texts)
    if size is None:
        assert words(names()) == [tree.names[leaf] for leaf in tree.order]
        ax.figure.set_size_inches(4, 3)
        assert_apart(ax.figure, names)


def test_inversions_and_infinite_heights():
    ax = lw.plot.dendrogram([[0, 1, 10, 2], [2, 4, 9, 3], [3, 5, np.inf, 4]], 2)
    ax.figure.canvas.draw()
    solid, dotted = (np.array(lines.get_segments()) for lines in ax.collections[:2])
    assert [10, 9] in solid[:, :, 1].tolist()
    assert words(ax.get_yticklabels())[-1] == "∞"
    assert (dotted[:, :, 1] == ax.get_yticks()[-1]).all()
    assert 10 < ax.lines[0].get_ydata()[0] < ax.get_yticks()[-1] < ax.get_ylim()[1]


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_extreme_heights_fill_the_axes(scale):
    ax = lw.plot.dendrogram(lw.agglomerate(column([0, 1, 3, 7]) * scale, "single"), 2)
    ax.figure.canvas.draw()
    assert 4 < ax.get_ylim()[1] / scale < 5


@pytest.mark.parametrize("n", [1, 2, 3])
def test_few_equal_rows(n):
    ax = lw.plot.dendrogram(lw.agglomerate(np.ones((n, 2))), n)
    ax.figure.canvas.draw()
    assert len(words(ax.get_xticklabels())) == n


def test_support():
    Z = lw.linkage(column([0, 1, 10, 12]))
    assert words(lw.plot.dendrogram(lw.Tree(Z, support=[0.5, 0.976, 1])).texts) == ["98", "50"]
    both = lw.Tree(Z, support=[0.5, np.nan, 1], au=[0.7, np.nan, 1])
    assert words(lw.plot.dendrogram(both).texts) == ["70/50"]


def test_an_estimator_gives_its_tree_and_labels():
    model = lw.AgglomerativeClustering(3).fit(column([0, 30, 1, 70, 31]))
    expected = [cluster_colours(3)[label] for label in model.labels_[model.tree_.order]]
    assert leaf_colours(lw.plot.dendrogram(model)) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 9}, "cannot cut 5 rows"),
        ({"k": 2, "height": 1}, "either k"),
        ({"orientation": "up"}, "unknown orientation"),
        ({"max_leaves": 0}, "max_leaves must be"),
        ({"labels": [0, 1]}, "there are 5 rows"),
        ({"labels": [0.5] * 5}, "number the clusters"),
    ],
)
def test_refusals_leave_no_figure(options, message):
    with pytest.raises(ValueError, match=message):
        lw.plot.dendrogram(random_tree(5), **options)
    assert not pyplot.get_fignums()


@pytest.mark.parametrize("method", ["single", "centroid", "ward"])
@pytest.mark.parametrize("tips", [1, 4, 30, 200])
def test_both_ways_of_folding_a_cut_agree(method, tips):
    tree = lw.agglomerate(np.random.default_rng(0).normal(size=(200, 2)).round(1), method)
    labels = tree.cut(min(tips, 4))
    quick, general = fold_cut(tree, labels, tips), fold_top(tree, labels, tips)
    for field in "edges", "children", "merges", "heights", "labels":
        np.testing.assert_array_equal(getattr(quick, field), getattr(general, field))
    places = np.argsort(tree.order)[quick.leaves]
    assert np.all((quick.edges[:-1] <= places) & (places < quick.edges[1:]))
