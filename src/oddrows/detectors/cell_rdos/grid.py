"""Tally points by grid cell, in ways that can be merged over partitions without a trace."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from oddrows.neighbors.tree import CHILD, FIRST, LAST, NODE_FIELDS, Tree
from oddrows.runtime.arrays import Flags, Floats, Ints, distinct, gathered, ranges
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import at, greater, lesser, put
from oddrows.runtime.threads import run_blocks, thread_count

# Where there are far too many cells, one in this many is counted.
_THINNING = 64
_LIMB = 2.0**30
_KEYS_AT_ONCE = 256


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


class Runs(NamedTuple):
    """A tree's points in order, as stretches that each lie in one cell."""

    labels: Ints  # of those cells: their keys, or their numbers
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
    """Non-empty cells in key order."""

    keys: Ints
    rows: Ints
    corners: Floats  # each cell's upper marks, where the paper puts it
    depths: Ints  # the rows' summed way down from the corner, in steps: two fixed-point digits

    def centroids(self, grid: Grid) -> Floats:
        shares = (self.depths[:, 0] + self.depths[:, 1] / _LIMB) / _LIMB / self.rows[:, None]
        return self.corners - shares * grid.step


def tally_cells(
    grid: Grid, points: Floats, weights: Floats, runs: Runs, with_depths: bool = True
) -> tuple[Cells, Runs]:
    """The cells, and runs by their numbers. Sums are whole, so no order of adding changes them."""
    keys, starts = runs
    most = 1 << 16
    while (numbered := _numbered(keys, most)) is None:
        most *= 16
    cell_of, first = numbered
    corners = points[starts[first]]
    _move_to_marks(grid, corners)
    parts: list[tuple[Ints, Ints]] = []
    summed = len(grid.low) if with_depths else 0

    def add(low: int, high: int) -> None:
        some = Runs(cell_of[low:high], starts[low : high + 1])
        sums = np.zeros(len(first), np.int64), np.zeros((len(first), 2, summed), np.int64)
        _add_depths(grid, points, weights, some, corners, *sums)
        parts.append(sums)

    run_blocks(add, len(cell_of), len(cell_of) // thread_count() + 1)
    rows, depths = (reduce(np.add, sums) for sums in zip(*parts, strict=True))
    order = np.argsort(keys[first])
    cells = Cells(keys[first][order], rows[order], corners[order], depths[order])
    return cells, Runs(gathered(np.argsort(order).astype(np.int32), cell_of), starts)


def merge_cells(parts: Sequence[Cells]) -> Cells:
    keys = distinct(np.concatenate([part.keys for part in parts]))
    rows, corners = np.zeros(len(keys), np.int64), np.empty((len(keys), parts[0].corners.shape[1]))
    depths = np.zeros((len(keys), *parts[0].depths.shape[1:]), np.int64)
    for part in parts:
        places = np.searchsorted(keys, part.keys)
        corners[places] = part.corners
        rows[places] += part.rows
        depths[places] += part.depths
    return Cells(keys, rows, corners, depths)


def cell_keys(grid: Grid, points: Floats, out: Ints) -> None:
    """Write the key of each point's cell."""
    _find_keys(grid, points, np.empty(_KEYS_AT_ONCE), out)


def cell_runs(grid: Grid, tree: Tree, keys_only: bool = False) -> Runs:
    """By the cells' keys. If only those are wanted, the starts mean nothing."""
    found: dict[int, Runs] = {}
    corners = tree.boxes.reshape(2 * len(tree.nodes), -1)

    def work(first: int, last: int) -> None:
        size = last - first + 3  # a node that either end cuts may give a key more than its points
        room = Runs(np.empty(size, np.uint64), np.empty(size, np.int32))
        pending = np.empty(tree.depth + 1, np.int32)
        block = np.empty(_KEYS_AT_ONCE), np.empty(_KEYS_AT_ONCE, np.uint64)
        count = _find_runs(grid, tree, corners, keys_only, pending, *block, room, first, last)
        found[first] = Runs(room.labels[:count].copy(), room.starts[:count].copy())

    run_blocks(work, len(tree.points), 2**18 // tree.points.shape[1])
    keys, starts = zip(*(found[first] for first in sorted(found)), strict=True)
    return Runs(np.concatenate(keys), np.concatenate([*starts, [np.int32(len(tree.points))]]))


def _thinned(keys: Ints) -> Ints:
    return distinct(keys[keys < np.uint64(2**64 // _THINNING)])


def _numbered(keys: Ints, most: int) -> tuple[Ints, Ints] | None:
    """Each key's cell and each cell's first key, unless there are over `most` cells."""
    most = min(most, len(keys))
    slots = np.full(1 << (2 * most).bit_length(), -1, np.int32)
    cell_of, first = np.empty(len(keys), np.int32), np.empty(most, np.int32)
    cells, reached = _number_cells(keys, slots, np.empty(most, np.uint64), cell_of, first)
    return (cell_of, first[:cells]) if reached == len(keys) else None


@inline
def _mark(low: float, step: float, intervals: float, value: float) -> float:
    """The first mark at or above a value. Division only suggests it; the marks decide."""
    mark = np.ceil((value - low) / step)
    up = 1.0 if low + mark * step < value else 0.0
    down = 1.0 if (mark > 0.0) & (low + (mark - 1.0) * step >= value) else 0.0
    return float(min(mark + (up - down), intervals)) if step else 0.0


@inline
def _fill_keys(
    grid: Grid, points: Floats, first: int, count: int, values: Floats, keys: Ints
) -> None:
    """64 bits for each point's cell. Among 30,000 cells two collide once in 4e10 grids.

    A column at a time, so that LLVM vectorises the loop.
    """
    width = len(grid.low)
    for point in range(count):
        put(keys, point, np.uint64(0))
    for column in range(width):
        low, step = at(grid.low, column), at(grid.step, column)
        for point in range(count):
            put(values, point, at(points, (first + point) * width + column))
        for point in range(count):
            mark = np.float64(_mark(low, step, grid.intervals, at(values, point)))
            key = at(keys, point) ^ mark.view(np.uint64)
            key = (key ^ (key >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
            key = (key ^ (key >> np.uint64(29))) * np.uint64(0xD6E8FEB86659FD93)
            put(keys, point, key + np.uint64(1))
    for point in range(count):
        put(keys, point, at(keys, point) ^ (at(keys, point) >> np.uint64(32)))


@inline
def _marks_crossed(grid: Grid, boxes: Floats, node: int) -> float:
    """Counted only until they are more than one."""
    width, crossed = len(grid.low), 0.0
    for column in range(width):
        low, high = at(boxes, 2 * node * width + column), at(boxes, (2 * node + 1) * width + column)
        marks = at(grid.low, column), at(grid.step, column), grid.intervals
        crossed += _mark(*marks, high) - _mark(*marks, low)
        if crossed > 1:
            break
    return crossed


@kernel
def _find_keys(grid: Grid, points: Floats, values: Floats, keys: Ints) -> None:
    for first in range(0, len(points), len(values)):
        count = min(len(values), len(points) - first)
        _fill_keys(grid, points, first, count, values, keys[first:])


@kernel
def _find_runs(
    grid: Grid,
    tree: Tree,
    corners: Floats,
    keys_only: bool,
    pending: Ints,
    values: Floats,
    keys: Ints,
    out: Runs,
    first: int,
    last: int,
) -> int:
    """Boxes are tight, so a node across one mark has rows in the cells of both its corners."""
    count, previous, top = 0, np.uint64(0), 1
    put(pending, 0, 0)
    while top:
        top -= 1
        node = at(pending, top)
        start = max(at(tree.nodes, node * NODE_FIELDS + FIRST), first)
        stop = min(at(tree.nodes, node * NODE_FIELDS + LAST), last)
        if start >= stop:
            continue
        crossed = _marks_crossed(grid, tree.boxes, node)
        child, by_corners = at(tree.nodes, node * NODE_FIELDS + CHILD), keys_only & (crossed == 1)
        if child and crossed and not by_corners:
            put(pending, top, child + 1)
            put(pending, top + 1, child)
            top += 2
            continue
        points, offset = (corners, 2 * node) if by_corners else (tree.points, start)
        end = offset + (2 if by_corners else stop - start if crossed else 1)
        for block in range(offset, end, len(keys)):
            size = min(len(keys), end - block)
            _fill_keys(grid, points, block, size, values, keys)
            for place in range(size):
                key = at(keys, place)
                put(out.labels, count, key)
                put(out.starts, count, block + place)
                count += (key != previous) | (count == 0)
                previous = key
    return count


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
def _move_to_marks(grid: Grid, points: Floats) -> None:
    for point in range(len(points)):
        for column in range(points.shape[1]):
            low, step = grid.low[column], grid.step[column]
            mark = _mark(low, step, grid.intervals, points[point, column])
            points[point, column] = low + mark * step


@kernel
def _add_depths(
    grid: Grid,
    points: Floats,
    weights: Floats,
    runs: Runs,
    corners: Floats,
    rows: Ints,
    depths: Ints,
) -> None:
    width = depths.shape[2]
    for run in range(len(runs.labels)):
        cell = at(runs.labels, run)
        for point in range(at(runs.starts, run), at(runs.starts, run + 1)):
            weight = np.int64(at(weights, point))
            put(rows, cell, at(rows, cell) + weight)
            for column in range(width):
                way = at(corners, cell * width + column) - at(points, point * width + column)
                depth = lesser(greater(way / at(grid.step, column), -2.0), 2.0) * _LIMB
                high, slot = np.int64(depth), 2 * cell * width + column
                low = np.int64((depth - high) * _LIMB)
                put(depths, slot, at(depths, slot) + weight * high)
                put(depths, slot + width, at(depths, slot + width) + weight * low)
