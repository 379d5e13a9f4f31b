"""The mean distance to the k nearest rows."""

from dataclasses import dataclass

from oddrows.methods.base import GraphMethod, Learned
from oddrows.neighbors.graph import Graph, Lists
from oddrows.runtime.arrays import Floats
from oddrows.runtime.jit import kernel
from oddrows.runtime.lanes import at


@dataclass(frozen=True)
class Knn(GraphMethod):
    def score(self, graph: Graph, k: int, learned: Learned) -> Floats:
        return mean_distances(graph, k)


def mean_distances(graph: Graph, k: int) -> Floats:
    return graph.per_query(_mean_distance, k)


@kernel
def _mean_distance(lists: Lists, k: int, out: Floats, first: int, last: int) -> None:
    for query in range(first, last):
        edge, wanted, total = lists.start[query], k - lists.copies[query], 0.0
        while wanted > 0:
            rows = min(wanted, at(lists.weights, at(lists.neighbor, edge)))
            total += rows * at(lists.distance, edge)
            wanted -= rows
            edge += 1
        out[query] = total / k
