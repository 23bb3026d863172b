"""The k-means estimator."""

import functools
import math
import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import _safe_indexing, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions

from .._distributed.blocks import Blocks
from .._distributed.estimator import Distributable
from .._estimator import check_enough_rows
from .._runtime.cluster import is_dask
from .._runtime.kernel import Array
from .._runtime.run import Progress, Run
from .._validate import as_numbers, as_weights, names_of
from ..distance.scale import Extent
from .blocks.fitted import distances_by_block, inertia_by_block
from .blocks.lloyd import BlockLloyd
from .blocks.points import BlockPoints, survey
from .blocks.seeding import start_on_blocks
from .means.fitted import FittedCentres, as_inertia, weighted_total
from .means.iteration import Clustering, Settings
from .means.lloyd import Lloyd
from .means.points import checked_matrix, matrix_extent, refuse_lost_gaps, scaled_points
from .means.starts import CAREFUL, number_of_starts, start_in_memory

# A later start must win by more than rounding, or it might only renumber the same clusters.
_CLEARLY_LESS = 1 - 1e-12


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Distributable):
    """k-means by Lloyd's algorithm, with scikit-learn's parameters and attributes.

    Parameters
    ----------
    n_clusters : int
    init : "k-means++", "random", "bounds", array or callable
        Greedy k-means++; random rows; uniform points in the data's bounding box; the centres
        themselves; or `init(X, n_clusters, random_state)`, which returns them. On Dask the first
        is k-means||, and either name stands for both.
    n_init : int or "auto"
        The number of starts, of which the one with the least inertia is kept. "auto" is 1 for
        k-means++ and an array, and 10 otherwise.
    max_iter : int
    tol : float
        Stop once the centres' squared shifts sum to at most `tol` times the columns' mean variance.
    verbose : int
        Print the inertia at each iteration.
    random_state : int, RandomState or None
    copy_x, algorithm
        Accepted, and without effect: `X` is never changed, and every method gives Lloyd's result.
    metric : "euclidean" or "cosine"
        With "cosine", rows and centres are unit vectors (spherical k-means).
    client : dask.distributed.Client or None
        Where to fit. Without it a Dask array or DataFrame goes to Dask's current scheduler.
    n_jobs, max_memory, progress
        As everywhere in linkwood.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    labels_ : array of shape (n_samples,)
        A lazy Dask array if `X` was a Dask collection.
    inertia_ : float
        The weighted sum of squared distances to the centres, or of cosine distances.
    n_iter_ : int
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "init": [StrOptions({*CAREFUL, "random", "bounds"}), callable, "array-like"],
        "n_init": [StrOptions({"auto"}), Interval(Integral, 1, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "verbose": ["verbose"],
        "random_state": ["random_state"],
        "copy_x": ["boolean"],
        "algorithm": [StrOptions({"auto", "full", "lloyd", "elkan"})],
        "metric": [StrOptions({"euclidean", "cosine"})],
    }

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "auto",
        metric: str = "euclidean",
        client: Any = None,
        n_jobs: int | None = None,
        max_memory: float | str | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.metric = metric
        self.client = client
        self.n_jobs = n_jobs
        self.max_memory = max_memory
        self.progress = progress

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the centres. A row of weight 0 gets a label, and has no other effect."""
        fit = self._fit_blocks if self._is_distributed(X) else self._fit_in_memory
        best = fit(X, sample_weight)
        self.n_iter_ = best.iterations
        if best.filled < self.n_clusters:
            warnings.warn(
                f"Number of distinct clusters ({best.filled}) found smaller than n_clusters "
                f"({self.n_clusters}): the data has no more distinct rows",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Array:
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def predict(self, X: Any) -> Array:
        """Return each row's nearest centre; among equally near ones, the first."""
        if is_dask(X):
            return self._block_labels(self._new_blocks(X))
        return self._labels(self._new_input(X))

    def transform(self, X: Any) -> Array:
        """Return the distance, Euclidean or cosine, from each row to each centre."""
        if is_dask(X):
            return distances_by_block(self._new_blocks(X), self._fitted_centres(), centres_dtype(X))
        X = self._new_input(X)
        with self._run() as run:
            return self._fitted_centres().distances(X, names_of(X), run, centres_dtype(X))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return minus the inertia of `X` about the fitted centres."""
        if is_dask(X):
            blocks = self._new_blocks(X)
            with self._session() as session:
                return -inertia_by_block(blocks, self._fitted_centres(), sample_weight, session)
        X = self._new_input(X)
        with self._run() as run:
            costs = self._fitted_centres().costs(X, names_of(X), run)
        if sample_weight is not None:
            sample_weight = as_weights(sample_weight, len(costs), names_of(X))
        return -weighted_total(costs, sample_weight)

    @property
    def _spherical(self) -> bool:
        return self.metric == "cosine"

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _fit_in_memory(self, X: Any, sample_weight: Any) -> Clustering:
        X = self._fit_input(X)
        check_enough_rows(self.n_clusters, X.shape[0])
        with self._run() as run:
            matrix, extent = checked_matrix(X, self._spherical, run)
            weights, unit = _relative_weights(sample_weight, X)
            if weights is not None and not weights.all():
                kept = np.flatnonzero(weights)
                self._check_rows_with_weight(len(kept))
                matrix, weights = matrix[kept], weights[kept]
                extent = matrix_extent(matrix, run)
            points = scaled_points(matrix, extent, weights)
            best = self._cluster(points, extent, centres_dtype(X), unit, run)
        self.labels_ = best.labels.view(np.int32) if points.n == X.shape[0] else self._labels(X)
        return best

    def _fit_blocks(self, X: Any, sample_weight: Any) -> Clustering:
        X = self._distributed_input(X, reset=True)
        if callable(self.init):
            raise ValueError("a function as init needs all rows at once: on Dask, pass the centres")
        with self._session() as session:
            found = survey(X, self.n_features_in_, self._spherical, session)
            self._check_not_empty(found.blocks)
            check_enough_rows(self.n_clusters, found.blocks.n)
            points = BlockPoints(found, sample_weight, self._spherical, session)
            self._check_rows_with_weight(points.n)
            best = self._cluster(points, points.extent, found.dtype, points.unit, session.run)
        (self.labels_,) = self._like_input(X, self._block_labels(found.blocks))
        return best

    def _check_rows_with_weight(self, count: int) -> None:
        if count < self.n_clusters:
            raise ValueError(
                f"n_clusters={self.n_clusters} is more than the number of rows whose "
                f"sample_weight is above zero ({count})"
            )

    def _cluster(self, points: Any, extent: Extent, dtype: Any, unit: int, run: Run) -> Clustering:
        """Keep the best of all starts, on `Points` or `BlockPoints`."""
        k, spherical = int(self.n_clusters), self._spherical
        settings = Settings(int(self.max_iter), float(self.tol), spherical, dtype)
        random = check_random_state(self.random_state)
        starts = number_of_starts(self.init, self.n_init)
        on_blocks = isinstance(points, BlockPoints)
        lloyd = BlockLloyd(points, settings) if on_blocks else Lloyd(points, k, settings, run)
        new_start = start_on_blocks if on_blocks else start_in_memory

        def on_progress(start: int, fraction: float) -> None:
            run.report("k-means", (start + fraction) / starts)

        def on_inertia(iteration: int, squares: float) -> None:
            print(f"Iteration {iteration}, inertia {as_inertia(squares, points, unit, spherical)}.")

        best = None
        for start in range(starts):
            listeners = functools.partial(on_progress, start), on_inertia if self.verbose else None
            centres = new_start(self.init, points, k, spherical, random, run)
            found = lloyd.from_start(centres, *listeners)
            if best is None or found.inertia < best.inertia * _CLEARLY_LESS:
                best = found
        assert best is not None
        refuse_lost_gaps(points, extent, best.inertia)
        self.cluster_centers_ = points.unscaled(best.centres).astype(dtype, copy=False)
        self.inertia_ = float(as_inertia(best.inertia, points, unit, spherical))
        return best

    def _labels(self, X: Any) -> Array:
        with self._run() as run:
            return self._fitted_centres().labels(X, names_of(X), run)

    def _block_labels(self, blocks: Blocks) -> Any:
        return blocks.by_row(blocks.each(self._fitted_centres().labels), np.empty(0, np.int32))

    def _fitted_centres(self) -> FittedCentres:
        """Users do assign centres of their own, and kernels do not check their shape."""
        centres = np.array(self.cluster_centers_, np.float64, order="C")
        if centres.shape[1:] != (self.n_features_in_,) or not len(centres):
            raise ValueError(
                f"cluster_centers_ has shape {centres.shape}, but must be rows of "
                f"{self.n_features_in_} columns"
            )
        return FittedCentres(centres, self._spherical)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _relative_weights(sample_weight: Any, X: Any) -> tuple[Array | None, int]:
    """Return weights of at most 1, and the power of two that restores them."""
    if sample_weight is None:
        return None, 0
    weights = as_weights(sample_weight, X.shape[0], names_of(X))
    unit = math.frexp(weights.max())[1]
    with np.errstate(under="ignore"):
        return np.ldexp(weights, -unit), unit


def centres_dtype(X: Any) -> Any:
    if is_dask(X) and hasattr(X, "columns"):
        return np.float32 if (X.dtypes == np.float32).all() else np.float64
    sample = X if hasattr(X, "dtype") else as_numbers(_safe_indexing(X, [0]), names_of(X))
    return np.float32 if sample.dtype == np.float32 else np.float64
