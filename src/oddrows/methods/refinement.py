"""Give exact RDOS scores to the rows that may be in the top, and to few others.

Candidates come from two queues. One holds the rows of the best cells. The other holds the tree's
leaves by an upper bound on their scores, and catches what a grid cannot see: a row that shares a
cell with a dense pile, or a column that one stray has squeezed into a single interval.
"""

from dataclasses import dataclass

import numpy as np

from oddrows.methods.cutoff import Cutoff
from oddrows.methods.rdos import rdos_scores
from oddrows.neighbors.bounds import LeafBounds
from oddrows.neighbors.graph import graph_at, whole_graph
from oddrows.neighbors.index import Index
from oddrows.runtime.arrays import Flags, Floats, Ints

_CANDIDATES_PER_OUTLIER = 10
# The top 100 are always refined, so that the ranking shown beyond the cut is right too.
_LEAST_TOP = 100
_SAMPLE_ROWS = 4096
# The first round takes this share of the leaves. Each later one doubles both queues.
_FIRST_LEAVES = 1 / 64
# With no more than this share of the leaves in doubt, the proof is finished.
_WORTH_PROVING = 1 / 8
# Past this share of the locations, scoring them all together is cheaper.
_WORTH_SCORING_ALL = 0.25


@dataclass(frozen=True)
class Refined:
    scores: Floats  # for each location; meaningful where `is_exact`
    is_exact: Flags
    is_proven: bool  # no unscored row can reach the top
    sample_scores: Floats | None


def refine(index: Index, depth: int, cell_of: Ints, cell_scores: Floats, cutoff: Cutoff) -> Refined:
    """Widen the candidates until the top is proven, or a round leaves it as it was."""
    exact = _ExactScores(index, depth)
    sample, level = None, np.inf
    top = cutoff.count(index.row_count)
    if top is None:
        sample = exact.of_even_sample() if cutoff.threshold is None else np.empty(0)
        level = cutoff.level(sample)
    top = max(top or 0, _LEAST_TOP)

    best_cells = np.argsort(-cell_scores, kind="stable")
    rows_so_far = np.cumsum(np.bincount(cell_of, index.weights)[best_cells])

    def in_best_cells(rows: int) -> Flags:
        chosen = np.zeros(len(cell_scores), bool)
        chosen[best_cells[: np.searchsorted(rows_so_far, rows) + 1]] = True
        return chosen[cell_of]

    rows = _CANDIDATES_PER_OUTLIER * top
    exact.add(in_best_cells(rows))
    bar = min(level, exact.score_at_rank(top))
    leaves, ceilings = _suspect_leaves(index, depth, bar)
    leaf_sizes = np.diff(index.tree.leaf_starts)
    taken = 0
    while (suspects := int((ceilings >= bar).sum())) > taken and not exact.is_known.all():
        found = exact.rows_reaching(bar)
        taken = min(suspects, max(2 * taken, int(_FIRST_LEAVES * len(leaf_sizes)), top))
        rows *= 2
        chosen = np.zeros(len(leaf_sizes), bool)
        chosen[leaves[:taken]] = True
        exact.add(np.repeat(chosen, leaf_sizes) | in_best_cells(rows))
        if exact.rows_reaching(bar) == found and suspects > _WORTH_PROVING * len(leaf_sizes):
            break
        bar = min(level, exact.score_at_rank(top))
    exact.add(in_best_cells(_CANDIDATES_PER_OUTLIER * exact.rows_reaching(level)))
    proven = bool(exact.is_known.all()) or int((ceilings >= bar).sum()) <= taken
    return Refined(exact.scores, exact.is_known, proven, sample)


def _suspect_leaves(index: Index, depth: int, bar: float) -> tuple[Ints, Floats]:
    """The leaves whose scores could reach `bar`, and their bounds, highest first."""
    bounds = LeafBounds(index, depth)
    # A bound on term i falls as i grows, so the middle depth's bounds the median.
    middle = 2 + (depth - 2) // 2
    leaves = np.flatnonzero(bounds.radius * index.row_count / middle >= bar)
    ceilings = np.maximum(bounds.ranks(leaves) - middle, 0) * bounds.radius[leaves] / middle
    leaves, ceilings = leaves[ceilings >= bar], ceilings[ceilings >= bar]
    order = np.argsort(-ceilings, kind="stable")
    return leaves[order], ceilings[order]


class _ExactScores:
    """The locations scored so far."""

    def __init__(self, index: Index, depth: int) -> None:
        self._index, self._depth = index, depth
        self.scores = np.empty(len(index.points))
        self.is_known = np.zeros(len(index.points), bool)

    def add(self, wanted: Flags) -> None:
        new = np.flatnonzero(wanted & ~self.is_known)
        if len(new) > _WORTH_SCORING_ALL * len(wanted):
            self.scores = rdos_scores(whole_graph(self._index, self._depth), self._depth)
            self.is_known[:] = True
        elif len(new):
            self.scores[new] = rdos_scores(graph_at(self._index, new, self._depth), self._depth)
            self.is_known[new] = True

    def of_even_sample(self) -> Floats:
        """The scores of rows spaced evenly in k-d order, which stand for the whole table."""
        rows = (np.arange(_SAMPLE_ROWS) + 0.5) * self._index.row_count / _SAMPLE_ROWS
        locations = np.searchsorted(np.cumsum(self._index.weights), rows)
        wanted = np.zeros_like(self.is_known)
        wanted[locations] = True
        self.add(wanted)
        return self.scores[locations]

    def score_at_rank(self, rank: int) -> float:
        scores, rows = self.scores[self.is_known], self._index.weights[self.is_known]
        order = np.argsort(-scores)
        place = min(int(np.searchsorted(np.cumsum(rows[order]), rank)), len(order) - 1)
        return float(scores[order[place]])

    def rows_reaching(self, score: float) -> int:
        return int(self._index.weights[self.is_known][self.scores[self.is_known] >= score].sum())
