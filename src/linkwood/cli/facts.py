"""The facts of a run, ready for JSON."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.kernel import Array
from ..evaluate.profiles import describe_clusters
from ..models.dominance import dominant_column
from ..tables.dataset import Dataset
from .cluster_tables import largest_clusters
from .source import Input

# A grid has its own intervals in each column, whatever the units, and measures no distance.
_GRIDS = ("STING", "WaveCluster", "CLIQUE")


def table_facts(file: Path, dataset: Dataset) -> dict[str, Any]:
    table = dataset.table
    return {
        "file": str(file),
        "rows": len(table),
        "rows_clustered": len(dataset.rows),
        "columns_clustered": None if table.is_distances else dataset.data.shape[1],
        "columns": {} if table.is_distances else dict(dataset.fates()),
        "named": table.names is not None,
        "notes": list(table.notes),
    }


def input_facts(source: Input, method: str) -> dict[str, Any]:
    facts = table_facts(source.file, source.dataset)
    if source.preparation is not None:
        facts["notes"] += source.preparation.notes_
    steps = source.source.preparation
    if steps.scale and not steps.pca and (method in _GRIDS or source.metric == "gower"):
        facts["notes"].append("This method is blind to units, so --scale changes no cluster.")
    has_units = method not in _GRIDS and not steps.pca
    return facts | {
        "scale": steps.scale,
        "dominant": dominant_facts(source.data, source.metric) if has_units else None,
        "metric": None if method in _GRIDS else source.metric or "euclidean",
    }


def dominant_facts(data: Any, metric: Any) -> dict[str, Any] | None:
    dominant = dominant_column(data, metric)
    return None if dominant is None else dict(zip(("column", "share"), dominant))


def size_facts(labels: Array, repeats: Array | None = None) -> dict[str, Any]:
    noise, *sizes = np.bincount(labels + 1, repeats).astype(np.int64).tolist()
    return {"n_clusters": len(sizes), "sizes": sizes, "noise": noise}


def far_facts(dataset: Dataset, far: pd.Series) -> dict[str, Any]:
    if far.isna().all():  # the model cannot tell
        return {"far": None, "far_rows": []}
    rows = np.flatnonzero(far.fillna(False))
    return {"far": len(rows), "far_rows": dataset.names()[rows].astype(str).tolist()}


def cluster_facts(
    source: Input, labels: Array, details: Sequence[Mapping[str, Any]], every: bool
) -> dict[str, Any]:
    """Describe `every` cluster, or only those that the text shows, and add their `details`."""
    facts, dataset = size_facts(labels), source.dataset
    count = facts["n_clusters"]
    wanted = list(range(count)) if every else largest_clusters(facts["sizes"])
    # The others are lumped together, as there may be nearly one for each row.
    groups = np.append(np.full(count, len(wanted)), -1)
    groups[wanted] = np.arange(len(wanted))
    profiles = describe_clusters(
        None if dataset.table.is_distances else dataset.data,
        groups[labels],
        data=source.data,
        metric=source.metric,
        sample_weight=dataset.weights,
        **source.metric_options | source.resources,
        progress=True,
    )
    clusters = [profile for profile in profiles if profile["cluster"] < len(wanted)]
    for cluster in clusters:
        rows = cluster.pop("typical_rows")
        cluster["typical"] = [dataset.name(row) for row in rows]
        cluster["typical_rows"] = dataset.table.row_numbers[dataset.rows[rows]].tolist()
        if cluster["cluster"] >= 0:
            label = cluster["cluster"] = wanted[cluster["cluster"]]
            cluster |= details[label] if details else {}
    return facts | {"clusters": clusters}
