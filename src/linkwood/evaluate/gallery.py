"""Six small tables of known shapes, on which algorithms show their strengths and faults."""

from typing import Any

import numpy as np

from .._runtime.kernel import Array
from ..tree.cut import whole_number
from .comparison import Comparison, compare
from .sampling import generator_of

_CENTRES = np.array([[-4.0, -2.5], [0.5, 4.0], [4.5, -2.0]])
_COUNT_FOR_NOISE = 3


def gallery_data(n: int = 1500, random_state: Any = 0) -> dict[str, tuple[Array, Array]]:
    """Return, by title, `n` rows of two columns and the labels that they were made from."""
    generator = generator_of(random_state)
    two, three = np.arange(whole_number("n", n)) % 2, np.arange(n) % 3

    def blur(spread: Any) -> Array:
        return spread * generator.normal(size=(n, 2))

    def arc(angle: float) -> Array:
        angles = np.linspace(0, angle, n)
        return np.column_stack([np.cos(angles), np.sin(angles)])

    second = two[:, None]
    stripes = np.column_stack([np.array([-1.0, 1.5, 0.0])[three], 2.2 * three])
    shapes = {
        "rings": (arc(2 * np.pi) * (1 - 0.5 * second) + blur(0.04), two),
        "moons": (arc(np.pi) * (1 - 2 * second) + second * [1.0, 0.5] + blur(0.05), two),
        "blobs": (_CENTRES[three] + blur(0.8), three),
        "stretched blobs": ((stripes + blur([2.0, 0.28])) @ [[0.8, -0.6], [0.6, 0.8]], three),
        "uneven blobs": (_CENTRES[three] + blur(np.array([[0.8], [1.8], [0.4]])[three]), three),
        "uniform noise": (generator.random((n, 2)), np.zeros(n, np.int64)),
    }
    return {
        title: ((rows - rows.mean(axis=0)) / rows.std(), truth)
        for title, (rows, truth) in shapes.items()
    }


def gallery(
    algorithms: Any = None, n: int = 1500, random_state: Any = 0, **keywords: Any
) -> dict[str, Comparison]:
    """Return the comparison on each table of `gallery_data`. `keywords` are those of `compare`."""
    keywords["random_state"] = random_state
    return {
        title: compare(
            rows, algorithms, truth=truth, k=None if truth.any() else _COUNT_FOR_NOISE, **keywords
        )
        for title, (rows, truth) in gallery_data(n, random_state).items()
    }
