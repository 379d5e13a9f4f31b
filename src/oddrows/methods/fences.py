"""Automatic thresholds, read from the scores alone."""

import numpy as np

from oddrows.runtime.arrays import Floats

# Below this growth the fence would sit inside the ordinary scatter of a short tail.
_LEAST_GROWTH = 2.0


def far_fence(scores: Floats) -> float:
    """Beyond where the ordinary tail would end. Often nothing is.

    A score's excess over the median grows by some factor from the top 10% to the top 1%. The
    fence is two more such steps out: the top 0.01% of a power law, and far rarer for the lighter
    tails that scores have. On a small table the steps start lower, past the few oddest rows.
    """
    count = len(scores)
    outer = min(max(0.01, 8 / count), 0.15)
    inner = min(10 * outer, 0.3)
    median, near, far = np.quantile(scores, [0.5, 1 - inner, 1 - outer], method="lower")
    growth = (far - median) / (near - median) if near > median else _LEAST_GROWTH
    return float(median + (far - median) * max(growth, _LEAST_GROWTH) ** 2)


def tail_fence(scores: Floats) -> float:
    """The start of the unusual tail, in the spirit of Tukey's fence. Some rows usually pass it."""
    median, high = np.quantile(scores, [0.5, 0.9], method="lower")
    return float(high + 1.5 * (high - median))
