"""INFLO, influenced outlierness (Jin, Tung, Han and Wang, 2006), without its pruning."""

from dataclasses import dataclass

import numpy as np

from oddrows.detectors.neighbor.base import Learned
from oddrows.detectors.neighbor.ratio import RatioMethod
from oddrows.neighbors.graph import Graph, Lists
from oddrows.neighbors.metrics import true_distances
from oddrows.neighbors.reverse import distant_reverse_neighbors
from oddrows.runtime.arrays import Floats
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at
from oddrows.runtime.threads import using_jobs


@dataclass(frozen=True)
class Inflo(RatioMethod):
    """The mean density of a row's neighbours and reverse neighbours, over its own."""

    def _learn(self, graph: Graph) -> Learned:
        reach = graph.shared(graph.radii(searched=True))
        return {"density": 1 / true_distances(reach, graph.index.metric), "reach": reach}

    def _score(self, graph: Graph, learned: Learned) -> Floats:
        density, reach = learned["density"], learned["reach"]
        if graph.is_whole:
            rows, total = np.zeros(len(density)), np.zeros(len(density))
            with using_jobs(1):  # in order, so that the sums never vary
                graph.each_block(
                    lambda *span: _admire(
                        graph.lists, graph.searched, reach, density, rows, total, *span
                    )
                )
            rows, total = graph.returned(rows), graph.returned(total)
        else:
            rows, total = distant_reverse_neighbors(
                graph, graph.radii(searched=True), reach, density
            )
        return graph.radii() * graph.per_query(_mean_with, density, rows, total)


@kernel
def _admire(
    lists: Lists,
    lengths: Floats,
    reach: Floats,
    density: Floats,
    rows: Floats,
    total: Floats,
    first: int,
    last: int,
) -> None:
    """Add each location to those of its neighbours that do not list it themselves."""
    for query in range(first, last):
        for edge in range(lists.start[query], lists.stop[query]):
            other = at(lists.neighbor, edge)
            weight = lists.weights[query] * (at(lengths, edge) > at(reach, other))
            rows[other] += weight
            total[other] += weight * density[query]


@kernel
def _mean_with(
    lists: Lists, density: Floats, more: Floats, sums: Floats, out: Floats, first: int, last: int
) -> None:
    for query in range(first, last):
        rows = more[query] + (lists.multiplicity[query] - 1)
        total = sums[query] + (lists.multiplicity[query] - 1) * density[lists.own[query]]
        for edge in range(lists.start[query], lists.stop[query]):
            other = at(lists.neighbor, edge)
            rows += at(lists.weights, other)
            total += at(lists.weights, other) * at(density, other)
        out[query] = total / rows
