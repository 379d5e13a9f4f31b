"""Each column's own scale: its centre, its tails, and the categories that live far out in it."""

from dataclasses import dataclass

import numpy as np

from oddrows.models.version1.tails import LEVEL_SIGMAS
from oddrows.runtime.arrays import Floats, Ints
from oddrows.tables.scaling import Scaling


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
