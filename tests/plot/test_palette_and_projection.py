import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from linkwood.plot.palette import NOISE, TRUNK, cluster_colours
from linkwood.plot.projection import project


def test_colours_are_distinct_and_do_not_depend_on_their_number():
    many = cluster_colours(200_000)
    assert len({*many, NOISE, TRUNK}) == 200_002
    for k in 0, 1, 12, 13, 128, 129, 1000:
        assert cluster_colours(k) == many[:k]


def test_neither_needs_matplotlib_or_scikit_learn():
    program = (
        "import sys, linkwood.plot.palette, linkwood.plot.projection, linkwood.plot.files;"
        "sys.exit('matplotlib' in sys.modules or 'sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_one_or_two_columns_stay_as_they_are():
    frame = pd.DataFrame({"a": [1.0, 2, np.nan], "b": [4, 5, 9]})
    assert_array_equal(project(frame).points, [[1, 4], [2, 5], [1.5, 9]])
    assert project(frame).axes == ("a", "b")
    assert_array_equal(project(frame[["b"]]).points, [[4, 0], [5, 1], [9, 2]])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("columns", [5, 500])
@pytest.mark.parametrize("scale", [1, 1e200, 1e-200])
def test_principal_components(form, columns, scale):
    rows = np.random.default_rng(0).normal(3, size=(40, columns))
    rows[:, :2] *= 30, 10
    left, values, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    projection = project(form(rows * scale))
    assert_allclose(abs(projection.points) / scale, abs(left * values)[:, :2], atol=1e-4)
    assert_allclose(projection.place(rows * scale) / scale, projection.points / scale, atol=1e-9)
    assert f"{values[0] ** 2 / (values**2).sum():.0%}" in projection.axes[0]


@pytest.mark.parametrize("n", [2, 30, 700])
@pytest.mark.parametrize("form", [np.asarray, squareform])
def test_distances_of_a_plane_are_kept(n, form):
    distances = pdist(np.random.default_rng(0).normal(size=(n, 2)))
    assert_allclose(pdist(project(form(distances), "precomputed").points), distances, atol=1e-8)


@pytest.mark.parametrize(
    ("metric", "form", "shift"),
    [("cosine", np.asarray, 0), ("cosine", sparse.csr_matrix, 0), ("correlation", np.asarray, 5)],
)
def test_what_the_metric_ignores_does_not_move_a_row(metric, form, shift):
    rows = np.random.default_rng(0).normal(size=(10, 6))
    projection = project(form(np.vstack([rows, 100 * rows + shift])), metric)
    assert_allclose(projection.points[:10], projection.points[10:], atol=1e-12)
    assert_allclose(projection.place(rows), projection.points[:10], atol=1e-12)


def test_equal_rows_and_mixed_columns():
    assert not project(np.ones((5, 600))).points.any()
    mixed = pd.DataFrame({"size": [1, 1, 900, np.nan], "kind": ["a", "a", "b", None]})
    points = project(mixed, "gower").points
    assert_allclose(pdist(points[:3]), [0, 2**0.5, 2**0.5], atol=1e-9)


def test_an_infinite_cell_is_named():
    with pytest.raises(ValueError, match="row 1, column 0 is inf"):
        project([[0, 0], [np.inf, 1]])
