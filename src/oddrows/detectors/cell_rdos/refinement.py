"""Give exact RDOS scores to the rows that may be in the top, and to few others.

Candidates are first the rows of the best cells, which set a bar. Upper bounds from the tree then
clear most other rows, and the rest are scored, which proves the flags. The ranking just beyond them
is proven too if that is cheap. Otherwise it is sought in the leaves with the highest bounds, and in
those beside a dense node.
"""

from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from oddrows.detectors.cell_rdos.grid import (
    Cells,
    Occupied,
    Runs,
    occupied_cells,
    tally_cells,
)
from oddrows.detectors.cell_rdos.keys import Grid, cell_runs
from oddrows.detectors.cell_rdos.suspects import (
    SampledLeaves,
    Screen,
    SuspectBranches,
    screened_scores,
)
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.neighbor.rdos import rdos_scores
from oddrows.neighbors.dense_nodes import beside_a_dense_node
from oddrows.neighbors.graph import whole_graph
from oddrows.neighbors.index import Index
from oddrows.neighbors.near_rows import rows_near
from oddrows.neighbors.reached import graph_at
from oddrows.runtime.arrays import Flags, Floats, Ints, distinct
from oddrows.tables.sampling import draw, evenly, row_keys

SAMPLE_ROWS = 4096
_CANDIDATES_PER_OUTLIER = 10
# The top 100 are always sought, since the ranking beyond the cut is shown too.
_LEAST_TOP = 100
# The first round takes about this many locations. Later ones double.
_FIRST_LOCATIONS = 1 << 14
# With no more than this share of the locations in doubt, or so many, the proof is finished.
_SHARE_TO_PROVE, _LOCATIONS_TO_PROVE = 1 / 8, 1 << 17
# Past this share of the locations, scoring them all together is cheaper.
_WORTH_SCORING_ALL = 0.25
# A proof that costs more than scoring this share of them one by one is slower too.
_WORTH_PROVING = 1 / 3
# Whether pruning can pay is judged from so many locations for each row of the top, and leaves.
_PROBES_PER_OUTLIER, _PROBED_LEAVES = 4, 256
_DROPPED_BITS = 47


class ScoredLocations(NamedTuple):
    """Locations with their exact scores and their rows."""

    locations: Ints
    scores: Floats
    rows: Floats

    def reaching(self, bar: float) -> "ScoredLocations":
        return ScoredLocations._make(column[self.scores >= bar] for column in self)

    def united(self, other: "ScoredLocations") -> "ScoredLocations":
        both = [np.concatenate(pair) for pair in zip(self, other, strict=True)]
        once = np.unique(both[0], return_index=True)[1]
        return ScoredLocations._make(column[once] for column in both)

    def score_at_rank(self, rank: int) -> float:
        order = np.argsort(-self.scores)
        place = min(int(np.searchsorted(np.cumsum(self.rows[order]), rank)), len(order) - 1)
        return float(self.scores[order[place]])


class Outline(NamedTuple):
    """The leaves' ceilings, cut to 5 bits, with estimates of each one's locations and cost."""

    ceilings: Floats
    counts: Floats
    costs: Floats

    @classmethod
    def of(cls, sample: SampledLeaves) -> "Outline":
        counts = np.bincount(sample.ceilings.view(np.int64) >> _DROPPED_BITS, sample.counts)
        codes = np.flatnonzero(counts).astype(np.int64)
        sizes = counts[codes].astype(np.float64)
        return cls((codes << _DROPPED_BITS).view(np.float64), sizes, sizes * sample.cost)

    def cost_down_to(self, bar: float) -> float:
        return float(self.costs[self.ceilings >= bar].sum())

    def least_of(self, count: float) -> float:
        """The ceiling that about so many locations reach."""
        order = np.argsort(-self.ceilings)
        place = np.searchsorted(np.cumsum(self.counts[order]), count)
        return float(np.append(self.ceilings[order], -np.inf)[place])


class Round(NamedTuple):
    """Candidates: the rows of some cells, and the suspects whose bound lies in a range."""

    cells: Flags
    least_ceiling: float = np.inf
    most_ceiling: float = np.inf

    def locations(
        self, runs: Runs, screen: Screen, suspects: SuspectBranches | None, bar: float
    ) -> Ints:
        found = runs.points_in(self.cells) if self.cells.any() else np.empty(0, np.int64)
        if suspects is not None:
            more = screen.between(suspects, self.least_ceiling, self.most_ceiling, bar)
            found = distinct(np.append(found, more))
        return found


