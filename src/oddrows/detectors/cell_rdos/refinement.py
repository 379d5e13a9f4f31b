"""Give exact RDOS scores to the rows that may be in the top, and to few others.

Candidates are first the rows of the best cells. The tree then supplies what a grid cannot see, such
as a row that shares a cell with many repeats, or a column that one stray has squeezed into a single
interval: the leaves with the highest bounds on their scores, and at last those beside a dense node.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from oddrows.detectors.cell_rdos.grid import Cells, Grid, Occupied, occupied_cells, tally_cells
from oddrows.detectors.cell_rdos.suspects import (
    Suspects,
    exposed_locations,
    find_suspects,
    screened_scores,
)
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.neighbor.rdos import rdos_scores
from oddrows.neighbors.dense_nodes import beside_a_dense_node
from oddrows.neighbors.graph import graph_at, whole_graph
from oddrows.neighbors.index import Index
from oddrows.runtime.arrays import Flags, Floats, Ints, distinct
from oddrows.tables.sampling import draw, row_keys

SAMPLE_ROWS = 4096
_CANDIDATES_PER_OUTLIER = 10
# The top 100 are always refined, so that the ranking shown beyond the cut is right too.
_LEAST_TOP = 100
# The first round takes leaves with about this many locations. Later ones double.
_FIRST_LOCATIONS = 1 << 14
# With no more than this share of the leaves in doubt, or these locations, the proof is finished.
_LEAVES_TO_PROVE, _LOCATIONS_TO_PROVE = 1 / 8, 1 << 17
# Past this share of the locations, scoring them all together is cheaper.
_WORTH_SCORING_ALL = 0.25


class Scored(NamedTuple):
    """Locations with their exact scores and their rows."""

    locations: Ints
    scores: Floats
    rows: Floats

    def reaching(self, bar: float) -> "Scored":
        return Scored._make(column[self.scores >= bar] for column in self)

    def united(self, other: "Scored") -> "Scored":
        both = [np.concatenate(pair) for pair in zip(self, other, strict=True)]
        once = np.unique(both[0], return_index=True)[1]
        return Scored._make(column[once] for column in both)

    def score_at_rank(self, rank: int) -> float:
        order = np.argsort(-self.scores)
        place = min(int(np.searchsorted(np.cumsum(self.rows[order]), rank)), len(order) - 1)
        return float(self.scores[order[place]])


class Rows(Protocol):
    """What Cell-RDOS asks of a table, in memory or on disk."""

    row_count: int
    location_count: int
    box: Floats

    def occupied(self, grid: Grid, most: int) -> list[Occupied]: ...

    def tally(self, grid: Grid) -> Cells:
        """The cells of the grid that the later calls refer to."""

    def sample_scores(self, depth: int) -> Floats:
        """The exact scores of SAMPLE_ROWS drawn rows."""

    def search(self, depth: int, cells: Flags, share: float, bar: float) -> tuple[Scored, float]:
        """Score these cells' rows, and up to a `share` of the leaves that could reach `bar`.

        Return the rows that reach it, and the share of leaves that could: 1 if that is unknown.
        """

    def search_exposed(self, depth: int, bar: float) -> tuple[Scored, float]:
        """The same for `exposed_locations`. The share is 0 if that left no row unscored."""


@dataclass(frozen=True)
class Refined:
    """The best cells' rows, and the top rows wherever they were found."""

    locations: Ints
    scores: Floats
    row_count: int
    whole_cells: Flags
    is_proven: bool  # no unscored row can reach the top
    sample_scores: Floats | None


