"""Each column's own scale: its centre, its tails, and the categories that live far out in it."""

from dataclasses import dataclass, replace

import numpy as np

from oddrows.detectors.auto.evidence.tails import LEVEL_SIGMAS, fit_tails
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.tables.scaling import Scaling

_FEWEST_IN_LEVEL = 10
_SHORTEST_TAIL = 0.1
# In a nearly constant column the usual departure is 1 by now, and a rare one must stand out.
_LEAST_LUMPY_LEVEL = 0.1


@dataclass(frozen=True)
class Enclave:
    """A level of a category whose rows lie outside a column's ordinary range, and belong there."""

    column: int
    category: int
    level: int
    centre: float
    spread: float


@dataclass(frozen=True)
class Shape:
    """A *linear* value is a share of the span that holds 99% of its column."""

    scaling: Scaling
    level: Floats
    starts: Floats  # where the low tail begins, and the high one, as shares of the level
    powers: Floats
    weights: Floats
    varied: Flags  # false for a column that is mostly one value
    enclaves: list[Enclave]

    def linear(self, rows: Floats, codes: Ints) -> Floats:
        linear = self.scaling.apply(rows) / (2 * self.level)
        for one in self.enclaves:
            cells = codes[:, one.category] == one.level, one.column
            linear[cells] = (linear[cells] - one.centre) / one.spread
        return np.clip(linear, -1e100, 1e100, out=linear)

    def undo(self, linear: Floats, codes: Ints) -> Floats:
        linear = linear.copy()
        for one in self.enclaves:
            cells = codes[:, one.category] == one.level, one.column
            linear[cells] = linear[cells] * one.spread + one.centre
        return self.scaling.undo(linear * (2 * self.level))

    def tamed(self, linear: Floats) -> Floats:
        """For distances: a heavy tail is flattened, and a step past a short one is stretched."""
        sizes = 2 * np.abs(linear)
        row, column = np.nonzero(sizes > np.where(linear > 0, self.starts[1], self.starts[0]))
        tail = (linear[row, column] > 0).astype(int), column
        start = self.starts[tail]
        sizes[row, column] = start - 1 + (sizes[row, column] / start) ** self.powers[tail]
        return np.copysign(sizes, linear) * (LEVEL_SIGMAS * self.weights)  # type: ignore[no-any-return]


def fit_shape(rows: Floats, codes: Ints, scaling: Scaling) -> Shape:
    scaled = scaling.apply(rows)
    sizes = np.abs(scaled)
    share = (sizes > 0).sum(axis=0) / np.maximum((sizes >= 0).sum(axis=0), 1)
    lumpy = np.where(share < 0.5, share, 1.0)
    is_rare = ((sizes > 0).sum(axis=0) < 2) | (share < 0.01)
    least = np.where(lumpy < 1, np.where(is_rare, _LEAST_LUMPY_LEVEL, 1.0), 0.0)
    low, high = (
        fit_tails(np.where(side * scaled >= 0, sizes, np.nan), least, lumpy) for side in (-1, 1)
    )
    level = np.maximum(low.level, high.level)
    starts = np.maximum(np.array([low.level, high.level]) / level, _SHORTEST_TAIL)
    powers = np.array([low.power, high.power])
    shape = Shape(scaling, level, starts, powers, np.ones(len(level)), lumpy == 1, [])
    shape = replace(shape, enclaves=_enclaves(shape, shape.linear(rows, codes), codes))
    tamed = np.nan_to_num(shape.tamed(shape.linear(rows, codes)))
    deviations = np.clip(tamed, -2 * LEVEL_SIGMAS, 2 * LEVEL_SIGMAS).std(axis=0)
    return replace(shape, weights=1 / np.maximum(deviations, 0.5))


def _enclaves(shape: Shape, linear: Floats, codes: Ints) -> list[Enclave]:
    """For each column, those of the one category that accounts for most of its far values."""
    found = []
    outside = np.abs(shape.tamed(linear)) > LEVEL_SIGMAS
    for column in np.flatnonzero(outside.sum(axis=0) >= _FEWEST_IN_LEVEL).tolist():
        best: tuple[int, int, list[int]] = 0, 0, []
        for category, levels in enumerate(codes.T):
            far = np.bincount(levels, outside[:, column])
            lives_there = (far >= _FEWEST_IN_LEVEL) & (2 * far > np.bincount(levels))
            best = max(
                best, (int(far[lives_there].sum()), category, np.flatnonzero(lives_there).tolist())
            )
        for level in best[2]:
            low, centre, high = np.nanquantile(
                linear[codes[:, best[1]] == level, column], [0.1, 0.5, 0.9]
            )
            found.append(
                Enclave(column, best[1], level, float(centre), max(float(4 * (high - low)), 1.0))
            )
    return found
