"""Which cells of a grid some balls touch, so that a row is tested against those balls alone."""

from typing import NamedTuple

import numpy as np

from oddrows.detectors.cell_rdos.grid import Cells
from oddrows.detectors.cell_rdos.keys import Grid
from oddrows.detectors.points import Transform
from oddrows.neighbors.distances import box_gap, box_reach, least_powers, point_powers
from oddrows.neighbors.index import Index, even_groups
from oddrows.runtime.arrays import Flags, Floats, Ints, read_only
from oddrows.runtime.intrinsics import bits
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import LANES, at, load, put, select, splat, store

_ROUNDING = 1e-12
# Testing a row against more tiles than this takes longer than indexing it.
_MOST_TILES = 32
_ROWS_AT_ONCE = 1024


class Shells(NamedTuple):
    """Open balls in tiles of LANES, and the tiles that each cell's rows are tested against."""

    centres: Floats  # tile, column, lane
    limits: Floats  # the least power that is outside each ball
    tiles: Ints  # cell, place
    sizes: Ints  # each cell's tiles. One with over _MOST_TILES is crowded, and lists none.
    squared: bool
    is_solid: bool  # whether the rows inside are wanted, and not only their number

    def sift(
        self, values: Floats, as_points: Transform, labels: Ints, cells: Ints, rows: Ints
    ) -> tuple[Floats, Floats]:
        """How many rows were counted in each ball, and the points that are left for an index.

        The rows with the label i lie in `cells[i]`, and are `rows[i]` many.
        """
        sizes = np.where(self.sizes[cells] > 0, rows, 0)
        starts = np.append(0, np.cumsum(sizes))
        grouped, listed = np.empty((starts[-1], values.shape[1])), np.empty(_ROWS_AT_ONCE, np.int64)
        _group(read_only(values), labels, sizes > 0, starts.copy(), listed, grouped)
        points = as_points(grouped)
        counts, is_left = np.zeros(len(self.limits)), np.zeros(len(points), bool)
        _test(self, points, cells, starts, counts, is_left)
        return counts, points.compress(is_left, axis=0)


class CellMap:
    def __init__(self, grid: Grid, cells: Cells, box: Floats, metric: str) -> None:
        middles, self._rows = cells.corners - grid.step / 2, cells.rows.astype(float)
        self._index = Index(middles, metric)
        self._sides = grid.step / 2 + _ROUNDING * np.abs(box).sum(axis=0)
        self._boxes = np.stack([middles - self._sides, middles + self._sides], axis=1)
        self._order = np.argsort(middles[:, 0])

    def near(self, points: Floats, k: int, cells: Flags, sample: Index) -> Shells:
        """Balls that hold the k nearest other locations of some points, within some cells.

        A ball needs to hold no more than that many whole cells, or locations of a `sample`.
        """
        slack = np.linalg.norm(self._sides, 1 + self._index.squared)
        by_cells = _distances(self._index, points, k + 1) + slack
        radii = np.minimum(by_cells, _distances(sample, points, k + 1) * (1 + _ROUNDING))
        return self._shells(points, radii, cells, True)[0]

    def surfaces(self, centres: Floats, radii: Floats) -> tuple[Shells, Floats]:
        """With the rows of each ball that need no test, since their whole cell is inside."""
        shells, counts = self._shells(centres, radii, np.ones(len(self._rows), bool), False)
        if (is_crowded := shells.sizes > _MOST_TILES).any():
            counts = self._shells(centres, radii, ~is_crowded, False)[1]
        return shells, counts

    def _shells(
        self, centres: Floats, radii: Floats, cells: Flags, is_solid: bool
    ) -> tuple[Shells, Floats]:
        count, spare = len(radii), -len(radii) % LANES
        lanes = np.pad(centres, [(0, spare), (0, 0)], "edge").reshape(-1, LANES, centres.shape[1])
        radii = np.pad(radii, (0, spare))
        tiles, sizes = np.zeros((len(cells), _MOST_TILES), np.int32), np.zeros(len(cells), np.int32)
        centres = np.ascontiguousarray(lanes.transpose(0, 2, 1))
        shells = Shells(centres, np.empty(len(radii)), tiles, sizes, self._index.squared, is_solid)
        # In the order of the first column, a tile's cells lie in one stretch.
        order = self._order[cells[self._order]]
        boxes, reach = self._boxes[order], radii.reshape(-1, LANES)
        firsts = np.searchsorted(boxes[:, 1, 0], (centres[:, 0] - reach).min(axis=1))
        lasts = np.searchsorted(boxes[:, 0, 0], (centres[:, 0] + reach).max(axis=1), side="right")
        counts = np.empty(len(radii))
        _list_tiles(shells, radii, order, boxes, self._rows, firsts, lasts, counts)
        return shells, counts[:count]


def _distances(index: Index, points: Floats, k: int) -> Floats:
    if len(index.points) <= k:
        return np.full(len(points), np.inf)
    edges = index.nearest(points, even_groups(len(points)), k)
    return edges.distance[edges.stop - 1]


@kernel
def _list_tiles(
    shells: Shells,
    radii: Floats,
    cells: Ints,
    boxes: Floats,
    rows: Floats,
    firsts: Ints,
    lasts: Ints,
    counts: Floats,
) -> None:
    """Fill in the shells, and count the rows of the cells that no surface of a tile crosses."""
    for tile in range(len(shells.centres)):
        centres, total = shells.centres[tile], splat(0.0)
        limits = least_powers(load(radii, tile * LANES), shells.squared)
        store(shells.limits, tile * LANES, limits)
        for place in range(firsts[tile], lasts[tile]):
            touching = box_gap(centres, boxes, place, shells.squared) < limits
            if not bits(touching):
                continue
            cell = at(cells, place)
            holding = box_reach(centres, boxes, place, shells.squared) < limits
            if shells.is_solid or bits(touching) != bits(holding):
                size = at(shells.sizes, cell)
                put(shells.tiles, cell * _MOST_TILES + min(size, _MOST_TILES - 1), tile)
                put(shells.sizes, cell, size + 1)
            else:
                total = select(holding, total + splat(at(rows, cell)), total)
        store(counts, tile * LANES, total)


@kernel
def _group(
    values: Floats, labels: Ints, is_wanted: Flags, places: Ints, listed: Ints, out: Floats
) -> None:
    """Copy each row with a wanted label to that label's place, which then moves on."""
    width = values.shape[1]
    for first in range(0, len(labels), len(listed)):
        count = 0
        for row in range(first, min(first + len(listed), len(labels))):
            put(listed, count, row)
            count += at(is_wanted, at(labels, row))
        for row in listed[:count]:
            place = at(places, at(labels, row))
            put(places, at(labels, row), place + 1)
            for column in range(width):
                put(out, place * width + column, at(values, row * width + column))


@kernel
def _test(
    shells: Shells, points: Floats, cells: Ints, starts: Ints, counts: Floats, is_left: Flags
) -> None:
    for number in range(len(cells)):
        cell, first, last = at(cells, number), at(starts, number), at(starts, number + 1)
        if at(shells.sizes, cell) > _MOST_TILES:
            is_left[first:last] = True
            continue
        for tile in shells.tiles[cell, : at(shells.sizes, cell)]:
            centres = shells.centres[tile]
            limits, total = load(shells.limits, tile * LANES), load(counts, tile * LANES)
            for point in range(first, last):
                inside = point_powers(centres, points, point, shells.squared) < limits
                total = select(inside, total + splat(1.0), total)
                if shells.is_solid and bits(inside):
                    is_left[point] = True
            store(counts, tile * LANES, total)
