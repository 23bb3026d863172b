"""Settings taken from the data, where the library's defaults would give no useful result.

With scikit-learn's five neighbours, chance splits a long table into hundreds of clusters.
"""

import math
from collections.abc import Mapping
from typing import Any

from .._validate import is_sparse
from .job import Job

_MOST_NEIGHBOURS = 100
_MOST_GRID_COLUMNS, _MOST_CLIQUE_COLUMNS = 10, 200


def dbscan_settings(job: Job, model: Any, own: Mapping[str, Any]) -> dict[str, Any]:
    return {"min_samples": _neighbours(2 * math.log(len(job)), len(job))}


def optics_settings(job: Job, model: Any, own: Mapping[str, Any]) -> dict[str, Any]:
    root = math.sqrt(len(job))
    neighbours, least_size = _neighbours(root, len(job)), _neighbours(2 * root, len(job), math.inf)
    return {"min_samples": neighbours, "min_cluster_size": least_size, "xi": "auto"}


def grid_settings(job: Job, model: Any, own: Mapping[str, Any]) -> dict[str, Any]:
    if own["bins"] is None:
        _reduce(job, _MOST_GRID_COLUMNS, 2, "A grid cannot resolve")
    return {}


def clique_settings(job: Job, model: Any, own: Mapping[str, Any]) -> dict[str, Any]:
    if own["max_dimensions"] is None:
        excuse = "Without --max-dimensions, CLIQUE does not search all the pairs of"
        _reduce(job, _MOST_CLIQUE_COLUMNS, _MOST_GRID_COLUMNS, excuse)
    return {}


def _reduce(job: Job, most_columns: int, components: int, excuse: str) -> None:
    """Replace too many columns by principal components, and say so."""
    (rows, columns), asked = job.data.shape, job.source.preparation
    if columns > most_columns and not asked.pca and not is_sparse(job.data):
        scale, pca = asked.scale or "standard", min(components, rows)  # a grid is blind to units
        note = f"{excuse} {columns:,} columns, so this run has --scale {scale} --pca {pca}."
        job.dataset.table.notes.append(note)
        job.prepare(scale=scale, pca=pca)


def _neighbours(wanted: float, n: int, most: float = _MOST_NEIGHBOURS) -> int:
    return max(round(min(wanted, most, n / 4)), 2)
