"""A number past a gap in its column, or of a sign that the column does not have."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from oddrows.checks.check import CERTAIN, Review, SeparateFactsCheck
from oddrows.checks.excuses import TELLING
from oddrows.checks.numbers.guides import Guide, find_guides
from oddrows.checks.numbers.placeholder import proposed_blanks
from oddrows.checks.slips import Digits, Undoing, undo_numbers, with_slips
from oddrows.checks.tails import SOUND_ODDS, limits_of_each, multiples_of, odds_of, usual_range
from oddrows.detectors.proposals import Claim, Contrast, Proposal
from oddrows.detectors.state import State, require
from oddrows.knowledge.placeholders import LONG_CODES, is_circular
from oddrows.rules.counts import lead, least_share
from oddrows.rules.sample import MOST_COMPARED, Sample
from oddrows.runtime.arrays import LARGEST, Floats, Ints, clipped
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Role, Schema, Type
from oddrows.tables.store import Store

# A sign or a fraction is an error where it is this many times rarer than its absence.
_RARE_LEAD, _HABIT_SHARE = 15.0, 0.01
# Each column is one more chance of a gap, so past this many a wide table counts as a longer one.
_USUAL_COLUMNS = 30
_VALUES_AT_ONCE = 1 << 18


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
    digits: Digits
    guide: Guide | None = None

    def odds(self, values: Floats, undoing: Undoing) -> Floats:
        multiples = multiples_of(values, self.median, self.low, self.high)
        is_tiny = (values > 0) & (values < self.tiny)
        with np.errstate(over="ignore"):
            smallness = np.cbrt(self.tiny / values[is_tiny])
        multiples[is_tiny] = np.maximum(multiples[is_tiny], smallness)
        if len(set(self.middle)) < 2:
            return odds_of(multiples)
        # A tail that is longer than an exponential one would be may well run on further.
        exponential = (self.middle[-1] - self.middle[0]) * math.log(1 + self.rows / 10) / 2
        weight = np.clip((self.greatest - self.middle[-1]) / exponential, 1, 2)
        is_in_tail = (values > self.high) & (undoing.sound_odds >= SOUND_ODDS)
        return odds_of(multiples / np.where(is_in_tail, weight, 1)) / undoing.sound_odds

    def undo(self, values: Floats) -> Undoing:
        """A slip says most if it leads from the middle of the column."""
        wide = undo_numbers(values, self.least, self.greatest, self.digits)
        if not self.middle:
            return wide
        near = undo_numbers(values, self.middle[0], self.middle[-1], self.digits)
        return wide._replace(chance=np.where(near.fits, near.chance, wide.chance))


class Extreme(SeparateFactsCheck[Range]):
    name, fact, compares_sizes = "extreme", Range, True
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> list[Range]:
        ranges = learn_ranges(sample)
        guides = find_guides(sample, {one.column: (one.low, one.high) for one in ranges})
        return [one._replace(guide=guides.get(one.column)) for one in ranges]

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        for fact in check.facts:
            require(0 <= fact.digits.decimals <= 10, "digits")
            require(fact.rows > 0 or not fact.middle, "rows")
            if fact.guide:
                fact.guide.validate(schema)
        return check

    def find(self, fact: Range, batch: Batch) -> Iterator[Proposal]:
        name, numbers = fact.column, batch.numbers(fact.column)
        low = max(fact.low, 0) if fact.sign > 0 else fact.low
        high = min(fact.high, 0) if fact.sign < 0 else fact.high
        if name in batch.places:
            least, greatest, smallest = (one[batch.places[name]] for one in batch.ends[:3])
            if low <= least and greatest <= high and fact.tiny <= smallest:
                return
        is_tiny = (numbers > 0) & (numbers < fact.tiny)
        low, high = (-np.inf if low <= -LARGEST else low), (np.inf if high >= LARGEST else high)
        rows = np.flatnonzero((numbers < low) | (numbers > high) | is_tiny)
        if not len(rows):
            return
        usual = usual_range(fact.least, fact.greatest, fact.rows)
        # The sample may have held none of a code's rows.
        is_code = np.isin(numbers[rows], LONG_CODES)
        for code in np.unique(numbers[rows[is_code]]).tolist():
            yield proposed_blanks(name, code, rows[numbers[rows] == code], CERTAIN, usual)
        if not len(rows := rows[~is_code]):
            return
        values, expected = numbers[rows], np.full(len(rows), fact.median)
        if fact.guide:
            expected = fact.guide.expected(batch, rows, fact.median)
        undoing = self._with_swaps(fact, batch, rows, fact.undo(values))
        odds, grounds = fact.odds(values, undoing), Contrast(name, values, usual)
        far = Proposal("extreme", name, rows, odds, "", expected, grounds=grounds)
        is_turned = values * fact.sign < 0
        for side, is_own in ("high", values > high), ("low", values <= high):
            sized = replace(far, cause=f"{name} is far too {side}", claim=Claim.SIZE)
            if side == "low" and fact.least == 0 < fact.tiny < fact.greatest:
                beside_zero = usual_range(fact.tiny, fact.greatest, fact.rows, "is 0 or lies")
                sized = replace(sized, grounds=Contrast(name, values, beside_zero))
            yield from with_slips(sized.only(own := is_own & ~is_turned), undoing.only(own))
        cause = f"{name} is {'negative' if fact.sign > 0 else 'positive'}"
        turned = replace(far, odds=np.maximum(odds, fact.sign_odds), cause=cause)
        yield from with_slips(turned.only(is_turned), undoing.only(is_turned))

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        """Many far ids are a counter that has moved on. Only one far beyond those is noted."""
        for name in table.schema.named(Role.ID):
            far = [one for one in own if (one.column, one.kind) == (name, self.name)]
            odds = [np.broadcast_to(one.odds, len(one.rows)) for one in far]
            if lead(sum(map(len, odds)), 0) > 1:
                least = TELLING * np.median(np.concatenate(odds))
                own = [one for one in own if (one.column, one.kind) != (name, self.name)]
                own += [one.only(its > least) for one, its in zip(far, odds, strict=True)]
        return Review(self, own)

    def _with_swaps(self, fact: Range, batch: Batch, rows: Ints, undoing: Undoing) -> Undoing:
        """Two cells that are each out of place, and would be ordinary in each other's."""
        values = batch.numbers(fact.column)[rows]
        least, greatest = values.min(), values.max()
        for other in self.facts[:MOST_COMPARED]:
            if (
                other is fact
                or not other.middle
                or least > other.greatest
                or greatest < other.least
            ):
                continue
            theirs = batch.numbers(other.column)[rows]
            is_swap = (values >= other.least) & (values <= other.greatest)
            is_swap &= (theirs >= fact.least) & (theirs <= fact.greatest)
            is_swap &= (theirs < other.least) | (theirs > other.greatest)
            undoing.names[is_swap] = f"that changed places with {other.column}"
            undoing.values[is_swap], undoing.chance[is_swap] = np.nan, 0
        return undoing


