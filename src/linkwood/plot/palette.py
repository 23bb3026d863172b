"""The colour of each cluster, which is the same in every picture and in the report."""

import functools
import itertools

import numpy as np

from .._runtime.kernel import Array

NOISE = "#b8bcc2"
TRUNK = "#5b616b"

_FIRST = "2b6cb8 ee8420 2a9d62 d43d4f 8659c2 1fb0c7 96603a e673b5 a3ad1f 1d3f73 e6b820 0f6b63"
_MOST_SPREAD = 128
# The further colours come from a cube that leaves out the palest and the darkest. The stride has
# no factor in common with its size, so it visits every colour before it returns to one.
_LOWEST, _LEVELS, _STRIDE = 24, 200, 4_944_271


def cluster_colours(k: int) -> list[str]:
    """Return the colours of labels 0 to k - 1, all different. None of them depends on k."""
    digits = cluster_rgb(k).tobytes().hex()
    return [f"#{digits[start : start + 6]}" for start in range(0, len(digits), 6)]


def cluster_rgb(k: int) -> Array:
    """Return the same colours as rows of three bytes."""
    colours = _spread(min(k, _MOST_SPREAD))
    if k <= _MOST_SPREAD:
        return colours.copy()
    places = np.arange(k + 2) * _STRIDE % _LEVELS**3
    further = np.column_stack(np.unravel_index(places, (_LEVELS,) * 3)) + _LOWEST
    taken = np.vstack([colours, rgb_of(NOISE, TRUNK)])
    code = np.array([2**16, 2**8, 1])
    further = further[~np.isin(further @ code, taken @ code)]
    return np.vstack([colours, further.astype(np.uint8)])[:k]


def rgb_of(*colours: str) -> Array:
    """Return a row of three bytes for each colour in hexadecimal."""
    return np.array(bytearray.fromhex("".join(colours).replace("#", "")), np.uint8).reshape(-1, 3)


@functools.cache
def _spread(k: int) -> Array:
    """After the first colours, take each time the one that looks least like those before it."""
    colours = rgb_of(_FIRST)
    if k <= len(colours):
        return colours[:k]
    choices = np.array(list(itertools.product(range(15, 256, 20), repeat=3)), np.uint8)
    looks = _oklab(choices)
    lightness, chroma = looks[:, 0], np.hypot(looks[:, 1], looks[:, 2])
    usable = (lightness > 0.38) & (lightness < 0.82) & (chroma > 0.07) & (chroma < 0.2)
    choices, looks = choices[usable], looks[usable]
    taken = _oklab(np.vstack([colours, rgb_of(NOISE, TRUNK)]))
    gaps = np.linalg.norm(looks[:, None] - taken, axis=2).min(axis=1)
    chosen = []
    for _ in range(k - len(colours)):
        chosen.append(gaps.argmax())
        gaps = np.minimum(gaps, np.linalg.norm(looks - looks[chosen[-1]], axis=1))
    return np.vstack([colours, choices[chosen]])


def _oklab(rgb: Array) -> Array:
    """Convert to Ottosson's Oklab, where distance is how different two colours look."""
    linear_to_cones = [[0.4122, 0.2119, 0.0883], [0.5363, 0.6807, 0.2817], [0.0514, 0.1074, 0.63]]
    cones_to_lab = [[0.2105, 1.978, 0.0259], [0.7936, -2.4286, 0.7828], [-0.0041, 0.4506, -0.8087]]
    return np.cbrt((rgb / 255) ** 2.2 @ linear_to_cones) @ cones_to_lab
