"""LDOF, the local distance-based outlier factor (Zhang, Hutter and Jin, 2009)."""

from dataclasses import dataclass

import numpy as np

from oddrows.detectors.neighbor.base import Learned
from oddrows.detectors.neighbor.ratio import RatioMethod, longest_list, pairing_cost
from oddrows.neighbors.graph import Graph, Lists
from oddrows.neighbors.metrics import pair_distance
from oddrows.runtime.arrays import Floats
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at


@dataclass(frozen=True)
class Ldof(RatioMethod):
    """The neighbours' mean distance from the row, over their mean distance from each other."""

    least_k = 2

    def _score(self, graph: Graph, learned: Learned) -> Floats:
        longest_list(graph)
        out = np.empty(len(graph.queries))
        graph.each_block(lambda *span: _ratio(graph.lists, out, *span), pairing_cost(graph))
        return out


@kernel
def _ratio(lists: Lists, out: Floats, first: int, last: int) -> None:
    for query in range(first, last):
        start, stop = lists.start[query], lists.stop[query]
        outward = between = 0.0
        for edge in range(start, stop):
            outward += at(lists.distance, edge)
            for other in range(start, edge):
                one, two = at(lists.neighbor, edge), at(lists.neighbor, other)
                between += pair_distance(lists.points, one, two, lists.metric)
        # A table of two locations has no pairs.
        out[query] = outward * (stop - start - 1) / (2 * between) if between else 1.0
