"""A kernel does what its Python does, wherever our lowering stands in for Numba's."""

import itertools
import math

import numpy as np
import pytest
from numba.core.errors import TypingError
from numpy.testing import assert_array_equal

from linkwood._runtime.kernel import kernel, unsigned


def copy_cells(source, target, i, j):
    target[0, 0], target[-1, -1] = source[i, j], source[j, i]
    target[unsigned(1), np.int32(-2)] = source[i][j]
    target[2, :] = source[unsigned(2), j]


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32, np.uint8, bool])
@pytest.mark.parametrize("layout", [np.copy, np.asfortranarray, lambda a: a[::-2, 1::2]])
def test_subscripts_count_from_either_end(dtype, layout):
    source = layout(np.random.default_rng(0).integers(3, size=(8, 8)).astype(dtype))
    compiled = kernel(copy_cells)
    for i, j in itertools.product((-4, -1, 0, 3), repeat=2):
        expected, found = np.zeros((2, 4, 4))
        copy_cells(source, expected, i, j)
        compiled(source, found, i, j)
        assert_array_equal(found, expected)


def extremes(a, b, c):
    return min(a, b), max(a, b), min(a, b, c), max(c, 0, a)


def test_min_and_max_treat_nan_and_mixed_types_as_python_does():
    compiled = kernel(extremes)
    for values in itertools.product((math.nan, -1.5, 2), repeat=3):
        assert_array_equal(compiled(*values), extremes(*values))


def last_odd_square(values):
    for value in values:
        if value % 2:
            square = value**2  # assigned once, but not before every use
    return square


def test_a_variable_keeps_its_value_between_the_turns_of_a_loop():
    assert kernel(last_odd_square)(np.array([1, 2, 5, 4])) == 25


def greatest_of_all(values):
    return max(*values)


def longest(a, b):
    return max(a, b, key=abs)


def test_min_and_max_drop_no_argument():
    assert kernel(greatest_of_all)((1, 3.5, 2)) == 3.5
    with pytest.raises(TypingError):
        kernel(longest)(1.0, -3.0)
