"""Join the core sites that lie within a radius of each other, without listing such pairs."""

from typing import NamedTuple, TypeAlias

import numpy as np

from .._runtime.kernel import Array, inline, kernel, struct, unsigned
from .._runtime.lanes import WIDTH, Lanes, bits, load, lowest_bit
from .._structures.forest import find_root
from ..neighbors.space import PointSpace, Space
from ..neighbors.walk import Walk, node_count
from .links import link_pairs
from .shared_forest import join

_STAGE = "Joining clusters"
# Core sites of one leaf that are joined: the leaf, its sites as bits, and one of them.
_Clump: TypeAlias = tuple[int, int, int]


def components(space: Space, is_core: Array, limit: float) -> Array:
    """Return each core site's cluster, numbered by their first rows; infinity for other sites."""
    if not (isinstance(space, PointSpace) and space.is_local):
        return numbered(space, link_pairs(space, limit, is_core, 0).parent, is_core)
    parent = np.arange(space.size)
    space.set_marks(np.where(is_core, parent, np.inf))
    tree = space.tree
    joiner = LeafJoiner(limit, space.points, space.marks, parent, np.full(node_count(tree), -1))

    def join_leaves(start: int, stop: int) -> None:
        first, last = (-(-site // tree.leaf_size) for site in (start, stop))
        _join_leaves(joiner, space.new_walk(), first, last)

    space.run.map(join_leaves, space.tasks(space.size), _STAGE)
    return numbered(space, parent, is_core)


def numbered(space: Space, parent: Array, is_core: Array) -> Array:
    """Return the sets of a forest of core sites, as `components` does."""
    clusters, roots = np.empty(space.size), np.empty(space.size, np.int64)
    roots = roots[: _find_first_rows(parent, is_core, space.row_of, clusters, roots)]
    clusters[roots[clusters[roots].argsort()]] = np.arange(len(roots))
    return clusters.take(parent)


@kernel
def _find_first_rows(
    parent: Array, is_core: Array, row_of: Array, first_row: Array, roots: Array
) -> int:
    """Point every site at its root, and list the clusters' roots. Return their number."""
    count = 0
    for site in range(len(parent)):
        root = parent[site] = parent[parent[site]]  # a parent precedes its children
        first_row[site] = np.inf
        if is_core[site]:
            first_row[root] = min(first_row[root], row_of[site])
            roots[count] = site
            count += root == site
    return count


@struct
class LeafJoiner(NamedTuple):
    """Joins a clump to the earlier leaves, passing over nodes that are wholly in its set."""

    limit: float
    points: Array
    marks: Array  # a core site's own number, else infinity
    parent: Array
    whole: Array  # for a node whose core sites are known to be one set, a member; else -1

    def bound(self, clump: _Clump) -> float:
        return self.limit

    def choose(
        self, walk: Walk, clump: _Clump, node: int, group: int, floors: Lanes, near: int
    ) -> int:
        first_core = walk.mark_range(group)[0]
        near &= bits(first_core < clump[0] * walk.tree.leaf_size)
        root, unseen, joined = find_root(self.parent, clump[2]), near, 0
        while unseen:
            place = lowest_bit(unseen)
            unseen &= unseen - 1
            member = self.whole[unsigned(group * WIDTH + place)]
            if member >= 0 and find_root(self.parent, member) == root:
                joined |= 1 << place
        if joined and joined == bits(first_core < np.inf):
            self.whole[node] = root
        return near & ~joined

    def enter_leaf(self, walk: Walk, clump: _Clump, leaf: int) -> None:
        home, members, root = clump[0], clump[1], find_root(self.parent, clump[2])
        member = self.whole[leaf]
        if leaf == home or (member >= 0 and find_root(self.parent, member) == root):
            return
        size = walk.tree.leaf_size
        apart = self.core_sites(walk, leaf)
        unseen = apart if member < 0 else 0
        while unseen:
            place = lowest_bit(unseen)
            unseen &= unseen - 1
            if find_root(self.parent, leaf * size + place) == root:
                apart ^= 1 << place
        while members and apart:
            reached = self.near_sites(walk, home * size + lowest_bit(members), leaf) & apart
            members, apart = members & members - 1, apart & ~reached
            while reached:
                root = join(self.parent, root, leaf * size + lowest_bit(reached))
                if member >= 0:
                    return
                reached &= reached - 1
        if not apart:
            self.whole[leaf] = root

    def core_sites(self, walk: Walk, leaf: int) -> int:
        size, found = walk.tree.leaf_size, 0
        for offset in range(0, size, WIDTH):
            found |= bits(load(self.marks, leaf * size + offset) < np.inf) << offset
        return found

    def near_sites(self, walk: Walk, site: int, leaf: int) -> int:
        groups, found = walk.tree.leaf_size // WIDTH, 0
        for group in range(groups):
            costs = walk.costs(self.points, site, leaf * groups + group)
            found |= bits(costs < self.limit) << group * WIDTH
        return found


@kernel
def _join_leaves(joiner: LeafJoiner, walk: Walk, start: int, stop: int) -> None:
    for leaf in range(start, stop):
        cores = left = joiner.core_sites(walk, leaf)
        while left:
            seed = leaf * walk.tree.leaf_size + lowest_bit(left)
            members = _gather_clump(joiner, walk, leaf, left)
            left &= ~members
            if members == cores:
                joiner.whole[leaf] = seed
            walk.go(joiner, (leaf, members, seed), leaf)


@inline
def _gather_clump(joiner: LeafJoiner, walk: Walk, leaf: int, left: int) -> int:
    """Join what the first of the sites `left` reaches among them, and fit the walk's box to it."""
    first, box = leaf * walk.tree.leaf_size, walk.box
    seed = first + lowest_bit(left)
    members = unexplored = left & -left
    walk.stand_at(joiner.points, seed)
    while unexplored:
        site = first + lowest_bit(unexplored)
        unexplored &= unexplored - 1
        join(joiner.parent, seed, site)
        for column in range(box.shape[1]):
            value = joiner.points[unsigned(site), column]
            box[0, column], box[1, column] = min(box[0, column], value), max(box[1, column], value)
        if members != left:
            reached = joiner.near_sites(walk, site, leaf) & left & ~members
            members, unexplored = members | reached, unexplored | reached
    return members
