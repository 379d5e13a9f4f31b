"""How far the searched rows deviate in a subspace."""

import numpy as np

from oddrows.detectors.mooda.dependence import Subspace
from oddrows.neighbors.distances import aligned, four_point_powers, set_lane
from oddrows.runtime.arrays import Floats
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import LANES, bits, greater, lesser, load, root, splat, store
from oddrows.runtime.threads import run_blocks

_NULL_TRIALS = 9


class Deviation:
    """The sample is small, so comparing all pairs beats building a tree for each subspace."""

    def __init__(self, rows: Floats, k: int, random: np.random.Generator) -> None:
        self._rows, self._k = rows, min(k, len(rows) - 1)
        self._shuffled = random.permuted(rows, axis=0)
        self._random = random
        self._usual: dict[int, float] = {}
        #: For each subspace measured so far, its oddest row's ratio, and that row.
        self.peaks: dict[Subspace, tuple[float, int]] = {}

    def measure(self, subspaces: list[Subspace]) -> Floats:
        """The highest ratio in each subspace."""
        new = sorted(set(subspaces) - self.peaks.keys())
        found = np.empty((len(new), 2))

        def work(first: int, last: int) -> None:
            for place in range(first, last):
                ratios = self.ratios(new[place])
                found[place] = ratios.max(), ratios.argmax()

        run_blocks(work, len(new), 8)
        self.peaks.update({s: (peak, int(row)) for s, (peak, row) in zip(new, found, strict=True)})
        return np.array([self.peaks[subspace][0] for subspace in subspaces])

    def ratios(self, subspace: Subspace) -> Floats:
        """Each row's summed distance to its k nearest, over the root mean square of those sums."""
        return _ratios(self._rows[:, subspace], self._k)

    def usual_peak(self, size: int) -> float:
        """The highest ratio to expect in this many columns, were they independent."""
        if size not in self._usual:
            width = self._rows.shape[1]
            trials = (self._random.choice(width, size, replace=False) for _ in range(_NULL_TRIALS))
            peaks = [_ratios(self._shuffled[:, columns], self._k).max() for columns in trials]
            self._usual[size] = float(np.median(peaks))
        return self._usual[size]


def _ratios(rows: Floats, k: int) -> Floats:
    order = np.argsort(rows[:, 0], kind="stable")
    sums, ratios = np.empty(len(rows) + LANES), np.empty(len(rows))
    _distance_sums(
        np.ascontiguousarray(rows[order]), k, aligned(rows.shape[1]), aligned(k + 1), sums
    )
    ratios[order] = sums[: len(rows)]
    return ratios / (float(np.sqrt(np.mean(ratios**2))) or 1.0)


@kernel
def _distance_sums(rows: Floats, k: int, tile: Floats, best: Floats, out: Floats) -> None:
    """Rows are sorted by their first column, so a sweep outward can stop early on each side."""
    count = len(rows)
    for group in range(0, count, LANES):
        for lane in range(LANES):
            set_lane(tile, lane, rows, min(group + lane, count - 1))
        for place in range(k + 1):
            store(best, place * LANES, splat(np.inf))
        for step in range(2 * count // 4 + 2):
            first = group + (step // 2 * 4 if step % 2 == 0 else -(step // 2 + 1) * 4)
            if not 0 <= first < count:
                continue
            last = min(first + 4, count)
            gap = load(tile, 0) - splat(rows[first if first >= group else last - 1, 0])
            if step > 2 * LANES // 4 and not bits(gap * gap < load(best, k * LANES)):
                continue
            powers = four_point_powers(tile, rows, first, last, True)
            for offset in range(last - first):
                moved = powers[offset]
                if bits(moved < load(best, k * LANES)):
                    for place in range(k + 1):
                        held = load(best, place * LANES)
                        store(best, place * LANES, lesser(held, moved))
                        moved = greater(held, moved)
        total = splat(0.0)
        for place in range(k + 1):  # the first is the row itself
            total = total + root(load(best, place * LANES))
        store(out, group, total)
