"""The bars beside a heat map: matched to its rows by name, and coloured."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb

from .._runtime.kernel import Array
from .canvas import colours_of
from .palette import NOISE

_MOST_LISTED = 24
_MOST_NUMBERED_LEVELS = 12
_RAMPS = ("Greens", "Purples", "Oranges", "Blues")


class Bar(NamedTuple):
    title: Any
    colours: Array  # red, green and blue for each row
    key: list[tuple[Any, str]] | ScalarMappable  # a colour and name for each level, or a scale


def matched(annotations: Any, names: Any, n: int, side: str) -> pd.DataFrame:
    """Return a row of annotations for each of n names, or in order if either side has none."""
    if annotations is None:
        return pd.DataFrame()
    if isinstance(annotations, Mapping) and not any(
        map(pd.api.types.is_list_like, annotations.values())
    ):
        annotations = {"": annotations}
    if not isinstance(annotations, Mapping | pd.DataFrame):
        title = getattr(annotations, "name", None)
        annotations = {"" if title is None else title: annotations}
    columns = annotations.items()
    return pd.DataFrame({title: _aligned(each, names, n, side) for title, each in columns})


def _aligned(values: Any, names: Any, n: int, side: str) -> Any:
    if isinstance(values, Mapping):
        values, names = pd.Series(values), range(n) if names is None else names
    if names is None or not isinstance(values, pd.Series):
        if np.shape(values) != (n,):
            raise ValueError(
                f"an annotation has shape {np.shape(values)}, but there are {n:,} {side}s"
            )
        return pd.Series(values).array
    names = pd.Index(names)
    if values.index.equals(names):
        return values.array
    # A name may have been read as a number in one table, and as text in the other.
    own, wanted = values.index.map(str), names.map(str)
    values, own = values[own.isin(wanted)], own[own.isin(wanted)]
    if own.empty:
        raise ValueError(
            f"the annotations are matched by name, but none is for a {side} such as {wanted[0]!r}"
        )
    if own.has_duplicates:
        raise ValueError(f"the annotations have {side} {own[own.duplicated()][0]!r} twice")
    return values.convert_dtypes().set_axis(own).reindex(wanted).array


def cluster_bar(labels: Array) -> Bar:
    levels = np.arange(labels.max() + 1)
    return Bar("cluster", colours_of(labels), _key(colours_of(levels), levels))


def coloured(annotations: pd.DataFrame, colours_taken: int) -> tuple[list[Bar], int]:
    """Return a bar for each column, and the number of the palette's colours then taken."""
    bars, ramps = [], 0
    for title, values in annotations.items():
        if _is_quantity(values):
            numbers = np.ma.masked_invalid(values.to_numpy(np.float64, na_value=np.nan))
            ramp = colormaps[_RAMPS[ramps % len(_RAMPS)]].with_extremes(bad=NOISE)
            scale = ScalarMappable(Normalize(numbers.min(), numbers.max()), ramp)
            bars.append(Bar(title, scale.to_rgba(numbers)[:, :3], scale))
            ramps += 1
            continue
        codes, levels = pd.factorize(values, sort=True)
        colours = colours_of(colours_taken + np.arange(len(levels)))
        key = _key(colours, levels) + [(NOISE, "missing")] * bool((codes < 0).any())
        bars.append(Bar(title, np.vstack([colours, to_rgb(NOISE)])[codes], key))
        colours_taken += len(levels)
    return bars, colours_taken


def _is_quantity(values: pd.Series) -> bool:
    if values.dtype.kind not in "iuf":
        return False
    return values.nunique() > _MOST_NUMBERED_LEVELS or bool((values.dropna() % 1 > 0).any())


def _key(colours: Array, levels: Any) -> list[tuple[Any, str]]:
    key = [
        (colour, f"{level:.15g}" if isinstance(level, float) else str(level))
        for colour, level in zip(colours[:_MOST_LISTED], levels)
    ]
    unlisted = len(levels) - len(key)
    return key + [("none", f"and {unlisted:,} more")] * (unlisted > 0)
