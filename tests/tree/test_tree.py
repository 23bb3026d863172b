import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive.tree import chain, cut_at, leaves_of_nodes, random_linkage
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy

import linkwood as lw

linkages = st.builds(
    random_linkage,
    st.integers(1, 30),
    st.integers(0, 10**6),
    st.sampled_from(["rising", "tied", "any"]),
)
SMALL = [[0, 1, 2, 2], [2, 4, 6, 3], [3, 5, 12, 4]]


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([1, 2, 3, 4], r"shape \(n - 1, 4\), not \(4,\)"),
        (np.ones((3, 3)), r"not \(3, 3\)"),
        ([[0, 1, 1, 2], [2, 4, 2, 3]], "row 1 .* merges 4, but the clusters so far are 0 to 3"),
        ([[-1, 1, 1, 2]], "row 0 .* merges -1"),
        ([[0.5, 1, 1, 2]], "merges 0.5"),
        ([[np.nan, 1, 1, 2]], "merges nan"),
        ([[0, 0, 1, 2]], "cluster 0, which is merged already"),
        ([[0, 1, 1, 2], [1, 2, 2, 2]], "row 1 .* cluster 1, which is merged already"),
        ([[0, 1, -1, 2]], "height -1.0"),
        ([[0, 1, np.nan, 2]], "height nan"),
        ([[0, 1, 1, 2], [2, 3, 2, 2]], "row 1 .* size 2, but joins 3 rows"),
        ([[0, 1, "x", 2]], "row 0, column 2 holds 'x'"),
    ],
)
def test_a_faulty_matrix_is_refused_by_its_row(matrix, message):
    with pytest.raises(ValueError, match=message):
        lw.Tree(matrix)


def test_names_and_support_must_fit():
    with pytest.raises(ValueError, match="3 names for 4 leaves"):
        lw.Tree(SMALL, list("abc"))
    with pytest.raises(ValueError, match="there are 3 merges"):
        lw.Tree(SMALL, support=[1, 1])


def test_a_tree_keeps_its_own_matrix():
    matrix = np.array(SMALL, float)
    tree = lw.Tree(matrix)
    matrix[:] = -1
    assert_array_equal(tree.linkage, SMALL)
    with pytest.raises(ValueError, match="read-only"):
        tree.linkage[0, 0] = 99


def test_scipy_takes_the_read_only_matrix():
    points = np.random.default_rng(0).normal(size=(20, 2))
    theirs = hierarchy.linkage(points, "average")
    for call in (
        hierarchy.cophenet,
        hierarchy.cut_tree,
        hierarchy.inconsistent,
        hierarchy.leaves_list,
        hierarchy.maxdists,
        hierarchy.to_mlab_linkage,
        lambda Z: hierarchy.fcluster(Z, 3, "maxclust"),
        lambda Z: hierarchy.fcluster(Z, 1.0, "distance"),
        lambda Z: hierarchy.fcluster(Z, 1.0),
        lambda Z: hierarchy.leaders(Z, hierarchy.fcluster(Z, 3, "maxclust")),
        lambda Z: hierarchy.optimal_leaf_ordering(Z, points),
        lambda Z: hierarchy.dendrogram(Z, no_plot=True)["leaves"],
    ):
        assert_array_equal(call(lw.Tree(theirs).linkage), call(theirs))


@given(linkages, st.sampled_from([-1, 0, 0.3, 0.7, 1, np.inf]), st.integers(1, 4))
def test_cut_by_height_follows_the_definition(linkage, height, min_size):
    labels = lw.Tree(linkage).cut(height=height, min_size=min_size)
    assert_array_equal(labels, cut_at(linkage, height, min_size))


@given(linkages)
def test_cuts_by_count_are_nested_subtrees_numbered_by_first_appearance(linkage):
    tree, coarser = lw.Tree(linkage), np.zeros(len(linkage) + 1)
    for k in range(1, tree.n_leaves + 1):
        labels = tree.cut(k)
        assert list(dict.fromkeys(labels)) == list(range(k))
        assert len(set(zip(labels, coarser))) == k
        for label, node in enumerate(tree.subtrees(k)):
            assert_array_equal(np.sort(node.leaves), np.flatnonzero(labels == label))
        coarser = labels


def test_cut_by_count_undoes_the_last_of_tied_merges():
    tree = lw.Tree([[0, 1, 1, 2], [2, 3, 1, 2], [4, 5, 1, 2], [6, 7, 9, 4], [8, 9, 9, 6]])
    assert_array_equal(tree.cut(k=2), [0, 0, 0, 0, 1, 1])
    assert_array_equal(tree.cut(k=4), [0, 0, 1, 1, 2, 3])


def test_cut_by_count_goes_by_height_when_the_rows_are_unsorted():
    tree = lw.Tree([[0, 1, 5, 2], [2, 3, 1, 2], [4, 5, 6, 4]])
    assert_array_equal(tree.cut(k=3), [0, 1, 2, 2])


def test_cuts_through_an_inversion():
    tree = lw.Tree(hierarchy.linkage([[0, 0], [10, 0], [5, 9], [40, 0]], "centroid"))
    assert_array_equal(tree.cut(k=3), [0, 0, 1, 2])
    assert_array_equal(tree.cut(height=9.5), [0, 1, 2, 3])
    assert_array_equal(tree.cut(height=10), [0, 0, 0, 1])


