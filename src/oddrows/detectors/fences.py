"""Automatic thresholds, read from the scores alone."""

import math

import numpy as np

from oddrows.detectors.tail_fit import fit_tail
from oddrows.runtime.arrays import Floats

_TIMES_AS_FAR = 3.0
# A second population has this many times the expected rows, by a chance under exp(-_SURPRISE).
_EXCESS, _SURPRISE = 10.0, 10.0
# Wherever it is cut, it has at least this many times the expected rows.
_LEAST_EXCESS = 3.0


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


def population_fence(scores: Floats, least: float) -> float:
    """Where a second population of scores begins, or infinity if none shows above `least`.

    Outliers that fill the top tenth pass for a heavy tail. So the ordinary tail is foretold from
    the median and the upper quartile, as a power law: the tail of neighbour distances where a
    density thins out smoothly, and heavier than it is where the density ends at an edge.
    """
    falling, rows = np.sort(scores)[::-1], len(scores)
    median, quartile, top = falling[rows // 2], falling[rows // 4], falling[: rows // 4]
    if not 0 < median < quartile:
        return math.inf
    seen = np.arange(1, len(top) + 1)
    halvings = (np.log(top) - math.log(median)) / math.log(quartile / median)
    # The evidence must hold even if the quartile is two standard errors further out.
    doubted = halvings / (1 + 2 * math.sqrt(2 / rows) / math.log(2))
    log_excess = np.log(2 * seen / rows) + doubted * math.log(2)
    is_shown = (log_excess > math.log(_EXCESS)) & (seen * (log_excess - 1) > _SURPRISE)
    is_cut = (log_excess > math.log(_LEAST_EXCESS)) & (top > falling[1 : len(top) + 1])
    if not ((is_shown & (top > least)).any() and is_cut.any()):
        return math.inf
    # The power law is an upper bound, so the ordinary rows are put at half of it.
    ordinary = rows / 4 * 0.5**halvings
    last = int(np.where(is_cut, seen - ordinary, -np.inf).argmax())
    return halfway(falling[last + 1], falling[last])


def halfway(below: float, above: float) -> float:
    """A threshold that parts two scores, even if they are neighbouring floats."""
    return float(min(below + (above - below) / 2, np.nextafter(above, below)))
