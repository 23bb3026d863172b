"""STING, WaveCluster and CLIQUE. Their landmarks are cells, and distances count cell widths."""

from typing import Any

import numpy as np

from ..._runtime.kernel import Array
from ...grid.cells import Grid
from ..shapes import Shapes, require
from .base import Kind, Landmarks


class _Gridded(Kind):
    def state(self, clusterer: Any) -> dict[str, Any]:
        grid = clusterer._grid
        return {"low": grid.low, "high": grid.high, "bins": grid.bins}

    def restore(self, clusterer: Any, saved: Shapes) -> None:
        low, high = (saved.floats(end, "columns").astype(np.float64) for end in ("low", "high"))
        bins = saved.integers("bins", "columns", least=1)
        edges = [len(each) - 1 for each in saved.fields["edges_"]]
        require(np.all(low <= high) and edges == bins.tolist(), "the grid has no such intervals")
        clusterer._grid = Grid(low, high, bins)


class DenseCells(_Gridded):
    def restore(self, clusterer: Any, saved: Shapes) -> None:
        super().restore(clusterer, saved)
        saved.integers("cell_labels_", *clusterer._grid.shape, least=-1)

    def landmarks(self, clusterer: Any) -> Landmarks:
        labels = clusterer.cell_labels_
        return _of_cells(clusterer._grid, np.argwhere(labels >= 0), labels[labels >= 0])


class Sting(DenseCells):
    """The upper levels of the pyramid follow from the bottom one."""

    def state(self, clusterer: Any) -> dict[str, Any]:
        bottom = clusterer.levels_[-1]._asdict()
        names = {"attribute_names": clusterer._attribute_names}
        return super().state(clusterer) | names | {"levels_": bottom}

    def restore(self, clusterer: Any, saved: Shapes) -> None:
        from ...grid.pyramid import Cells, build_pyramid

        super().restore(clusterer, saved)
        clusterer._attribute_names = names = list(saved.fields["attribute_names"])
        cells, shape = Shapes(saved.fields["levels_"]), clusterer._grid.shape
        statistics = {
            name: cells.floats(name, *shape, len(names), finite=False)
            for name in ("mean", "std", "min", "max")
        }
        counts = cells.integers("n_rows", *shape, below=2**53)
        bottom = Cells(counts, cells.floats("peak_density", *shape), **statistics)
        clusterer.levels_ = build_pyramid(bottom)


class Clique(_Gridded):
    def state(self, clusterer: Any) -> dict[str, Any]:
        clusters = [cluster._asdict() for cluster in clusterer.clusters_]
        return super().state(clusterer) | {"clusters_": clusters}

    def restore(self, clusterer: Any, saved: Shapes) -> None:
        from ...grid.clique import SubspaceCluster

        super().restore(clusterer, saved)
        clusterer.clusters_ = [SubspaceCluster(**each) for each in saved.fields["clusters_"]]
        require(clusterer.n_clusters_ in range(len(clusterer.clusters_) + 1), "clusters are lost")
        for cluster in clusterer.clusters_:
            require(all(type(each) is int for each in cluster.dimensions), "a subspace is lost")
            parts = Shapes({"dimensions": np.array(cluster.dimensions), "units": cluster.units})
            dimensions = parts.integers("dimensions", "dimensions", below=saved["columns"])
            units = parts.integers("units", "units", "dimensions")
            require(np.all(units < clusterer._grid.bins[dimensions]), "a unit is off the grid")

    def landmarks(self, clusterer: Any) -> Landmarks:
        """A cluster's units are NaN in the columns that it does not depend on."""
        clusters = clusterer.clusters_[: clusterer.n_clusters_]
        labels = np.repeat(np.arange(len(clusters)), [len(each.units) for each in clusters])
        cells = np.full((len(labels), clusterer.n_features_in_), np.nan)
        for label, cluster in enumerate(clusters):
            cells[np.ix_(labels == label, np.array(cluster.dimensions))] = cluster.units
        return _of_cells(clusterer._grid, cells, labels)._replace(options={"missing": "pairwise"})


def _of_cells(grid: Grid, cells: Array, labels: Array) -> Landmarks:
    widths = (grid.high / 2 - grid.low / 2) / grid.bins * 2
    units = np.where(widths > 0, widths, 1.0)
    points = grid.low / units + (cells + 0.5) * (widths > 0)
    # A cell's corner is as far from its centre as a row of the cluster can be.
    return Landmarks(points, labels, units=units, typical_distance=len(units) ** 0.5 / 2)
