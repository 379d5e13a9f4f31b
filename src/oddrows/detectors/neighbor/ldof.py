"""LDOF, the local distance-based outlier factor (Zhang, Hutter and Jin, 2009)."""

from dataclasses import dataclass

import numpy as np

from oddrows.detectors.neighbor.base import Learned
from oddrows.detectors.neighbor.ratio import RatioMethod, longest_list
from oddrows.neighbors.graph import Graph, Lists
from oddrows.neighbors.metrics import METRICS, pair_distance
from oddrows.runtime.arrays import Floats
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at


@dataclass(frozen=True)
class Ldof(RatioMethod):
    """The neighbours' mean distance from the row, over their mean distance from each other."""

    least_k = 2

    def _score(self, graph: Graph, learned: Learned) -> Floats:
        longest_list(graph)
        points, metric = graph.index.points, METRICS.index(graph.index.metric)
        out = np.empty(len(graph.queries))
        graph.each_block(
            lambda *span: _ratio(graph.lists, points, metric, out, *span),
            cost=graph.k * points.shape[1] // 16,
        )
        return out


@kernel
def _ratio(lists: Lists, points: Floats, metric: int, out: Floats, first: int, last: int) -> None:
    for query in range(first, last):
        start, stop = lists.start[query], lists.stop[query]
        outward = between = 0.0
        for edge in range(start, stop):
            outward += at(lists.distance, edge)
            for other in range(start, edge):
                between += pair_distance(
                    points, at(lists.neighbor, edge), at(lists.neighbor, other), metric
                )
        # A table of two locations has no pairs.
        out[query] = outward * (stop - start - 1) / (2 * between) if between else 1.0
