"""Cell-RDOS over partitions: tallies are merged, and candidates are scored against all rows."""

from functools import partial

import numpy as np

from oddrows.cells.grid import Cells, Grid, Occupied, merge_cells, occupied_cells, tally_cells
from oddrows.methods.cell_rdos import CellScores
from oddrows.methods.rdos import rdos_scores
from oddrows.methods.refinement import SAMPLE_ROWS, Scored, Suspects
from oddrows.neighbors.sampling import row_keys
from oddrows.partitioned.borders import PartGraph, graph_fields, search
from oddrows.partitioned.partitions import Partitions
from oddrows.partitioned.statistics import draw_rows
from oddrows.partitioned.workers import Workers
from oddrows.runtime.arrays import Flags, Floats, Ints


class PartitionedRows:
    """A table on disk, as `refinement.Rows`."""

    def __init__(self, partitions: Partitions, workers: Workers) -> None:
        self._partitions, self._workers, self._each = partitions, workers, range(len(partitions))
        self._rounds = 0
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
        return cells

    def sample_scores(self, depth: int) -> Floats:
        drawn = draw_rows(partial(_keyed, self._partitions), self._each, SAMPLE_ROWS, self._workers)
        distinct, places = np.unique(drawn, return_inverse=True)
        task = partial(_scores_of, self._partitions, depth, distinct)
        return np.concatenate(self._workers.map("Scoring a sample", task, self._each))[places]

    def search(self, depth: int, cells: Flags, share: float, bar: float) -> tuple[Scored, float]:
        """A leaf's bound counts only its own partition's rows, so it guides and proves nothing."""
        task = partial(_search, self._partitions, depth, cells, share, bar, self._rounds)
        self._rounds += 1
        found = self._workers.map("Refining", task, self._each)
        return Scored._make(map(np.concatenate, zip(*found, strict=True))), 1.0

    def save_scores(self, found: CellScores) -> None:
        task = partial(_save_scores, self._partitions, found.rough, *found.exact())
        self._workers.map("Scoring partitions", task, self._each)


def _occupied(partitions: Partitions, grid: Grid, most: int, partition: int) -> Occupied:
    return occupied_cells(grid, partitions.index(partition).points, most)


def _tally(partitions: Partitions, grid: Grid, partition: int) -> Cells:
    index = partitions.index(partition)
    cells, cell_of = tally_cells(grid, index.points, index.weights)
    partitions.scratch.save(partitions.name(partition), cell_keys=cells.keys, cell_of=cell_of)
    return cells


def _by_location(partitions: Partitions, partition: int, by_cell: np.ndarray) -> np.ndarray:
    load, name = partitions.scratch.load, partitions.name(partition)
    own = by_cell[np.searchsorted(load("cells", "keys"), load(name, "cell_keys"))]
    return own[load(name, "cell_of")]  # type: ignore[no-any-return]


def _keyed(partitions: Partitions, partition: int) -> tuple[Ints, Ints]:
    index = partitions.index(partition)
    rows = np.repeat(np.arange(len(index.points)), index.weights.astype(np.int64))
    return row_keys(index.points)[rows], rows + partitions.starts[partition]


def _own(partitions: Partitions, partition: int, locations: Ints) -> slice:
    return slice(*np.searchsorted(locations, partitions.starts[partition : partition + 2]))


def _scores_of(partitions: Partitions, depth: int, locations: Ints, partition: int) -> Floats:
    chosen = locations[_own(partitions, partition, locations)] - partitions.starts[partition]
    if not len(chosen):
        return np.empty(0)
    reach = search(partitions, partition, depth, chosen)
    return rdos_scores(PartGraph(*graph_fields(partitions, partition, reach, depth, chosen)), depth)


def _search(
    partitions: Partitions,
    depth: int,
    cells: Flags,
    share: float,
    bar: float,
    done: int,
    partition: int,
) -> Scored:
    index, wanted = partitions.index(partition), _by_location(partitions, partition, cells)
    if share >= 1:
        wanted[:] = True
    elif share:
        wanted |= Suspects(index, depth, partitions.row_count, bar).locations(share, bar)
    # The bar only rises, so what earlier rounds scored need not be scored again.
    scratch, name = partitions.scratch, partitions.name(partition)
    seen = scratch.load(name, f"round{done - 1}") if done else np.zeros_like(wanted)
    scratch.save(name, **{f"round{done}": wanted | seen})
    wanted &= ~seen
    locations = np.flatnonzero(wanted) + partitions.starts[partition]
    scores = _scores_of(partitions, depth, locations, partition)
    return Scored(locations, scores, index.weights[wanted]).reaching(bar)


def _save_scores(
    partitions: Partitions, rough: Floats, locations: Ints, exact: Floats, partition: int
) -> None:
    scores, own = _by_location(partitions, partition, rough), _own(partitions, partition, locations)
    scores[locations[own] - partitions.starts[partition]] = exact[own]
    partitions.scratch.save(partitions.name(partition), scores=scores)
