"""A date that stands for "no date", and a date, time or duration past a gap in its column."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from oddrows.detectors.auto.check import NOTED, SURE, UNUSUAL, SeparateFactsCheck, calibrated
from oddrows.detectors.auto.common.gaps import reach, usual_step
from oddrows.detectors.auto.sample import Sample
from oddrows.detectors.findings import Action, Basis, Hits
from oddrows.knowledge.placeholders import CALENDAR_ENDS
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Type
from oddrows.tables.store import Store
from oddrows.tables.time_spelling import DAY, TimeKind, Times

_NEAR = 1.5 * DAY  # a zone may move one into the next day
_YEAR = 365 * DAY
# A wrong year is the least slip that a date's size can show.
_LEAST_SLIP = 300 * DAY
# Time moves on, so a later table may have dates up to this far from those that were learned.
_HORIZON = 25 * _YEAR
# A few records from some years before or after the rest are common, and must be further out.
_NEAR_MULTIPLE = 2.0
# Past these shares a placeholder is how the column says "not yet" or "always".
_OPEN_END_SHARE, _OPEN_START_SHARE = 0.1, 0.5
_FEWEST_ROWS, _FEWEST_DAYS, _MOST_ROWS, _NO_LIMIT = 10, 5, 40_000, 1e300


class Period(NamedTuple):
    column: str
    median: float
    least: float  # of the ordinary values
    greatest: float
    low: float  # the limits
    high: float
    rows: int  # that have an ordinary value, in the sample
    placeholders: list[float]
    conventions: list[float]


class Dates(SeparateFactsCheck[Period]):
    name, fact = "dates", Period
    column_types = (Type.TIME,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Period]:
        for name, times in sample.schema.times.items():
            if len(values := sample.ordered(name)) >= _FEWEST_ROWS:
                yield _period(name, values, times, sample.table_rows / len(sample))

    def find(self, fact: Period, batch: Batch) -> Iterator[Hits]:
        name, times = fact.column, batch.times[fact.column]
        values = batch.numbers(name)
        if times.kind == TimeKind.TIME_OF_DAY:
            values = _around(values, fact.median)
        is_left = np.ones(len(values), bool)
        for stand in fact.placeholders + fact.conventions:
            rows = np.flatnonzero(is_left & (np.abs(values - stand) <= _NEAR))
            if not len(rows):
                continue
            is_left[rows] = False
            cause, grounds = f"{name} stands for no date", (fact, times, values[rows])
            if stand in fact.conventions:
                yield Hits("placeholder", name, rows, NOTED, cause, speaks=False)
            else:
                # A late one says "still valid", which a blank would not. An odd time of day
                # may be what is left of a real date.
                is_code = stand < fact.median and not np.any(values[rows] % 1800)
                basis = Basis.CODE if is_code else Basis.GUESS
                yield Hits(
                    "placeholder", name, rows, SURE, cause, None, Action.BLANK, grounds, basis=basis
                )
        # With day and month swapped, a date moves by less than a year.
        margin = _YEAR if times.is_guess else 0
        words = ("short", "long") if times.kind == TimeKind.DURATION else ("early", "late")
        for side, limit, word in zip((-1, 1), (fact.low, fact.high), words, strict=True):
            rows = np.flatnonzero(is_left & (side * (values - limit) > margin))
            multiples = (values[rows] - fact.median) / (limit - fact.median)
            is_final = (side * (values[rows] - limit) > _HORIZON) | (not times.is_dated)
            multiples = np.where(is_final, multiples, multiples / _NEAR_MULTIPLE)
            scores = np.maximum(calibrated(multiples), UNUSUAL)
            cause, grounds = f"{name} is far too {word}", (fact, times, values[rows])
            if times.kind == TimeKind.TIME_OF_DAY:  # any hour may be right
                scores, cause = np.minimum(scores, UNUSUAL), f"{name} is an unusual time of day"
            for settles in (True, False):
                hits = Hits("extreme", name, rows, scores, cause, grounds=grounds, settles=settles)
                yield hits.only(is_final == settles)

    def review(self, table: Store, found: list[Hits]) -> tuple[Self, list[Hits]]:
        """A date within the horizon is odd only if it is so in the table that holds it, too."""
        kept, periods = [], dict[str, Period]()
        for hits in self.own(found):
            if not hits.settles:
                fact, times, values = hits.grounds
                if fact.column not in periods:
                    periods[fact.column] = _period_of_table(table, fact, times)
                hits = hits.only(~_lie_within(values, periods[fact.column]))
            kept.append(hits)
        return self, kept

    def explain(self, hits: Hits, number: int) -> str:
        fact, times, values = hits.grounds
        least, greatest = times.spell(fact.least), times.spell(fact.greatest)
        usual = f"is {least}" if least == greatest else f"lies from {least} to {greatest}"
        meaning = ", which stands for no date" if hits.kind == "placeholder" else ""
        value = times.quote(values[number])
        return f"{fact.column} is {value}{meaning}; in {fact.rows:,} other rows it {usual}"


def _period(name: str, values: Floats, times: Times, scale_up: float) -> Period:
    placeholders: list[float] = []
    conventions: list[float] = []
    if times.is_dated:
        values, placeholders, conventions = _without_placeholders(values, times)
    elif times.kind == TimeKind.TIME_OF_DAY:
        start = values[np.diff(values, prepend=values[-1] - DAY).argmax()]
        values = np.sort(_around(values, start + DAY / 2))
    low, high = -_NO_LIMIT, _NO_LIMIT
    if len(values) >= _FEWEST_ROWS:
        low, high = -_limit(-values[::-1], times, scale_up), _limit(values, times, scale_up)
    inside = values[(values >= low) & (values <= high)]
    median, least, greatest = inside[[len(inside) // 2, 0, -1]].tolist()
    return Period(name, median, least, greatest, low, high, len(inside), placeholders, conventions)


def _limit(values: Floats, times: Times, scale_up: float) -> float:
    """In days from the median, since 1970 is no natural zero."""
    unit, median = DAY if times.is_dated else 60, values[len(values) // 2]
    limit = float(median + unit * sum(reach((values - median) / unit, scale_up)))
    if not times.is_dated:
        return limit
    inside = values[: np.searchsorted(values, limit, "right")]
    # What was loaded on a few days says little about when the next rows may come.
    is_spread = np.count_nonzero(np.diff(inside // DAY)) >= _FEWEST_DAYS
    return max(limit, float(inside[-1]) + (_LEAST_SLIP if is_spread else _HORIZON))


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
    trim = len(rest) // 100
    least, greatest = rest[trim], rest[-1 - trim]
    gap, low = max(_LEAST_SLIP, 3 * usual_step(rest)), -_limit(-rest[::-1], times, 1.0)
    commonest = np.unique(rest, return_counts=True)[1].max()
    placeholders, conventions, is_kept = list[float](), list[float](), np.ones(len(values), bool)
    for stand, first, last in zip(CALENDAR_ENDS.tolist(), firsts, lasts, strict=True):
        nearby = np.diff(np.searchsorted(rest, [stand - gap, stand + gap]))[0]
        if least - gap < stand < greatest + gap or nearby > (last - first) / 10:
            continue
        if low < stand < least and last - first <= 2 * commonest:
            continue
        share = _OPEN_END_SHARE if stand > greatest else _OPEN_START_SHARE
        is_convention = last - first > max(share * len(values), 2)
        (conventions if is_convention else placeholders).append(stand)
        is_kept[first:last] = False
    return values[is_kept], placeholders, conventions


def _around(seconds: Floats, middle: float) -> Floats:
    """Times of day, as those within twelve hours of one."""
    return (seconds - middle + DAY / 2) % DAY + middle - DAY / 2


def _lie_within(values: Floats, period: Period) -> Flags:
    return (values >= period.low) & (values <= period.high)


def _period_of_table(table: Store, fact: Period, times: Times) -> Period:
    days, counts = map(np.concatenate, zip(*table.map(None, partial(_days, fact)), strict=True))
    order = np.argsort(days)
    total = int(counts.sum())
    if total < _FEWEST_ROWS:  # too few to tell, and only what is later may well be right
        return fact._replace(high=_NO_LIMIT)
    ranks = np.linspace(0, total - 1, min(total, _MOST_ROWS)).round()
    values = days[order][np.searchsorted(np.cumsum(counts[order]), ranks, "right")]
    return _period(fact.column, values, times, 1.0)


def _days(fact: Period, batch: Batch, _: int) -> tuple[Floats, Ints]:
    values = batch.numbers(fact.column)
    values = values[(values > fact.low - _HORIZON) & (values < fact.high + _HORIZON)]
    return np.unique(values // DAY * DAY, return_counts=True)
