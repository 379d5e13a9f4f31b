"""Where a column's ordinary values end.

A heavy tail is continuous, and an error lies past a gap. In a tail of any weight, the logarithms of
the distances from the median thin out about evenly, so a gap is measured against their spacing.
"""

import math

import numpy as np

from oddrows.checks.excuses import Bounds
from oddrows.detectors.findings import rounded, shown
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats
from oddrows.tables.batch import Batch

_OUTER_SHARE, _SMALLEST = 0.03, 1e-300
# A value past a gap is at least this many times as far out as the last one before it,
_LEAST_RATIO = 2.0
# and the gap is this many times the tail's own spacing.
_SPACINGS = 5.0
# In fewer rows than this the width of the bulk is a rough guess, so the least ratio grows.
_ENOUGH_ROWS = 100
_TAIL_ROWS, _PRIOR_SPACING, _PRIOR_ROWS = 40, 0.5, 2
_EDGE_ROWS, _EDGE_SPACINGS = 30, 6
# A value that this many rows share is one of the column's levels.
_COMMON_ROWS, _COMMON_SHARE = 5, 0.005
# A tail is extrapolated as if it were this much heavier, and its table this much longer.
_HEAVIER, _LONGER = 1.2, 10


def reach(values: Floats, scale_up: float = 1.0) -> tuple[float, float]:
    """The centre of ascending values, and how far above it a value may lie.

    They may be a sample of a table that is `scale_up` times as long.
    """
    count = len(values)
    outer = max(math.ceil(_OUTER_SHARE * count), min(3, count // 5), 1)
    median, values = values[count // 2], _outer_mode(values, outer)
    centre = float(values[len(values) // 2])
    above = values[np.searchsorted(values, centre, "right") :] - centre
    floor = max(_least_edge(values, centre, above, outer), (centre - median) / 10, _SMALLEST)
    distances = np.maximum(above[::-1][: outer + _TAIL_ROWS + 1], floor)
    beyond = min(outer, len(distances), _rows_past_a_level(above, count))
    # Where the median is the last level, as 1 is among 0 and 1, its rows show how the tail ends.
    is_last = len(above) < 2 * _COMMON_SHARE * count and values[outer] < centre
    logs = np.log(np.append(distances, np.full(_TAIL_ROWS if is_last else 1, floor)))
    # For each number of rows that might lie past the gap: the spacing of those before it.
    firsts = np.arange(beyond + 1)
    lasts = np.minimum(firsts + _TAIL_ROWS, len(logs) - 1)
    sums = np.append(0, np.cumsum(logs))
    excess = sums[lasts] - sums[firsts] - (lasts - firsts) * logs[lasts]
    spacing = (excess + _PRIOR_ROWS * _PRIOR_SPACING) / (lasts - firsts + _PRIOR_ROWS)
    ratio = _LEAST_RATIO * math.sqrt(max(_ENOUGH_ROWS / count, 1))
    needed = np.maximum(math.log(ratio), _SPACINGS * spacing / np.sqrt(np.maximum(firsts, 1)))
    gaps = np.flatnonzero(logs[:beyond] - logs[1 : beyond + 1] > needed[1:])
    past = gaps[-1] + 1 if len(gaps) else 0
    limit = logs[past] + needed[past] + spacing[past] * math.log(scale_up)
    limit = min(limit, _extrapolated(above, floor, count, scale_up))
    return centre, math.exp(min(limit, 700))


def odds_of(multiples: Floats) -> Floats:
    """The odds of values that are so many times as far out as their limit.

    Past its limit, even a heavy tail thins out with about the cube of the distance.
    """
    return np.clip(multiples, 0, 1e100) ** 3


def bounds_around(sample: Sample, name: str, rows: Batch) -> Bounds:
    """From the column's median to three times as far out as these rows typically are."""
    ordered, values = sample.ordered(name), np.sort(rows.numbers(name).clip(-1e300, 1e300))
    median = float(ordered[len(ordered) // 2].clip(-1e300, 1e300)) if len(ordered) else 0.0
    return Bounds(name, *sorted([median, median + 3 * (float(values[len(values) // 2]) - median)]))


def _extrapolated(above: Floats, floor: float, count: int, scale_up: float) -> float:
    """Many errors leave no gap among themselves, but lie far past where the tail would end."""
    ranks = np.array([9, 3, 1]) * (count // 100)
    if (
        ranks[2] < _COMMON_ROWS
        or ranks[0] >= len(above)
        or _rows_past_a_level(above, count) < ranks[2]
    ):
        return math.inf
    inner, middle, outer = np.maximum(above[-ranks - 1], floor / 2).tolist()
    if not inner < middle < outer:
        return math.inf
    # Pickands' estimate: each third of the rows that remain takes this many times as far to pass.
    growth = max((outer - middle) / (middle - inner), 1.0) * _HEAVIER
    thirds = math.log(ranks[2] * scale_up * _LONGER, 3)
    return math.log(
        _LEAST_RATIO
        * (outer + (outer - middle) * growth * (min(growth, 100) ** thirds - 1) / (growth - 1))
    )


def is_cut_off(values: Floats, below: float) -> bool:
    """Whether ascending values start too sharply for their tail to reach down to a value."""
    nearest = values[:_EDGE_ROWS]
    return len(nearest) == _EDGE_ROWS and nearest[0] - below > _EDGE_SPACINGS * (
        nearest[-1] - nearest.mean()
    )


def usual_step(values: Floats) -> float:
    """The typical distance between a column's distinct values, or 0 if it has one."""
    steps = np.diff(values)
    steps = steps[steps > 0]
    return (
        float(np.partition(steps, (len(steps) - 1) // 2)[(len(steps) - 1) // 2])
        if len(steps)
        else 0.0
    )


def span_in_words(least: float, greatest: float) -> str:
    """Ends that are short stay exact, and the others keep enough digits to tell them apart."""
    low, high = (
        shown(end) if len(shown(end)) <= 10 else rounded(end, other, 4)
        for end, other in ((least, greatest), (greatest, least))
    )
    return f"from {low} to {high}"


def _outer_mode(values: Floats, outer: int) -> Floats:
    """Gaps also lie between modes. The tail is that of the last one."""
    half = len(values) // 2
    steps = np.diff(values[half : len(values) - outer - 10])
    if len(steps) > 20 and 2 * steps.max() > steps.sum():
        mode = values[half + steps.argmax() + 1 :]
        if np.count_nonzero(np.diff(mode[: len(mode) - outer])) >= 10:
            return mode
    return values


def _least_edge(values: Floats, centre: float, above: Floats, outer: int) -> float:
    """A short side may reach half as far as the column's bulk is wide."""
    outer = min(outer, (len(values) - 1) // 4)
    if width := float(values[-1 - outer] - values[outer]):
        return width / 2
    # Nearly all are one value. Enough others are judged among themselves.
    if len(above) >= max(_COMMON_ROWS, _COMMON_SHARE / 2 * len(values)):
        return float(above[len(above) // 2])
    # A count may rise by one.
    return abs(centre) / 4 if centre % 1 else max(abs(centre) / 4, 1.0)


def _rows_past_a_level(above: Floats, count: int) -> int:
    repeats = max(_COMMON_ROWS, math.ceil(_COMMON_SHARE * count))
    levels = np.flatnonzero(above[repeats - 1 :] == above[: max(len(above) - repeats + 1, 0)])
    return len(above) - int(levels[-1]) - repeats if len(levels) else len(above)