def refine(
    table: Rows, depth: int, cell_scores: Floats, cell_rows: Ints, cutoff: Cutoff
) -> Refined:
    """Widen the candidates until the top is proven, or a round leaves it as it was."""
    sample, level = None, np.inf
    top = cutoff.count(table.row_count)
    if top is None:
        sample = table.sample_scores(depth) if cutoff.threshold is None else np.empty(0)
        level = cutoff.level(sample)
    top = max(top or 0, _LEAST_TOP) + 1  # the row after the cut gives the threshold
    order = np.argsort(-cell_scores, kind="stable")
    rows_before = np.empty(len(order))
    rows_before[order] = np.cumsum(cell_rows[order]) - cell_rows[order]

    rows = _CANDIDATES_PER_OUTLIER * top
    share = _FIRST_LOCATIONS / table.location_count
    provable = max(_LEAVES_TO_PROVE, _LOCATIONS_TO_PROVE / table.location_count)
    whole_cells = rows_before < rows
    first = known = table.search(depth, whole_cells, 0.0, -np.inf)[0]
    while True:
        bar = min(level, known.score_at_rank(top))
        before = known.reaching(bar).rows.sum()
        rows = max(2 * rows, _CANDIDATES_PER_OUTLIER * int(known.reaching(level).rows.sum()))
        found, suspects = table.search(depth, rows_before < rows, share, bar)
        known = known.united(found)
        is_stable = known.reaching(bar).rows.sum() == before
        if suspects <= share:
            break
        if is_stable and suspects > provable:
            found, suspects = table.search_exposed(depth, bar)
            known = known.united(found)
            break
        share = max(2 * share, suspects if suspects <= provable else 0.0)
    # Which other rows were looked at depends on the tree, so they keep their cells' scores.
    kept = first.united(known.reaching(min(level, known.score_at_rank(top))))
    count = int(kept.rows.sum())
    return Refined(kept.locations, kept.scores, count, whole_cells, suspects <= share, sample)


def leaves_wanted(share: float, leaves: int) -> int:
    return max(int(share * leaves) + 1, _LEAST_TOP)


class IndexRows:
    """A table in memory."""

    def __init__(self, index: Index) -> None:
        self._index, self.box = index, index.tree.boxes[0]
        self.row_count, self.location_count = index.row_count, len(index.points)
        self._scores = np.empty(len(index.points))  # or a ceiling that is under the bar
        self._is_scored = np.zeros(len(index.points), bool)
        self._suspects: Suspects | None = None

    def occupied(self, grid: Grid, most: int) -> list[Occupied]:
        return [occupied_cells(grid, self._index.tree, most)]

    def tally(self, grid: Grid) -> Cells:
        cells, self.runs = tally_cells(grid, self._index.tree, self._index.weights)
        return cells

    def sample_scores(self, depth: int) -> Floats:
        index = self._index
        drawn = index.of_row[draw(row_keys(index.points)[index.of_row], SAMPLE_ROWS)]
        self._score(distinct(drawn), depth, -np.inf)
        return self._scores[drawn]

    def search(self, depth: int, cells: Flags, share: float, bar: float) -> tuple[Scored, float]:
        locations, suspects = self.runs.points_in(cells), 1.0
        if share:
            self._suspects = self._suspects or find_suspects(self._index, depth, bar)
            count, leaves = self._suspects.count_reaching(bar), len(self._index.tree.leaves)
            more = self._suspects.locations(0, min(count, leaves_wanted(share, leaves)))
            locations, suspects = distinct(np.append(locations, more)), count / leaves
        return self._found(locations, depth, bar, suspects)

    def search_exposed(self, depth: int, bar: float) -> tuple[Scored, float]:
        exposed = exposed_locations(
            self._index, depth, bar, partial(beside_a_dense_node, self._index)
        )
        return self._found(exposed, depth, bar, 1.0)

    def _found(
        self, locations: Ints, depth: int, bar: float, suspects: float
    ) -> tuple[Scored, float]:
        self._score(locations, depth, bar)
        if bar > -np.inf and self._is_scored.all():
            locations, suspects = np.arange(self.location_count), 0.0
        found = Scored(locations, self._scores[locations], self._index.weights[locations])
        return found.reaching(bar), suspects

    def _score(self, locations: Ints, depth: int, bar: float) -> None:
        new = locations[~self._is_scored[locations]]
        if len(new) > _WORTH_SCORING_ALL * self.location_count:
            self._scores = rdos_scores(whole_graph(self._index, depth), depth)
            self._is_scored[:] = True
        else:
            self._scores[new] = screened_scores(partial(graph_at, self._index), new, depth, bar)
            self._is_scored[new] = True
