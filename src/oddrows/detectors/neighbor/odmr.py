"""ODMR, outlier detection with modified ranks: a whole cluster counts as one row."""

from dataclasses import dataclass

import numpy as np

from oddrows.detectors.neighbor.base import GraphMethod, Learned
from oddrows.neighbors.graph import Graph, Lists
from oddrows.neighbors.ranks import ball_weights
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.messages import require_whole
from oddrows.runtime.simd import at, put
from oddrows.runtime.threads import using_jobs


@dataclass(frozen=True)
class Odmr(GraphMethod):
    """The mean, over a row's neighbours, of the weight that lies as close to them as it does."""

    learns_arrays = True

    min_cluster_size: int = 6

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("min_cluster_size", self.min_cluster_size, 1)

    def obstacle_to_disk(self) -> str | None:
        return "its clusters can span the whole graph"

    def far_fence(self, scores: Floats) -> float:
        """About 1% of ordinary rows are in no cluster and score far above the rest."""
        top = np.sort(scores)[-max(len(scores) // 50, 100) :]
        return max(super().far_fence(scores), super().far_fence(top))

    def ceiling(self, rows: int, learned: Learned) -> float:
        """A far new row's balls hold the whole table's weight, and its own of 1."""
        return float(learned["total"] + 0.99)

    def learn(self, graph: Graph, k: int) -> Learned:
        near = graph.within_rows(k)
        radius = near.radii()
        parent = np.arange(len(radius))
        with using_jobs(1):
            near.each_block(lambda *span: _join_mutual(near.lists, radius, parent, *span))
        _flatten(parent)
        size = np.bincount(parent, graph.index.weights)[parent]
        share = np.where(size >= self.min_cluster_size, 1 / size, 1.0)
        # Each cluster weighs 1 in all, and so does each other row.
        total = round(float((share * graph.index.weights).sum()))
        return {"radius": radius, "share": share, "total": total}

    def score(self, graph: Graph, k: int, learned: Learned) -> Floats:
        weights = learned["share"] * graph.index.weights
        near, ranks = ball_weights(graph, k, weights, closed=True)
        of_copies = weights[graph.lists.own]
        if not graph.is_whole:
            # A fitted row lies in its own balls. A new one is added, at the weight it would have.
            of_copies += near.per_query(_add_own_weight, learned["radius"], learned["share"], ranks)
        return self._average(near, ranks, of_copies)

    def _average(self, near: Graph, ranks: Floats, of_copies: Floats) -> Floats:
        return near.mean_over_edges(ranks, of_copies)


@inline
def _root(parent: Ints, location: int) -> int:
    while at(parent, location) != location:
        put(parent, location, at(parent, at(parent, location)))
        location = at(parent, location)
    return location


@kernel
def _join_mutual(lists: Lists, radius: Floats, parent: Ints, first: int, last: int) -> None:
    for query in range(first, last):
        for edge in range(lists.start[query], lists.stop[query]):
            other = at(lists.neighbor, edge) + 0  # as wide as `query`
            if other < query and at(lists.distance, edge) <= at(radius, other):
                one, two = _root(parent, query), _root(parent, other)
                put(parent, max(one, two), min(one, two))


@kernel
def _flatten(parent: Ints) -> None:
    for location in range(len(parent)):
        parent[location] = parent[parent[location]]


@kernel
def _add_own_weight(
    lists: Lists, radius: Floats, share: Floats, ranks: Floats, out: Floats, first: int, last: int
) -> None:
    """A new row weighs as the lightest of its nearest mutual neighbours, or 1 if it has none."""
    for query in range(first, last):
        weight, nearest = 1.0, np.inf
        for edge in range(lists.start[query], lists.stop[query]):
            other = lists.neighbor[edge]
            if lists.distance[edge] <= min(radius[other], nearest):
                weight, nearest = min(weight, share[other]), lists.distance[edge]
        if lists.own[query] >= 0:
            weight = share[lists.own[query]]
        for edge in range(lists.start[query], lists.stop[query]):
            ranks[edge] += weight
        out[query] = weight
