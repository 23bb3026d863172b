"""cdist, which measures its longer table a part at a time."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, squareform

import linkwood as lw

ROWS = np.random.default_rng(0).normal(size=(9001, 37))


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
@pytest.mark.parametrize("count", [1, 3, 4, 31, 70])
def test_every_shape_gives_the_same_bits_both_ways(metric, count):
    few = ROWS[-count:]
    table = lw.cdist(few, ROWS, metric)
    assert table.flags.c_contiguous
    assert_allclose(table, cdist(few, ROWS, metric), rtol=1e-13, atol=1e-15)
    assert_array_equal(table, lw.cdist(ROWS, few, metric, n_jobs=1).T)
    assert_array_equal(table, lw.cdist(ROWS[-100:], ROWS, metric)[-count:])
    assert not table[:, -count:].diagonal().any()


@pytest.mark.parametrize("metric", ["cosine", "correlation", "jaccard", "yule", "braycurtis"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, bool])
@pytest.mark.parametrize("count", [1, 11])
def test_a_long_table_is_read_as_it_lies(metric, dtype, count):
    rows = np.asfortranarray(np.maximum(ROWS, 0).astype(dtype))
    plain = (rows != 0 if metric in ("jaccard", "yule") else rows).astype(float)
    table = lw.cdist(rows[-count:], rows, metric)
    assert_allclose(table, cdist(plain[-count:], plain, metric), rtol=1e-13, atol=1e-15)
    assert_array_equal(table, lw.cdist(rows, rows[-count:], metric, n_jobs=1).T)
    assert not table[:, -count:].diagonal().any()


@pytest.mark.parametrize("metric", ["cosine", "correlation", "braycurtis", "dice"])
@pytest.mark.parametrize("count", [1, 11])
def test_a_late_undefined_distance_is_named(metric, count):
    rows, few = ROWS.copy(), ROWS[:count].copy()
    rows[9000] = 0
    few[-1] *= metric in ("cosine", "correlation")
    with pytest.raises(ValueError, match="row 9000 of B"):
        lw.cdist(few, rows, metric)


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
@pytest.mark.parametrize("scale", [1e200, 1e-200])
@pytest.mark.parametrize("row", [0, -1])
def test_an_angle_ignores_a_row_s_size(metric, scale, row):
    rows = ROWS.copy()
    rows[row] *= scale
    assert_allclose(lw.cdist(rows[:1], rows, metric), cdist(ROWS[:1], ROWS, metric), atol=1e-14)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
def test_products_keep_the_digits_of_close_pairs(metric):
    rows = ROWS[:301] + 5
    rows[:30] = rows[30:60] + ROWS[400:430] * np.logspace(-12, 0, 30)[:, None]
    rows[-1] = rows[0]
    table = lw.cdist(rows, rows, metric)
    assert_allclose(table, squareform(lw.pdist(rows, metric)), rtol=1e-13)
    assert_array_equal(table, table.T)
    assert_array_equal(table[0], table[-1])
    assert_array_equal(table, lw.cdist(rows, rows, metric, n_jobs=1))


def test_products_of_rows_so_wide_that_they_go_in_bands():
    rows = np.random.default_rng(1).random((1100, 2100))
    assert_allclose(lw.cdist(rows[:130], rows)[::43], cdist(rows[:130:43], rows), rtol=1e-13)


def test_products_of_whole_numbers_are_exact():
    counts = (ROWS[:200] * 3).round() + 1e9
    assert_array_equal(lw.cdist(counts, counts), cdist(counts, counts))


def test_close_wide_rows_keep_their_digits():
    near = 1e9 + ROWS[:200] / 1000
    assert_allclose(lw.cdist(near, near), cdist(near, near), rtol=1e-14)


def test_rows_so_wide_that_a_strip_is_cut_into_blocks():
    rows = np.random.default_rng(1).random((150, 9000))
    assert_allclose(lw.cdist(rows[:40], rows), cdist(rows[:40], rows), rtol=1e-13)
    assert_allclose(lw.pdist(rows), cdist(rows, rows)[np.triu_indices(150, 1)], rtol=1e-13)


@pytest.mark.parametrize("count", [1, 10])
@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_a_late_row_may_need_scaling(count, scale):
    rows = ROWS.copy()
    rows[-1] *= scale
    expected = np.append(np.linalg.norm(ROWS[:-1], axis=1), np.linalg.norm(ROWS[-1]) * scale)
    assert_allclose(lw.cdist(np.zeros((count, 37)), rows)[0], expected, rtol=1e-13)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("count", [1, 10])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_late_faulty_cell_is_named(metric, count, value):
    rows = ROWS.copy()
    rows[9000, 5] = value
    with pytest.raises(ValueError, match="row 9000 of B, column 5"):
        lw.cdist(np.ones((count, 37)), rows, metric)
