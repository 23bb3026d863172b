"""What each cluster is like: its size, centre, telling columns and typical rows."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Progress, Run
from .._validate import Names, names_of
from ..distance.source import refuse_dask
from ..tables.wording import column_title
from ..tree.cut import whole_number
from .centres import Columns, Levels, Means, columns_of, levels_of, means_of
from .labels import Grouping, grouping_of, members_of
from .moments import Moments, moments_of
from .typical import most_central, nearest_to_means

if TYPE_CHECKING:
    import pandas as pd

_LEAST_EFFECT = 0.25  # standard deviations between a cluster and the other rows
_OWN_COLUMNS = ("size", "share", "distinctive", "typical")


def profile(table: Any, labels: Any, **keywords: Any) -> "pd.DataFrame":
    """Return a row for each cluster: its `size` and `share`, its centre in each column, the
    `distinctive` columns and the names of its most `typical` rows. Noise comes last, as -1.

    The arguments are those of `describe_clusters`, which gives the same in more detail.
    """
    import pandas as pd

    clusters = describe_clusters(table, labels, **keywords)
    titles = [
        f"{name} (centre)" if name in _OWN_COLUMNS else name for name in clusters[0]["centre"]
    ]
    centres: Any = [*zip(*(one["centre"].values() for one in clusters))]
    if {type(cell) for column in centres for cell in column} <= {float, type(None)}:
        centres = np.array(centres, np.float64)  # which pandas takes without looking at each cell
    columns = [
        *(np.array([one[fact] for one in clusters]) for fact in ("size", "share")),
        *centres,
        [[found["text"] for found in one["distinctive"]] for one in clusters],
        [one["typical"] for one in clusters],
    ]
    index = pd.Index([one["cluster"] for one in clusters], name="cluster")
    frame = pd.DataFrame(dict(enumerate(columns)), index)
    frame.columns = pd.Index([*_OWN_COLUMNS[:2], *titles, *_OWN_COLUMNS[2:]])
    return frame


def describe_clusters(
    table: Any,
    labels: Any,
    *,
    data: Any = None,
    metric: Any = None,
    sample_weight: Any = None,
    names: Any = None,
    columns: Sequence[Any] | None = None,
    n_columns: int = 3,
    n_typical: int = 3,
    n_jobs: int | None = None,
    max_memory: float | str | None = None,
    progress: Progress = False,
    **options: Any,
) -> list[dict[str, Any]]:
    """Describe each cluster in plain values, ready for JSON. Noise comes last, as cluster -1.

    Args:
        table: The rows in their original units: a DataFrame, which may have text and missing
            cells, an array or a sparse matrix. None if there are only distances.
        labels: One for each row, of any type; -1 or a missing label is noise.
        data: The rows as they were clustered, or their distances, to find typical rows by.
        metric: The metric of `data`, or else of `table`; `options` are its own. With neither,
            typical rows are those nearest to the mean of the numeric columns.
        sample_weight: How many times each row counts, except in `size`.
        names: Names for the rows, in place of the table's.
        columns: Names for the columns, in place of the table's.
        n_columns: How many distinctive columns to give at most.
        n_typical: How many typical rows to give at most.
    """
    if metric == "precomputed" and data is None:
        table, data = None, table
    if table is None and data is None:
        raise ValueError("without a table, pass the distances as data, with metric='precomputed'")
    n_columns, n_typical = (
        whole_number("n_columns", n_columns),
        whole_number("n_typical", n_typical),
    )
    refuse_dask(table)
    own_names = names_of(data if table is None else table)
    named = Names(own_names.rows if names is None else names, columns)
    parted = None if table is None else columns_of(table, named)
    n = len(getattr(labels, "labels_", labels)) if parted is None else parted.numbers.shape[0]
    grouping = grouping_of(labels, n, own_names, sample_weight)
    codes, clusters, weights = grouping
    group_of = codes
    if codes.min() < 0:
        group_of = np.where((codes < 0) & (weights > 0), len(clusters), codes)
    sizes = np.bincount(group_of + 1)[1:]
    totals = sizes if sample_weight is None else np.bincount(group_of + 1, weights)[1:]
    shares = totals / totals.sum()

    moments = None if parted is None else moments_of(parted.numbers, group_of, weights)
    if data is None and metric is None and parted and moments and len(parted.numeric):
        if options.keys() - {"missing"}:
            raise TypeError(f"unexpected option {min(options.keys() - {'missing'})!r}")
        typical = nearest_to_means(parted.numbers, group_of, moments, n_typical)[: len(clusters)]
    else:
        data, metric = (table, metric or "gower") if data is None else (data, metric)
        proper = members_of(codes)
        with Run(n_jobs, max_memory, progress) as run:
            typical = most_central(data, metric, options, proper, weights, n_typical, run)

    typical_rows: list[list[int]] = [*(rows.tolist() for rows in typical), []]
    features = _features(parted, moments, group_of, grouping, shares, n_columns)
    row_names = range(n) if named.rows is None else getattr(named.rows, "array", named.rows)
    return [
        {"cluster": _plain(cluster), "size": size, "share": share}
        | feature
        | {"typical": [_plain(row_names[row]) for row in central], "typical_rows": central}
        for cluster, size, share, feature, central in zip(
            [*clusters, -1],
            sizes.tolist(),
            shares.tolist(),
            features,
            typical_rows,
        )
    ]


def _features(
    columns: Columns | None,
    moments: Moments | None,
    group_of: Array,
    grouping: Grouping,
    shares: Array,
    count: int,
) -> list[dict[str, Any]]:
    """Return each group's centre and distinctive columns."""
    if columns is None or moments is None:
        return [{"centre": {}, "distinctive": []} for _ in shares]
    titles = _distinct([_plain(title) for title in columns.titles])
    means = means_of(moments)
    levels = {
        at: levels_of(cells, group_of, len(shares), grouping)
        for at, cells in columns.others.items()
    }
    centres = np.empty((len(shares), len(titles)), object)
    effects = np.empty(centres.shape)
    centres[:, columns.numeric] = np.where(np.isnan(means.centre), None, means.centre)  # type: ignore[call-overload]
    effects[:, columns.numeric] = means.effect
    for at, found in levels.items():
        centres[:, at], effects[:, at] = [_plain(level) for level in found.commonest], found.effect
    features = []
    for group, strength in enumerate(np.abs(effects)):
        telling = np.flatnonzero(strength > _LEAST_EFFECT * (1 - shares[group]) + 1e-9)
        telling = telling[np.argsort(-strength[telling], kind="stable")[:count]]
        distinctive = [
            _feature(titles[at], group, at, columns, means, levels) for at in telling.tolist()
        ]
        features.append({"centre": dict(zip(titles, centres[group])), "distinctive": distinctive})
    return features


def _feature(
    title: Any, group: int, at: int, columns: Columns, means: Means, levels: Mapping[int, Levels]
) -> dict[str, Any]:
    name = column_title(title)
    if at in levels:
        found = levels[at]
        level = _plain(found.telling[group])
        return {
            "column": title,
            "value": level,
            "share": float(found.share[group]),
            "overall": float(found.overall[group]),
            "effect": float(found.effect[group]),
            "text": f"{name} = {level}",
        }
    place = columns.numeric.searchsorted(at)
    effect = float(means.effect[group, place])
    return {
        "column": title,
        "value": float(means.centre[group, place]),
        "overall": float(means.overall[place]),
        "effect": effect,
        "text": f"{'high' if effect > 0 else 'low'} {name}",
    }


def _distinct(titles: list[Any]) -> list[Any]:
    """Mark a repeated title with its position, so that no column hides another."""
    first: dict[Any, int] = {}
    return [
        title if first.setdefault(title, at) == at else f"{title} ({at})"
        for at, title in enumerate(titles)
    ]


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    if isinstance(value, float):
        return value if np.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
