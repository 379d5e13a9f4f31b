"""Cell-RDOS over partitions: tallies are merged, and candidates are scored against all rows."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from oddrows.detectors.cell_rdos.grid import (
    Cells,
    Grid,
    Occupied,
    Runs,
    merge_cells,
    occupied_cells,
    tally_cells,
)
from oddrows.detectors.cell_rdos.refinement import SAMPLE_ROWS, Scored, leaves_wanted
from oddrows.detectors.cell_rdos.suspects import (
    Suspects,
    exposed_locations,
    find_suspects,
    screened_scores,
)
from oddrows.detectors.cutoff import score_counts
from oddrows.neighbors.partitioned.borders import beside_any_dense_node, graph_among
from oddrows.neighbors.partitioned.partitions import Partitions
from oddrows.runtime.arrays import Flags, Floats, Ints, distinct
from oddrows.runtime.workers import Workers
from oddrows.tables.sampling import row_keys
from oddrows.tables.statistics import draw_rows

# A graph of chosen locations takes more memory for each than the plan allows a whole partition's.
_FEWEST_HALVED = 50_000


class PartitionedRows:
    """A table on disk, as `refinement.Rows`."""

    def __init__(self, partitions: Partitions, workers: Workers) -> None:
        self._partitions, self._workers, self._each = partitions, workers, range(len(partitions))
        self._ceilings: list[tuple[Floats, Ints, int]] | None = None
        self.row_count, self.location_count = partitions.row_count, int(partitions.starts[-1])
        self.box = np.array(
            [partitions.boxes[:, 0].min(axis=0), partitions.boxes[:, 1].max(axis=0)]
        )

    def occupied(self, grid: Grid, most: int) -> list[Occupied]:
        return self._workers.map(
            "Searching for a grid", partial(_occupied, self._partitions, grid, most), self._each
        )

    def tally(self, grid: Grid) -> Cells:
        cells = merge_cells(
            self._workers.map("Counting cells", partial(_tally, self._partitions, grid), self._each)
        )
        self._partitions.scratch.save("cells", keys=cells.keys)
        self._done = _Round(np.zeros(len(cells.keys), bool), np.inf, np.inf)
        return cells

    def sample_scores(self, depth: int) -> Floats:
        drawn = draw_rows(partial(_keyed, self._partitions), self._each, SAMPLE_ROWS, self._workers)
        locations, places = np.unique(drawn, return_inverse=True)
        task = partial(_scores_of, self._partitions, depth, locations)
        return np.concatenate(self._workers.map("Scoring a sample", task, self._each))[places]

    def search(self, depth: int, cells: Flags, share: float, bar: float) -> tuple[Scored, float]:
        """A leaf's bound counts only its own partition's rows, so it guides and proves nothing."""
        ceiling = self._least_ceiling(depth, share, bar) if share else np.inf
        # The bar only rises, so what earlier rounds scored need not be scored again.
        cells = cells | (share >= 1)
        new = _Round(cells & ~self._done.cells, ceiling, self._done.least_ceiling)
        self._done = _Round(cells, min(ceiling, new.most_ceiling), np.inf)
        return self._found(partial(_search, self._partitions, depth, new, bar)), float(share < 1)

    def search_exposed(self, depth: int, bar: float) -> tuple[Scored, float]:
        return self._found(partial(_search_exposed, self._partitions, depth, bar)), 1.0

    def scores_by_location(
        self, rough: Floats, locations: Ints, exact: Floats
    ) -> Callable[[int], Floats]:
        return partial(_all_scores, self._partitions, rough, locations, exact)

    def _found(self, task: Callable[[int], Scored]) -> Scored:
        found = self._workers.map("Refining", task, self._each)
        return Scored._make(map(np.concatenate, zip(*found, strict=True)))

    def _least_ceiling(self, depth: int, share: float, bar: float) -> float:
        """The bound above which lies this share of all the partitions' leaves."""
        if self._ceilings is None:
            task = partial(_bound, self._partitions, depth, bar)
            self._ceilings = self._workers.map("Bounding scores", task, self._each)
        ceilings, counts, leaves = map(np.hstack, zip(*self._ceilings, strict=True))
        order = np.argsort(-ceilings)
        place = np.searchsorted(np.cumsum(counts[order]), leaves_wanted(share, leaves.sum()))
        return max(float(ceilings[order[place]]), bar) if place < len(order) else bar


