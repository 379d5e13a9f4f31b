"""A number past a gap in its column, or of a sign that the column does not have."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from oddrows.checks.check import LIKELY, SURE, UNUSUAL, SeparateFactsCheck, calibrated
from oddrows.checks.numbers.groups import Group, find_groups
from oddrows.checks.numbers.guides import Guide, find_guides
from oddrows.checks.numbers.placeholder import basis_of, is_long_code
from oddrows.checks.tails import is_cut_off, reach, span_in_words
from oddrows.detectors.findings import Action, shown
from oddrows.detectors.proposals import Proposal
from oddrows.detectors.state import State
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type

_LARGEST = 1e300  # larger values count as this, so that differences stay finite
_FEWEST_IN_LEVEL = 4
_CIRCLES = 12, 24, 60, 360, 1440, 2400  # months, hours, minutes, degrees, and times of day
_MOST_OF_WRONG_SIGN, _MOST_FRACTIONS = 0.01, 0.005
# Each column is one more chance of a gap, so past this many a wide table counts as a longer one.
_USUAL_COLUMNS = 30
_MOST_IDS = 40_000


class Range(NamedTuple):
    column: str
    median: float
    least: float  # of the ordinary values
    greatest: float
    low: float  # the limits
    high: float
    tiny: float  # the limit for a positive value
    sign: int  # that all ordinary values have, zero aside; or 0
    rows: int  # that have an ordinary value, in the sample
    groups: list[Group]
    guide: Guide | None = None


class Extreme(SeparateFactsCheck[Range]):
    name, fact, compares_sizes = "extreme", Range, True
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> list[Range]:
        scale_up = sample.table_rows / len(sample) * max(len(sample.quantities) / _USUAL_COLUMNS, 1)
        columns = ((name, sample.ordered(name)) for name in sample.quantities)
        ranges = [_range(name, values, scale_up) for name, values in columns if len(values) >= 5]
        limits = {one.column: (one.low, one.high) for one in ranges}
        groups, guides = find_groups(sample, limits), find_guides(sample, limits)
        return [
            one._replace(groups=groups.get(one.column, []), guide=guides.get(one.column))
            for one in ranges
        ]

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        for fact in check.facts:
            for group in fact.groups:
                group.validate(schema)
            if fact.guide:
                fact.guide.validate(schema)
        return check

    def find(self, fact: Range, batch: Batch) -> Iterator[Proposal]:
        name, numbers = fact.column, batch.numbers(fact.column)
        low = max(fact.low, 0) if fact.sign > 0 else fact.low
        high = min(fact.high, 0) if fact.sign < 0 else fact.high
        if name in batch.places:
            least, greatest, smallest = batch.ends[:, batch.places[name]].tolist()
            if low <= least and greatest <= high and fact.tiny <= smallest:
                return
        is_tiny = (numbers > 0) & (numbers < fact.tiny)
        low, high = (-np.inf if low <= -_LARGEST else low), (np.inf if high >= _LARGEST else high)
        rows = np.flatnonzero((numbers < low) | (numbers > high) | is_tiny)
        # The sample may have held none of them.
        for code in np.unique(numbers[rows][is_long_code(numbers[rows])]).tolist():
            own, cause = numbers[rows] == code, f"{name} is {shown(code)}"
            grounds = fact, numbers[rows[own]]
            hits = Proposal(
                "placeholder", name, rows[own], SURE, cause, None, Action.BLANK, grounds
            )
            yield replace(hits, basis=basis_of(code))
            rows = rows[~own]
        for group in fact.groups:
            is_member = group.holds(batch, rows)
            if group.speaks:
                yield Proposal("group", None, rows[is_member], UNUSUAL, group.cause)
            rows = rows[~is_member]
        values, is_tiny = numbers[rows], is_tiny[rows]
        limits = np.where(values > fact.median, fact.high, fact.low)
        with np.errstate(over="ignore"):
            sizes = np.abs(values - fact.median) / np.abs(limits - fact.median).clip(min=1e-300)
            sizes[is_tiny] = np.maximum(sizes[is_tiny], np.cbrt(fact.tiny / values[is_tiny]))
        scores = calibrated(sizes.clip(max=_LARGEST))
        is_turned = values * fact.sign < 0
        scores[is_turned] = np.maximum(scores[is_turned], LIKELY)
        for cause, own in [
            ("negative" if fact.sign > 0 else "positive", is_turned),
            ("far too high", ~is_turned & (values > high)),
            ("far too low", ~is_turned & (values <= high)),
        ]:
            expected = np.broadcast_to(fact.median, int(own.sum()))
            if fact.guide and own.any():
                expected = fact.guide.expected(batch, rows[own], fact.median)
            grounds = fact, values[own]
            yield Proposal(
                "extreme",
                name,
                rows[own],
                scores[own],
                f"{name} is {cause}",
                expected,
                grounds=grounds,
            )

    def explain(self, hits: Proposal, number: int) -> str:
        if hits.column is None:
            return hits.cause
        fact, values = hits.grounds
        usual = f"lies {span_in_words(fact.least, fact.greatest)}"
        usual = f"is {shown(fact.least)}" if fact.least == fact.greatest else usual
        return f"{fact.column} is {shown(values[number])}; in {fact.rows:,} other rows it {usual}"


def _range(name: str, values: Floats, scale_up: float) -> Range:
    values, tiny = values.clip(-_LARGEST, _LARGEST), 0.0
    positive = values[np.searchsorted(values, 0, "right") :]
    # Distance from the median cannot show a value that is a hundred times too small.
    if len(positive) > 20 and np.searchsorted(values, 0) <= _MOST_OF_WRONG_SIGN * len(values) + 1:
        if positive[-len(positive) // 10] > positive[len(positive) // 10]:
            tiny = math.exp(-_limit(-np.log(positive[::-1]), scale_up))
        if len(positive) >= 100 and np.mean(positive % 1 > 0) <= _MOST_FRACTIONS:
            # A count may be small, but is no fraction of one.
            tiny = max(min(tiny, positive[len(positive) // 100] / 5), 1.0)
        values = values[(values <= 0) | (values >= tiny)]
    sign = _sign(values) or -_sign(-values[::-1])
    values = values[values * sign >= 0]
    high, low = _limit(values, scale_up), -_limit(-values[::-1], scale_up)
    inside = values[(values >= low) & (values <= high)]
    inside = inside if len(inside) else values
    for circle in _CIRCLES:
        if (
            0 <= values[0] <= circle / 12
            and circle - circle / 12 <= inside[-1] <= circle
            and values[0] % 1 == 0
        ):
            low, tiny = min(low, 1 if circle == 12 else 0), min(tiny, 1.0)
    median = float(values[len(values) // 2])
    return Range(
        name, median, float(inside[0]), float(inside[-1]), low, high, tiny, sign, len(inside), []
    )


def _limit(values: Floats, scale_up: float) -> float:
    centre, limit = reach(values, scale_up)
    return centre + limit


def _sign(values: Floats) -> int:
    """1 if a few negative values at most are cut off from the rest, and no tail runs through 0."""
    negative = int(np.searchsorted(values, 0))
    if negative > max(_MOST_OF_WRONG_SIGN * len(values), 1) or values[-1] <= 0:
        return 0
    typical = values[negative // 2] if negative else -values[len(values) // 2]
    rest = values[negative:]
    # A lost sign leaves a size like the others'. A tail that runs on through 0 has small ones.
    if negative >= 4 and 5 * negative > np.searchsorted(rest, -typical, "right"):
        return 0
    strays = np.searchsorted(rest, 0, "right")  # a few zeros may be errors too
    return int(is_cut_off(rest[strays:] if strays < len(rest) // 100 else rest, typical))
