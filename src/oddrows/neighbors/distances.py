"""Distances from LANES queries at once, to points and to boxes.

Searches compare *powers*: the sum of squared differences, or of absolute ones for Manhattan.
Every sum here adds its terms in column order, and rounding is monotone, so a box's bounds hold
exactly for the computed power of each point in it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddrows.runtime.arrays import Floats
from oddrows.runtime.jit import inline
from oddrows.runtime.simd import (
    LANES,
    Lanes,
    at,
    greater,
    lesser,
    load,
    magnitude,
    put,
    root,
    select,
    splat,
    store,
)


def aligned(size: int, dtype: type[np.generic] = np.float64) -> NDArray[Any]:
    """Room for `size` vectors that starts on a cache line, so that no vector straddles two."""
    room = np.empty((size + 1) * LANES, dtype)
    skip = -room.ctypes.data % 64 // room.itemsize
    return room[skip : skip + size * LANES]


@inline
def set_lane(tile: Floats, lane: int, points: Floats, point: int) -> None:
    """Copy a point into one lane of a tile, which holds one vector per column."""
    width = points.shape[1]
    for column in range(width):
        put(tile, column * LANES + lane, at(points, point * width + column))


@inline
def set_lanes(tile: Floats, points: Floats, first: int) -> None:
    """Fill a tile with the points from `first` on. Past the end, the last one repeats."""
    for lane in range(LANES):
        set_lane(tile, lane, points, lesser(first + lane, len(points) - 1))


@inline
def _term(difference: Lanes, squared: bool) -> Lanes:
    return difference * difference if squared else magnitude(difference)


@inline
def to_distances(powers: Lanes, squared: bool) -> Lanes:
    return root(powers) if squared else powers


@inline
def point_powers(tile: Floats, points: Floats, point: int, squared: bool) -> Lanes:
    width = points.shape[1]
    total = splat(0.0)
    for column in range(width):
        value = splat(at(points, point * width + column))
        total = total + _term(load(tile, column * LANES) - value, squared)
    return total


@inline
def four_point_powers(
    tile: Floats, points: Floats, first: int, last: int, squared: bool
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Four independent sums keep the processor busy. Past `last`, the final point repeats."""
    width = points.shape[1]
    row_a = first * width
    row_b = lesser(first + 1, last - 1) * width
    row_c = lesser(first + 2, last - 1) * width
    row_d = lesser(first + 3, last - 1) * width
    a = b = c = d = splat(0.0)
    if squared:
        for column in range(width):
            queries = load(tile, column * LANES)
            a += _square(queries - splat(at(points, row_a + column)))
            b += _square(queries - splat(at(points, row_b + column)))
            c += _square(queries - splat(at(points, row_c + column)))
            d += _square(queries - splat(at(points, row_d + column)))
    else:
        for column in range(width):
            queries = load(tile, column * LANES)
            a += magnitude(queries - splat(at(points, row_a + column)))
            b += magnitude(queries - splat(at(points, row_b + column)))
            c += magnitude(queries - splat(at(points, row_c + column)))
            d += magnitude(queries - splat(at(points, row_d + column)))
    return a, b, c, d


@inline
def _square(difference: Lanes) -> Lanes:
    difference *= difference  # uncompiled, this and += spare an array each
    return difference


@inline
def _gap(queries: Lanes, boxes: Floats, offset: int, width: int) -> Lanes:
    low, high = splat(at(boxes, offset)), splat(at(boxes, offset + width))
    return queries - lesser(greater(queries, low), high)


@inline
def sibling_gaps(tile: Floats, boxes: Floats, left: int, squared: bool) -> tuple[Lanes, Lanes]:
    """The least power that a point can have in the box of `left`, and in its sibling's."""
    width = boxes.shape[2]
    offset = 2 * left * width
    to_left = to_right = splat(0.0)
    for column in range(width):
        queries = load(tile, column * LANES)
        to_left = to_left + _term(_gap(queries, boxes, offset + column, width), squared)
        to_right = to_right + _term(
            _gap(queries, boxes, offset + 2 * width + column, width), squared
        )
    return to_left, to_right


@inline
def box_gap(tile: Floats, boxes: Floats, node: int, squared: bool) -> Lanes:
    """The least power that a point in the box can have."""
    width = boxes.shape[2]
    total = splat(0.0)
    for column in range(width):
        gap = _gap(load(tile, column * LANES), boxes, 2 * node * width + column, width)
        total = total + _term(gap, squared)
    return total


@inline
def box_reach(tile: Floats, boxes: Floats, node: int, squared: bool) -> Lanes:
    """The greatest power that a point in the box can have."""
    width = boxes.shape[2]
    total = splat(0.0)
    for column in range(width):
        queries = load(tile, column * LANES)
        low = splat(at(boxes, 2 * node * width + column))
        high = splat(at(boxes, (2 * node + 1) * width + column))
        total = total + _term(greater(queries - low, high - queries), squared)
    return total


@inline
def keep_least(best: NDArray[Any], first: int, last: int, one: Lanes, two: Lanes) -> None:
    """Insert into the sorted lists in vectors `first` to `last`. A pair halves the stores."""
    for place in range(first * LANES, last * LANES, LANES):
        held = load(best, place)
        held, one = lesser(held, one), greater(held, one)
        held, two = lesser(held, two), greater(held, two)
        store(best, place, held)


@inline
def least_powers(distances: Lanes, squared: bool) -> Lanes:
    """The smallest power at each distance. Up to three neighbouring squares share one root."""
    if not squared:
        return distances
    square = distances * distances
    below = square * splat(1.0 - 2.0**-53)  # the float just before it
    return select(root(below) == distances, below, square)


@inline
def comes_first(points: Floats, one: int, other: int) -> bool:
    """In lexicographic order."""
    width = points.shape[1]
    for column in range(width):
        ours, theirs = at(points, one * width + column), at(points, other * width + column)
        if ours != theirs:
            return bool(ours < theirs)
    return False
