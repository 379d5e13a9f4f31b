"""The one model of tails: where a column's ordinary values end, and the odds of what lies beyond.

A heavy tail is continuous, and an error lies past a gap. In a tail of any weight, the logarithms of
the distances from the median thin out about evenly, so a gap is measured against their spacing.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oddrows.checks.excuses import Bounds
from oddrows.detectors.findings import rounded, shown
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import LARGEST, Floats, Ints, are_fractions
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
_RUNS_AT_ONCE = 1024


def odds_of(multiples: ArrayLike) -> Floats:
    """The odds of values that are so many times as far out as their limit.

    Past its limit, even a heavy tail thins out with about the cube of the distance.
    """
    return np.asarray(np.asarray(multiples, float).clip(0, np.cbrt(LARGEST)) ** 3)


def limits(values: Floats, scale_up: float = 1.0) -> tuple[float, float]:
    """How low and how high the ordinary ones among some ascending values may be.

    They may be a sample of a table that is `scale_up` times as long.
    """
    low, high = limits_of_each([values], scale_up)[0]
    return low, high


def limits_of_each(columns: list[Floats], scale_up: float) -> list[list[float]]:
    if not columns:
        return []
    sizes = np.array(list(map(len, columns)))
    found = limits_of_runs(np.concatenate(columns), np.cumsum(sizes) - sizes, sizes, scale_up)
    return list(found.T.tolist())


def limits_of_runs(values: Floats, starts: Ints, sizes: Ints, scale_up: ArrayLike) -> Floats:
    """The low limits and the high ones, for some ascending runs of the values. None is empty."""
    found, scales = np.empty((2, len(sizes))), np.broadcast_to(scale_up, len(sizes))
    order = np.argsort(sizes)  # short runs are padded to the longest beside them
    for own in (order[at : at + _RUNS_AT_ONCE] for at in range(0, len(order), _RUNS_AT_ONCE)):
        both, signs = np.append(own, own)[:, None], np.repeat([[-1], [1]], len(own), axis=0)
        sides = _Sides(values, starts[both] + (signs > 0) * (sizes[both] - 1), signs, sizes[both])
        found[:, own] = (signs * sum(_reaches(sides, scales[both]))).reshape(2, -1)
    return found


def multiples_of(
    values: Floats, centre: Floats | float, low: Floats | float, high: Floats | float
) -> Floats:
    """How many times as far from the centre each value is as the limit on its side."""
    distances = np.abs(values.clip(-LARGEST, LARGEST) - centre)
    allowed = np.where(values > centre, high - centre, centre - low).clip(min=1 / LARGEST)
    with np.errstate(over="ignore"):
        return np.asarray(distances / allowed)


def reach(values: Floats, scale_up: float = 1.0) -> tuple[float, float]:
    """The centre of ascending values, and how far above it a value may lie."""
    side = _Sides(values, *np.reshape([len(values) - 1, 1, len(values)], (3, 1, 1)))
    centre, distance = _reaches(side, np.array(scale_up))
    return centre.item(), distance.item()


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


class _Sides(NamedTuple):
    """One end each of some ascending runs of values. The other arrays have a row for each."""

    values: Floats
    ends: Ints  # where the outermost value is
    signs: Ints  # -1 for a lower end, which is turned to face upward
    counts: Ints

    def at(self, depths: Ints) -> Floats:
        """The values that so many others lie beyond."""
        return np.asarray(self.signs * self.values[self.ends - self.signs * depths])


def _reaches(sides: _Sides, scale_up: Floats) -> tuple[Floats, Floats]:
    """Each side's centre, and how far from it a value may lie."""
    counts, each = sides.counts, np.arange(len(sides.counts))[:, None]
    outer = np.maximum(np.ceil(_OUTER_SHARE * counts).astype(int), np.minimum(counts // 5, 3))
    repeats = np.ceil(_LEVEL_SHARE * np.maximum(counts, 1000)).astype(int)
    centres = sides.at(middles := (counts - 1) // 2)
    last = min((outer + np.maximum(repeats, _TAIL_ROWS + 1)).max(), middles.max())
    distances = sides.at(np.minimum(np.arange(last + 1), middles)) - centres
    above = (distances > 0).sum(axis=1, keepdims=True)
    # For each number of rows that might lie past the gap: the spacing of those before it. Few
    # rows are eked out with two from a tail that has no variance.
    firsts = np.arange(min(outer.max(), last) + 1)
    is_level = distances[:, firsts] == distances[each, np.minimum(firsts + repeats - 1, last)]
    may_be_past = (firsts < np.minimum(outer, above)) & ~np.logical_or.accumulate(is_level, axis=1)
    logs = np.log(np.maximum(distances, _least_edges(sides, centres, above, outer)))
    # Where the median is the last level, as 1 is among 0 and 1, its rows show how the tail ends.
    is_last = (above < outer) & (sides.at(np.maximum(counts - 1 - outer, 0)) < centres)
    lengths = np.minimum(np.maximum(above - firsts, 0), _TAIL_ROWS)
    lasts, sums = firsts + lengths, np.cumsum(logs, axis=1) - logs
    excess = sums[each, lasts] - sums[:, firsts] - lengths * logs[each, lasts]
    spacing = (excess + 1) / (np.minimum(lengths + is_last * (_TAIL_ROWS - 1), _TAIL_ROWS) + 2)
    ratio = _LEAST_RATIO * np.sqrt(np.maximum(_ENOUGH_ROWS / counts, 1))
    needed = np.maximum(np.log(ratio), _SPACINGS * spacing / np.sqrt(np.maximum(firsts, 1)))
    is_gap = logs[:, firsts[:-1]] - logs[:, firsts[1:]] > needed[:, 1:]
    past = each, (firsts[1:] * (is_gap & may_be_past[:, :-1])).max(1, keepdims=True, initial=0)
    limit = logs[past] + needed[past] + spacing[past] * np.log(scale_up)
    return centres, np.exp(np.minimum(limit, math.log(LARGEST)))


def _least_edges(sides: _Sides, centres: Floats, above: Ints, outer: Ints) -> Floats:
    """A short side may reach half as far as the column's bulk is wide."""
    outer = np.minimum(outer, (sides.counts - 1) // 4)
    edges = (sides.at(outer) - sides.at(sides.counts - 1 - outer)) / 2
    if not edges.all():
        # Nearly all are one value. Enough others are judged among themselves.
        are_enough = (lead(above, 0) > 1) & (above >= _LEVEL_SHARE / 2 * sides.counts)
        typical = sides.at(np.maximum(above - 1, 0) // 2) - centres
        # A count may rise by one.
        by_size = np.maximum(np.abs(centres) / 4, ~are_fractions(centres))
        edges = np.where(edges > 0, edges, np.where(are_enough, typical, by_size))
    return np.maximum(edges, 1 / LARGEST)
