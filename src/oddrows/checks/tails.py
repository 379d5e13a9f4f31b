"""The one model of tails: where a column's ordinary values end, and the odds of what lies beyond.

A heavy tail is continuous, and an error lies past a gap. In a tail of any weight, the logarithms of
the distances from the median thin out about evenly, so a gap is measured against their spacing.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from oddrows.checks.excuses import Bounds
from oddrows.detectors.findings import rounded, shown
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import LARGEST, Floats
from oddrows.tables.batch import Batch

#: In real tables, a far value that no slip explains is right this many times as often.
SOUND_ODDS = 8.0
# Gaps are sought in this share of each side. More rows than that are a mode of their own.
_OUTER_SHARE = 0.03
# A value past a gap is at least this many times as far out as the last one before it,
_LEAST_RATIO = 2.0
# and the gap is this many times the spacing that so many rows before it show.
_SPACINGS, _TAIL_ROWS = 5.0, 40
# In fewer rows than this the width of the bulk is a rough guess, so the least ratio grows.
_ENOUGH_ROWS = 100
# A value that fills this share of a column is one of its levels, and no gap lies before it.
_LEVEL_SHARE = 0.005


def odds_of(multiples: ArrayLike) -> Floats:
    """The odds of values that are so many times as far out as their limit.

    Past its limit, even a heavy tail thins out with about the cube of the distance.
    """
    return np.asarray(np.asarray(multiples, float).clip(0, np.cbrt(LARGEST)) ** 3)


def limits(values: Floats, scale_up: float = 1.0) -> tuple[float, float]:
    """How low and how high the ordinary ones among some ascending values may be."""
    return -sum(reach(-values[::-1], scale_up)), sum(reach(values, scale_up))


def multiples_of(values: Floats, centre: float, low: float, high: float) -> Floats:
    """How many times as far from the centre each value is as the limit on its side."""
    distances = np.abs(values.clip(-LARGEST, LARGEST) - centre)
    allowed = np.where(values > centre, high - centre, centre - low).clip(min=1 / LARGEST)
    with np.errstate(over="ignore"):
        return np.asarray(distances / allowed)


def reach(values: Floats, scale_up: float = 1.0) -> tuple[float, float]:
    """The centre of ascending values, and how far above it a value may lie.

    They may be a sample of a table that is `scale_up` times as long.
    """
    count = len(values)
    outer = max(math.ceil(_OUTER_SHARE * count), min(3, count // 5), 1)
    centre = float(values[count // 2])
    above = values[np.searchsorted(values, centre, "right") :] - centre
    floor = max(_least_edge(values, centre, above, outer), 1 / LARGEST)
    distances = np.maximum(above[::-1][: outer + _TAIL_ROWS + 1], floor)
    beyond = min(outer, len(distances), _rows_past_a_level(above, count))
    # Where the median is the last level, as 1 is among 0 and 1, its rows show how the tail ends.
    is_last = len(above) < outer and values[outer] < centre
    logs = np.log(np.append(distances, np.full(_TAIL_ROWS if is_last else 1, floor)))
    # For each number of rows that might lie past the gap: the spacing of those before it. Few
    # rows are eked out with two from a tail that has no variance.
    firsts = np.arange(beyond + 1)
    lasts = np.minimum(firsts + _TAIL_ROWS, len(logs) - 1)
    sums = np.append(0, np.cumsum(logs))
    excess = sums[lasts] - sums[firsts] - (lasts - firsts) * logs[lasts]
    spacing = (excess + 1) / (lasts - firsts + 2)
    ratio = _LEAST_RATIO * math.sqrt(max(_ENOUGH_ROWS / count, 1))
    needed = np.maximum(math.log(ratio), _SPACINGS * spacing / np.sqrt(np.maximum(firsts, 1)))
    gaps = np.flatnonzero(logs[:beyond] - logs[1 : beyond + 1] > needed[1:])
    past = gaps[-1] + 1 if len(gaps) else 0
    limit = logs[past] + needed[past] + spacing[past] * math.log(scale_up)
    return centre, math.exp(min(limit, math.log(LARGEST)))


def edge_multiple(values: Floats) -> float:
    """The gap from 0 to ascending positive values, as a multiple of the least gap that counts."""
    nearest = values[: min(_TAIL_ROWS, len(values) // 2)]
    spacing = max(_SPACINGS * (nearest[-1] - nearest.mean()), _LEAST_RATIO * usual_step(values))
    return float(nearest[0]) / spacing if spacing else 0.0


def bounds_around(sample: Sample, name: str, rows: Batch) -> Bounds:
    """From the column's median to three times as far out as these rows typically are."""
    ordered, values = sample.ordered(name), np.sort(rows.numbers(name).clip(-LARGEST, LARGEST))
    median = float(ordered[len(ordered) // 2].clip(-LARGEST, LARGEST)) if len(ordered) else 0.0
    return Bounds(name, *sorted([median, median + 3 * (float(values[len(values) // 2]) - median)]))


def usual_step(values: Floats) -> float:
    """The typical distance between a column's distinct values, or 0 if it has one."""
    steps = np.diff(values)
    steps = steps[steps > 0]
    middle = (len(steps) - 1) // 2
    return float(np.partition(steps, middle)[middle]) if len(steps) else 0.0


def usual_range(least: float, greatest: float, rows: int, verb: str = "lies") -> str:
    """The end of a sentence. Long ends keep enough digits to tell them apart."""
    if least == greatest:
        return f"; in {rows:,} other rows it is {shown(least)}"
    low, high = (
        shown(end) if len(shown(end)) <= 10 else rounded(end, other, 4)
        for end, other in ((least, greatest), (greatest, least))
    )
    return f"; in {rows:,} other rows it {verb} from {low} to {high}"


def _least_edge(values: Floats, centre: float, above: Floats, outer: int) -> float:
    """A short side may reach half as far as the column's bulk is wide."""
    outer = min(outer, (len(values) - 1) // 4)
    if width := float(values[-1 - outer] - values[outer]):
        return width / 2
    # Nearly all are one value. Enough others are judged among themselves.
    if lead(len(above), 0) > 1 and len(above) >= _LEVEL_SHARE / 2 * len(values):
        return float(above[len(above) // 2])
    # A count may rise by one.
    return abs(centre) / 4 if centre % 1 else max(abs(centre) / 4, 1.0)


def _rows_past_a_level(above: Floats, count: int) -> int:
    repeats = math.ceil(_LEVEL_SHARE * max(count, 1000))
    levels = np.flatnonzero(above[repeats - 1 :] == above[: max(len(above) - repeats + 1, 0)])
    return len(above) - int(levels[-1]) - repeats if len(levels) else len(above)
