import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal
from pictures import assert_apart, colour_at, saved, shown, words
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from scipy.stats import zscore

import linkwood as lw
from linkwood.plot.heat_layout import MISSING
from linkwood.plot.palette import cluster_colours


@pytest.fixture
def frame():
    values = np.random.default_rng(0).normal(size=(12, 5)) * [1, 10, 100, 1, 1]
    return pd.DataFrame(values, [f"row {i}" for i in range(12)], list("abcde"))


def cells(drawn):
    return drawn.ax.images[0].get_array().filled(np.nan)


def bars(drawn, side="row"):
    panels = [ax for ax in drawn.figure.axes if ax.get_label() == f"{side} bar"]
    return [[to_hex(c) for c in ax.images[0].get_array().reshape(-1, 3)] for ax in panels]


def levels(drawn, side="row"):
    """Read the only bar by its legend."""
    key = drawn.figure.legends[0]
    names = dict(zip((to_hex(p.get_facecolor()) for p in key.get_patches()), words(key.texts)))
    return [names[colour] for colour in bars(drawn, side)[0]]


def test_cells_and_names_follow_the_trees(frame):
    drawn = lw.plot.heatmap(frame, "average", "cityblock", k=3)
    rows, columns = (lw.agglomerate(each, "average", "cityblock") for each in (frame, frame.T))
    expected = frame.iloc[rows.order, columns.order]
    assert_array_equal(cells(drawn), expected)
    assert words(drawn.ax.get_yticklabels()) == list(expected.index)
    assert words(drawn.ax.get_xticklabels()) == list(expected.columns)
    assert bars(drawn) == [[cluster_colours(3)[label] for label in rows.cut(3)[rows.order]]]


@pytest.mark.parametrize(("scale", "axis"), [("rows", 1), ("columns", 0)])
def test_display_scaling_leaves_the_trees(frame, scale, axis):
    before = frame.copy()
    plain, scaled = lw.plot.heatmap(frame), lw.plot.heatmap(frame, display_scale=scale)
    assert_array_equal(plain.row_tree.linkage, scaled.row_tree.linkage)
    assert_array_equal(plain.column_tree.linkage, scaled.column_tree.linkage)
    assert_allclose(cells(scaled), zscore(cells(plain), axis, ddof=1))
    assert frame.equals(before)


def test_constant_and_huge_columns_scale():
    values = [[0.1, 1e200], [0.1, 2e200], [0.1, 3e200]]
    drawn = lw.plot.heatmap(values, row_tree=False, column_tree=False, display_scale="columns")
    assert_allclose(cells(drawn), [[0, -1], [0, 0], [0, 1]], atol=1e-12)


def test_missing_cells(frame):
    frame.iloc[3, 2] = np.nan
    with pytest.raises(ValueError, match=r"row 3 .*missing='pairwise'"):
        lw.plot.heatmap(frame)
    drawn = lw.plot.heatmap(frame, missing="pairwise", display_scale="columns")
    ((row, column),) = np.argwhere(np.isnan(cells(drawn)))
    assert (drawn.row_order[row], drawn.column_order[column]) == (3, 2)
    assert colour_at(drawn.ax, column, row) == MISSING
    assert words(drawn.figure.legends[0].texts) == ["missing"]


@pytest.mark.parametrize("form", [pd.Series.copy, pd.Series.to_frame, pd.Series.to_dict])
def test_annotations_are_matched_by_name(frame, form):
    kinds = pd.Series([f"kind {i % 3}" for i in range(12)], frame.index)
    given = pd.concat([kinds[:0:-1], pd.Series({"stranger": "kind 9"})])
    drawn = lw.plot.heatmap(frame, row_annotations=form(given))
    assert levels(drawn) == ["missing" if row == 0 else kinds.iloc[row] for row in drawn.row_order]


