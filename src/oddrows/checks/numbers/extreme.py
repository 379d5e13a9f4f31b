"""A number past a gap in its column, or of a sign that the column does not have."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from oddrows.checks.check import CERTAIN, SeparateFactsCheck
from oddrows.checks.numbers.guides import Guide, find_guides
from oddrows.checks.numbers.placeholder import proposed_blanks
from oddrows.checks.tails import SOUND_ODDS, limits, multiples_of, odds_of, usual_range
from oddrows.detectors.proposals import Claim, Contrast, Proposal
from oddrows.detectors.state import State
from oddrows.knowledge.placeholders import LONG_CODES, is_circular
from oddrows.rules.counts import lead, least_share
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import LARGEST, Floats
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type

# A sign or a fraction is an error where it is this many times rarer than its absence.
_RARE_LEAD, _HABIT_SHARE = 15.0, 0.01
# Each column is one more chance of a gap, so past this many a wide table counts as a longer one.
_USUAL_COLUMNS = 30


class Range(NamedTuple):
    column: str
    median: float
    least: float  # of the ordinary values
    greatest: float
    low: float  # the limits
    high: float
    tiny: float  # the limit for a positive value
    sign: int  # that all ordinary values have, zero aside; or 0
    sign_odds: float  # of a value with the other sign
    rows: int  # that have an ordinary value, in the sample
    #: Where a far value lands if a slip explains it. Without a spread, none is needed.
    middle: list[float]
    guide: Guide | None = None

    def odds(self, values: Floats) -> Floats:
        multiples = multiples_of(values, self.median, self.low, self.high)
        is_tiny = (values > 0) & (values < self.tiny)
        with np.errstate(over="ignore"):
            smallness = np.cbrt(self.tiny / values[is_tiny])
        multiples[is_tiny] = np.maximum(multiples[is_tiny], smallness)
        return odds_of(multiples) / self._sound_odds(values)

    def _sound_odds(self, values: Floats) -> Floats:
        """A far value is doubted sooner if a moved decimal point would make it an ordinary one."""
        if len(set(self.middle)) < 2:
            return np.ones(len(values))
        low, high = self.middle[0], self.middle[-1]
        moved = values.clip(-LARGEST, LARGEST)[:, None] * 10.0 ** np.arange(-3, 4)
        is_slip = ((moved >= low) & (moved <= high)).any(axis=1)
        # In a column that spans a power of ten, any value would fit somehow, so that says less.
        by_chance = min(abs(math.log10(high / low)), 1) if low * high > 0 else 1
        return np.where(is_slip, np.sqrt(SOUND_ODDS) ** by_chance, SOUND_ODDS)


class Extreme(SeparateFactsCheck[Range]):
    name, fact, compares_sizes = "extreme", Range, True
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> list[Range]:
        scale_up = sample.table_rows / len(sample) * max(len(sample.quantities) / _USUAL_COLUMNS, 1)
        columns = ((name, sample.ordered(name)) for name in sample.quantities)
        ranges = [_range(name, values, scale_up) for name, values in columns if len(values) >= 5]
        guides = find_guides(sample, {one.column: (one.low, one.high) for one in ranges})
        return [one._replace(guide=guides.get(one.column)) for one in ranges]

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        for fact in check.facts:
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
        low, high = (-np.inf if low <= -LARGEST else low), (np.inf if high >= LARGEST else high)
        rows = np.flatnonzero((numbers < low) | (numbers > high) | is_tiny)
        usual = usual_range(fact.least, fact.greatest, fact.rows)
        # The sample may have held none of a code's rows.
        is_code = np.isin(numbers[rows], LONG_CODES)
        for code in np.unique(numbers[rows[is_code]]).tolist():
            yield proposed_blanks(name, code, rows[numbers[rows] == code], CERTAIN, usual)
        rows = rows[~is_code]
        values, expected = numbers[rows], np.full(len(rows), fact.median)
        if fact.guide and len(rows):
            expected = fact.guide.expected(batch, rows, fact.median)
        grounds = Contrast(name, values, usual)
        far = Proposal("extreme", name, rows, fact.odds(values), "", expected, grounds=grounds)
        is_turned = values * fact.sign < 0
        for side, own in ("high", values > high), ("low", values <= high):
            cause = f"{name} is far too {side}"
            yield replace(far, cause=cause, claim=Claim.SIZE).only(own & ~is_turned)
        cause = f"{name} is {'negative' if fact.sign > 0 else 'positive'}"
        yield replace(far, odds=np.maximum(far.odds, fact.sign_odds), cause=cause).only(is_turned)


def _range(name: str, values: Floats, scale_up: float) -> Range:
    values = values.clip(-LARGEST, LARGEST)
    sign = 1 if values[len(values) // 2] >= 0 else -1
    sign_odds = _sign_odds(sign * values[::sign])
    sign = sign if sign_odds > 1 else 0
    values = values[values * sign >= 0]
    tiny = _least_size(values[values > 0], scale_up) if values[0] >= 0 else 0.0
    values = values[(values <= 0) | (values >= tiny)]
    low, high = limits(values, scale_up)
    inside = values[(values >= low) & (values <= high)]
    if is_circular(inside):
        low, tiny = min(low, 0), min(tiny, 1.0)
    median, least, greatest = inside[[len(inside) // 2, 0, -1]].tolist()
    sized = inside[inside != 0]
    middle = sized[[len(sized) // 10, -1 - len(sized) // 10]].tolist() if len(sized) else []
    return Range(
        name, median, least, greatest, low, high, tiny, sign, sign_odds, len(inside), middle
    )


def _least_size(positive: Floats, scale_up: float) -> float:
    """Distance from the median cannot show a value that is a hundred times too small."""
    tenth = len(positive) // 10
    if tenth < 2 or positive[tenth] == positive[-1 - tenth]:
        return 0.0
    tiny = math.exp(limits(np.log(positive), scale_up)[0])
    fractions = np.count_nonzero(positive % 1)
    if lead(len(positive) - fractions, fractions) > _RARE_LEAD:
        # A count may be small, but is no fraction of one.
        return max(min(tiny, float(positive[len(positive) // 100]) / 5), 1.0)
    return tiny


def _sign_odds(values: Floats) -> float:
    """The odds that a negative one among ascending values has lost its sign."""
    negative, positive = values[values < 0], values[values > 0]
    if not len(positive):
        return 0.0
    # A lost sign leaves a size like the others'. A tail that runs on through 0 has small ones.
    ranks = np.searchsorted(positive, -negative, "right") / len(positive)
    smallness = -np.log(np.maximum(ranks, 1 / len(positive)))  # each is 1 by chance, give or take 1
    if smallness.sum() > len(negative) + 2 * math.sqrt(len(negative)):
        return 0.0
    others = len(values) - len(negative)
    # Refunds come regularly, in a share of the rows that errors seldom reach.
    as_a_habit = _HABIT_SHARE / max(float(least_share(len(negative), others)), 1 / LARGEST)
    return min(float(lead(others, len(negative))) / _RARE_LEAD, as_a_habit)
