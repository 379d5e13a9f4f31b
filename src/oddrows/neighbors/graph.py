"""The neighbour graph that every method reads."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from oddrows.neighbors.index import Index
from oddrows.neighbors.locations import merge_rows
from oddrows.neighbors.metrics import METRICS, embed, pair_distance, true_distances
from oddrows.neighbors.nearest import Edges
from oddrows.neighbors.tree import build_tree
from oddrows.runtime.arrays import Floats, Ints, require_width
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import at
from oddrows.runtime.threads import run_blocks

_EDGES_PER_BLOCK = 1 << 18


class Lists(NamedTuple):
    """A graph as kernels see it. Query q's other locations are the edges `start[q]:stop[q]`."""

    start: Ints
    stop: Ints
    neighbor: Ints
    distance: Floats  # empty in a graph without lengths, where `edge_length` measures anew
    own: Ints  # the location that the query coincides with, or -1; empty as `distance` is
    multiplicity: Floats  # rows at distance 0, counting the query
    weights: Floats  # rows at each location
    points: Floats
    metric: int  # its position in METRICS


@dataclass(frozen=True)
class Graph:
    """For each query, its k nearest other locations and all ties, nearest first."""

    index: Index
    queries: Floats
    of_row: Ints  # the query that stands for each row asked about
    k: int
    lists: Lists
    searched: Floats  # each edge's length between points, which for haversine is the chord

    @property
    def is_whole(self) -> bool:
        """Whether the queries are the index's own locations, all of them."""
        return self.queries is self.index.points

    # A graph of one partition reaches locations that others own. These three cross the border.

    def shared(self, values: Floats) -> Floats:
        """From a value for each query of a whole graph, one for each location that it reaches."""
        return values

    def returned(self, amounts: Floats) -> Floats:
        """From an amount for each location reached, all that was meant for each query."""
        return amounts

    def pooled(self, figures: Floats) -> Floats:
        """A row of such figures from every partition."""
        return figures[None]

    def each_block(self, work: Callable[[int, int], object], cost: int = 0) -> None:
        """Share out `work(first, last)` over the queries. A higher `cost` shortens the blocks."""
        run_blocks(work, len(self.queries), _EDGES_PER_BLOCK // self.k // (1 + cost), "Scoring")

    def per_query(self, compute: Callable[..., None], *arguments: Any) -> Floats:
        """Run `compute(lists, *arguments, out, first, last)` over all queries, and return `out`."""
        out = np.empty(len(self.queries))
        self.each_block(lambda first, last: compute(self.lists, *arguments, out, first, last))
        return out

    def within_rows(self, k: int) -> "Graph":
        """Keep the edges up to each query's k-th nearest other row. Copies count as rows."""
        return self._cut(k, by_rows=True)

    def within_locations(self, k: int) -> "Graph":
        """Keep the edges up to each query's k-th nearest other location."""
        return self if k == self.k else self._cut(k, by_rows=False)

    def radii(self, searched: bool = False) -> Floats:
        """The length of each query's last edge, or 0 if it has none."""
        lists = self.lists._replace(distance=self.searched) if searched else self.lists
        return replace(self, lists=lists).per_query(_last_edge)

    def mean_distances(self, k: int) -> Floats:
        """The mean distance from each query to its k nearest other rows."""
        return self.per_query(_mean_distance, k)

    def mean_over_rows(self, values: Floats) -> Floats:
        """The mean of one value per location over each query's neighbouring rows and copies."""
        return self.per_query(_mean_over_rows, values)

    def mean_over_edges(self, values: Floats, of_copies: Floats) -> Floats:
        """The same mean of one value per edge. A query's copies have the value `of_copies`."""
        return self.per_query(_mean_over_edges, values, of_copies)

    def _cut(self, k: int, by_rows: bool) -> "Graph":
        stop = np.empty_like(self.lists.stop)
        self.each_block(lambda first, last: _cut(self.lists, k, by_rows, stop, first, last))
        return replace(self, k=k, lists=self.lists._replace(stop=stop))


def whole_graph(index: Index, k: int, lengths: bool = True) -> Graph:
    """The graph of all the fitted rows. Without lengths it takes under half the memory."""
    return _search(index, index.points, index.tree.leaf_starts, index.of_row, k, True, lengths)


def graph_of_new_rows(index: Index, rows: Floats, k: int) -> Graph:
    """The graph from new rows to the fitted ones. New rows do not see each other."""
    locations = merge_rows(embed(rows, index.metric))
    require_width(locations.points, index.points.shape[1])
    starts = build_tree(locations).leaf_starts
    return _search(index, locations.points, starts, locations.of_row, k, fitted=False)


def _search(
    index: Index,
    queries: Floats,
    group_starts: Ints,
    of_row: Ints,
    k: int,
    fitted: bool,
    lengths: bool = True,
) -> Graph:
    edges = index.nearest(queries, group_starts, k, lengths)
    if queries is index.points:
        multiplicity = index.weights
    else:
        multiplicity = np.where(edges.own < 0, 1.0, index.weights[edges.own] + (not fitted))
    return Graph(index, queries, of_row, k, lists_of(index, edges, multiplicity), edges.distance)


def lists_of(index: Index, edges: Edges, multiplicity: Floats) -> Lists:
    return Lists(
        edges.start,
        edges.stop,
        edges.neighbor,
        true_distances(edges.distance, index.metric),
        edges.own,
        multiplicity,
        index.weights,
        index.points,
        METRICS.index(index.metric),
    )


@inline
def own_location(lists: Lists, query: int) -> int:
    return int(lists.own[query]) if len(lists.own) else query


@inline
def edge_length(lists: Lists, query: int, edge: int) -> float:
    if len(lists.distance):
        return float(at(lists.distance, edge))
    return pair_distance(lists.points, query, at(lists.neighbor, edge), lists.metric)


@kernel
def _cut(lists: Lists, k: int, by_rows: bool, stop: Ints, first: int, last: int) -> None:
    for query in range(first, last):
        edge, end = lists.start[query], lists.stop[query]
        count, distance = (lists.multiplicity[query] - 1) * by_rows, 0.0
        while edge < end and (count < k or edge_length(lists, query, edge) == distance):
            count += at(lists.weights, at(lists.neighbor, edge)) if by_rows else 1.0
            distance = edge_length(lists, query, edge)
            edge += 1
        stop[query] = edge


@kernel
def _last_edge(lists: Lists, out: Floats, first: int, last: int) -> None:
    for query in range(first, last):
        stop = at(lists.stop, query)
        out[query] = edge_length(lists, query, stop - 1) if stop > at(lists.start, query) else 0.0


@kernel
def _mean_over_rows(lists: Lists, values: Floats, out: Floats, first: int, last: int) -> None:
    for query in range(first, last):
        rows = lists.multiplicity[query] - 1
        total = rows * values[own_location(lists, query)]
        for edge in range(lists.start[query], lists.stop[query]):
            other = at(lists.neighbor, edge)
            rows += at(lists.weights, other)
            total += at(lists.weights, other) * at(values, other)
        out[query] = total / rows


@kernel
def _mean_over_edges(
    lists: Lists, values: Floats, of_copies: Floats, out: Floats, first: int, last: int
) -> None:
    for query in range(first, last):
        rows = lists.multiplicity[query] - 1
        total = rows * of_copies[query]
        for edge in range(lists.start[query], lists.stop[query]):
            weight = at(lists.weights, at(lists.neighbor, edge))
            rows += weight
            total += weight * at(values, edge)
        out[query] = total / rows


@kernel
def _mean_distance(lists: Lists, k: int, out: Floats, first: int, last: int) -> None:
    for query in range(first, last):
        edge, wanted, total = lists.start[query], k + 1 - lists.multiplicity[query], 0.0
        while wanted > 0:
            rows = min(wanted, at(lists.weights, at(lists.neighbor, edge)))
            total += rows * at(lists.distance, edge)
            wanted -= rows
            edge += 1
        out[query] = total / k
