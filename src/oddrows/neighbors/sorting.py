"""Sort rows into k-d order, and mark the identical ones on the way.

Every split is by value, so copies of a row never part, and the outcome depends only on the set of
rows. That is why no score depends on row order.
"""

import numpy as np

from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.intrinsics import bit_count, bits, greatest, lane_numbers, least
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.progress import phase
from oddrows.runtime.simd import LANES, at, greater, lesser, load, put, select, splat, store
from oddrows.runtime.threads import run_tasks, thread_count

# What parts a sorted row from the one before it, where that is not the depth of a split.
COPY = -1
UNSPLIT = 2**31 - 1

# A span of up to this many rows is split so as to fill its leaves.
FEW_ROWS = 4 * LANES

_VALUES_PER_SUBTREE = 1 << 21

# For each byte, the places of its set bits and then some others. A spare row ends the last load.
_SET_BITS = np.argsort(~np.arange(257)[:, None] >> np.arange(8) & 1, kind="stable").astype(np.int32)

_Span = tuple[int, ...]  # its negated size, its first and last rows, and its depth


def sort_rows(columns: Floats, order: Ints, depth: int, total: int) -> Ints:
    """Sort `columns`, which end in LANES spare rows, and `order`. Return each row's boundary.

    The rows are a span at some `depth` in the order of `total` rows.
    A large span is split only once by each task, so that threads share it and Ctrl-C gets in.
    """
    count, width = len(order), len(columns)
    small = min(_VALUES_PER_SUBTREE // width, max(count // (8 * thread_count()), 4096))
    boundary = np.empty(count, np.int32)
    boundary[0] = UNSPLIT

    def split(span: _Span) -> list[_Span]:
        size, pending, tile = -span[0], np.empty((64, 3), np.int64), np.empty(2 * LANES)
        misplaced, whole = np.empty(size + 2 + LANES, np.int32), size <= max(small, LANES)
        pending[0] = span[1:]
        left = _split_spans(columns, order, boundary, pending, misplaced, tile, total, whole)
        advance(0 if left else size)
        return [
            (first - last, first, last, depth) for first, last, depth in pending[:left].tolist()
        ]

    with phase("Sorting rows" if count > small else None, count) as advance:
        root: _Span = -count, 0, count, depth
        if count <= small:
            split(root)
        else:
            run_tasks(split, [root], thread_count())
    return boundary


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


def split_aim(size: int, depth: int, total: int) -> tuple[int, int, int]:
    """The fewest and the most rows wanted below a pivot, and how many pivots to try."""
    fewest, most, steps = 1, size - 1, 1
    if size <= FEW_ROWS:
        leaves = (size + LANES - 1) // LANES
        most = (leaves // 2) * LANES
        fewest, steps = max(size - (leaves - leaves // 2) * LANES, size // 4), 4
    elif depth > 16 and size * 1.5 ** (depth - 16) > total:
        fewest, most, steps = size // 4, size - size // 4, 64
    return fewest, most, steps


def halfway(low: float, high: float) -> float:
    pivot = 0.5 * (low + high)
    return low if pivot >= high else pivot


# Python calls these two as well, for a table in files.
_split_aim, _halfway = inline(split_aim), inline(halfway)


@inline
def _choose_pivot(
    columns: Floats, first: int, last: int, low: float, high: float, depth: int, total: int
) -> tuple[float, int]:
    """The middle of the range, which keeps boxes fat and cuts strays off early.

    It moves by bisection where the tree grows too deep, or where that fills a leaf.
    """
    size = last - first
    fewest, most, steps = _split_aim(size, depth, total)
    best, best_count, best_miss = low, 0, size
    for _ in range(steps):
        pivot = _halfway(low, high)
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
def _list_lanes(out: Ints, count: int, base: int, mask: int) -> int:
    """Append `base` plus each set lane's number. A table is quickest where many are set."""
    for first in range(0, LANES, 8):
        byte = mask >> first & 255
        store(out, count, load(_SET_BITS, 8 * byte) + splat(np.int32(base + first)))
        count += bit_count(byte)
    return count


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
    found = pairs = 0
    for start, stop, flipped in ((first, middle, -1), (middle, last, 0)):
        pairs = found
        for row in range(start, stop, LANES):
            wrong = bits(load(columns, key + row) <= splat(pivot)) ^ flipped
            found = _list_lanes(misplaced, found, row, wrong & ((1 << min(stop - row, LANES)) - 1))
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
            put(boundary, place, COPY if earlier_copies else UNSPLIT)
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
                put(boundary, row, COPY)
            continue
        pivot, count = _choose_pivot(columns, key + first, key + last, low, high, depth, total)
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
