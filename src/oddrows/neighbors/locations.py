"""Sort rows into k-d order and merge the identical ones, in one pass of splits.

Every split is by value, so copies of a row never part, and the outcome depends only on the set of
rows. That is why no score depends on row order.
"""

from typing import NamedTuple

import numpy as np

from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.lanes import (
    LANES,
    at,
    bit_count,
    bits,
    greater,
    greatest,
    lane_numbers,
    least,
    lesser,
    load,
    put,
    select,
    splat,
    store,
)
from oddrows.runtime.messages import InputError
from oddrows.runtime.threads import run_blocks, thread_count

# Within these bounds a squared difference neither overflows nor rounds to zero.
LARGEST_VALUE = 1e150
SMALLEST_VALUE = 1e-130
_SMALLEST_PEAK = 1e-100
MAX_ROWS = 2**31 - 2 * LANES

# What parts a sorted row from the one before it, where that is not the depth of a split.
_COPY = -1
UNSPLIT = 2**31 - 1

_VALUES_PER_BLOCK = 1 << 17
_VALUES_PER_SUBTREE = 1 << 21


class Locations(NamedTuple):
    """The distinct rows of a table, in k-d order."""

    points: Floats
    weights: Floats  # rows at each location
    of_row: Ints
    split_depth: Ints  # of the split between each location and the one before it, or UNSPLIT


def merge_rows(rows: Floats) -> Locations:
    """Find the locations of a finite float64 matrix."""
    count, width = rows.shape
    if count > MAX_ROWS:
        raise InputError(f"{count:,} rows are more than the limit of {MAX_ROWS:,}")
    rows = read_only(rows)
    block = _VALUES_PER_BLOCK // width + 1
    columns = np.empty((width, count + LANES))
    columns[:, count:] = 0.0
    order = np.empty(count, np.int32)
    peaks: list[float] = []
    run_blocks(lambda *span: peaks.append(_transpose(rows, columns, order, *span)), count, block)
    _check_range(max(peaks))

    boundary = np.empty(count, np.int32)
    boundary[0] = UNSPLIT
    _sort(columns, order, boundary)

    starts = np.flatnonzero(boundary != _COPY)
    locations = Locations(
        np.empty((len(starts), width)),
        np.empty(len(starts)),
        np.empty(count, np.int32),
        np.empty(len(starts), np.int32),
    )
    run_blocks(
        lambda *span: _collect(columns, order, boundary, starts, locations, *span),
        len(starts),
        block,
    )
    return locations


def read_only(rows: Floats) -> Floats:
    """A contiguous, read-only view, so that callers' arrays all share one compiled kernel."""
    view = np.ascontiguousarray(rows, dtype=np.float64).view()
    view.flags.writeable = False
    return view


def require_width(rows: Floats, width: int) -> None:
    """Kernels check no bounds."""
    if rows.shape[1] != width:
        raise InputError(f"rows of {rows.shape[1]} columns do not fit a model of {width}")


def _check_range(peak: float) -> None:
    if not peak <= LARGEST_VALUE:
        raise InputError(f"a value of size {peak:g} is past the limit of {LARGEST_VALUE:g}")
    if 0 < peak < _SMALLEST_PEAK:
        raise InputError(f"all values are smaller than the limit of {_SMALLEST_PEAK:g}; scale them")


