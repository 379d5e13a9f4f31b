"""A grid, and a key of 64 bits for the cell of each point."""

from typing import NamedTuple

import numpy as np

from oddrows.neighbors.tree import CHILD, FIRST, LAST, NODE_FIELDS, Tree
from oddrows.runtime.arrays import Floats, Ints, read_only
from oddrows.runtime.hashing import mixed
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import at, lesser, put, select
from oddrows.runtime.threads import run_blocks
from oddrows.tables.scaling import Scaling, scaled_value

_VALUES_AT_ONCE = 192
_WHOLE = 2.0**52  # a smaller whole number that is added to this becomes its last bits


class Grid(NamedTuple):
    """Mark m of a column is at `low + m * step`. Marks are floats: a stray can push M past 1e19."""

    low: Floats
    step: Floats
    intervals: float


def grid_over(box: Floats, intervals: int) -> Grid:
    return Grid(box[0].copy(), (box[1] - box[0]) / float(intervals), float(intervals))


class _Block(NamedTuple):
    """Several points are taken as one long one, which LLVM vectorises."""

    grid: Grid
    centre: Floats  # empty if the points are scaled already
    spread: Floats
    factors: Ints
    scaled: Floats
    marks: Floats
    terms: Ints
    keys: Ints

    @classmethod
    def of(cls, grid: Grid, scaling: Scaling | None = None) -> "_Block":
        width = len(grid.low)
        count = max(_VALUES_AT_ONCE // width // 8, 1) * 8
        centre, spread = (scaling.centre, scaling.spread) if scaling else np.empty((2, 0))
        factors = mixed(np.arange(1, width + 1, dtype=np.uint64)) | np.uint64(1)
        low, step, centre, spread, factors = (
            np.tile(one, count) for one in (grid.low, grid.step, centre, spread, factors)
        )
        scaled, marks = np.empty((2, count, width))
        terms, keys = np.empty(count * width, np.uint64), np.empty(count, np.uint64)
        tiled = Grid(low, step, grid.intervals)
        return cls(tiled, centre, spread, factors, scaled, marks, terms, keys)


def cell_keys(grid: Grid, rows: Floats, scaling: Scaling | None = None) -> Ints:
    """The key of each row's cell, once it is scaled."""
    keys = np.empty(len(rows), np.uint64)
    _find_keys(_Block.of(grid, scaling), read_only(rows), keys)
    return keys


def cell_runs(grid: Grid, tree: Tree, keys_only: bool = False) -> tuple[Ints, Ints]:
    """A tree's points as stretches that each lie in one cell: their keys, and their starts.

    If only the keys are wanted, the starts mean nothing.
    """
    found: dict[int, tuple[Ints, Ints]] = {}
    corners = tree.boxes.reshape(2 * len(tree.nodes), -1)

    def work(first: int, last: int) -> None:
        size = last - first + 3  # a node that either end cuts may give a key more than its points
        keys, starts = np.empty(size, np.uint64), np.empty(size, np.int32)
        pending, block = np.empty(tree.depth + 1, np.int32), _Block.of(grid)
        count = _find_runs(block, tree, corners, keys_only, pending, keys, starts, first, last)
        found[first] = keys[:count].copy(), starts[:count].copy()

    run_blocks(work, len(tree.points), 2**18 // tree.points.shape[1])
    keys, starts = zip(*(found[first] for first in sorted(found)), strict=True)
    return np.concatenate(keys), np.concatenate([*starts, [np.int32(len(tree.points))]])


@inline
def _settled(mark: float, low: float, step: float, intervals: float, value: float) -> float:
    """The first mark at or above a value. Division only suggests it; the marks decide."""
    up = select(low + mark * step < value, 1.0, 0.0)
    down = select((mark > 0.0) & (low + (mark - 1.0) * step >= value), 1.0, 0.0)
    return float(select(step > 0, lesser(mark + (up - down), intervals), 0.0))


@inline
def _mark(low: float, step: float, intervals: float, value: float) -> float:
    return _settled(np.ceil((value - low) / step), low, step, intervals, value)


@inline
def _fill_keys(block: _Block, points: Floats, first: int, count: int, keys: Ints) -> None:
    """Among 30,000 cells, two keys collide about once in 1e10 grids.

    The loops are short, so that the processor overlaps their divisions.
    """
    (low, step, intervals), marks, terms = block.grid, block.marks, block.terms
    width = points.shape[1]
    values, size = points[first:], count * width
    if len(block.centre):
        for place in range(size):
            value = scaled_value(
                at(values, place), at(block.centre, place), at(block.spread, place)
            )
            put(block.scaled, place, value)
        values = block.scaled
    for place in range(size):
        put(marks, place, np.ceil((at(values, place) - at(low, place)) / at(step, place)))
    for place in range(size):
        mark = _settled(
            at(marks, place), at(low, place), at(step, place), intervals, at(values, place)
        )
        code = np.float64(select(mark < _WHOLE, mark + _WHOLE, -mark)).view(np.uint64)
        put(terms, place, (code ^ (code >> np.uint64(32))) * at(block.factors, place))
    for point in range(count):
        put(keys, point, at(terms, point * width))
    for column in range(1, width):
        for point in range(count):
            put(keys, point, at(keys, point) + at(terms, point * width + column))
    for point in range(count):
        key = at(keys, point)
        key = (key ^ (key >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
        put(keys, point, key ^ (key >> np.uint64(32)))


@inline
def _marks_crossed(grid: Grid, boxes: Floats, node: int) -> float:
    """Counted only until they are more than one."""
    width, crossed = boxes.shape[2], 0.0
    for column in range(width):
        low, high = at(boxes, 2 * node * width + column), at(boxes, (2 * node + 1) * width + column)
        marks = at(grid.low, column), at(grid.step, column), grid.intervals
        crossed += _mark(*marks, high) - _mark(*marks, low)
        if crossed > 1:
            break
    return crossed


@kernel
def _find_keys(block: _Block, points: Floats, keys: Ints) -> None:
    for first in range(0, len(points), len(block.keys)):
        _fill_keys(block, points, first, min(len(block.keys), len(points) - first), keys[first:])


@kernel
def _find_runs(
    block: _Block,
    tree: Tree,
    corners: Floats,
    keys_only: bool,
    pending: Ints,
    keys: Ints,
    starts: Ints,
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
        crossed = _marks_crossed(block.grid, tree.boxes, node)
        child, by_corners = at(tree.nodes, node * NODE_FIELDS + CHILD), keys_only & (crossed == 1)
        if child and crossed and not by_corners:
            put(pending, top, child + 1)
            put(pending, top + 1, child)
            top += 2
            continue
        points, offset = (corners, 2 * node) if by_corners else (tree.points, start)
        end = offset + (2 if by_corners else stop - start if crossed else 1)
        for point in range(offset, end, len(block.keys)):
            size = min(len(block.keys), end - point)
            _fill_keys(block, points, point, size, block.keys)
            for place in range(size):
                key = at(block.keys, place)
                put(keys, count, key)
                put(starts, count, point + place)
                count += (key != previous) | (count == 0)
                previous = key
    return count


@kernel
def move_to_marks(grid: Grid, points: Floats) -> None:
    """Each point becomes its cell's upper corner."""
    for point in range(len(points)):
        for column in range(points.shape[1]):
            low, step = grid.low[column], grid.step[column]
            mark = _mark(low, step, grid.intervals, points[point, column])
            points[point, column] = low + mark * step
