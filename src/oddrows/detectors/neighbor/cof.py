"""COF, the connectivity-based outlier factor (Tang, Chen, Fu and Cheung, 2002)."""

from dataclasses import dataclass

import numpy as np

from oddrows.detectors.neighbor.base import Learned
from oddrows.detectors.neighbor.ratio import RatioMethod, longest_list, pairing_cost
from oddrows.neighbors.distances import comes_first
from oddrows.neighbors.graph import Graph, Lists
from oddrows.neighbors.metrics import pair_distance
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at, put


@dataclass(frozen=True)
class Cof(RatioMethod):
    """A row's average chaining distance over its neighbours' mean."""

    def _learn(self, graph: Graph) -> Learned:
        return {"chain": graph.shared(_chaining_distances(graph))}

    def _score(self, graph: Graph, learned: Learned) -> Floats:
        own: Floats = learned["chain"] if graph.is_whole else _chaining_distances(graph)
        return own[: len(graph.queries)] / graph.mean_over_rows(learned["chain"])


def _chaining_distances(graph: Graph) -> Floats:
    longest, out = longest_list(graph), np.empty(len(graph.queries))

    def work(first: int, last: int) -> None:
        waiting, gaps = np.empty(longest, np.int32), np.empty(longest)
        _chain(graph.lists, waiting, gaps, out, first, last)

    graph.each_block(work, pairing_cost(graph))
    return out


@kernel
def _chain(lists: Lists, waiting: Ints, gaps: Floats, out: Floats, first: int, last: int) -> None:
    """Grow a set from the query, always adding the neighbour that is nearest to the set."""
    for query in range(first, last):
        start = lists.start[query]
        count, total = lists.stop[query] - start, 0.0
        for place in range(count):
            put(waiting, place, at(lists.neighbor, start + place))
            put(gaps, place, at(lists.distance, start + place))
        for left in range(count, 0, -1):
            best = 0
            for place in range(1, left):
                if at(gaps, place) < at(gaps, best) or (
                    at(gaps, place) == at(gaps, best)
                    and comes_first(lists.points, at(waiting, place), at(waiting, best))
                ):
                    best = place
            total += at(gaps, best) * left
            added = at(waiting, best)
            put(waiting, best, at(waiting, left - 1))
            put(gaps, best, at(gaps, left - 1))
            for place in range(left - 1):
                distance = pair_distance(lists.points, added, at(waiting, place), lists.metric)
                put(gaps, place, min(at(gaps, place), distance))
        out[query] = 2 * total / (count * (count + 1))
