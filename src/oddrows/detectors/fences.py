"""Automatic thresholds, read from the scores alone."""

import numpy as np

from oddrows.detectors.auto.evidence.tails import fit_tail
from oddrows.runtime.arrays import Floats

_TIMES_AS_FAR = 3.0


def far_fence(scores: Floats) -> float:
    """Beyond where the ordinary tail would end. Often nothing is.

    The fence is about where a row three times as far out as the top 1% would score. Scores grow
    as a power of distance: taken as 2, and up to 4 where the tail is heavy.
    """
    median = float(np.median(scores))
    excess = scores[scores >= median] - median
    above = float((excess > 0).mean())
    level, power = fit_tail(excess, 0.1 * abs(median), above if above < 0.5 else 1.0)
    return float(median + level * _TIMES_AS_FAR ** np.clip(1 / power, 2, 4))


def tail_fence(scores: Floats) -> float:
    """The start of the unusual tail, in the spirit of Tukey's fence. Some rows usually pass it."""
    median, high = np.quantile(scores, [0.5, 0.9], method="lower")
    return float(high + 1.5 * (high - median))
