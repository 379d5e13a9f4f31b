"""LoOP, local outlier probabilities (Kriegel, Kröger, Schubert and Zimek, 2009)."""

import math
from dataclasses import dataclass

import numpy as np

from oddrows.detectors.neighbor.base import Learned
from oddrows.detectors.neighbor.ratio import RatioMethod
from oddrows.neighbors.graph import Graph, Lists
from oddrows.runtime.arrays import Floats
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at

_LAMBDA = 2.0


@dataclass(frozen=True)
class Loop(RatioMethod):
    """How far a row's spread exceeds its neighbours', mapped into 0 to 1."""

    inlier_score = 0.0
    learned_numbers = ("unit",)

    def far_fence(self, scores: Floats) -> float:
        """Scores are bounded, so there is no tail to follow, and the ceiling decides."""
        return math.inf

    def ceiling(self, rows: int, learned: Learned) -> float:
        return 0.9999

    def tail_fence(self, scores: Floats) -> float:
        return 0.8

    def _learn(self, graph: Graph) -> Learned:
        spread = graph.shared(graph.per_query(_spread))
        excess, weights = _excess(graph, spread, spread), graph.lists.multiplicity
        peak = excess.max() or 1e-300  # dividing by it keeps the squares finite
        own = np.array([peak, (weights * (excess / peak) ** 2).sum(), weights.sum()])
        peaks, sums, rows = graph.pooled(own).T
        typical = float(
            peaks.max() * np.sqrt((sums * (peaks / peaks.max()) ** 2).sum() / rows.sum())
        )
        return {"spread": spread, "unit": _LAMBDA * math.sqrt(2) * typical}

    def _score(self, graph: Graph, learned: Learned) -> Floats:
        own = learned["spread"] if graph.is_whole else graph.per_query(_spread)
        return graph.per_query(_erf, _excess(graph, own, learned["spread"]), learned["unit"])


def _excess(graph: Graph, own: Floats, spread: Floats) -> Floats:
    excess = own[: len(graph.queries)] / graph.mean_over_rows(spread) - 1
    # Where all spreads are equal, normalising would blow rounding errors up to full size.
    return np.where(excess > 1e-14, excess, 0.0)


@kernel
def _spread(lists: Lists, out: Floats, first: int, last: int) -> None:
    for query in range(first, last):
        start, stop = lists.start[query], lists.stop[query]
        total = 0.0
        for edge in range(start, stop):
            total += at(lists.distance, edge) * at(lists.distance, edge) / (stop - start)
        out[query] = math.sqrt(total)


@kernel
def _erf(lists: Lists, excess: Floats, unit: float, out: Floats, first: int, last: int) -> None:
    for query in range(first, last):
        out[query] = math.erf(excess[query] / unit) if excess[query] else 0.0
