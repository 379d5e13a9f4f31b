"""A table's rows, made ready for search."""

import numpy as np

from oddrows.neighbors import balls, nearest
from oddrows.neighbors.balls import Balls
from oddrows.neighbors.locations import merge_rows
from oddrows.neighbors.nearest import Edges
from oddrows.neighbors.tree import build_tree, subtree_sums
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.lanes import LANES
from oddrows.runtime.threads import run_blocks, thread_count

# Room for edges is first guessed at this many times k. Pages that stay untouched cost nothing.
_ROOM_FOR_TIES = 2


class Index:
    """Answers two questions exactly: who is nearest, and how much lies within a distance."""

    def __init__(self, rows: Floats) -> None:
        locations = merge_rows(rows)
        self.tree = build_tree(locations)
        self.weights = locations.weights
        self.of_row = locations.of_row
        self.squared = True

    @property
    def points(self) -> Floats:
        return self.tree.points

    @property
    def row_count(self) -> int:
        return len(self.of_row)

    def nearest(self, queries: Floats, group_starts: Ints, k: int) -> Edges:
        """Each query's k nearest other locations, and ties. A group's queries should lie close."""
        count = len(queries)
        k = min(k, len(self.points))
        edges = Edges(
            np.full(count, -1),
            np.full(count, -1),
            *_edge_room(_ROOM_FOR_TIES * k * count),
            np.empty(count, np.int32),
            np.zeros(1, np.int64),
        )
        self._search(queries, group_starts, k, edges)
        if edges.claimed[0] > len(edges.neighbor):
            # The groups that did not fit hold their claims, and are searched again.
            neighbor, distance = _edge_room(int(edges.claimed[0]))
            neighbor[: len(edges.neighbor)] = edges.neighbor
            distance[: len(edges.distance)] = edges.distance
            edges = edges._replace(neighbor=neighbor, distance=distance)
            self._search(queries, group_starts, k, edges)
        used = int(edges.claimed[0])
        return edges._replace(neighbor=edges.neighbor[:used], distance=edges.distance[:used])

    def weigh(self, pending: Balls, weights: Floats) -> None:
        """Fill `pending.weight` with the sum of `weights` over the locations in each ball."""
        node_weights = subtree_sums(self.tree, weights)

        def work(first: int, last: int) -> None:
            scratch = balls.new_scratch(self.tree)
            balls.weigh_in_tree(
                self.tree, weights, node_weights, pending, self.squared, scratch, first, last
            )

        count = len(self.points)
        run_blocks(work, count, LANES * self._groups_per_block(count // LANES), "Counting ranks")

    def _search(self, queries: Floats, group_starts: Ints, k: int, edges: Edges) -> None:
        def work(first: int, last: int) -> None:
            scratch = nearest.new_scratch(self.tree, k)
            groups = group_starts[first : last + 1]
            nearest.search_tree(self.tree, queries, groups, k, self.squared, scratch, edges)

        groups = len(group_starts) - 1
        run_blocks(work, groups, self._groups_per_block(groups), "Finding neighbours")

    def _groups_per_block(self, groups: int) -> int:
        """Enough blocks to even out the threads, each short even if the tree prunes nothing."""
        width = self.points.shape[1]
        scanned = min(len(self.points), 50 * 2 ** min(width, 30)) * width
        return max(1, min(groups // (8 * thread_count()) + 8, 512, 10**8 // scanned))


def _edge_room(size: int) -> tuple[Ints, Floats]:
    return np.empty(size, np.int32), np.empty(size)
