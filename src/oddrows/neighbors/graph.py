"""The neighbour graph that every method reads."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from oddrows.neighbors.index import Index
from oddrows.neighbors.locations import merge_rows
from oddrows.neighbors.tree import build_tree
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.jit import kernel
from oddrows.runtime.lanes import LANES, at
from oddrows.runtime.threads import run_blocks

_EDGES_PER_BLOCK = 1 << 18


class Lists(NamedTuple):
    """A graph as kernels see it. Query q's other locations are the edges `start[q]:stop[q]`."""

    start: Ints
    stop: Ints
    neighbor: Ints
    distance: Floats
    own: Ints  # the location that the query coincides with, or -1
    copies: Floats  # other rows at distance 0
    weights: Floats  # rows at each location


@dataclass(frozen=True)
class Graph:
    """For each query, its k nearest other locations and all ties, nearest first."""

    index: Index
    queries: Floats
    of_row: Ints  # the query that stands for each row asked about
    k: int
    lists: Lists

    @property
    def is_whole(self) -> bool:
        """Whether the queries are the index's own locations, all of them."""
        return self.queries is self.index.points

    def each_block(self, work: Callable[[int, int], object], label: str = "Scoring") -> None:
        """Share out `work(first, last)` over the queries."""
        run_blocks(work, len(self.queries), _EDGES_PER_BLOCK // self.k, label)

    def per_query(self, compute: Callable[..., None], *arguments: Any) -> Floats:
        """Run `compute(lists, *arguments, out, first, last)` over all queries, and return `out`."""
        out = np.empty(len(self.queries))
        self.each_block(lambda first, last: compute(self.lists, *arguments, out, first, last))
        return out

    def within_rows(self, k: int) -> "Graph":
        """Keep the edges up to each query's k-th nearest other row. Copies count as rows."""
        stop = np.empty_like(self.lists.stop)
        self.each_block(lambda first, last: _cut(self.lists, k, stop, first, last))
        return Graph(self.index, self.queries, self.of_row, k, self.lists._replace(stop=stop))


def whole_graph(index: Index, k: int) -> Graph:
    """The graph of all the fitted rows."""
    return _search(index, index.points, index.tree.leaf_starts, index.of_row, k, fitted=True)


def graph_at(index: Index, locations: Ints, k: int) -> Graph:
    """The graph of some fitted locations, given in ascending order."""
    starts = np.append(np.arange(0, len(locations), LANES), len(locations))
    return _search(index, index.points[locations], starts, np.arange(len(locations)), k, True)


def graph_of_new_rows(index: Index, rows: Floats, k: int) -> Graph:
    """The graph from new rows to the fitted ones. New rows do not see each other."""
    locations = merge_rows(rows)
    starts = build_tree(locations).leaf_starts
    return _search(index, locations.points, starts, locations.of_row, k, fitted=False)


def _search(
    index: Index, queries: Floats, group_starts: Ints, of_row: Ints, k: int, fitted: bool
) -> Graph:
    edges = index.nearest(queries, group_starts, k)
    if queries is index.points:
        copies = index.weights - 1.0
    else:
        copies = np.where(edges.own < 0, 0.0, index.weights[edges.own] - fitted)
    lists = Lists(
        edges.start, edges.stop, edges.neighbor, edges.distance, edges.own, copies, index.weights
    )
    return Graph(index, queries, of_row, k, lists)


@kernel
def _cut(lists: Lists, k: int, stop: Ints, first: int, last: int) -> None:
    for query in range(first, last):
        edge, end = lists.start[query], lists.stop[query]
        rows, distance = lists.copies[query], 0.0
        while edge < end and (rows < k or at(lists.distance, edge) == distance):
            rows += at(lists.weights, at(lists.neighbor, edge))
            distance = at(lists.distance, edge)
            edge += 1
        stop[query] = edge
