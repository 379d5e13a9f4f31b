"""Tally points by grid cell, in ways that can be merged over partitions without a trace."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddrows.detectors.cell_rdos.keys import Grid, cell_runs, move_to_marks
from oddrows.neighbors.index import Index
from oddrows.runtime.arrays import Flags, Floats, Ints, distinct, gathered, ranges, read_only
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at, greater, lesser, put
from oddrows.runtime.threads import run_blocks, thread_count

# Where there are far too many cells, one in this many is counted.
_THINNING = 64
_DEPTH_UNITS = 2.0**30  # to a step


class Occupied(NamedTuple):
    """The keys of non-empty cells: all of them, or a fixed share if they are too many."""

    keys: Ints
    is_thinned: bool


class Runs(NamedTuple):
    """A tree's points in order, as stretches that each lie in one cell."""

    labels: Ints  # the numbers of those cells
    starts: Ints  # with the number of points at the end

    def by_point(self, by_cell: Floats, points: Ints, own: Floats, of_row: Ints | None) -> Floats:
        """Each point's cell's value, or the `own` of some `points`; for each row, if given."""
        values = np.append(by_cell, own)
        # The narrowest labels are the likeliest to be in the cache when rows ask at random.
        labels = self.labels.astype(np.min_scalar_type(len(values))).repeat(np.diff(self.starts))
        labels[points] = len(by_cell) + np.arange(len(points))
        return gathered(values, labels if of_row is None else gathered(labels, of_row))

    def points_in(self, cells: Flags) -> Ints:
        """The points of some numbered cells."""
        runs = np.flatnonzero(gathered(cells, self.labels))
        return ranges(self.starts[runs], self.starts[runs + 1])


def occupied_cells(keys: Ints, most: int) -> Occupied:
    numbered = _numbered(keys, most)
    return Occupied(keys[numbered[1]], False) if numbered else Occupied(_thinned(keys), True)


def count_cells(parts: Sequence[Occupied], most: int) -> int:
    """Exact up to `most`, and an estimate beyond."""
    keys = np.concatenate([part.keys for part in parts])
    if not any(part.is_thinned for part in parts) and (count := len(distinct(keys))) <= most:
        return count
    return max(len(_thinned(keys)) * _THINNING, most + 1)


class Cells(NamedTuple):
    """Non-empty cells in key order. Their sums are whole, so no order of adding changes them."""

    keys: Ints
    rows: Ints
    corners: Floats  # each cell's upper marks, where the paper puts it
    depths: Ints  # the rows' summed way down from the corner

    @classmethod
    def around(cls, grid: Grid, keys: Ints, points: Floats, with_depths: bool = True) -> "Cells":
        """With nothing counted yet. Their points, one in each, become their corners."""
        move_to_marks(grid, points)
        depths = np.zeros((len(keys), len(grid.low) if with_depths else 0), np.int64)
        return cls(keys, np.zeros(len(keys), np.int64), points, depths)

    def add(self, grid: Grid, points: Floats, labels: Ints, weights: Floats | None = None) -> None:
        """Count points, each in the cell that its label numbers. Only depths need their values."""
        weights = read_only(np.empty(0) if weights is None else weights)
        _add_points(self, _DEPTH_UNITS / grid.step.clip(1e-290), read_only(points), labels, weights)

    def centroids(self, grid: Grid) -> Floats:
        return self.corners - self.depths / _DEPTH_UNITS / self.rows[:, None] * grid.step


def number_cells(keys: Ints) -> tuple[Ints, Ints]:
    """Each key's cell, and the place of each cell's first key. The cells are in key order."""
    most = 1 << 16
    while (numbered := _numbered(keys, most)) is None:
        most *= 16
    labels, first = numbered
    order = np.argsort(keys[first])
    # Narrow labels are quicker to save and to read.
    ranks = np.empty(len(order), np.uint16 if len(order) <= 1 << 16 else np.int32)
    ranks[order] = np.arange(len(order))
    return gathered(ranks, labels), first[order]


