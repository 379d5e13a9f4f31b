"""RBDA, the rank-based detection algorithm (Huang, Mehrotra and Mohan, 2013)."""

from dataclasses import dataclass

import numpy as np

from oddrows.detectors.neighbor.base import GraphMethod, Learned
from oddrows.neighbors.graph import Graph
from oddrows.neighbors.ranks import reverse_ranks
from oddrows.runtime.arrays import Floats
from oddrows.runtime.messages import require_choice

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

    def far_fence(self, scores: Floats) -> float:
        return _paper_fence(scores) if self.cutoff == "paper" else super().far_fence(scores)

    def tail_fence(self, scores: Floats) -> float:
        return _paper_fence(scores) if self.cutoff == "paper" else super().tail_fence(scores)


def _paper_fence(scores: Floats) -> float:
    ordered = np.sort(scores)  # so that row order cannot change the sums
    return float(ordered.mean() + _PAPER_DEVIATIONS * ordered.std(ddof=1))
