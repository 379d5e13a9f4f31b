"""Cut every column's range into M intervals, with M chosen to give a wanted number of cells."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oddrows.neighbors.index import Index
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.lanes import at, put
from oddrows.runtime.threads import run_blocks

# The paper's n_max: the search ends when this many passes in a row give the same count.
_UNCHANGED_PASSES = 10
_MOST_INTERVALS = 1e150


class Grid(NamedTuple):
    """Mark m of a column is at `low + m * step`. Marks are floats: a stray can push M past 1e19."""

    low: Floats
    step: Floats
    intervals: float


@dataclass(frozen=True)
class Cells:
    """The non-empty cells of a grid."""

    grid: Grid
    of_location: Ints
    first_location: Ints
    passes: list[tuple[int, int]]  # each M tried, and its cells (estimated, when far too many)

    def __len__(self) -> int:
        return len(self.first_location)

    def row_counts(self, index: Index) -> Floats:
        return np.bincount(self.of_location, index.weights).astype(np.float64)

    def corners(self, index: Index) -> Floats:
        """Each cell at its upper marks, as in the paper."""
        corners = index.points[self.first_location]
        _move_to_marks(self.grid, corners)
        return corners

    def centroids(self, index: Index) -> Floats:
        """Each cell at the mean of its rows, added in location order, which no shuffle changes."""
        anchors = index.points[self.first_location]
        offsets = np.zeros_like(anchors)
        _add_offsets(index.points, index.weights, self.of_location, anchors, offsets)
        return anchors + offsets / self.row_counts(index)[:, None]


def find_cells(index: Index, min_cells: int, max_cells: int) -> Cells:
    """Start at the paper's M, then bracket the wanted count geometrically.

    The paper's small additive steps need thousands of passes on skewed data.
    """
    width = index.points.shape[1]
    target = (min_cells + max_cells) / 2
    intervals = int(1 + (min_cells + max_cells) ** (1 / width))
    passes: list[tuple[int, int]] = []
    too_few, too_many = 0, math.inf
    while True:
        cells, count = _assign(index, intervals, 2 * max_cells)
        passes.append((intervals, count))
        if min_cells <= count <= max_cells:
            break
        if count < min_cells:
            too_few = intervals
        else:
            too_many = intervals
        recent = [count for _, count in passes[-_UNCHANGED_PASSES:]]
        if too_many - too_few <= max(1, too_few >> 30) or too_few >= _MOST_INTERVALS:
            break
        if recent.count(count) == _UNCHANGED_PASSES:
            break
        intervals = _next_intervals(passes, target, width, too_few, too_many)

    closest = min(passes, key=lambda tried: max(min_cells - tried[1], tried[1] - max_cells))[0]
    if cells is None or closest != intervals:
        cells, _ = _assign(index, closest, len(index.points))
    assert cells is not None
    return Cells(cells.grid, cells.of_location, cells.first_location, passes)


def _next_intervals(
    passes: list[tuple[int, int]], target: float, width: int, too_few: int, too_many: float
) -> int:
    """Follow the power law through the last two passes, or else halve the bracket in log M."""
    intervals, count = passes[-1]
    slope = float(width)
    if len(passes) > 1:
        earlier, earlier_count = passes[-2]
        slope = math.log(count / earlier_count) / math.log(intervals / earlier)
    longest_step = 2.0 ** len(passes)
    step = math.log(target / count) / max(slope, 1e-3)
    guess = intervals * math.exp(max(-longest_step, min(step, longest_step, 100)))
    bracketed = too_few > 0 and too_many < math.inf
    # Every fourth pass bisects, since the law can creep along one end of the bracket.
    if bracketed and (not too_few < guess < too_many or len(passes) % 4 == 0):
        guess = math.sqrt(too_few) * math.sqrt(too_many)
    return int(min(max(round(guess), too_few + 1), too_many - 1))


def _assign(index: Index, intervals: int, most: int) -> tuple[Cells | None, int]:
    """Give each location its cell. Past `most` cells, stop and estimate their number."""
    low, high = index.tree.boxes[0]
    grid = Grid(low, (high - low) / float(intervals), float(intervals))
    count, width = index.points.shape
    most = min(most, count)
    keys = np.empty(count, np.uint64)
    run_blocks(lambda *span: _hash_cells(grid, index.points, keys, *span), count, 2**18 // width)
    slots = np.full(1 << (2 * most).bit_length(), -1, np.int32)
    of_location, first_location = np.empty(count, np.int32), np.empty(most, np.int32)
    cells, reached = _number_cells(keys, slots, of_location, first_location)
    if reached < count:
        return None, cells * count // reached + 1
    return Cells(grid, of_location, first_location[:cells], []), cells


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
def _add_offsets(
    points: Floats, weights: Floats, cell_of: Ints, anchors: Floats, offsets: Floats
) -> None:
    width = points.shape[1]
    for point in range(len(points)):
        for column in range(width):
            slot = at(cell_of, point) * width + column
            offset = at(points, point * width + column) - at(anchors, slot)
            put(offsets, slot, at(offsets, slot) + at(weights, point) * offset)
