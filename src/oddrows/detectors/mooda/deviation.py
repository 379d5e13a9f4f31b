"""How far the searched rows deviate in a subspace."""

import numpy as np

from oddrows.detectors.mooda.dependence import Subspace
from oddrows.neighbors.distances import aligned, four_point_powers, set_lane
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import (
    LANES,
    Lanes,
    at,
    bits,
    greater,
    lesser,
    load,
    put,
    root,
    splat,
    store,
)
from oddrows.runtime.threads import run_blocks

_NULL_TRIALS = 9
_RUN = 2 * LANES  # the rows that a sweep takes in one step


class Deviation:
    """The sample is small, so comparing all pairs beats building a tree for each subspace."""

    def __init__(self, rows: Floats, k: int, random: np.random.Generator) -> None:
        self._rows, self._k = _Sweeps(rows), min(k, len(rows) - 1)
        self._shuffled = _Sweeps(random.permuted(rows, axis=0))
        self._random = random
        self._usual: dict[int, float] = {}
        #: For each subspace measured so far, its oddest row's ratio, and that row.
        self.peaks: dict[Subspace, tuple[float, int]] = {}

    def measure(self, subspaces: list[Subspace]) -> Floats:
        """The highest ratio in each subspace."""
        new = sorted(set(subspaces) - self.peaks.keys())
        for subspace, ratios in zip(new, self.ratios(new), strict=True):
            self.peaks[subspace] = float(ratios.max()), int(ratios.argmax())
        return np.array([self.peaks[subspace][0] for subspace in subspaces])

    def ratios(self, subspaces: list[Subspace]) -> Floats:
        """Each row's summed distance to its k nearest, over the root mean square of those sums."""
        return self._rows.ratios(subspaces, self._k)

    def usual_peak(self, size: int) -> float:
        """The highest ratio to expect in this many columns, were they independent."""
        if size not in self._usual:
            width = len(self._rows.columns)
            trials = [self._random.choice(width, size, replace=False) for _ in range(_NULL_TRIALS)]
            peaks = self._shuffled.ratios([tuple(one) for one in trials], self._k).max(axis=1)
            self._usual[size] = float(np.median(peaks))
        return self._usual[size]


class _Sweeps:
    """Rows, with their order in each column."""

    def __init__(self, rows: Floats) -> None:
        self.columns = np.ascontiguousarray(rows.T)
        self._orders = np.argsort(self.columns, axis=1)

    def ratios(self, subspaces: list[Subspace], k: int) -> Floats:
        out = np.empty((len(subspaces), self.columns.shape[1]))

        def work(first: int, last: int) -> None:
            best, hits = aligned(k + 1), aligned(_RUN + 1)
            for subspace, sums in zip(subspaces[first:last], out[first:last], strict=True):
                order = self._orders[subspace[0]]
                rows = np.ascontiguousarray(self.columns[list(subspace)].take(order, axis=1).T)
                _distance_sums(rows, order, k, aligned(len(subspace)), best, hits, sums)
                sums /= float(np.sqrt(np.mean(sums**2))) or 1.0

        run_blocks(work, len(out), 4)
        return out


@inline
def _note(hits: Floats, found: int, powers: Lanes, reach: Lanes, is_row: bool) -> int:
    store(hits, found * LANES, powers)
    return found + int((bits(powers < reach) != 0) & is_row)


@kernel
def _distance_sums(
    rows: Floats, order: Ints, k: int, tile: Floats, best: Floats, hits: Floats, out: Floats
) -> None:
    """Rows are sorted by their first column, so a sweep outward can stop early on each side."""
    count, width = rows.shape
    for group in range(0, count, LANES):
        for lane in range(LANES):
            set_lane(tile, lane, rows, min(group + lane, count - 1))
        for place in range(k + 1):
            store(best, place * LANES, splat(np.inf))
        low, high, upward = group, group, False
        while low > 0 or high < count:
            upward = low == 0 or (high < count and not upward)
            if upward:
                first, last = high, min(high + _RUN, count)
                gap, high = splat(at(rows, first * width)) - load(tile, 0), last
            else:
                first, last = max(low - _RUN, 0), low
                gap, low = load(tile, 0) - splat(at(rows, (last - 1) * width)), first
            reach, found = load(best, k * LANES), 0
            if not bits(gap * gap < reach):
                low, high = (low, count) if upward else (0, high)
                continue
            for row in range(first, last, 4):
                a, b, c, d = four_point_powers(tile, rows, row, last, True)
                found = _note(hits, found, a, reach, row < last)
                found = _note(hits, found, b, reach, row + 1 < last)
                found = _note(hits, found, c, reach, row + 2 < last)
                found = _note(hits, found, d, reach, row + 3 < last)
            for hit in range(found):
                moved = load(hits, hit * LANES)
                for place in range(k + 1):
                    held = load(best, place * LANES)
                    store(best, place * LANES, lesser(held, moved))
                    moved = greater(held, moved)
        total = splat(0.0)
        for place in range(k + 1):  # the first is the row itself
            total = total + root(load(best, place * LANES))
        store(hits, 0, total)
        for lane in range(min(LANES, count - group)):
            put(out, at(order, group + lane), at(hits, lane))
