import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

import linkwood as lw

RNG = np.random.default_rng(0)
TREES = {
    "ties": linkage(RNG.integers(4, size=(40, 2)).astype(float), "single"),
    "inversions": linkage(RNG.normal(size=(40, 6)), "centroid"),
    "unsorted": [[0, 3, 5, 2], [1, 4, 1, 2], [2, 6, 3, 3], [5, 7, 2, 5]],
    "components": [[0, 2, 1, 2], [1, 3, 2, 2], [4, 5, np.inf, 3], [6, 7, np.inf, 5]],
    "huge": [[0, 1, 1e200, 2], [2, 4, 2e200, 3], [3, 5, 4e200, 4]],
    "tiny": [[0, 1, 1e-200, 2], [2, 4, 2e-200, 3], [3, 5, 4e-200, 4]],
}


def chain(n):
    steps = np.arange(n - 1.0)
    return lw.Tree(np.column_stack([np.r_[0, n + steps[:-1]], steps + 1, steps + 1, steps + 2]))


@pytest.mark.filterwarnings("ignore:the tree has . separate components")
@pytest.mark.parametrize("name", TREES)
def test_the_download_equals_the_trees_cut(read, name):
    tree = lw.Tree(TREES[name])
    reader, n = read(tree), tree.n_leaves
    for k in sorted({1, 2, 3, n // 2, n - 1, n}):
        reader.page.fill("#k", str(k))
        assert reader.labels() == tree.cut(k).tolist()
    heights = np.unique(tree.linkage[np.isfinite(tree.linkage[:, 2]), 2])
    for height in heights[[0, len(heights) // 2, -1]].tolist():
        reader.page.fill("#height", repr(height))
        assert reader.labels() == tree.cut(height=height).tolist()
    reader.page.fill("#min-size", "3")
    reader.page.fill("#k", str(n // 2))
    assert reader.labels() == tree.cut(n // 2, min_size=3).tolist()


def test_a_height_is_offered_only_if_it_gives_the_same_cut(read):
    tree = lw.Tree(TREES["inversions"])
    assert (np.diff(tree.linkage[:, 2]) < 0).any()
    reader, tied = read(tree), 0
    for k in range(1, 41, 2):
        reader.page.fill("#k", str(k))
        if height := reader.page.input_value("#height"):
            assert len(tree.subtrees(height=float(height))) == k
        tied += not height
    assert 0 < tied < 20


@pytest.mark.parametrize(
    "cut", [{"k": 7}, {"height": 2.5}, {"height": np.inf}, {"height": 2.5, "min_size": 2}]
)
def test_the_page_opens_at_the_cut_given(read, cut):
    tree = lw.Tree(TREES["inversions"])
    assert read(tree, **cut).labels() == tree.cut(**cut).tolist()


def test_without_a_cut_the_page_opens_at_the_widest_gap(read):
    rows = np.array([[0.0], [1], [10], [11], [21], [22]])
    assert read(lw.Tree(linkage(rows, "single"))).labels() == [0, 0, 1, 1, 2, 2]
    reader = read(lw.Tree(TREES["components"]))
    assert reader.labels() == [0, 1, 0, 1, 2]
    reader.page.fill("#k", "2")
    assert "not connected" in reader.text("#problem")


def test_a_deep_chain_is_cut_and_searched(read):
    tree = chain(30_000)
    reader = read(tree, k=2)
    reader.page.fill("#k", "20000")
    assert reader.labels() == tree.cut(20_000).tolist()
    assert reader.text("#cluster-pages span") == "1–12 of 20,000"
    reader.page.fill("#search", "3")
    reader.page.press("#search", "Enter")
    assert reader.texts(".leaf.marked") == ["3"]


@pytest.mark.parametrize("typed", ["0", "41", "2.5", "-1"])
def test_a_wrong_count_is_named_and_changes_nothing(read, typed):
    tree = lw.Tree(TREES["ties"])
    reader = read(tree, k=4)
    reader.page.fill("#k", typed)
    assert reader.text("#problem")
    assert reader.labels() == tree.cut(4).tolist()
    assert reader.page.input_value("#k") == "4"


def test_dropped_rows_stay_in_the_download(read):
    tree = lw.Tree([[0, 1, 1, 2], [2, 3, 5, 3]])
    reader = read(tree, k=2, names=list("abcde"), rows=[0, 2, 3])
    expected = [["row", "cluster"], ["a", "0"], ["b", ""], ["c", "0"], ["d", "1"], ["e", ""]]
    assert reader.table() == expected
    assert "3 rows (2 more dropped)" in reader.text("header")
    reader.page.fill("#search", "b")
    assert reader.text("#found") == "droppedb"
    reader.page.fill("#search", "d")
    assert reader.text("#found") == "1d"


@pytest.mark.parametrize("rows", [[[1.0, 2.0]], [[1.0, 2.0], [3.0, 2.0]], [[5.0]] * 3])
def test_the_smallest_trees(read, rows):
    tree = lw.Tree(linkage(rows) if len(rows) > 1 else np.empty((0, 4)))
    reader = read(tree, rows, k=len(rows))
    assert reader.labels() == list(range(len(rows)))
    reader.page.press("#branches", "Enter")
    reader.page.click("#zoom-cluster")
    assert len(reader.texts(".leaf")) == min(len(rows), 2)
