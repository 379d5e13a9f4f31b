"""Which rows are flagged."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.messages import InputError, counted, notify

Fence = Callable[[Floats], float]


@dataclass(frozen=True)
class Cutoff:
    """At most one of a count, a share of the rows and a score. With none, `fence` decides."""

    fence: Fence
    top: int | None = None
    contamination: float | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        if sum(value is not None for value in (self.top, self.contamination, self.threshold)) > 1:
            raise InputError("give only one of top, contamination and threshold")
        if self.top is not None and not (isinstance(self.top, Integral) and self.top >= 0):
            raise InputError(f"the number of outliers must be 0 or more, not {self.top!r}")
        share = self.contamination
        if share is not None and not (isinstance(share, Real) and 0 < share <= 0.5):
            raise InputError(f"contamination must be above 0 and at most 0.5, not {share!r}")
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise InputError(f"threshold must be a finite number, not {self.threshold!r}")

    def count(self, rows: int) -> int | None:
        """How many rows are to be flagged, where that is known before scoring."""
        if self.contamination is not None:
            return math.ceil(round(self.contamination * rows, 6))
        if self.top is not None and self.top > rows:
            raise InputError(f"cannot flag {self.top:,} rows of {rows:,}")
        return self.top

    def level(self, typical_scores: Floats) -> float:
        """The score to exceed, where no count is given."""
        return self.fence(typical_scores) if self.threshold is None else self.threshold

    def apply(self, scores: Floats, typical_scores: Floats) -> tuple[Flags, float]:
        """The flags, and the threshold: rows above it are flagged."""
        count = self.count(len(scores))
        if count is None:
            threshold = self.level(typical_scores)
            return scores > threshold, threshold
        if scores.min() == scores.max():
            notify("every row has the same score, so none is flagged")
            count = 0
        oddest = oddest_first(scores, count + 1)
        if count == len(scores):
            return np.ones(count, bool), float(np.nextafter(scores.min(), -np.inf))
        threshold = float(scores[oddest[count]])
        flags = scores > threshold
        split = count - int(flags.sum())
        if split:
            tie = f"{counted(int((scores == threshold).sum()), 'row')} tie at the cut"
            if self.top is None:
                notify(f"{tie}; none of them is flagged")
            else:
                notify(f"{tie}; row order decides which {split:,} of them to flag")
                flags[oddest[:count]] = True
        return flags, threshold


def oddest_first(scores: Floats, count: int) -> Ints:
    """The positions of the `count` highest scores. Ties go by position."""
    count = min(count, len(scores))
    if count == 0:
        return np.empty(0, np.int64)
    cut = np.partition(scores, len(scores) - count)[len(scores) - count]
    chosen = np.flatnonzero(scores >= cut)
    return chosen[np.argsort(-scores[chosen], kind="stable")][:count]
