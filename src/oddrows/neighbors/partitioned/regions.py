"""Cut space into regions that hold about as many rows each, and sort rows by region."""

from typing import Any, NamedTuple

import numpy as np

from oddrows.neighbors.locations import SMALLEST_VALUE
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at, put

_ROWS_TOGETHER = 256


class Splits(NamedTuple):
    """A tree of cuts. Rows above a node's pivot go to its second child; ~r is region r."""

    column: Ints
    pivot: Floats
    children: Ints


def choose_splits(sample: Floats, count: int) -> tuple[Splits, Floats]:
    """The cuts, and each region's lowest and highest corner."""
    nodes: list[Any] = []
    regions: list[Floats] = []

    def cut(points: Floats, count: int, region: Floats) -> int:
        if count < 2 or len(points) < 2:
            regions.append(region)
            return ~(len(regions) - 1)
        # Borders are short across the widest spread, which a stray must not decide.
        low, high = np.quantile(points, [0.05, 0.95], axis=0)
        column = int((high - low if (high > low).any() else np.ptp(points, axis=0)).argmax())
        values = np.sort(points[:, column])
        pivot = values[len(values) * (count // 2) // count]
        pivot = pivot if pivot < values[-1] else values[values < pivot][-1]
        above = points[:, column] > pivot
        share = int(np.clip(round(count * above.mean()), 1, count - 1))
        lower, upper, node = region.copy(), region.copy(), len(nodes)
        lower[1, column] = upper[0, column] = pivot
        nodes.append(None)
        children = cut(points[~above], count - share, lower), cut(points[above], share, upper)
        nodes[node] = column, pivot, children
        return node

    everywhere = np.repeat([[-np.inf], [np.inf]], sample.shape[1], axis=1)
    if cut(sample, count, everywhere) < 0:
        nodes.append((0, np.inf, (~0, ~0)))
    return Splits._make(map(np.array, zip(*nodes, strict=True))), np.array(regions)


def sort_by_region(rows: Floats, splits: Splits, count: int) -> tuple[Floats, Ints, Ints]:
    """The rows in the order of their regions, where each was, and each region's size."""
    homes = np.zeros(len(rows), np.int32)
    _descend(rows, splits, homes)
    sizes, out, places = (
        np.bincount(homes, minlength=count),
        np.empty_like(rows),
        np.empty_like(homes),
    )
    _scatter(rows, homes, np.cumsum(sizes) - sizes, out, places)
    return out, places, sizes


@kernel
def _descend(rows: Floats, splits: Splits, nodes: Ints) -> None:
    """Many rows go down a level at a time, so that none waits for its own last step."""
    width = rows.shape[1]
    for first in range(0, len(rows), _ROWS_TOGETHER):
        last, under_way = min(first + _ROWS_TOGETHER, len(rows)), True
        while under_way:
            under_way = False
            for row in range(first, last):
                held = at(nodes, row)
                node = max(held, 0)
                value = at(rows, row * width + at(splits.column, node))
                value = 0.0 if abs(value) < SMALLEST_VALUE else value
                child = at(splits.children, 2 * node + (value > at(splits.pivot, node)))
                child = held if held < 0 else child
                put(nodes, row, child)
                under_way |= child >= 0
        for row in range(first, last):
            put(nodes, row, ~at(nodes, row))


@kernel
def _scatter(rows: Floats, homes: Ints, cursors: Ints, out: Floats, places: Ints) -> None:
    width = rows.shape[1]
    for row in range(len(rows)):
        place = at(cursors, at(homes, row))
        put(cursors, at(homes, row), place + 1)
        put(places, place, row)
        for column in range(width):
            put(out, place * width + column, at(rows, row * width + column))