def _sort(columns: Floats, order: Ints, boundary: Ints) -> None:
    """Split large spans one level at a time, so that threads share them and Ctrl-C gets in."""
    count, width = len(order), len(columns)
    small = min(_VALUES_PER_SUBTREE // width, max(count // (6 * thread_count()), 4096))
    spans = [(0, count, 0)]
    while spans:
        children: list[tuple[int, int, int]] = []

        def split(index: int, _: int, spans: list[tuple[int, int, int]] = spans) -> None:
            first, last, depth = spans[index]
            size = last - first
            whole = size <= max(small, LANES)
            pending = np.empty((64, 3), np.int64)
            misplaced = np.empty(size + 2 + LANES, np.int32)
            tile = np.empty(2 * LANES)
            pending[0] = first, last, depth
            left = _split_spans(columns, order, boundary, pending, misplaced, tile, count, whole)
            children.extend(map(tuple, pending[:left].tolist()))  # noqa: B023

        run_blocks(split, len(spans), 1, "Sorting rows" if count > small else None)
        spans = sorted(children, key=lambda span: span[0] - span[1])


@kernel
def _transpose(rows: Floats, columns: Floats, order: Ints, first: int, last: int) -> float:
    width, stride = columns.shape
    peak = 0.0
    for row in range(first, last):
        put(order, row, row)
        for column in range(width):
            value = at(rows, row * width + column)
            peak = max(peak, abs(value))
            put(columns, column * stride + row, 0.0 if abs(value) < SMALLEST_VALUE else value)
    return peak


@inline
def _extent(columns: Floats, first: int, last: int) -> tuple[float, float]:
    low = high = splat(at(columns, first))
    while first + LANES <= last:
        values = load(columns, first)
        low, high = lesser(values, low), greater(values, high)
        first += LANES
    values = select(lane_numbers() < splat(last - first), load(columns, first), low)
    return least(lesser(values, low)), greatest(greater(values, high))


@inline
def _count_up_to(columns: Floats, first: int, last: int, pivot: float) -> int:
    count = 0
    while first + LANES <= last:
        count += bit_count(bits(load(columns, first) <= splat(pivot)))
        first += LANES
    tail = bits(load(columns, first) <= splat(pivot)) & ((1 << (last - first)) - 1)
    return count + int(bit_count(tail))


@inline
def _choose_pivot(
    columns: Floats, first: int, last: int, low: float, high: float, balance: bool
) -> tuple[float, int]:
    """The middle of the range, which keeps boxes fat and cuts strays off early.

    It moves by bisection where the tree grows too deep, or where that fills a leaf.
    """
    size = last - first
    fewest, most, steps = 1, size - 1, 1
    if size <= 4 * LANES:
        leaves = (size + LANES - 1) // LANES
        most = (leaves // 2) * LANES
        fewest, steps = max(size - (leaves - leaves // 2) * LANES, size // 4), 4
    elif balance:
        fewest, most, steps = size // 4, size - size // 4, 64
    best, best_count, best_miss = low, 0, size
    for _ in range(steps):
        pivot = 0.5 * (low + high)
        if pivot >= high:
            pivot = low
        count = _count_up_to(columns, first, last, pivot)
        miss = max(fewest - count, count - most)
        if miss < best_miss:
            best, best_count, best_miss = pivot, count, miss
        if miss <= 0:
            break
        if count < fewest:
            low = pivot
        else:
            high = pivot
    return best, best_count


@inline
def _partition(
    columns: Floats,
    order: Ints,
    misplaced: Ints,
    key: int,
    pivot: float,
    first: int,
    middle: int,
    last: int,
) -> None:
    """List the rows on the wrong side without branching, then swap them column by column."""
    found = 0
    for row in range(first, middle):
        put(misplaced, found, row)
        found += at(columns, key + row) > pivot
    pairs = found
    for row in range(middle, last):
        put(misplaced, found, row)
        found += at(columns, key + row) <= pivot
    width, stride = columns.shape
    for column in range(width):
        for pair in range(pairs):
            left = column * stride + at(misplaced, pair)
            right = column * stride + at(misplaced, pairs + pair)
            value = at(columns, left)
            put(columns, left, at(columns, right))
            put(columns, right, value)
    for pair in range(pairs):
        left, right = at(misplaced, pair), at(misplaced, pairs + pair)
        row = at(order, left)
        put(order, left, at(order, right))
        put(order, right, row)


@inline
def _sort_leaf(
    columns: Floats, order: Ints, boundary: Ints, places: Ints, tile: Floats, first: int, last: int
) -> None:
    """Put at most LANES rows in lexicographic order and mark the copies."""
    width, stride = columns.shape
    size = last - first
    for lane in range(size):
        equal, before = (1 << size) - 1, 0
        for column in range(width):
            values = load(columns, column * stride + first)
            own = splat(at(columns, column * stride + first + lane))
            before |= equal & bits(values < own)
            equal &= bits(values == own)
            if equal == 1 << lane:
                break
        earlier_copies = bit_count(equal & ((1 << lane) - 1))
        place = first + bit_count(before) + earlier_copies
        put(places, lane, place)
        if place > first:
            put(boundary, place, _COPY if earlier_copies else UNSPLIT)
        put(tile, LANES + lane, at(order, first + lane))
    for lane in range(size):
        put(order, at(places, lane), int(at(tile, LANES + lane)))
    for column in range(width):
        store(tile, 0, load(columns, column * stride + first))
        for lane in range(size):
            put(columns, column * stride + at(places, lane), at(tile, lane))


@kernel
def _split_spans(
    columns: Floats,
    order: Ints,
    boundary: Ints,
    pending: Ints,
    misplaced: Ints,
    tile: Floats,
    total: int,
    whole: bool,
) -> int:
    """Split the span in `pending[0]`, once or down to its leaves. Return the spans left."""
    width, stride = columns.shape
    top = 1
    while top:
        top -= 1
        first, last, depth = pending[top, 0], pending[top, 1], pending[top, 2]
        if last - first <= LANES:
            _sort_leaf(columns, order, boundary, misplaced, tile, first, last)
            continue
        key, low, high = 0, 0.0, 0.0
        for column in range(width):
            lowest, highest = _extent(columns, column * stride + first, column * stride + last)
            if highest - lowest > high - low:
                key, low, high = column * stride, lowest, highest
        if low == high:
            for row in range(first + 1, last):
                put(boundary, row, _COPY)
            continue
        too_deep = depth > 16 and (last - first) * 1.5 ** (depth - 16) > total
        pivot, count = _choose_pivot(columns, key + first, key + last, low, high, too_deep)
        middle = first + count
        _partition(columns, order, misplaced, key, pivot, first, middle, last)
        boundary[middle] = depth
        # The smaller side goes on top, which keeps the stack short.
        left, right = (top + 1, top) if 2 * count < last - first else (top, top + 1)
        pending[left, 0], pending[left, 1], pending[left, 2] = first, middle, depth + 1
        pending[right, 0], pending[right, 1], pending[right, 2] = middle, last, depth + 1
        top += 2
        if not whole:
            break
    return top


@kernel
def _collect(
    columns: Floats,
    order: Ints,
    boundary: Ints,
    starts: Ints,
    locations: Locations,
    first: int,
    last: int,
) -> None:
    width, stride = columns.shape
    for location in range(first, last):
        start = at(starts, location)
        stop = at(starts, location + 1) if location + 1 < len(starts) else len(order)
        put(locations.weights, location, stop - start)
        put(locations.split_depth, location, at(boundary, start))
        for column in range(width):
            put(locations.points, location * width + column, at(columns, column * stride + start))
        for row in range(start, stop):
            put(locations.of_row, at(order, row), location)
