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
    """The likelier accounts come first."""
    median, spread = load.of(Measure.MEDIAN, name), load.of(Measure.SPREAD, name)
    if not (median and spread):
        return
    cause = f"{name} is {'higher' if median.rise > 0 else 'lower'} than usual"
    if scale := _temperature_scale(median, spread):
        yield load.finding(median, "drift", cause, f"{_medians(median)}; it may now be {scale}")
    yield from _unit(load, name, median, spread)
    negative, size = load.miss(Measure.NEGATIVE, name), load.miss(Measure.SIZE, name)
    if negative and abs(negative.rise) > _TURNED and not size:
        yield load.finding(median, "drift", f"{name} has changed its sign", _medians(median))
    miss = load.miss(Measure.DECIMALS, name)
    is_rescaled = size and size.factor > _LEAST_FACTOR  # which moves the decimal point
    if miss and abs(miss.rise) > _LOST_DECIMALS and not is_rescaled:
        is_rounded = miss.ratio < _LOST_DECIMALS
        why = f": {miss.now:.1f} on average, where {miss.expected:.1f} were expected"
        why += "; it may be rounded" if is_rounded else ""
        change = "fewer" if miss.rise < 0 else "more"
        yield load.finding(miss, "precision", f"{name} has {change} decimals", why, is_rounded)
    if median.is_outside and abs(median.rise) > spread.expected / 2:
        yield load.finding(median, "drift", cause, _medians(median), fails=False)


def _unit(load: Comparison, name: str, median: Miss, spread: Miss) -> Iterator[Finding]:
    """A new unit multiplies small values, large ones and their spread. The world seldom does."""
    measures = Measure.SIZE, Measure.SMALL, Measure.LARGE, Measure.NEGATIVE
    size, small, large, negative = (load.of(one, name) for one in measures)
    if not (size and small and large and negative):
        return
    if size.is_outside and size.factor > _LEAST_FACTOR:
        is_even = abs(negative.rise) < 1 - _TURNED
        is_even &= all(_fits_without(one, size.ratio) for one in (small, large))
        if spread.now > 0 and spread.expected > 0:
            is_even &= bool(np.log(spread.ratio) / np.log(size.ratio) > 1 / 2)
        fails = is_even or min(size.factor, large.factor) > _SURE_FACTOR
        cause = f"{name} is about {factor_in_words(size.ratio)} its usual size"
        hint = "; its unit may have changed" if fails else ""
        # A median is easier to read, unless most values are 0.
        is_plain = median.now and median.expected
        miss, why = (median, _medians(median)) if is_plain else (size, "")
        yield load.finding(miss, "drift", cause, why + hint, fails)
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


def _temperature_scale(median: Miss, spread: Miss) -> str | None:
    """One that would make both the median and the spread ordinary."""
    if not median.is_outside or abs(median.rise) < 2 * (median.high - median.expected):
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
    moved = [one.column for one in found if one.column and one.flagged]
    for first, second in combinations(dict.fromkeys(moved), 2):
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