def test_annotations_of_unnamed_data_go_in_order(frame):
    kinds = pd.Series([7, 7, 8, 8, 9], [4, 3, 2, 1, 0])
    drawn = lw.plot.heatmap(frame.to_numpy(), column_annotations=kinds)
    assert levels(drawn, "column") == [str(kinds.iloc[at]) for at in drawn.column_order]


def test_a_given_tree_is_matched_by_name(frame):
    built = lw.plot.heatmap(frame, k=3)
    given = lw.plot.heatmap(frame[::-1], k=3, row_tree=built.row_tree)
    assert_array_equal(cells(given), cells(built))
    assert bars(given) == bars(built)


def test_names_of_several_levels(frame):
    frame.index = pd.MultiIndex.from_product([range(6), ["a", "b"]])
    kinds = pd.Series(["x", "y"] * 6, frame.index)
    drawn = lw.plot.heatmap(frame, row_annotations=kinds[::-1])
    assert levels(drawn) == list(kinds.iloc[drawn.row_order])
    assert_array_equal(lw.plot.heatmap(frame, row_tree=drawn.row_tree).row_order, drawn.row_order)


def test_distances_and_sparse_rows(frame):
    distances = pdist(frame)
    drawn = lw.plot.heatmap(distances, "average", "precomputed")
    assert_array_equal(cells(drawn), squareform(distances)[np.ix_(*[drawn.row_order] * 2)])
    assert_array_equal(
        cells(lw.plot.heatmap(sparse.csr_array(frame))), cells(lw.plot.heatmap(frame))
    )


def test_many_rows_are_averaged_into_a_small_file():
    values = np.random.default_rng(0).normal(size=(100_000, 2))
    drawn = lw.plot.heatmap(values, k=4, column_tree=False)
    assert_allclose(cells(drawn), values[drawn.row_order].reshape(1000, 100, 2).mean(axis=1))
    assert drawn.ax.get_ylabel() == "100,000 rows"
    assert len(saved(drawn.figure, "svg")) < 400_000


@pytest.mark.parametrize("figsize", [None, (11, 6)])
def test_no_text_overlaps_or_leaves_the_figure(figsize):
    names = [f"a long name, number {i}" for i in range(40)]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 30)), names, names[:30])
    drawn = lw.plot.heatmap(
        frame,
        k=5,
        row_annotations={"each its own": names, "a quantity": np.arange(40) / 7},
        column_annotations={"parity of the column": np.arange(30) % 2},
        figsize=figsize,
    )
    figure = drawn.figure

    def texts():
        keys = [text for key in figure.legends for text in key.findobj(Text)]
        panels = [ax for ax in figure.axes if ax.images]
        return keys + [t for ax in panels for t in ax.get_xticklabels() + ax.get_yticklabels()]

    assert_apart(figure, texts)
    for text in shown(texts()):
        assert figure.bbox.count_contains(text.get_window_extent().corners()) == 4, text


@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (4, 1)])
def test_a_single_row_or_column(shape):
    drawn = lw.plot.heatmap(np.ones(shape))
    drawn.figure.canvas.draw()
    assert cells(drawn).shape == shape


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"row_annotations": pd.Series({"x": 1})}, "none is for a row such as 'row 0'"),
        ({"row_annotations": pd.Series([1, 2], ["row 1"] * 2)}, "row 'row 1' twice"),
        ({"column_annotations": [1, 2]}, "there are 5 columns"),
        ({"row_tree": [[0, 1, 1, 2]]}, "2 leaves, but there are 12 rows"),
        ({"column_tree": lw.Tree(lw.linkage(np.eye(5)), list("vwxyz"))}, "do not match"),
        ({"row_tree": False, "k": 2}, "k cuts"),
        ({"display_scale": "row"}, "Did you mean 'rows'"),
        ({"limits": (2, 1)}, "limits must be"),
        ({"figsize": (2, 2)}, "leaves no room"),
    ],
)
def test_refusals_leave_no_figure(frame, options, message):
    with pytest.raises(ValueError, match=message):
        lw.plot.heatmap(frame, **options)
    assert not pyplot.get_fignums()
