import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal

import linkwood as lw

TABLE = pd.DataFrame({"x": [0, 9, 1, 8.0], "kind": ["cat", "dog", "cat", "dog"], "y": [1, 5, 2, 7]})
NUMBERS = TABLE[["x", "y"]]


def test_a_scatter_passes_over_text_and_lists_named_clusters():
    ax = lw.plot.scatter(TABLE, TABLE["kind"])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["cat  (2)", "dog  (2)"]
    assert_array_equal(np.sort(ax.collections[0].get_offsets(), 0), np.sort(NUMBERS, 0))


def test_text_labels_name_the_leaves():
    ax = lw.plot.dendrogram(lw.agglomerate(NUMBERS), 2, labels=TABLE["kind"])
    assert [text.get_text() for text in ax.get_xticklabels()] == ["cat", "cat", "dog", "dog"]


def test_scores_on_given_axes_are_the_silhouettes():
    choice, ax = lw.choose_k(NUMBERS), Figure().add_subplot()
    assert lw.plot.choose_k(choice, ax=ax) is ax
    assert_array_equal(ax.lines[1].get_ydata(), choice.table["silhouette"])


def test_errors_say_what_to_pass():
    with pytest.raises(ValueError, match=r"'kind'.*select_dtypes"):
        lw.plot.heatmap(TABLE)
    with pytest.raises(TypeError, match="takes no ax="):
        lw.plot.heatmap(NUMBERS, ax=None)
    with pytest.raises(TypeError, match=r"tree\.cut"):
        lw.plot.scatter(NUMBERS, lw.agglomerate(NUMBERS))
