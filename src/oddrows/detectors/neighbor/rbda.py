"""RBDA, the rank-based detection algorithm (Huang, Mehrotra and Mohan, 2013)."""

from dataclasses import dataclass

import numpy as np

from oddrows.detectors.inliers import Inliers
from oddrows.detectors.neighbor.base import GraphMethod, Learned
from oddrows.neighbors.graph import Graph
from oddrows.neighbors.ranks import reverse_ranks
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.messages import require_choice
from oddrows.tables.store import Store

_PAPER_DEVIATIONS = 2.5


@dataclass(frozen=True)
class Rbda(GraphMethod):
    """The mean rank of a row in the eyes of its neighbours."""

    cutoff: str = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("cutoff", self.cutoff, "auto", "paper")

    def score(self, graph: Graph, k: int, learned: Learned) -> Floats:
        near, ranks = reverse_ranks(graph, k)
        return near.mean_over_edges(ranks, of_copies=np.ones(len(graph.queries)))

    def ceiling(self, rows: int, learned: Learned) -> float:
        """A fitted row ranks `rows - 1` at worst, and a far new one ranks `rows`."""
        return np.inf if self.cutoff == "paper" else rows - 0.01

    def far_rows(self, table: Store, inliers: Inliers | None = None) -> Ints:
        if self.cutoff == "paper":  # which is asked for by name, and so is left as it is
            return np.empty(0, np.int64)
        return super().far_rows(table, inliers)

    def far_fence(self, scores: Floats) -> float:
        return _paper_fence(scores) if self.cutoff == "paper" else super().far_fence(scores)

    def tail_fence(self, scores: Floats) -> float:
        return _paper_fence(scores) if self.cutoff == "paper" else super().tail_fence(scores)


def _paper_fence(scores: Floats) -> float:
    ordered = np.sort(scores)  # so that row order cannot change the sums
    return float(ordered.mean() + _PAPER_DEVIATIONS * ordered.std(ddof=1))
