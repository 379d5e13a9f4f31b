"""Which rows are flagged."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from oddrows.runtime.arrays import Flags, Floats, Ints, in_batches
from oddrows.runtime.messages import InputError, notify

Fence = Callable[[Floats], float]

# Of more scores than this, a fence sees an outline that can be merged over batches.
MOST_TYPICAL = 200_000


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

    @property
    def is_automatic(self) -> bool:
        return self.top is None and self.contamination is None and self.threshold is None

    def count(self, rows: int) -> int | None:
        """How many rows are to be flagged, where that is known before scoring."""
        if self.contamination is not None:
            return math.ceil(round(self.contamination * rows, 6))
        if self.top is not None and self.top > rows:
            raise InputError(f"cannot flag {self.top:,} rows of {rows:,}")
        return self.top

    def level(self, typical_scores: Floats) -> float:
        """The score to exceed, where no count is given."""
        if self.threshold is not None:
            return self.threshold
        if len(typical_scores) > MOST_TYPICAL:
            typical_scores = spaced_scores(*score_counts(typical_scores))
        return self.fence(typical_scores)

    def apply(
        self, scores: Floats, typical_scores: Floats, rows: int | None = None
    ) -> tuple[Flags, float]:
        """The flags, and the threshold: rows above it are flagged.

        Of a table of `rows` rows, `scores` need only hold the highest and the very lowest.
        """
        count = self.count(rows or len(scores))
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
            tie = f"rows tie at the cut, with the score {threshold:.6g}"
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
    # The cut through a sample lies below the true one, and leaves few scores to choose from.
    sample = scores[:: math.isqrt(len(scores) // count)]
    chosen = np.flatnonzero(scores >= np.partition(sample, -count)[-count])
    values = scores[chosen]
    chosen = chosen[values >= np.partition(values, -count)[-count]]
    return np.asarray(chosen[np.argsort(-scores[chosen], kind="stable")][:count])


def score_counts(scores: Floats) -> tuple[Floats, Ints]:
    """The distinct scores, cut to 12 bits after the first, and how often each occurs."""
    rounded = (scores.view(np.int64) & -(1 << 52 - 12)).view(np.float64)
    return np.unique(rounded, return_counts=True)


def spaced_scores(values: Floats, counts: Ints) -> Floats:
    ends = np.cumsum(counts)
    ranks = (2 * np.arange(MOST_TYPICAL) + 1) * ends[-1] // (2 * MOST_TYPICAL)
    return np.asarray(values[np.searchsorted(ends, ranks, side="right")])


def top_positions(scores: Floats, count: int, skip: Flags | None = None) -> tuple[Ints, Floats]:
    """As `oddest_first`, with the scores too, in batches, and passing over NaN and `skip`."""
    rows, best = np.empty(0, np.int64), np.empty(0)
    # All of the first batch is new, so batches are short.
    for first, batch in in_batches(scores, max(1 << 18, 8 * count)):
        new = np.flatnonzero(batch > (best[-1] if count and len(best) == count else -np.inf))
        new = new if skip is None else new[~skip[first + new]]
        rows, best = np.append(rows, first + new), np.append(best, batch[new])
        kept = oddest_first(best, count)
        rows, best = rows[kept], best[kept]
    return rows, best
