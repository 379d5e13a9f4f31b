"""A date that stands for "no date", and a date, time or duration past a gap in its column."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from oddrows.checks.check import CERTAIN, Review, SeparateFactsCheck
from oddrows.checks.slips import Slipped, undo_dates, with_slips
from oddrows.checks.tails import SOUND_ODDS, limits, multiples_of, odds_of, usual_step
from oddrows.detectors.findings import Action
from oddrows.detectors.proposals import Basis, Claim, Grounds, Proposal
from oddrows.knowledge.placeholders import CALENDAR_ENDS
from oddrows.knowledge.slips import CENTURY, years_later
from oddrows.rules.counts import lead
from oddrows.rules.sample import MOST_ROWS, Sample
from oddrows.runtime.arrays import LARGEST, Floats
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Type
from oddrows.tables.store import Store
from oddrows.tables.time_spelling import DAY, TimeKind, Times

_NEAR = 1.5 * DAY  # a zone may move a calendar's end into the next day
# A wrong year is the least slip that a date's size can show.
_LEAST_SLIP = 300 * DAY
# Time moves on, so a later table may have dates up to this far from those that were learned.
_HORIZON = 25 * 365 * DAY


class Period(NamedTuple):
    column: str
    median: float
    least: float  # of the ordinary values
    greatest: float
    low: float  # the limits
    high: float
    rows: int  # that have an ordinary value, in the sample
    placeholders: list[float]
    conventions: list[float]  # the column's own way to say "not yet" or "always"


@record
class _Dated(Grounds):
    period: Period
    times: Times
    values: Floats
    meaning: str = ""

    def sentence(self, number: int) -> str:
        name, _, least, greatest, *_ = self.period
        first, last = self.times.spell(least), self.times.spell(greatest)
        usual = f"is {first}" if first == last else f"lies from {first} to {last}"
        value = self.times.quote(self.values[number])
        return f"{name} is {value}{self.meaning}; in {self.period.rows:,} other rows it {usual}"


class Dates(SeparateFactsCheck[Period]):
    name, fact = "dates", Period
    column_types = (Type.TIME,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Period]:
        for name, times in sample.schema.times.items():
            if _are_enough(values := sample.ordered(name)):
                yield _period(name, values, times, sample.table_rows / len(sample))

    def find(self, fact: Period, batch: Batch) -> Iterator[Proposal]:
        name, times = fact.column, batch.times[fact.column]
        values = batch.numbers(name)
        if times.kind == TimeKind.TIME_OF_DAY:
            values = _around(values, fact.median)
        if not len(rows := np.flatnonzero((values < fact.least) | (values > fact.greatest))):
            return
        for end in fact.placeholders + fact.conventions:
            is_end = np.abs(values[rows] - end) <= _NEAR
            if is_end.any() and end in fact.placeholders:
                grounds = _Dated(fact, times, values[rows[is_end]], ", which stands for no date")
                yield _placeholders(name, rows[is_end], grounds)
            rows = rows[~is_end]
        # With day and month swapped, a date moves by less than a year.
        margin = 365 * DAY if times.is_guess else 0
        rows = rows[(values[rows] < fact.low - margin) | (values[rows] > fact.high + margin)]
        if not len(values := values[rows]):
            return
        odds = odds_of(multiples_of(values, fact.median, fact.low, fact.high))
        words = ("short", "long") if times.kind == TimeKind.DURATION else ("early", "late")
        causes = [f"{name} is far too {word}" for word in words]
        if times.kind == TimeKind.TIME_OF_DAY:  # any hour may be right
            odds, causes = np.minimum(odds, 1), [f"{name} is an unusual time of day"] * 2
        undoing = undo_dates(values, fact.least, fact.greatest) if times.is_dated else None
        if undoing:  # a few records from some years before or after the rest are common
            is_century = undoing.names == CENTURY
            odds[_within_horizon(fact, values) & ~is_century] /= SOUND_ODDS
        far = Proposal("extreme", name, rows, odds, "", grounds=_Dated(fact, times, values))
        for cause, own in zip(causes, (values < fact.low, values > fact.high), strict=True):
            sided = replace(far, cause=cause, claim=Claim.SIZE).only(own)
            yield from with_slips(sided, undoing.only(own), times) if undoing else [sided]

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        """A date within the horizon is odd only if it is so in the table that holds it, too."""
        kept, periods = [], dict[str, Period]()
        for proposal in own:
            grounds = proposal.grounds
            grounds = grounds.grounds if isinstance(grounds, Slipped) else grounds
            assert isinstance(grounds, _Dated)
            learned, values = grounds.period, grounds.values
            is_near = _within_horizon(learned, values)
            if proposal.kind == "extreme" and grounds.times.is_dated and is_near.any():
                if learned.column not in periods:
                    periods[learned.column] = _period_of_table(table, learned, grounds.times)
                here = periods[learned.column]
                proposal = proposal.only(~is_near | (values < here.low) | (values > here.high))
            kept.append(proposal)
        return Review(self, kept)


def _placeholders(name: str, rows: np.ndarray, grounds: _Dated) -> Proposal:
    proposal = Proposal("placeholder", name, rows, CERTAIN, f"{name} stands for no date")
    # A late one says "still valid", which a blank would not. An odd time of day may be what is
    # left of a real date.
    is_code = grounds.values[0] < grounds.period.median and not np.any(grounds.values % 1800)
    basis = Basis.CODE if is_code else Basis.GUESS
    return replace(proposal, action=Action.BLANK, grounds=grounds, claim=Claim.SIZE, basis=basis)


def _are_enough(values: Floats) -> bool:
    return bool(lead(len(values), 0) > 2)


def _within_horizon(period: Period, values: Floats) -> np.ndarray:
    return (values > period.low - _HORIZON) & (values < period.high + _HORIZON)


def _period(name: str, values: Floats, times: Times, scale_up: float) -> Period:
    placeholders: list[float] = []
    conventions: list[float] = []
    if times.is_dated:
        values, placeholders, conventions = _without_placeholders(values, times)
        values = _in_one_century(values)
    elif times.kind == TimeKind.TIME_OF_DAY:
        start = values[np.diff(values, prepend=values[-1] - DAY).argmax()]
        values = np.sort(_around(values, start + DAY / 2))
    low, high = _limits(values, times, scale_up) if _are_enough(values) else (-LARGEST, LARGEST)
    inside = values[(values >= low) & (values <= high)]
    median, least, greatest = inside[[len(inside) // 2, 0, -1]].tolist()
    return Period(name, median, least, greatest, low, high, len(inside), placeholders, conventions)


def _in_one_century(values: Floats) -> Floats:
    """Years of two digits are cut at some year, and those before it come out a century late."""
    if values[-1] - values[0] <= _HORIZON:
        return values
    steps = np.diff(values)
    early, late = np.split(values, [steps.argmax() + 1])
    if steps.max() <= _HORIZON:
        return values
    if len(late) < len(early):
        late = years_later(late, -100)
    else:
        early = years_later(early, 100)
    joined = np.sort(np.concatenate([early, late]))
    # They must close up far better than chance would have them.
    return joined if np.diff(joined).max() < steps.max() / SOUND_ODDS else values


def _limits(values: Floats, times: Times, scale_up: float) -> tuple[float, float]:
    """In days or minutes from the median, since 1970 is no natural zero."""
    unit, median = DAY if times.is_dated else 60, float(values[len(values) // 2])
    low, high = (median + unit * one for one in limits((values - median) / unit, scale_up))
    if not times.is_dated:
        return low, high
    inside = values[(values >= low) & (values <= high)]
    # What was loaded on a few days says little about when the next rows may come.
    margin = _LEAST_SLIP if lead(np.count_nonzero(np.diff(inside // DAY)), 0) > 1 else _HORIZON
    return min(low, float(inside[0]) - margin), max(high, float(inside[-1]) + margin)


def _without_placeholders(values: Floats, times: Times) -> tuple[Floats, list[float], list[float]]:
    """The other values; the placeholders that would be cut off from them; and the conventions."""
    firsts = np.searchsorted(values, CALENDAR_ENDS - _NEAR)
    lasts = np.searchsorted(values, CALENDAR_ENDS + _NEAR, "right")
    is_other = np.ones(len(values), bool)
    for first, last in zip(firsts, lasts, strict=True):
        # Many different times on such a day are real ones.
        is_other[first:last] = np.count_nonzero(np.diff(values[first:last])) > 3
    if not len(rest := values[is_other]):
        return values, [], []
    # Slips of the year may lie further out, so the bulk decides. A long tail reaches further.
    least, greatest = rest[len(rest) // 100], rest[-1 - len(rest) // 100]
    gap, low = max(_LEAST_SLIP, 3 * usual_step(rest)), _limits(rest, times, 1.0)[0]
    commonest = np.unique(rest, return_counts=True)[1].max()
    placeholders, conventions, is_kept = list[float](), list[float](), np.ones(len(values), bool)
    for end, first, last in zip(CALENDAR_ENDS.tolist(), firsts, lasts, strict=True):
        count, nearby = last - first, np.diff(np.searchsorted(rest, [end - gap, end + gap]))[0]
        if least - gap < end < greatest + gap or nearby > count / 10:
            continue
        if low < end < least and count <= 2 * commonest:
            continue
        # An open end is far more often meant than an open start is.
        is_meant = lead(count, len(rest)) > (1 / SOUND_ODDS if end > greatest else 1)
        (conventions if is_meant else placeholders).append(end)
        is_kept[first:last] = False
    return values[is_kept], placeholders, conventions


def _around(seconds: Floats, middle: float) -> Floats:
    """Times of day, as those within twelve hours of one."""
    return (seconds - middle + DAY / 2) % DAY + middle - DAY / 2


def _period_of_table(table: Store, learned: Period, times: Times) -> Period:
    days, counts = map(np.concatenate, zip(*table.map(None, partial(_days, learned)), strict=True))
    order, total = np.argsort(days), int(counts.sum())
    ranks = np.linspace(0, total - 1, min(total, MOST_ROWS)).round()
    values = days[order][np.searchsorted(np.cumsum(counts[order]), ranks, "right")]
    if not _are_enough(values):  # only what is later may well be right
        return learned._replace(high=LARGEST)
    return _period(learned.column, values, times, 1.0)


def _days(period: Period, batch: Batch, _: int) -> tuple[Floats, np.ndarray]:
    values = batch.numbers(period.column)
    return np.unique(values[_within_horizon(period, values)] // DAY * DAY, return_counts=True)
