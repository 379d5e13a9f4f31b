"""The mean distance to the k nearest rows."""

from dataclasses import dataclass

from oddrows.detectors.neighbor.base import GraphMethod, Learned
from oddrows.neighbors.graph import Graph
from oddrows.runtime.arrays import Floats


@dataclass(frozen=True)
class Knn(GraphMethod):
    def score(self, graph: Graph, k: int, learned: Learned) -> Floats:
        return graph.mean_distances(k)
