"""What has happened to a column of numbers: its sign, its unit, its precision, or a swap."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from oddrows.detectors.findings import Finding
from oddrows.gate.misses import Comparison, Miss
from oddrows.knowledge.slips import POINTS, UNITS
from oddrows.models.history import Measure

# The least factor between two common units, and one that the world hardly ever brings.
_LEAST_FACTOR, _SURE_FACTOR, _SLACK = 1.6, 8.0, 1.3
# A share that has moved by this much has turned over.
_TURNED = 0.75
_LOST_DECIMALS = 0.6


def number_findings(load: Comparison, name: str) -> Iterator[Finding]:
    yield from _unit(load, name)
    size = load.miss(Measure.SIZE, name)
    if (miss := load.miss(Measure.NEGATIVE, name)) and abs(miss.rise) > _TURNED and not size:
        side = "negative" if miss.rise > 0 else "positive"
        why = f": it is {side} where it never used to be, and its sizes are the usual ones"
        median = load.of(Measure.MEDIAN, name) or miss
        yield load.finding(median, "drift", f"{name} has changed its sign", why)
    if (miss := load.miss(Measure.DECIMALS, name)) and abs(miss.rise) > _LOST_DECIMALS:
        is_rounded = miss.rise < 0 and (miss.now < 0.1 or miss.ratio < 0.6)
        why = f": {miss.now:.1f} on average, where {miss.expected:.1f} were expected"
        cause = f"{name} has {'fewer' if miss.rise < 0 else 'more'} decimal places"
        why += "; it may be rounded" if is_rounded else ""
        yield load.finding(miss, "precision", cause, why, is_rounded)
    spread = load.of(Measure.SPREAD, name)
    if (
        (miss := load.miss(Measure.MEDIAN, name))
        and spread
        and abs(miss.rise) > spread.expected / 2
    ):
        accident = _offset_unit(load, miss, spread)
        cause = f"{name} is {'higher' if miss.rise > 0 else 'lower'} than usual"
        why = _medians(miss) + (f"; it may now be {accident}" if accident else "")
        yield load.finding(miss, "drift", cause, why, bool(accident))


def _unit(load: Comparison, name: str) -> Iterator[Finding]:
    """A new unit multiplies small and large values alike. The world seldom does."""
    size, small, large = (
        load.of(one, name) for one in (Measure.SIZE, Measure.SMALL, Measure.LARGE)
    )
    median, negative = load.of(Measure.MEDIAN, name), load.of(Measure.NEGATIVE, name)
    if not (size and small and large and median and negative):
        return
    if size.is_outside and size.factor > _LEAST_FACTOR:
        is_even = abs(np.log(small.ratio / large.ratio)) < abs(np.log(size.ratio))
        is_even = is_even and all(_fits_without(one, size.ratio) for one in (small, large))
        is_even = is_even and abs(negative.rise) < 1 - _TURNED
        fails = is_even or min(size.factor, large.factor) > _SURE_FACTOR
        cause = f"{name} is about {factor_in_words(size.ratio)} its usual size"
        why = _medians(median) + ("; its unit may have changed" if fails else "")
        found = load.finding(size, "drift", cause, why, fails)
        yield (
            found._replace(
                value=float(f"{median.now:.6g}"), expected=float(f"{median.expected:.6g}")
            )
            if median.now and median.expected
            else found
        )
    elif large.is_outside and large.ratio > _SURE_FACTOR:
        cause = f"some of {name} is about {factor_in_words(large.ratio)} its usual size"
        why = f": a tenth of it is over {large.now:.4g}; one source may have changed its unit"
        yield load.finding(large, "drift", cause, why)


def _fits_without(miss: Miss, ratio: float) -> bool:
    return miss.low / _SLACK <= miss.now / ratio <= miss.high * _SLACK


def _medians(miss: Miss) -> str:
    return f": its median is {miss.now:.6g}, where about {miss.expected:.4g} was expected"


def factor_in_words(ratio: float) -> str:
    """Such as "100 times" or "1/1,000 of". A ratio near that of two units is taken for it."""
    near = (one.factor for one in POINTS if abs(np.log(ratio / one.factor)) < np.log(_SLACK))
    ratio = next(near, ratio)
    factor = float(f"{max(ratio, 1 / ratio):.2g}")
    return f"{factor:,.15g} times" if ratio > 1 else f"1/{factor:,.15g} of"


def _offset_unit(load: Comparison, median: Miss, spread: Miss) -> str | None:
    """A scale of temperature that would make both the median and the spread ordinary."""
    if abs(median.rise) < 2 * (median.high - median.expected):
        return None
    for slip in (one for one in UNITS if one.offset):
        undone = median._replace(now=float(slip.undo(np.array(median.now))))
        if not (undone.is_outside or spread._replace(now=spread.now / slip.factor).is_outside):
            return slip.name.partition(" among")[0]
    return None


def with_swaps(load: Comparison, found: list[Finding], labels: set[str]) -> list[Finding]:
    """Two columns that each look like the other have one finding instead of theirs."""
    pairs = [one for one in load.ranges if one.measure == Measure.ABOVE]
    misses = (load.miss(*one) for one in pairs if labels.isdisjoint(one[1:]))
    candidates = [
        (str(one.metric.column), one.metric.detail, one)
        for one in misses
        if one and abs(one.rise) > _TURNED
    ]
    moved = [one.column for one in found if one.column and one.kind in ("drift", "length")]
    for first, second in combinations(moved, 2):
        if miss := load.miss(Measure.SIZE, first) or load.miss(Measure.LENGTH, first):
            candidates.append((first, second, miss))
    taken = set[str]()
    for first, second, miss in candidates:
        if (
            taken.isdisjoint((first, second))
            and _fits(load, first, second)
            and _fits(load, second, first)
        ):
            taken |= {first, second}
            found = [
                one for one in found if one.column not in (first, second) or one.kind == "freshness"
            ]
            cause, why = (
                f"{first} and {second} seem to be swapped",
                ": each holds what was expected of the other",
            )
            found.append(load.finding(miss, "swapped", cause, why, value=second))
    return found


def _fits(load: Comparison, name: str, other: str) -> bool:
    for measure in Measure.SIZE, Measure.LENGTH:
        if (own := load.of(measure, name)) and (theirs := load.of(measure, other)):
            return not theirs._replace(now=own.now).is_outside
    return False
