"""What the estimators that run on Dask share."""

import contextlib
import copy
import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from .._estimator import Clusterer
from .._runtime.cluster import is_dask
from .blocks import Blocks, measured
from .tasks import Session


class Distributable(Clusterer):
    """A subclass sets `client`, and if `_is_distributed(X)` it fits with

        X = self._distributed_input(X, reset=True)
        with self._session() as session: ...

    and passes the Dask arrays that it keeps through `_like_input`.
    """

    def _is_distributed(self, X: Any) -> bool:
        return self.client is not None or is_dask(X)

    def _distributed_input(self, X: Any, reset: bool) -> Any:
        """Do what `_fit_input` or `_new_input` does, without reading a row."""
        check = self._fit_input if reset else self._new_input
        if not is_dask(X):
            return check(X)
        if getattr(X, "ndim", None) != 2:
            raise ValueError(
                "the data must be a Dask DataFrame or a Dask array of two dimensions. For one "
                "variable pass X[:, None] or X.to_frame()"
            )
        if hasattr(X, "columns"):
            import pandas as pd

            check(pd.DataFrame(np.zeros((1, len(X.columns))), columns=X.columns))
            return X
        if math.isnan(X.shape[1]):
            X = X.copy().compute_chunk_sizes()
        check(np.zeros((1, X.shape[1])))
        return X

    @contextlib.contextmanager
    def _session(self) -> Iterator[Session]:
        with self._run() as run, Session(self.client, run) as session:
            yield session

    def _new_blocks(self, X: Any) -> Blocks:
        X = self._distributed_input(X, reset=False)
        with self._session() as session:
            return measured(X, self.n_features_in_, session)

    def _check_not_empty(self, blocks: Blocks) -> None:
        if not blocks.n:
            self._with_columns(np.empty((0, blocks.columns)), reset=False)

    def _like_input(self, X: Any, *results: Any) -> tuple[Any, ...]:
        """Return Dask arrays as they are or, for data that was in memory, computed."""
        import dask

        if is_dask(X):
            return results
        # Dask fuses each array's tasks apart, which can strand a key on the scheduler.
        return tuple(dask.compute(*results, scheduler=self.client, optimize_graph=False))

    def __sklearn_clone__(self) -> Self:
        """A connection cannot be copied, so clones share it."""
        unconnected = copy.copy(self)  # by way of __getstate__
        twin: Self = super(Distributable, unconnected).__sklearn_clone__()
        twin.client = self.client
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "client": None}
