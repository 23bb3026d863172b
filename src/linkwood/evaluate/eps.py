"""A radius for DBSCAN, from the data."""

from typing import Any

import numpy as np

from .._runtime.run import Progress, Run
from ..density.dbscan import automatic_radius
from ..density.spaces import fitted_space
from ..distance.metrics import canonical_metric
from ..distance.scale import unscale
from ..tree.cut import whole_number


def suggest_eps(
    X: Any,
    min_samples: int = 5,
    metric: Any = None,
    *,
    n_jobs: int | None = None,
    max_memory: float | str | None = None,
    progress: Progress = False,
    **options: Any,
) -> float:
    """Return the radius that `DBSCAN(eps="auto")` takes, from the knee of the sorted distances from
    each row to its `min_samples`-th neighbour, itself included."""
    min_samples = whole_number("min_samples", min_samples)
    with Run(n_jobs, max_memory, progress) as run:
        space = fitted_space(X, metric and canonical_metric(metric), options, run)
        return float(
            unscale(np.array([automatic_radius(space, min_samples)[0]]), space.exponent)[0]
        )
