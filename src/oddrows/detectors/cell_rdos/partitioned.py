"""Cell-RDOS over partitions: tallies are merged, and candidates are scored against all rows."""

from collections.abc import Callable
from functools import partial

import numpy as np

from oddrows.detectors.cell_rdos.grid import (
    Cells,
    Occupied,
    Runs,
    merge_cells,
    occupied_cells,
    tally_cells,
)
from oddrows.detectors.cell_rdos.keys import Grid, cell_runs
from oddrows.detectors.cell_rdos.refinement import SAMPLE_ROWS, Outline, Round, ScoredLocations
from oddrows.detectors.cell_rdos.suspects import Screen, SuspectBranches, screened_scores
from oddrows.detectors.cutoff import Cutoff
from oddrows.neighbors.partitioned.borders import (
    beside_any_dense_node,
    graph_among,
    rows_near_anywhere,
)
from oddrows.neighbors.partitioned.partitions import Partitions
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.workers import Workers
from oddrows.tables.sampling import row_keys
from oddrows.tables.statistics import draw_rows

# A graph of chosen locations takes more memory for each than the plan allows a whole partition's.
_FEWEST_HALVED = 50_000


class PartitionedRows:
    """A table on disk, as `refinement.Rows`."""

    def __init__(self, partitions: Partitions, workers: Workers) -> None:
        self._partitions, self._workers, self._each = partitions, workers, range(len(partitions))
        self._is_bounded = False
        self._known: Ints = np.empty(0, np.int64)  # the locations that a search has given
        self.row_count, self.location_count = partitions.row_count, int(partitions.starts[-1])
        self.box = np.array(
            [partitions.boxes[:, 0].min(axis=0), partitions.boxes[:, 1].max(axis=0)]
        )

    def can_prune(self, depth: int, cutoff: Cutoff) -> bool:
        return True  # scoring whole partitions costs several times what it does in memory

    def occupied(self, grid: Grid, most: int) -> list[Occupied]:
        return self._workers.map(
            "Searching for a grid", partial(_occupied, self._partitions, grid, most), self._each
        )

    def tally(self, grid: Grid) -> Cells:
        task = partial(_tally, self._partitions, grid)
        cells, places = merge_cells(self._workers.map("Counting cells", task, self._each))
        for partition, own in enumerate(places):
            self._partitions.scratch.save(self._partitions.name(partition), cells=own)
        return cells

    def sample_scores(self, depth: int) -> Floats:
        drawn = draw_rows(partial(_keyed, self._partitions), self._each, SAMPLE_ROWS, self._workers)
        locations, places = np.unique(drawn, return_inverse=True)
        task = partial(_scores_of, self._partitions, depth, locations)
        return np.concatenate(self._workers.map("Scoring a sample", task, self._each))[places]

    def bound(self, depth: int, bar: float) -> Outline:
        task, self._is_bounded = partial(_bound, self._partitions, depth, bar), True
        parts = self._workers.map("Bounding scores", task, self._each)
        return Outline._make(map(np.concatenate, zip(*parts, strict=True)))

    def search(self, depth: int, new: Round, bar: float) -> ScoredLocations:
        choose = partial(_candidates, self._partitions, depth, bar, new, self._is_bounded)
        return self._found(choose, depth, bar)

    def search_exposed(self, depth: int, bar: float) -> ScoredLocations:
        return self._found(partial(_exposed, self._partitions, depth, bar), depth, bar)

    def scores_by_location(
        self, rough: Floats, locations: Ints, exact: Floats
    ) -> Callable[[int], Floats]:
        return partial(_all_scores, self._partitions, rough, locations, exact)

    def _found(self, choose: Callable[[int], Ints], depth: int, bar: float) -> ScoredLocations:
        task = partial(_scored, self._partitions, choose, self._known, depth, bar)
        parts = self._workers.map("Refining", task, self._each)
        found = ScoredLocations._make(map(np.concatenate, zip(*parts, strict=True)))
        self._known = np.union1d(self._known, found.locations)
        return found


