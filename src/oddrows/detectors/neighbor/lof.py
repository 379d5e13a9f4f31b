"""LOF, the local outlier factor (Breunig, Kriegel, Ng and Sander, 2000)."""

from dataclasses import dataclass

from oddrows.detectors.neighbor.base import Learned
from oddrows.detectors.neighbor.ratio import RatioMethod
from oddrows.neighbors.graph import Graph, Lists, edge_length, own_location
from oddrows.runtime.arrays import Floats
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at


@dataclass(frozen=True)
class Lof(RatioMethod):
    """The neighbours' mean reachability density over the row's own."""

    keeps_lengths = False  # it reads each once, so measuring again costs no more than storing

    def tail_fence(self, scores: Floats) -> float:
        return 1.5  # as in scikit-learn

    def _learn(self, graph: Graph) -> Learned:
        radius = graph.shared(graph.radii())
        return {"radius": radius, "density": graph.shared(graph.per_query(_density, radius))}

    def _score(self, graph: Graph, learned: Learned) -> Floats:
        density = learned["density"]
        own: Floats = density if graph.is_whole else graph.per_query(_density, learned["radius"])
        scores = graph.mean_over_rows(density)
        scores /= own[: len(scores)]
        return scores


@kernel
def _density(lists: Lists, radius: Floats, out: Floats, first: int, last: int) -> None:
    for query in range(first, last):
        rows = lists.multiplicity[query] - 1
        reach = rows * radius[own_location(lists, query)]
        for edge in range(lists.start[query], lists.stop[query]):
            other = at(lists.neighbor, edge)
            rows += at(lists.weights, other)
            reach += at(lists.weights, other) * max(
                at(radius, other), edge_length(lists, query, edge)
            )
        out[query] = rows / reach
