"""Merge identical rows into weighted locations."""

from typing import NamedTuple

import numpy as np

from oddrows.neighbors.sorting import COPY, sort_rows
from oddrows.runtime.arrays import LARGEST_VALUE, Floats, Ints, in_batches, read_only
from oddrows.runtime.jit import kernel
from oddrows.runtime.messages import InputError
from oddrows.runtime.simd import LANES, at, put
from oddrows.runtime.threads import run_blocks

# From this size on, a squared difference does not round to zero.
SMALLEST_VALUE = 1e-130
_SMALLEST_PEAK = 1e-100
MAX_ROWS = 2**31 - 2 * LANES

_VALUES_PER_BLOCK = 1 << 17


class Locations(NamedTuple):
    """The distinct rows of a table, in k-d order."""

    points: Floats
    weights: Floats  # rows at each location
    of_row: Ints
    split_depth: Ints  # of the split between each location and the one before it, or UNSPLIT


def merge_rows(rows: Floats, depth: int = 0, total: int | None = None) -> Locations:
    """Find the locations of a finite float64 matrix.

    It may be a region of a table of `total` rows, which `depth` splits have set apart.
    """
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
    if total is None:
        _check_range(max(peaks))

    boundary = sort_rows(columns, order, depth, total or count)
    blocks = (boundary[first : first + block] for first in range(0, count, block))
    before = np.cumsum([0, *(np.count_nonzero(one != COPY) for one in blocks)]).tolist()
    locations = Locations(
        np.empty((before[-1], width)),
        np.empty(before[-1]),
        np.empty(count, np.int32),
        np.empty(before[-1], np.int32),
    )

    def collect(first: int, last: int) -> None:
        _collect(columns, order, boundary, locations, before[first // block] - 1, first, last)

    run_blocks(collect, count, block)
    return locations


def locations_of(rows: Ints, weights: Floats) -> Ints:
    """The location of each of these places among the sorted rows. `weights` may be in a file."""
    found, before = np.zeros(rows.shape, np.int64), 0
    for _, batch in in_batches(weights):
        ends = before + np.cumsum(batch)
        found, before = found + np.searchsorted(ends, rows, side="right"), ends[-1]
    return found


def _check_range(peak: float) -> None:
    if not peak <= LARGEST_VALUE:
        raise InputError(f"a value of size {peak:g} is past the limit of {LARGEST_VALUE:g}")
    if 0 < peak < _SMALLEST_PEAK:
        raise InputError(f"all values are smaller than the limit of {_SMALLEST_PEAK:g}; scale them")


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


@kernel
def _collect(
    columns: Floats,
    order: Ints,
    boundary: Ints,
    locations: Locations,
    location: int,
    first: int,
    last: int,
) -> None:
    """`location` is that of the sorted row before `first`."""
    width, stride = columns.shape
    for row in range(first, last):
        if at(boundary, row) != COPY:
            location, stop = location + 1, row + 1
            while stop < len(order) and at(boundary, stop) == COPY:
                stop += 1
            put(locations.weights, location, stop - row)
            put(locations.split_depth, location, at(boundary, row))
            for column in range(width):
                put(locations.points, location * width + column, at(columns, column * stride + row))
        put(locations.of_row, at(order, row), location)
