"""Tally points by grid cell, in ways that can be merged over partitions without a trace."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.lanes import at, put
from oddrows.runtime.threads import run_blocks

# Where there are far too many cells, one in this many is counted.
_THINNING = 64
_LIMB = 2.0**30


class Grid(NamedTuple):
    """Mark m of a column is at `low + m * step`. Marks are floats: a stray can push M past 1e19."""

    low: Floats
    step: Floats
    intervals: float


def grid_over(box: Floats, intervals: int) -> Grid:
    return Grid(box[0].copy(), (box[1] - box[0]) / float(intervals), float(intervals))


class Occupied(NamedTuple):
    """The keys of non-empty cells: all of them, or a fixed share if they are too many."""

    keys: Ints
    is_thinned: bool


def occupied_cells(grid: Grid, points: Floats, most: int) -> Occupied:
    keys = cell_keys(grid, points)
    numbered = _numbered(keys, most)
    return Occupied(keys[numbered[1]], False) if numbered else Occupied(_thinned(keys), True)


def count_cells(parts: Sequence[Occupied], most: int) -> int:
    """Exact up to `most`, and an estimate beyond."""
    keys = np.concatenate([part.keys for part in parts])
    if not any(part.is_thinned for part in parts) and (count := len(_distinct(keys))) <= most:
        return count
    return max(len(_thinned(keys)) * _THINNING, most + 1)


class Cells(NamedTuple):
    """Non-empty cells in key order."""

    keys: Ints
    rows: Ints
    corners: Floats  # each cell's upper marks, where the paper puts it
    depths: Ints  # the rows' summed way down from the corner, in steps: two fixed-point digits

    def centroids(self, grid: Grid) -> Floats:
        shares = (self.depths[:, 0] + self.depths[:, 1] / _LIMB) / _LIMB / self.rows[:, None]
        return self.corners - shares * grid.step


def tally_cells(grid: Grid, points: Floats, weights: Floats) -> tuple[Cells, Ints]:
    """The cells, and each point's. Sums are whole numbers, so no order of adding changes them."""
    keys = cell_keys(grid, points)
    most = 1 << 16
    while (numbered := _numbered(keys, most)) is None:
        most *= 16
    cell_of, first = numbered
    corners = points[first]
    _move_to_marks(grid, corners)
    rows, depths = (
        np.zeros(len(first), np.int64),
        np.zeros((len(first), 2, points.shape[1]), np.int64),
    )
    _add_depths(grid, points, weights, cell_of, corners, rows, depths)
    order = np.argsort(keys[first])
    cells = Cells(keys[first][order], rows[order], corners[order], depths[order])
    return cells, np.argsort(order).astype(np.int32)[cell_of]


def merge_cells(parts: Sequence[Cells]) -> Cells:
    keys, rows, corners, depths = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(keys)
    starts = np.unique(keys[order], return_index=True)[1]
    first = order[starts]
    rows, depths = (np.add.reduceat(sums[order], starts) for sums in (rows, depths))
    return Cells(keys[first], rows, corners[first], depths)


def cell_keys(grid: Grid, points: Floats) -> Ints:
    keys = np.empty(len(points), np.uint64)
    run_blocks(
        lambda *span: _hash_cells(grid, points, keys, *span), len(points), 2**18 // points.shape[1]
    )
    return keys


def _distinct(keys: Ints) -> Ints:
    keys = np.sort(keys)  # several times as fast as np.unique's hashing
    return np.append(keys[:1], keys[1:][keys[1:] != keys[:-1]])


def _thinned(keys: Ints) -> Ints:
    return _distinct(keys[keys < np.uint64(2**64 // _THINNING)])


def _numbered(keys: Ints, most: int) -> tuple[Ints, Ints] | None:
    """Each key's cell and each cell's first key, unless there are over `most` cells."""
    most = min(most, len(keys))
    slots = np.full(1 << (2 * most).bit_length(), -1, np.int32)
    cell_of, first = np.empty(len(keys), np.int32), np.empty(most, np.int32)
    cells, reached = _number_cells(keys, slots, cell_of, first)
    return (cell_of, first[:cells]) if reached == len(keys) else None


@inline
def _mark(grid: Grid, column: int, value: float) -> float:
    """The first mark at or above a value. Division only suggests it; the marks decide."""
    low, step = at(grid.low, column), at(grid.step, column)
    if step == 0.0:
        return 0.0
    mark = np.ceil((value - low) / step)
    mark += (low + mark * step < value) - ((mark > 0.0) & (low + (mark - 1.0) * step >= value))
    return float(min(mark, grid.intervals))


@kernel
def _hash_cells(grid: Grid, points: Floats, keys: Ints, first: int, last: int) -> None:
    """A 64-bit key for each point's cell. Among 30,000 cells two collide once in 4e10 grids."""
    width = points.shape[1]
    for point in range(first, last):
        key = np.uint64(0)
        for column in range(width):
            mark = np.float64(_mark(grid, column, at(points, point * width + column)))
            key ^= mark.view(np.uint64)
            key = (key ^ (key >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
            key = (key ^ (key >> np.uint64(29))) * np.uint64(0xD6E8FEB86659FD93)
            key += np.uint64(1)
        put(keys, point, key ^ (key >> np.uint64(32)))


@kernel
def _number_cells(
    keys: Ints, slots: Ints, of_location: Ints, first_location: Ints
) -> tuple[int, int]:
    cells, wrap = 0, len(slots) - 1
    for location in range(len(keys)):
        key = at(keys, location)
        slot = np.int64(key) & wrap
        while at(slots, slot) >= 0 and at(keys, at(first_location, at(slots, slot))) != key:
            slot = (slot + 1) & wrap
        if at(slots, slot) < 0:
            if cells == len(first_location):
                return cells, location
            put(slots, slot, cells)
            put(first_location, cells, location)
            cells += 1
        put(of_location, location, at(slots, slot))
    return cells, len(keys)


@kernel
def _move_to_marks(grid: Grid, points: Floats) -> None:
    for point in range(len(points)):
        for column in range(points.shape[1]):
            mark = _mark(grid, column, points[point, column])
            points[point, column] = grid.low[column] + mark * grid.step[column]


@kernel
def _add_depths(
    grid: Grid,
    points: Floats,
    weights: Floats,
    cell_of: Ints,
    corners: Floats,
    rows: Ints,
    depths: Ints,
) -> None:
    width = points.shape[1]
    for point in range(len(points)):
        cell, weight = at(cell_of, point), np.int64(at(weights, point))
        put(rows, cell, at(rows, cell) + weight)
        for column in range(width):
            if at(grid.step, column):
                way = at(corners, cell * width + column) - at(points, point * width + column)
                depth = min(max(way / at(grid.step, column), -2.0), 2.0) * _LIMB
                high, slot = np.int64(depth), 2 * cell * width + column
                put(depths, slot, at(depths, slot) + weight * high)
                low = np.int64((depth - high) * _LIMB)
                put(depths, slot + width, at(depths, slot + width) + weight * low)