class Rows(Protocol):
    """What Cell-RDOS asks of a table, in memory or on disk."""

    row_count: int
    location_count: int

    @property
    def box(self) -> Floats: ...

    def occupied(self, grid: Grid, most: int) -> list[Occupied]: ...

    def tally(self, grid: Grid) -> Cells:
        """The cells of the grid that the later calls refer to."""

    def search(self, depth: int, new: Round, bar: float) -> ScoredLocations:
        """The candidates that reach `bar`. Those that an earlier call gave may be left out."""


@runtime_checkable
class IndexedRows(Rows, Protocol):
    """What a proof or an automatic cut asks besides."""

    def can_prune(self, depth: int, cutoff: Cutoff) -> bool:
        """False if a small sample shows that scoring every row is the quicker way."""

    def sample_scores(self, depth: int) -> Floats:
        """The exact scores of SAMPLE_ROWS drawn rows."""

    def bound(self, depth: int, bar: float) -> Outline:
        """Find the branches that could reach `bar`. They are the suspects."""

    def search_exposed(self, depth: int, bar: float) -> ScoredLocations:
        """As `search`, for the locations beside a dense node."""


@dataclass(frozen=True)
class Refined:
    """The best cells' rows, and the top rows wherever they were found."""

    locations: Ints
    scores: Floats
    row_count: int
    whole_cells: Flags
    sample_scores: Floats | None


def refine_best_cells(
    table: Rows, depth: int, cell_scores: Floats, cell_rows: Ints, cutoff: Cutoff
) -> Refined:
    """Score the best cells' rows, many for each outlier, and prove nothing of the others."""
    count, sample, level = _cut(table, depth, cutoff)
    rows_before, rows = _rows_before(cell_scores, cell_rows), candidate_rows(count)
    known = table.search(depth, Round(rows_before < rows), -np.inf)
    while rows < min(candidate_rows(int(known.reaching(level).rows.sum())), table.row_count):
        rows *= 2
        known = known.united(table.search(depth, Round(rows_before < rows), -np.inf))
    return Refined(known.locations, known.scores, int(known.rows.sum()), rows_before < rows, sample)


def refine(
    table: Rows, depth: int, cell_scores: Floats, cell_rows: Ints, cutoff: Cutoff
) -> Refined:
    """Widen the candidates until no other row can reach the cut, and seek the top beyond it."""
    assert isinstance(table, IndexedRows)
    count, sample, level = _cut(table, depth, cutoff)
    top, rows = _top(count), candidate_rows(count)
    rows_before = _rows_before(cell_scores, cell_rows)
    whole_cells = rows_before < rows
    first = known = table.search(depth, Round(whole_cells), -np.inf)

    def bars() -> tuple[float, float]:
        """No more than the least score in the top, and than the least that the cut depends on."""
        cut = level if count is None else known.score_at_rank(count + 1)
        return min(level, known.score_at_rank(top)), cut

    bar, cut = bars()
    provable = max(_SHARE_TO_PROVE * table.location_count, _LOCATIONS_TO_PROVE)
    suspects = table.bound(depth, bar)
    # Every location whose bound reaches `done` has been settled.
    wanted, done, is_stable = float(_FIRST_LOCATIONS), np.inf, False
    while done > bar:
        least, rows_done = suspects.least_of(wanted), rows
        is_cheap = suspects.cost_down_to(bar) <= provable
        # The first round may raise the bars, so a proof waits for the second.
        if is_cheap and wanted > _FIRST_LOCATIONS:
            least = bar
        elif is_stable:
            break
        elif not is_cheap:
            rows = max(2 * rows, _CANDIDATES_PER_OUTLIER * int(known.reaching(level).rows.sum()))
        least, before = min(max(least, bar), done), len(known.reaching(bar).rows)
        cells = (rows_before >= rows_done) & (rows_before < rows)
        known = known.united(table.search(depth, Round(cells, least, done), bar))
        is_stable = len(known.reaching(bar).rows) == before
        (bar, cut), wanted, done = bars(), 2 * wanted, least
    if done > bar and cut > bar:  # the top reaches below the cut, and is not proven there
        known = known.united(table.search_exposed(depth, bar))
    if done > (cut := bars()[1]):
        known = known.united(table.search(depth, Round(np.zeros_like(whole_cells), cut, done), cut))
    # Which other rows were looked at depends on the tree, so they keep their cells' scores.
    kept = first.united(known.reaching(min(level, known.score_at_rank(top))))
    return Refined(kept.locations, kept.scores, int(kept.rows.sum()), whole_cells, sample)