def tally_cells(grid: Grid, index: Index) -> tuple[Cells, Runs]:
    """The cells, and runs by their numbers."""
    keys, starts = cell_runs(grid, index.tree)
    labels, first = number_cells(keys)
    parts: list[Cells] = []

    def add(low: int, high: int) -> None:
        part = Cells.around(grid, keys[first], index.points[starts[first]])
        own, sizes = slice(starts[low], starts[high]), np.diff(starts[low : high + 1])
        part.add(grid, index.points[own], labels[low:high].repeat(sizes), index.weights[own])
        parts.append(part)

    run_blocks(add, len(labels), len(labels) // thread_count() + 1)
    return merge_cells(parts)[0], Runs(labels, starts)


def merge_cells(parts: Sequence[Cells]) -> tuple[Cells, list[Ints]]:
    """With the places of each part's cells among all."""
    labels, first = number_cells(keys := np.concatenate([part.keys for part in parts]))
    corners = np.empty((len(first), parts[0].corners.shape[1]))
    depths = np.zeros((len(first), parts[0].depths.shape[1]), np.int64)
    cells = Cells(keys[first], np.zeros(len(first), np.int64), corners, depths)
    ends = np.cumsum([len(part.keys) for part in parts])
    places: list[Ints] = list(np.split(labels.astype(np.int32), ends[:-1]))
    for part, own in zip(parts, places, strict=True):
        _add_cells(cells, part, own)
    return cells, places


def _thinned(keys: Ints) -> Ints:
    return distinct(keys[keys < np.uint64(2**64 // _THINNING)])


def _numbered(keys: Ints, most: int) -> tuple[Ints, Ints] | None:
    """Each key's cell and each cell's first key, unless there are over `most` cells."""
    most = min(most, len(keys))
    slots = np.full(1 << (2 * most).bit_length(), -1, np.int32)
    cell_of, first = np.empty(len(keys), np.int32), np.empty(most, np.int32)
    cells, reached = _number_cells(keys, slots, np.empty(most, np.uint64), cell_of, first)
    return (cell_of, first[:cells]) if reached == len(keys) else None


@kernel
def _number_cells(
    keys: Ints, slots: Ints, of_cell: Ints, of_location: Ints, first_location: Ints
) -> tuple[int, int]:
    cells, wrap = 0, len(slots) - 1
    for location in range(len(keys)):
        key = at(keys, location)
        slot = np.int64(key) & wrap
        while at(slots, slot) >= 0 and at(of_cell, at(slots, slot)) != key:
            slot = (slot + 1) & wrap
        if at(slots, slot) < 0:
            if cells == len(first_location):
                return cells, location
            put(slots, slot, cells)
            put(of_cell, cells, key)
            put(first_location, cells, location)
            cells += 1
        put(of_location, location, at(slots, slot))
    return cells, len(keys)


@kernel
def _add_points(cells: Cells, units: Floats, points: Floats, labels: Ints, weights: Floats) -> None:
    width = cells.depths.shape[1]
    for point in range(len(labels)):
        cell, weight = at(labels, point), np.int64(at(weights, point)) if len(weights) else 1
        put(cells.rows, cell, at(cells.rows, cell) + weight)
        for column in range(width):
            slot = cell * width + column
            way = (at(cells.corners, slot) - at(points, point * width + column)) * at(units, column)
            depth = np.int64(lesser(greater(way, -2 * _DEPTH_UNITS), 2 * _DEPTH_UNITS))
            put(cells.depths, slot, at(cells.depths, slot) + weight * depth)


@kernel
def _add_cells(cells: Cells, part: Cells, places: Ints) -> None:
    for own, place in enumerate(places):
        cells.rows[place] += part.rows[own]
        for column in range(part.corners.shape[1]):
            cells.corners[place, column] = part.corners[own, column]
        for column in range(part.depths.shape[1]):
            cells.depths[place, column] += part.depths[own, column]
