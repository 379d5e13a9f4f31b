"""Cell-RDOS in passes over a table's batches, for the forms that prove nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from oddrows.detectors.cell_rdos.grid import (
    Cells,
    Occupied,
    merge_cells,
    number_cells,
    occupied_cells,
)
from oddrows.detectors.cell_rdos.keys import Grid, cell_keys
from oddrows.detectors.cell_rdos.refinement import Round, ScoredLocations
from oddrows.detectors.cell_rdos.shells import CellMap, Shells
from oddrows.detectors.neighbor.rdos import rdos_scores
from oddrows.detectors.points import Points
from oddrows.neighbors.balls import Balls
from oddrows.neighbors.index import Index, even_groups
from oddrows.neighbors.locations import merge_rows
from oddrows.neighbors.metrics import embed
from oddrows.neighbors.partitioned.borders import balls_leaving
from oddrows.neighbors.reached import graph_at
from oddrows.neighbors.tree import box_of
from oddrows.runtime.arrays import Flags, Floats, Ints, distinct, gathered
from oddrows.runtime.context import Held
from oddrows.runtime.scratch import Scratch
from oddrows.tables.batch import Batch
from oddrows.tables.scaling import Scaling

_CHUNK_VALUES = 1 << 17


class StreamedRows:
    """A table on disk with no blanks, as `refinement.Rows`. Its locations are its rows."""

    def __init__(self, points: Points, metric: str, with_depths: bool) -> None:
        self._table, self._metric, self._with_depths = points.table, metric, with_depths
        assert self._table.context.scratch
        self._tasks = _Tasks(points.scaling, metric, self._table.context.scratch.subfolder())
        self.row_count, self._extremes = len(self._table), points.extremes()
        self._sample = Index(embed(points.sample, metric), metric)
        self.location_count = len(self._sample.points)  # or more

    @cached_property
    def box(self) -> Floats:
        if self._metric != "haversine":
            return self._extremes
        return box_of(np.concatenate(self._table.map("Measuring", self._tasks.box)))

    def occupied(self, grid: Grid, most: int) -> list[Occupied]:
        task = partial(self._tasks.occupied, grid, most)
        return self._table.map("Searching for a grid", task)

    def tally(self, grid: Grid) -> Cells:
        task = partial(self._tasks.tally, grid, self._with_depths)
        cells, places = merge_cells(self._table.map("Counting cells", task))
        for piece, own in zip(self._table.pieces, places, strict=True):
            self._tasks.scratch.save(f"batch-{piece.first}", cells=own)
        self._map = CellMap(grid, cells, self.box, self._metric)
        return cells

    def search(self, depth: int, new: Round, bar: float) -> ScoredLocations:
        """One pass finds the cells' rows, one their neighbours, and one counts their ranks."""
        parts = self._table.map("Finding candidates", partial(self._tasks.rows_in, new.cells))
        rows, points = map(np.concatenate, zip(*parts, strict=True))
        queries = merge_rows(points).points
        near = self._map.near(queries, depth, ~new.cells, self._sample)
        task = partial(self._tasks.nearest, self._table.context.share(near), queries, depth)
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
        shells, counts = self._map.surfaces(centres, radii)
        task = partial(self._tasks.rows_within, self._table.context.share(shells), centres, radii)
        self._table.each("Counting ranks", task, lambda _, more: np.add(counts, more, out=counts))
        return counts


class _Around(Index):
    """The candidates and their neighbours. Balls around them are weighed in the whole table."""

    count: Callable[[Floats, Floats], Floats]

    def weigh_around(self, centres: Floats, pending: Balls) -> None:
        nowhere = np.repeat([[np.inf], [-np.inf]], centres.shape[1], axis=1)  # every ball leaves it
        balls, owners = balls_leaving(nowhere, centres, pending)
        pending.weight[balls] = self.count(centres[owners], pending.radius[balls])


@dataclass(frozen=True)
class _Tasks:
    """What a worker does with a batch, given the position of its first row."""

    scaling: Scaling
    metric: str
    scratch: Scratch

    def box(self, batch: Batch, _: int) -> Floats:
        return box_of(self._points(batch.values))

    def occupied(self, grid: Grid, most: int, batch: Batch, _: int) -> Occupied:
        return occupied_cells(self._keys(grid, batch), most)

    def tally(self, grid: Grid, with_depths: bool, batch: Batch, first: int) -> Cells:
        labels, rows = number_cells(keys := self._keys(grid, batch))
        cells = Cells.around(grid, keys[rows], self._points(batch.values[rows]), with_depths)
        size = _CHUNK_VALUES // batch.values.shape[1] + 1  # these stay in the processor's cache
        for start in range(0, len(batch), size):
            values = batch.values[start : start + size]
            points = self._points(values) if with_depths else values
            cells.add(grid, points, labels[start : start + size])
        self.scratch.save(f"batch-{first}", rows=cells.rows, labels=labels)
        return cells

    def by_row(self, by_cell: Floats | Flags, first: int) -> Floats:
        labels, cells = self._cells(first)
        return gathered(by_cell[cells], labels)

    def rows_in(self, cells: Flags, batch: Batch, first: int) -> tuple[Ints, Floats]:
        rows = np.flatnonzero(self.by_row(cells, first))
        return first + rows, self._points(batch.values.take(rows, axis=0))

    def nearest(
        self, near: Held[Shells], queries: Floats, k: int, batch: Batch, first: int
    ) -> tuple[Floats, Floats]:
        """The points that may be a query's neighbours, and their rows."""
        points = self._sifted(near.get(), batch, first)[1]
        if len(points) <= len(queries):
            return points, np.ones(len(points))
        index = Index(points, self.metric)
        reached = distinct(index.nearest(queries, even_groups(len(queries)), k).neighbor)
        return index.points[reached], index.weights[reached]

    def rows_within(
        self, shells: Held[Shells], centres: Floats, radii: Floats, batch: Batch, first: int
    ) -> Floats:
        counts, left = self._sifted(shells.get(), batch, first)
        counts = counts[: len(radii)]
        if len(left):
            counts += Index(left, self.metric).rows_within(centres, radii)
        return counts

    def _sifted(self, shells: Shells, batch: Batch, first: int) -> tuple[Floats, Floats]:
        rows = self.scratch.load(f"batch-{first}", "rows")
        return shells.sift(batch.values, self._points, *self._cells(first), rows)

    def _cells(self, first: int) -> tuple[Ints, Ints]:
        """Each row's cell by the batch's own numbers, and those cells among all."""
        load, name = self.scratch.load, f"batch-{first}"
        return load(name, "labels"), load(name, "cells")

    def _keys(self, grid: Grid, batch: Batch) -> Ints:
        if self.metric == "haversine":
            return cell_keys(grid, self._points(batch.values))
        return cell_keys(grid, batch.values, self.scaling)

    def _points(self, values: Floats) -> Floats:
        return embed(self.scaling.apply(values), self.metric)
