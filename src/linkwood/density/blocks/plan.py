"""DBSCAN over cells, with the labels that it gives in one process.

Cells learn from their neighbours' halos which rows are core, join those into pieces, and report
the pieces that touch. The driver numbers the clusters, and holds nothing else. Labels are planned
but not kept: computing them repeats the cells' work, now with the clusters' numbers.
"""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..._distributed.blocks import Blocks, as_dask_array, split, surveyed, weights_for
from ..._distributed.exchange import Parcel, exchanged
from ..._distributed.tasks import Node, Session, task
from ..._runtime.kernel import Array
from . import steps
from .cells import Cell, halo, into_cells, neighbouring
from .reach import Radius, float_rows


def checked_blocks(X: Any, columns: int, radius: Radius, session: Session) -> Blocks:
    return surveyed(split(X)[0], columns, session, radius.check)[0]


class FittedCells:
    def __init__(
        self, blocks: Blocks, sample_weight: Any, radius: Radius, min_samples: int, session: Session
    ) -> None:
        weights, enough = None, float(min_samples)
        if sample_weight is not None:
            weights, extremes = weights_for(blocks, sample_weight, session, signed=True)
            enough = enough if extremes.min() >= 0 else np.inf
        self.radius, self._blocks, self._rule = (
            radius,
            blocks,
            steps.Rule(radius, min_samples, enough),
        )
        self._cells = cells = into_cells(blocks, weights, radius, session)
        pairs = ((a, b) for a, b in neighbouring(cells, cells, radius) if a != b)
        self._halos = {(a, b): halo(cells[a], cells[b], radius) for a, b in pairs}
        self._outside: list[list[Node]] = [[] for _ in cells]
        for (a, b), ours in self._halos.items():
            self._outside[a].append(task(steps.weigh, ours, self._halos[b, a], rule=self._rule))
        clusters = self._clusters_of_pieces(session)
        self.n_clusters = max(int(own.max(initial=-1)) for own in clusters) + 1
        self._labelled = [
            task(steps.label_cell, cell.rows, *outside, clusters=own, rule=self._rule)
            for cell, outside, own in zip(cells, self._outside, clusters)
        ]
        self._marks = [task(_item, node, position=1) for node in self._labelled]

    def results(self) -> tuple[Any, Any, Any]:
        """Return lazy arrays: the labels, which rows are core, and those rows."""
        claims, marked = defaultdict(list), self._marked_halos(self._marks)
        for a, b in marked:
            claims[a].append(task(steps.claim, *marked[a, b], *marked[b, a], rule=self._rule))
        blocks = self._blocks
        settled = [
            task(steps.settle, cell.rows, own, *claims[at], edges=_edges(blocks))
            for at, (cell, own) in enumerate(zip(self._cells, self._labelled))
        ]
        home = exchanged(settled, len(blocks.filled()))
        labels, is_core = ([task(_content, node, position=at) for node in home] for at in (0, 1))
        cores = [task(_chosen, block.node, own) for block, own in zip(blocks.filled(), is_core)]
        return (
            blocks.by_row(labels, np.empty(0, np.int64)),
            blocks.by_row(is_core, np.empty(0, bool)),
            as_dask_array(cores, [np.nan] * len(cores), np.empty((0, blocks.columns))),
        )

    def labels_of(self, new: Blocks, session: Session) -> Any:
        """Plan for checked new rows the cluster of the nearest core row within the radius."""
        if not new.n:
            return new.by_row([], np.empty(0, np.int64))
        radius, offers = self.radius, defaultdict(list)
        cells = into_cells(new, None, radius, session)
        for a, b in neighbouring(cells, self._cells, radius):
            ours, fitted = cells[a], self._cells[b]
            theirs = _marked(halo(fitted, ours, radius), fitted, self._marks[b])
            near = halo(ours, fitted, radius)
            offers[a].append(task(steps.nearest_cores, near, *theirs, radius=radius))
        settled = [
            task(steps.settle_new, cell.rows, *offers[at], edges=_edges(new))
            for at, cell in enumerate(cells)
        ]
        home = exchanged(settled, len(new.filled()))
        return new.by_row(
            [task(_content, node, position=0) for node in home], np.empty(0, np.int64)
        )

    def _clusters_of_pieces(self, session: Session) -> list[Array]:
        """Return for each cell its pieces' clusters, numbered by their first core rows."""
        marks = [
            task(steps.find_pieces, cell.rows, *outside, rule=self._rule)
            for cell, outside in zip(self._cells, self._outside)
        ]
        marked = self._marked_halos(marks)
        names = [task(steps.piece_names, cell.rows, own) for cell, own in zip(self._cells, marks)]
        links = [
            task(steps.link, *marked[a, b], *marked[b, a], rule=self._rule)
            for a, b in marked
            if a < b
        ]
        found = session.compute(names + links)
        pieces = np.sort(np.concatenate(found[: len(names)]))
        ends = np.searchsorted(
            pieces, np.vstack([np.empty((0, 2), np.int64), *found[len(names) :]])
        )
        graph = coo_array((np.ones(len(ends), bool), tuple(ends.T)), (len(pieces),) * 2)
        groups = connected_components(graph, directed=False)[1]
        clusters = np.unique(groups, return_index=True)[1].argsort().argsort()[groups]
        return [clusters[np.searchsorted(pieces, own)] for own in found[: len(names)]]

    def _marked_halos(self, marks: list[Node]) -> dict[tuple[int, int], tuple[Node, Node]]:
        cells = self._cells
        return {(a, b): _marked(rows, cells[a], marks[a]) for (a, b), rows in self._halos.items()}


def _marked(rows: Node, cell: Cell, marks: Node) -> tuple[Node, Node]:
    return rows, marks if rows is cell.rows else task(steps.marks_in, rows, cell.rows, marks)


def _edges(blocks: Blocks) -> Array:
    return np.array([block.first_row for block in blocks.filled()])


def _item(items: tuple[Array, ...], position: int) -> Array:
    return items[position]


def _content(parcel: Parcel, position: int) -> Array:
    return parcel.contents[position]


def _chosen(block: Any, rows: Array) -> Array:
    return float_rows(block)[rows]