class _Round(NamedTuple):
    """Candidates: the rows of some cells, and the leaves whose bound lies in a range."""

    cells: Flags
    least_ceiling: float
    most_ceiling: float


def _occupied(partitions: Partitions, grid: Grid, most: int, partition: int) -> Occupied:
    return occupied_cells(grid, partitions.index(partition).tree, most)


def _tally(partitions: Partitions, grid: Grid, partition: int) -> Cells:
    index = partitions.index(partition)
    cells, runs = tally_cells(grid, index.tree, index.weights)
    partitions.scratch.save(partitions.name(partition), cell_keys=cells.keys, **runs._asdict())
    return cells


def _own_cells(partitions: Partitions, partition: int) -> tuple[Ints, Runs]:
    """The partition's cells among all, and its runs by its own numbers for them."""
    load, name = partitions.scratch.load, partitions.name(partition)
    runs = Runs._make(load(name, key) for key in Runs._fields)
    return np.searchsorted(load("cells", "keys"), load(name, "cell_keys")), runs


def _bound(
    partitions: Partitions, depth: int, bar: float, partition: int
) -> tuple[Floats, Ints, int]:
    """Save the suspects. Return their ceilings to 5 bits with counts, and the number of leaves."""
    index = partitions.index(partition)
    suspects = find_suspects(index, depth, bar)
    partitions.scratch.save(partitions.name(partition), **suspects._asdict())
    return *score_counts(suspects.ceilings, bits=5), len(index.tree.leaves)


def _keyed(partitions: Partitions, partition: int) -> tuple[Ints, Ints]:
    index = partitions.index(partition)
    rows = np.repeat(np.arange(len(index.points)), index.weights.astype(np.int64))
    return row_keys(index.points)[rows], rows + partitions.starts[partition]


def _own(partitions: Partitions, partition: int, locations: Ints) -> slice:
    return slice(*np.searchsorted(locations, partitions.starts[partition : partition + 2]))


def _scores_of(partitions: Partitions, depth: int, locations: Ints, partition: int) -> Floats:
    chosen = locations[_own(partitions, partition, locations)] - partitions.starts[partition]
    return screened_scores(partial(graph_among, partitions, partition), chosen, depth, -np.inf)


def _search(partitions: Partitions, depth: int, new: _Round, bar: float, partition: int) -> Scored:
    cells, runs = _own_cells(partitions, partition)
    chosen = runs.points_in(new.cells[cells]) if new.cells[cells].any() else np.empty(0, np.int64)
    if new.least_ceiling < np.inf:
        load = partial(partitions.scratch.load, partitions.name(partition))
        suspects = Suspects._make(map(load, Suspects._fields))
        first, last = map(suspects.count_reaching, (new.most_ceiling, new.least_ceiling))
        chosen = distinct(np.append(chosen, suspects.locations(first, last)))
    return _scored(partitions, depth, bar, partition, chosen)


def _search_exposed(partitions: Partitions, depth: int, bar: float, partition: int) -> Scored:
    is_beside_dense = partial(beside_any_dense_node, partitions, partition)
    chosen = exposed_locations(partitions.index(partition), depth, bar, is_beside_dense)
    return _scored(partitions, depth, bar, partition, chosen)


def _scored(partitions: Partitions, depth: int, bar: float, partition: int, chosen: Ints) -> Scored:
    graph_of = partial(graph_among, partitions, partition)
    halves = np.array_split(chosen, 1 + (len(chosen) > _FEWEST_HALVED))
    scores = np.concatenate([screened_scores(graph_of, half, depth, bar) for half in halves])
    rows = partitions.index(partition).weights[chosen]
    return Scored(chosen + partitions.starts[partition], scores, rows).reaching(bar)


def _all_scores(
    partitions: Partitions, rough: Floats, locations: Ints, exact: Floats, partition: int
) -> Floats:
    (cells, runs), own = _own_cells(partitions, partition), _own(partitions, partition, locations)
    scores = runs.by_point(rough[cells])
    scores[locations[own] - partitions.starts[partition]] = exact[own]
    return scores