def test_separate_components_join_only_by_count_and_with_a_warning():
    tree = lw.Tree([[0, 1, 1, 2], [2, 4, np.inf, 3], [3, 5, np.inf, 4]])
    assert_array_equal(tree.cut(height=np.inf), [0, 0, 1, 2])
    assert_array_equal(tree.cut(k=3), [0, 0, 1, 2])
    with pytest.warns(UserWarning, match="3 separate components") as caught:
        assert_array_equal(tree.cut(k=2), [0, 0, 0, 1])
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either k"),
        ({"k": 2, "height": 1}, "either k"),
        ({"k": 0}, "k must be a whole number"),
        ({"k": 2.5}, "k must be a whole number"),
        ({"k": True}, "k must be a whole number"),
        ({"k": 5}, "k must be from 1 to 4"),
        ({"height": np.nan}, "height must be a number"),
        ({"height": "2"}, "height must be a number"),
        ({"k": 2, "min_size": 0}, "min_size must be"),
    ],
)
def test_impossible_cuts_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        lw.Tree(SMALL).cut(**arguments)


@given(linkages)
def test_nodes_follow_the_matrix(linkage):
    tree, leaves = lw.Tree(linkage), leaves_of_nodes(linkage)
    assert tree.order.tolist() == leaves[-1]
    waiting = [tree.root]
    for node in waiting:
        assert node.leaves.tolist() == leaves[node.id]
        assert node.size == len(leaves[node.id])
        if node.is_leaf:
            assert (node.left, node.right, node.height, node.path_length) == (None, None, 0, 0)
        else:
            row = linkage[node.id - tree.n_leaves]
            assert [node.left.id, node.right.id, node.height] == row[:3].tolist()
            below = max(node.left.path_length, node.right.path_length)
            assert node.path_length == node.height + below
            waiting += [node.left, node.right]
    assert len(set(waiting)) == 2 * tree.n_leaves - 1


def test_merges_table():
    table = lw.Tree(SMALL, support=[1, 0.5, 1]).merges()
    assert table.to_dict("list") == {
        "step": [1, 2, 3],
        "left": [0, 2, 3],
        "right": [1, 4, 5],
        "cluster": [4, 5, 6],
        "height": [2, 6, 12],
        "size": [2, 3, 4],
        "support": [1, 0.5, 1],
    }


def test_wards_merges_give_the_sums_of_squares():
    points = np.random.default_rng(0).normal(size=(12, 3))
    tree = lw.Tree(hierarchy.linkage(points, "ward"), method="ward")
    totals = [
        sum(node.size * points[node.leaves].var(axis=0).sum() for node in tree.subtrees(k))
        for k in range(12, 0, -1)
    ]
    assert_allclose(tree.merges()["ess_total"], totals[1:])
    assert_allclose(tree.merges()["ess_increase"], np.diff(totals))


@pytest.mark.parametrize(("height", "word"), [(1e200, "large"), (1e-200, "small")])
def test_sums_of_squares_beyond_float64_are_refused(height, word):
    with pytest.raises(ValueError, match=f"too {word}"):
        lw.Tree([[0, 1, height, 2]], method="ward").merges()


def test_text():
    tree = lw.Tree(SMALL, ["a", "b", "北京\u3000市", "d"])
    assert tree.to_text().split("\n") == [
        "4 rows, height 12",
        "|- d",
        "`- 3 rows, height 6",
        "   |- 北京\u3000市",
        "   `- 2 rows, height 2",
        "      |- a",
        "      `- b",
    ]
    assert tree.to_text(max_clusters=99) == tree.to_text()
    assert tree.to_text(3).endswith("   `- 2 rows, height 2: a, b")
    assert lw.Tree(SMALL).to_text(1) == "4 rows, height 12: 3, 2, 0, ..."


@pytest.mark.parametrize("max_clusters", [None, 1])
def test_names_cannot_steer_a_terminal(max_clusters):
    text = lw.Tree([[0, 1, 1, 2]], ["\x1b[2J\x9b", "a\nb\u202e"]).to_text(max_clusters)
    assert r"\x1b[2J\x9b" in text
    assert r"a\nb\u202e" in text


def test_a_single_leaf():
    tree = lw.Tree(np.empty((0, 4)), ["only"], method="ward")
    assert (tree.to_text(), tree.root.name, len(tree.merges())) == ("only", "only", 0)


def test_a_deep_chain_needs_no_recursion_and_linear_space():
    n = 5000
    tree = lw.Tree(chain(n))
    lines = tree.to_text().split("\n")
    assert len(lines) == 2 * n - 1
    assert max(map(len, lines)) < 150
    assert lines[-1].strip() == f"[depth {n - 1}] 1"
    assert tree.root.path_length == (n - 1) ** 2
    assert pickle.loads(pickle.dumps(tree.root)).size == n


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda t: pickle.loads(pickle.dumps(t))])
def test_copies_keep_everything(duplicate):
    settings = {"method": "average", "metric": "minkowski", "metric_options": {"p": 3}}
    twin = duplicate(lw.Tree(SMALL, list("abcd"), support=[1, 0.5, 1], **settings))
    assert_array_equal(twin.linkage, SMALL)
    assert not twin.linkage.flags.writeable
    assert (twin.names, twin.root.right.support) == (list("abcd"), 0.5)
    assert {name: getattr(twin, name) for name in settings} == settings


def test_a_lambda_as_metric_is_pickled_with_the_tree():
    twin = pickle.loads(pickle.dumps(lw.Tree(SMALL, metric=lambda a, b: abs(a - b).sum())))
    assert_array_equal(twin.linkage, SMALL)
    rows = [[0, 1], [2, 5], [7, 0], [15, 3]]
    expected = twin.cophenetic_correlation(rows, "manhattan")
    assert twin.cophenetic_correlation(rows) == pytest.approx(expected)


def test_cutting_loads_no_table_or_clustering_library():
    script = (
        f"import sys, linkwood as lw; t = lw.Tree({SMALL}); t.cut(2); t.to_text(); "
        "print({'pandas', 'sklearn', 'scipy.cluster'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