def candidate_rows(count: int | None) -> int:
    """How many rows the best cells give for so many outliers."""
    return _CANDIDATES_PER_OUTLIER * _top(count)


def _cut(table: Rows, depth: int, cutoff: Cutoff) -> tuple[int | None, Floats | None, float]:
    """The rows to flag if that is known, or else a sample of scores and the score to exceed."""
    if (count := cutoff.count(table.row_count)) is not None:
        return count, None, np.inf
    assert isinstance(table, IndexedRows)
    sample = table.sample_scores(depth) if cutoff.threshold is None else np.empty(0)
    return None, sample, cutoff.level(sample)


def _rows_before(cell_scores: Floats, cell_rows: Ints) -> Floats:
    """For each cell, the rows of all better ones."""
    order, before = np.argsort(-cell_scores, kind="stable"), np.empty(len(cell_scores))
    before[order] = np.cumsum(cell_rows[order]) - cell_rows[order]
    return before


def _top(count: int | None) -> int:
    return max(count or 0, _LEAST_TOP) + 1  # the row after the cut gives the threshold


class IndexRows:
    """A table in memory."""

    def __init__(self, index: Index) -> None:
        self._index, self.box = index, index.tree.boxes[0]
        self.row_count, self.location_count = index.row_count, len(index.points)
        self._scores = np.empty(len(index.points))  # or a ceiling that is under the bar
        self._is_scored = np.zeros(len(index.points), bool)
        self._suspects: SuspectBranches | None = None
        tests = partial(rows_near, index), partial(beside_a_dense_node, index)
        self._screen = cache(lambda depth: Screen(index, depth, *tests))

    def can_prune(self, depth: int, cutoff: Cutoff) -> bool:
        """The loneliest rows set the bars, and a sample of the leaves shows what those cost."""
        count, screen = cutoff.count(self.row_count), self._screen(depth)
        if _CANDIDATES_PER_OUTLIER * (top := _top(count)) > _WORTH_SCORING_ALL * self.row_count:
            return False
        known = self._scored(screen.loneliest(_PROBES_PER_OUTLIER * top), depth, -np.inf)
        if count is None:
            spaced = evenly(self.location_count, SAMPLE_ROWS // 2)
            cut = cutoff.level(self._scored(spaced, depth, -np.inf).scores)
        else:
            cut = known.score_at_rank(count + 1)
        bar = min(known.score_at_rank(top), cut)
        exposed, proof = screen.sampled_costs(bar, cut, _PROBED_LEAVES)
        return exposed <= _WORTH_SCORING_ALL and proof <= _WORTH_PROVING

    def occupied(self, grid: Grid, most: int) -> list[Occupied]:
        return [occupied_cells(cell_runs(grid, self._index.tree, keys_only=True)[0], most)]

    def tally(self, grid: Grid) -> Cells:
        cells, self.runs = tally_cells(grid, self._index)
        return cells

    def sample_scores(self, depth: int) -> Floats:
        index = self._index
        drawn = index.of_row[draw(row_keys(index.points)[index.of_row], SAMPLE_ROWS)]
        self._scored(distinct(drawn), depth, -np.inf)
        return self._scores[drawn]

    def bound(self, depth: int, bar: float) -> Outline:
        self._suspects, sample = self._screen(depth).suspects(bar)
        return Outline.of(sample)

    def search(self, depth: int, new: Round, bar: float) -> ScoredLocations:
        locations = new.locations(self.runs, self._screen(depth), self._suspects, bar)
        return self._scored(locations, depth, bar)

    def search_exposed(self, depth: int, bar: float) -> ScoredLocations:
        assert self._suspects
        return self._scored(self._screen(depth).exposed(self._suspects, bar), depth, bar)

    def _scored(self, locations: Ints, depth: int, bar: float) -> ScoredLocations:
        new = locations[~self._is_scored[locations]]
        if len(new) > _WORTH_SCORING_ALL * self.location_count:
            self._scores = rdos_scores(whole_graph(self._index, depth), depth)
            self._is_scored[:] = True
        else:
            self._scores[new] = screened_scores(partial(graph_at, self._index), new, depth, bar)
            self._is_scored[new] = True
        found = ScoredLocations(locations, self._scores[locations], self._index.weights[locations])
        return found.reaching(bar)