def _occupied(partitions: Partitions, grid: Grid, most: int, partition: int) -> Occupied:
    keys, _ = cell_runs(grid, partitions.index(partition).tree, keys_only=True)
    return occupied_cells(keys, most)


def _tally(partitions: Partitions, grid: Grid, partition: int) -> Cells:
    cells, runs = tally_cells(grid, partitions.index(partition))
    partitions.scratch.save(partitions.name(partition), **runs._asdict())
    return cells


def _own_cells(partitions: Partitions, partition: int) -> tuple[Ints, Runs]:
    """The partition's cells among all, and its runs by its own numbers for them."""
    load, name = partitions.scratch.load, partitions.name(partition)
    runs = Runs._make(load(name, key) for key in Runs._fields)
    return load(name, "cells"), runs


def _screen(partitions: Partitions, depth: int, partition: int) -> Screen:
    near = partial(rows_near_anywhere, partitions, partition)
    is_beside_dense = partial(beside_any_dense_node, partitions, partition)
    return Screen(partitions.index(partition), depth, near, is_beside_dense)


def _bound(partitions: Partitions, depth: int, bar: float, partition: int) -> Outline:
    suspects, sample = _screen(partitions, depth, partition).suspects(bar)
    partitions.scratch.save_all(partitions.name(partition), "suspects", suspects)
    return Outline.of(sample)


def _suspects(partitions: Partitions, partition: int) -> SuspectBranches:
    return SuspectBranches._make(
        partitions.scratch.load_all(partitions.name(partition), "suspects")
    )


def _keyed(partitions: Partitions, partition: int) -> tuple[Ints, Ints]:
    index = partitions.index(partition)
    rows = np.repeat(np.arange(len(index.points)), index.weights.astype(np.int64))
    return row_keys(index.points)[rows], rows + partitions.starts[partition]


def _own(partitions: Partitions, partition: int, locations: Ints) -> slice:
    return slice(*np.searchsorted(locations, partitions.starts[partition : partition + 2]))


def _scores_of(partitions: Partitions, depth: int, locations: Ints, partition: int) -> Floats:
    chosen = locations[_own(partitions, partition, locations)] - partitions.starts[partition]
    return screened_scores(partial(graph_among, partitions, partition), chosen, depth, -np.inf)


def _candidates(
    partitions: Partitions, depth: int, bar: float, new: Round, is_bounded: bool, partition: int
) -> Ints:
    (cells, runs), screen = _own_cells(partitions, partition), _screen(partitions, depth, partition)
    suspects = _suspects(partitions, partition) if is_bounded else None
    return new._replace(cells=new.cells[cells]).locations(runs, screen, suspects, bar)


def _exposed(partitions: Partitions, depth: int, bar: float, partition: int) -> Ints:
    return _screen(partitions, depth, partition).exposed(_suspects(partitions, partition), bar)


def _scored(
    partitions: Partitions,
    choose: Callable[[int], Ints],
    known: Ints,
    depth: int,
    bar: float,
    partition: int,
) -> ScoredLocations:
    known = known[_own(partitions, partition, known)] - partitions.starts[partition]
    chosen = np.setdiff1d(choose(partition), known, assume_unique=True)
    graph_of = partial(graph_among, partitions, partition)
    halves = np.array_split(chosen, 1 + (len(chosen) > _FEWEST_HALVED))
    scores = np.concatenate([screened_scores(graph_of, half, depth, bar) for half in halves])
    rows = partitions.index(partition).weights[chosen]
    return ScoredLocations(chosen + partitions.starts[partition], scores, rows).reaching(bar)


def _all_scores(
    partitions: Partitions, rough: Floats, locations: Ints, exact: Floats, partition: int
) -> Floats:
    (cells, runs), own = _own_cells(partitions, partition), _own(partitions, partition, locations)
    points = locations[own] - partitions.starts[partition]
    return runs.by_point(rough[cells], points, exact[own], None)
