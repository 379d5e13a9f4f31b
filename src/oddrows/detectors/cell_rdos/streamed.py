"""Cell-RDOS in passes over a table's batches, for the forms that prove nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from oddrows.detectors.cell_rdos.grid import (
    Cells,
    Grid,
    Occupied,
    merge_cells,
    occupied_cells,
    tally_cells,
)
from oddrows.detectors.cell_rdos.refinement import Round, ScoredLocations
from oddrows.detectors.cell_rdos.shells import CellMap
from oddrows.detectors.neighbor.rdos import rdos_scores
from oddrows.detectors.points import Points
from oddrows.neighbors.balls import Balls
from oddrows.neighbors.index import Index, even_groups
from oddrows.neighbors.locations import merge_rows
from oddrows.neighbors.metrics import embed
from oddrows.neighbors.reached import graph_at
from oddrows.neighbors.tree import box_of, single_leaf
from oddrows.runtime.arrays import Flags, Floats, Ints, distinct, gathered
from oddrows.runtime.scratch import Scratch
from oddrows.tables.batch import Batch
from oddrows.tables.scaling import Scaling


class StreamedRows:
    """A table on disk with no blanks, as `refinement.Rows`. Its locations are its rows."""

    def __init__(self, points: Points, metric: str, with_depths: bool) -> None:
        self._table, self._metric, self._with_depths = points.table, metric, with_depths
        assert self._table.context.scratch
        self._tasks = _Tasks(points.scaling, metric, self._table.context.scratch.subfolder())
        self.row_count = len(self._table)
        self.location_count = len(merge_rows(points.sample).points)  # or more

    @cached_property
    def box(self) -> Floats:
        return box_of(np.concatenate(self._table.map("Measuring", self._tasks.box)))

    def occupied(self, grid: Grid, most: int) -> list[Occupied]:
        task = partial(self._tasks.occupied, self.box, grid, most)
        return self._table.map("Searching for a grid", task)

    def tally(self, grid: Grid) -> Cells:
        task = partial(self._tasks.tally, self.box, grid, self._with_depths)
        cells = merge_cells(self._table.map("Counting cells", task))
        self._tasks.scratch.save("cells", keys=cells.keys)
        self._map = CellMap(grid, cells, self.box, self._metric)
        return cells

    def search(self, depth: int, new: Round, bar: float) -> ScoredLocations:
        """One pass finds the cells' rows, one their neighbours, and one counts their ranks."""
        parts = self._table.map("Finding candidates", partial(self._tasks.rows_in, new.cells))
        rows, points = map(np.concatenate, zip(*parts, strict=True))
        queries = merge_rows(points).points
        task = partial(
            self._tasks.nearest, self._map.near(queries, depth) & ~new.cells, queries, depth
        )
        found = [(points, np.ones(len(points))), *self._table.map("Finding neighbours", task)]
        points, weights = map(np.concatenate, zip(*found, strict=True))
        around = _Around.weighted(points, weights, self._metric)
        around.count = self._rows_within
        chosen, places = np.unique(around.of_row[: len(rows)], return_inverse=True)
        scores = rdos_scores(graph_at(around, chosen, depth), depth)
        return ScoredLocations(rows, scores[places], np.ones(len(rows))).reaching(bar)

    def scores(self, by_cell: Floats, rows: Ints, exact: Floats) -> Floats:
        """Each row has its cell's score, but for some that have an exact one."""
        spans = [(piece.first, piece.last) for piece in self._table.pieces]
        task, firsts = partial(self._tasks.by_row, by_cell), [first for first, _ in spans]
        scores = self._table.context.joined("Gathering scores", task, firsts, spans)
        self._tasks.scratch.remove("batch-*")
        scores[rows] = exact
        return scores

    def _rows_within(self, centres: Floats, radii: Floats) -> Floats:
        crossed = self._map.between(centres, radii, radii)
        counts = self._map.rows_within(~crossed, centres, radii)
        task = partial(self._tasks.rows_within, crossed, centres, radii)
        self._table.each("Counting ranks", task, lambda _, more: np.add(counts, more, out=counts))
        return counts


class _Around(Index):
    """The candidates and their neighbours. Balls around them are weighed in the whole table."""

    count: Callable[[Floats, Floats], Floats]

    def weigh_around(self, centres: Floats, pending: Balls) -> None:
        centre_of = np.full(len(pending.radius), -1)
        owners = np.flatnonzero(pending.head >= 0)
        balls = pending.head[owners]
        while len(balls):
            centre_of[balls], balls = owners, pending.weight[balls].astype(np.int64)
            owners, balls = owners[balls >= 0], balls[balls >= 0]
        balls = np.argsort(centre_of)[np.count_nonzero(centre_of < 0) :]
        pending.weight[balls] = self.count(centres[centre_of[balls]], pending.radius[balls])


@dataclass(frozen=True)
class _Tasks:
    """What a worker does with a batch, given the position of its first row."""

    scaling: Scaling
    metric: str
    scratch: Scratch

    def box(self, batch: Batch, _: int) -> Floats:
        return box_of(self._points(batch.values))

    def occupied(self, box: Floats, grid: Grid, most: int, batch: Batch, _: int) -> Occupied:
        return occupied_cells(grid, single_leaf(self._points(batch.values), box), most)

    def tally(self, box: Floats, grid: Grid, with_depths: bool, batch: Batch, first: int) -> Cells:
        leaf = single_leaf(self._points(batch.values), box)
        cells, runs = tally_cells(grid, leaf, np.ones(len(batch)), with_depths)
        labels = runs.labels.astype(np.min_scalar_type(len(cells.keys)))
        labels = labels.repeat(np.diff(runs.starts))
        self.scratch.save(f"batch-{first}", keys=cells.keys, labels=labels)
        return cells

    def by_row(self, by_cell: Floats | Flags, first: int) -> Floats:
        load, name = self.scratch.load, f"batch-{first}"
        own = np.searchsorted(load("cells", "keys"), load(name, "keys"))
        return gathered(by_cell[own], load(name, "labels"))

    def rows_in(self, cells: Flags, batch: Batch, first: int) -> tuple[Ints, Floats]:
        rows = np.flatnonzero(self.by_row(cells, first))
        return first + rows, self._points(batch.values.take(rows, axis=0))

    def nearest(
        self, cells: Flags, queries: Floats, k: int, batch: Batch, first: int
    ) -> tuple[Floats, Floats]:
        """The points in some cells that may be a query's neighbours, and their rows."""
        points = self.rows_in(cells, batch, first)[1]
        if len(points) <= len(queries):
            return points, np.ones(len(points))
        index = Index(points, self.metric)
        reached = distinct(index.nearest(queries, even_groups(len(queries)), k).neighbor)
        return index.points[reached], index.weights[reached]

    def rows_within(
        self, cells: Flags, centres: Floats, radii: Floats, batch: Batch, first: int
    ) -> Floats:
        points = self.rows_in(cells, batch, first)[1]
        if not len(points):
            return np.zeros(len(radii))
        return Index(points, self.metric).rows_within(centres, radii)

    def _points(self, values: Floats) -> Floats:
        return embed(self.scaling.apply(values), self.metric)
