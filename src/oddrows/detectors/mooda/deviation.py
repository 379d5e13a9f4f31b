"""How far the searched rows deviate in a subspace."""

from typing import NamedTuple

import numpy as np

from oddrows.detectors.mooda.dependence import Subspace
from oddrows.neighbors.distances import aligned, four_point_powers, keep_least, set_lane
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.intrinsics import bits
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import LANES, Lanes, at, greater, load, put, root, splat, store
from oddrows.runtime.threads import run_blocks

_NULL_TRIALS, _ROWS_PER_TASK, _AXIS_ROWS = 9, 1 << 13, 200
_RUN = 2 * LANES  # the rows that a sweep takes in one step


class Deviation:
    """The sample is small, so a sweep along one axis is as quick as a tree for each subspace."""

    def __init__(self, rows: Floats, k: int, random: np.random.Generator) -> None:
        self._columns, self._k = np.ascontiguousarray(rows.T), min(k, len(rows) - 1)
        self._shuffled = np.ascontiguousarray(random.permuted(rows, axis=0).T)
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
        return _ratios(self._columns, subspaces, self._k)

    def usual_peak(self, size: int) -> float:
        """The highest ratio to expect in this many columns, were they independent."""
        if size not in self._usual:
            width = len(self._columns)
            trials = [self._random.choice(width, size, replace=False) for _ in range(_NULL_TRIALS)]
            peaks = _ratios(self._shuffled, [tuple(one) for one in trials], self._k).max(axis=1)
            self._usual[size] = float(np.median(peaks))
        return self._usual[size]


class _Line(NamedTuple):
    """Room for rows in the order of an axis."""

    rows: Floats  # with three at infinity, since they are measured in fours
    places: Floats  # with LANES spare ones


def _ratios(columns: Floats, subspaces: list[Subspace], k: int) -> Floats:
    out, sizes = np.empty((len(subspaces), columns.shape[1])), np.array(list(map(len, subspaces)))
    alike = (np.flatnonzero(sizes == size) for size in np.unique(sizes))
    step = _ROWS_PER_TASK // columns.shape[1] + 1
    tasks = [some[first : first + step] for some in alike for first in range(0, len(some), step)]

    def work(task: int, _: int) -> None:
        own = columns[np.array([subspaces[one] for one in tasks[task]])]
        width, count = own.shape[1:]
        line = _Line(np.full((count + 3, width), np.inf), np.empty(count + LANES))
        room = aligned(width), aligned(k + 1), aligned(_RUN + 1)
        for number, given, places, order, slack in zip(tasks[task], own, *_axes(own), strict=True):
            _distance_sums(given, places, order, slack, k, line, *room, sums := out[number])
            sums /= float(np.sqrt(np.mean(sums**2))) or 1.0

    run_blocks(work, len(tasks), 1)
    return out


def _axes(columns: Floats) -> tuple[Floats, Ints, Floats]:
    """Each subspace's principal axis parts its rows best.

    Gives their places on it, the order of those, and a bound on a gap's rounding error.
    """
    width, count = columns.shape[1:]
    some = columns[:, :, :: count // _AXIS_ROWS + 1]
    centred = some - some.mean(axis=2, keepdims=True)
    axes = np.linalg.eigh(centred @ centred.swapaxes(1, 2))[1][:, :, -1]
    places = np.einsum("sc,scr->sr", axes, columns)
    order = np.argsort(places, axis=1)
    return places, order, 1e-13 * width * np.abs(columns).max(axis=(1, 2))


@inline
def _note(hits: Floats, found: int, powers: Lanes, reach: Lanes) -> int:
    store(hits, found * LANES, powers)
    return found + int(bits(powers < reach) != 0)


@kernel
def _distance_sums(
    columns: Floats,
    unsorted: Floats,
    order: Ints,
    slack: float,
    k: int,
    line: _Line,
    tile: Floats,
    best: Floats,
    hits: Floats,
    out: Floats,
) -> None:
    """Each group of rows sweeps outward on each side, until the axis rules out the rest."""
    (width, count), (rows, places) = columns.shape, line
    for row in range(count + LANES):
        put(places, row, at(unsorted, at(order, min(row, count - 1))))
    for row in range(count):
        for column in range(width):
            put(rows, row * width + column, at(columns, column * count + at(order, row)))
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
                gap, high = splat(at(places, first)) - load(places, group), last
            else:
                first, last = max(low - _RUN, 0), low
                gap, low = load(places, group) - splat(at(places, last - 1)), first
            gap = greater(gap - splat(slack), splat(0.0))
            reach, found = load(best, k * LANES), 0
            if not bits(gap * gap < reach):
                low, high = (low, count) if upward else (0, high)
                continue
            for row in range(first, last, 4):
                a, b, c, d = four_point_powers(tile, rows, row, row + 4, True)
                found = _note(hits, _note(hits, found, a, reach), b, reach)
                found = _note(hits, _note(hits, found, c, reach), d, reach)
            store(hits, found * LANES, splat(np.inf))
            for hit in range(0, found * LANES, 2 * LANES):
                keep_least(best, 0, k + 1, load(hits, hit), load(hits, hit + LANES))
        total = splat(0.0)
        for place in range(k + 1):  # the first is the row itself
            total = total + root(load(best, place * LANES))
        store(hits, 0, total)
        for lane in range(min(LANES, count - group)):
            put(out, at(order, group + lane), at(hits, lane))
