"""Which cells of a grid may hold rows at some distance from a point."""

import math

import numpy as np

from oddrows.detectors.cell_rdos.grid import Cells, Grid
from oddrows.neighbors.index import Index, even_groups
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at

_ROUNDING = 1e-12


class CellMap:
    """Every row lies within `slack` of its cell's middle."""

    def __init__(self, grid: Grid, cells: Cells, box: Floats, metric: str) -> None:
        self._middles, self._rows = cells.corners - grid.step / 2, cells.rows.astype(float)
        self._index, self._metric = Index(self._middles, metric), metric
        sides = grid.step / 2 + _ROUNDING * np.abs(box).sum(axis=0)
        self._slack = float(np.linalg.norm(sides, 1 + self._index.squared))
        self._order = np.argsort(self._middles[:, 0])

    def near(self, points: Floats, k: int) -> Flags:
        """The cells that may hold the k nearest other locations of some points."""
        edges = self._index.nearest(points, even_groups(len(points)), k + 1)
        reach = edges.distance[edges.stop - 1] + self._slack
        return self.between(points, np.zeros(len(points)), reach)

    def between(self, centres: Floats, inner: Floats, outer: Floats) -> Flags:
        """The cells that may hold a row whose distance from a centre is within its two radii."""
        inner, outer = inner - self._slack, outer + self._slack
        middles, found = self._middles[self._order], np.zeros(len(self._order), bool)
        firsts = np.searchsorted(middles[:, 0], centres[:, 0] - outer)
        lasts = np.searchsorted(middles[:, 0], centres[:, 0] + outer, side="right")
        _mark(middles, centres, inner, outer, firsts, lasts, self._index.squared, found)
        return found[np.argsort(self._order)]

    def rows_within(self, cells: Flags, centres: Floats, radii: Floats) -> Floats:
        """The rows of some cells in each ball. No ball's surface may cross those cells."""
        if not cells.any():
            return np.zeros(len(radii))
        whole = Index.weighted(self._middles[cells], self._rows[cells], self._metric)
        return whole.rows_within(centres, radii)


@kernel
def _mark(
    middles: Floats,
    centres: Floats,
    inner: Floats,
    outer: Floats,
    firsts: Ints,
    lasts: Ints,
    squared: bool,
    found: Flags,
) -> None:
    width = middles.shape[1]
    for shell in range(len(inner)):
        for cell in range(firsts[shell], lasts[shell]):
            if found[cell]:
                continue
            total = 0.0
            for column in range(width):
                gap = abs(at(middles, cell * width + column) - at(centres, shell * width + column))
                total += gap * gap if squared else gap
            distance = math.sqrt(total) if squared else total
            found[cell] = at(inner, shell) <= distance <= at(outer, shell)