def learn_ranges(sample: Sample) -> list[Range]:
    """Without their guides."""
    scale_up = sample.table_rows / len(sample) * max(len(sample.quantities) / _USUAL_COLUMNS, 1)
    names = [name for name in sample.quantities if len(sample.ordered(name)) >= 5]
    step = _VALUES_AT_ONCE // len(sample) + 1
    blocks = (names[first : first + step] for first in range(0, len(names), step))
    return [one for block in blocks for one in _ranges(sample, block, scale_up)]


def _ranges(sample: Sample, names: list[str], scale_up: float) -> Iterator[Range]:
    """The limits of many columns take little longer to find than those of one."""
    columns, signs, sign_odds = zip(*map(_signed, map(sample.ordered, names)), strict=True)
    tinies = _least_sizes([_sizes(values) for values in columns], scale_up)
    kept = [_without(values, 0, tiny) for values, tiny in zip(columns, tinies, strict=True)]
    parts = names, kept, limits_of_each(kept, scale_up), tinies, signs, sign_odds
    for name, values, (low, high), tiny, sign, odds in zip(*parts, strict=True):
        inside = values[values.searchsorted(low) : values.searchsorted(high, "right")]
        if is_circular(inside):
            low, tiny = min(low, 0), min(tiny, 1.0)
        median, least, greatest = inside[[len(inside) // 2, 0, -1]].tolist()
        sized = inside[inside != 0]
        middle = sized[[len(sized) // 10, -1 - len(sized) // 10]].tolist() if len(sized) else []
        ordinary = len(inside), middle, Digits.of(sized)
        yield Range(name, median, least, greatest, low, high, tiny, sign, odds, *ordinary)


def _signed(values: Floats) -> tuple[Floats, int, float]:
    """Ascending values without those of a rare sign, the usual sign or 0, and their odds."""
    values = clipped(values, LARGEST)
    below, above = values.searchsorted(0), values.searchsorted(0, "right")
    sign = 1 if values[len(values) // 2] >= 0 else -1
    is_mixed = (below if sign > 0 else len(values) - above) * _RARE_LEAD > len(values)
    if (odds := 0.0 if is_mixed else _sign_odds(sign * values[::sign])) <= 1:
        return values, 0, odds
    return values[below:] if sign > 0 else values[:above], sign, odds


def _without(values: Floats, low: float, high: float) -> Floats:
    first, last = values.searchsorted(low, "right"), values.searchsorted(high)
    return np.append(values[:first], values[last:]) if first < last else values


def _sizes(values: Floats) -> Floats:
    """The positive ones, if none is negative and they vary. Otherwise none."""
    positive = values[values.searchsorted(0, "right") :]
    tenth = len(positive) // 10
    varies = values[0] >= 0 and tenth >= 2 and positive[tenth] < positive[-1 - tenth]
    return positive if varies else positive[:0]


def _least_sizes(columns: list[Floats], scale_up: float) -> list[float]:
    """Distance from the median cannot show a value that is a hundred times too small."""
    ends, found = iter(limits_of_each([np.log(one) for one in columns if len(one)], scale_up)), []
    for positive in columns:
        tiny = math.exp(next(ends)[0]) if len(positive) else 0.0
        fractions = np.count_nonzero(positive != np.rint(positive))
        if lead(len(positive) - fractions, fractions) > _RARE_LEAD:
            # A count may be small, but is no fraction of one.
            tiny = max(min(tiny, float(positive[len(positive) // 100]) / 5), 1.0)
        found.append(tiny)
    return found


def _sign_odds(values: Floats) -> float:
    """The odds that a rare negative one among ascending values has lost its sign."""
    negative, positive = values[values < 0][::-1], values[values > 0]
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
    odds = min(float(lead(others, len(negative))) / _RARE_LEAD, as_a_habit)
    # Where all sizes occur, or just one, a like size says nothing, and what recurs is meant.
    low, high = positive[[len(positive) // 10, -1 - len(positive) // 10]]
    if low == high or high > 10 * low:
        return odds / max(float(lead(len(negative), 0)), 1) ** 2
    return odds
