"""A column that repeats a date, or its weekday, day, month or year, and here contradicts it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from oddrows.checks.check import FactsCheck
from oddrows.checks.known.probe import PROBED_ROWS
from oddrows.checks.tails import SOUND_ODDS
from oddrows.detectors.findings import Action, Cell, shown
from oddrows.detectors.proposals import Grounds, Proposal
from oddrows.detectors.state import State, require, require_columns
from oddrows.knowledge.calendars import are_calendar_names
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Floats
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch, folded
from oddrows.tables.schema import Schema, Type
from oddrows.tables.time_parts import PARTS, part_of
from oddrows.tables.time_spelling import DAY, TimeKind, Times


class DatePart(NamedTuple):
    column: str
    date: str
    part: str  # one of PARTS
    names: dict[str, int]  # the number of each, if the column holds names
    odds: float = 0.0

    @property
    def noun(self) -> str:
        return self.part.split()[0]

    def written(self, batch: Batch) -> Floats:
        if not self.names:
            numbers = batch.numbers(self.column)
            return np.floor(numbers / DAY) if self.part == "date" else numbers
        places = batch.text(self.column).coded(list(map(folded, self.names)))
        return np.array([*self.names.values(), np.nan])[places]

    def cell(self, number: float) -> Cell:
        """None for a second date, which is as likely to be right as the first."""
        if self.part == "date":
            return None
        if self.names:
            return next((name for name, own in self.names.items() if own == number), None)
        return number


@record
class AgainstDate(Grounds):
    column: str
    values: list[Cell]
    date: str
    dates: list[Cell]
    noun: str

    def sentence(self, number: int) -> str:
        said = f"{self.column} is {shown(self.values[number])}, but {self.date} is "
        return f"{said}{shown(self.dates[number])}, which is another {self.noun}"


class DateParts(FactsCheck[DatePart]):
    name, fact = "date-parts", DatePart

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[DatePart]:
        dates = [name for name, times in sample.schema.times.items() if _names_its_day(times)]
        best: dict[str, DatePart] = {}
        for fact in (one for date in dates for one in _candidates(sample, date, dates)):
            written = fact.written(sample.batch)
            parts = part_of(sample.batch.numbers(fact.date), fact.part)
            # To agree on the commonest value proves nothing, as when all dates are a month's first.
            counts = np.unique(written[written == parts], return_counts=True)[1]
            agreeing = counts.sum() - counts.max(initial=0)
            odds = float(lead(agreeing, np.sum(np.abs(written - parts) > 0))) / SOUND_ODDS
            if odds > (best[fact.column].odds if fact.column in best else 1):
                best[fact.column] = fact._replace(odds=odds)
        yield from best.values()

    def propose(self, batch: Batch) -> Iterator[Proposal]:
        for date in dict.fromkeys(one.date for one in self.facts):
            facts = [one for one in self.facts if one.date == date]
            is_exact = any(one.part == "day" for one in facts)
            differ = np.array([_contradicts(one, batch, is_exact) for one in facts])
            # Where several columns contradict the date, it is the date that is wrong.
            is_outvoted = differ.sum(axis=0) > 1
            for fact, own in zip(facts, differ, strict=True):
                found = _proposal(fact, batch, own)
                unmended = replace(found, expected=None, action=Action.REVIEW)
                is_alone = ~is_outvoted[found.rows]
                is_known = np.array(
                    [found.expected_of(at) is not None for at in range(own.sum())], bool
                )
                yield found.only(is_alone & is_known)
                yield unmended.only(is_alone & ~is_known)
                yield replace(unmended, column=date, relies_on=(fact.column,)).only(~is_alone)

    def learned(self) -> list[str]:
        return [f"{one.column} is the {one.noun} of {one.date}" for one in self.facts]

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        for one in check.facts:
            require(one.part in PARTS, "part")
            kind = Type.TIME if one.part == "date" else Type.TEXT if one.names else Type.NUMBER
            require_columns(schema, [one.column], kind)
            require_columns(schema, [one.date], Type.TIME)
        return check


def _names_its_day(times: Times) -> bool:
    """A moment that is given with its zone may lie on another day where it took place."""
    has_zone = bool(times.offset) or times.spelling.endswith(("Z", "UTC", "GMT", "00"))
    return times.is_dated and not times.is_guess and not has_zone


def _candidates(sample: Sample, date: str, dates: list[str]) -> Iterator[DatePart]:
    """Those that hold in most of the first rows."""
    batch, times = sample.batch, sample.schema.times
    rows = np.flatnonzero(~np.isnan(batch.numbers(date)))[:PROBED_ROWS]
    parts = {part: part_of(batch.numbers(date)[rows], part) for part in PARTS}
    if names := [one.name for one in sample.fields(Type.NUMBER)]:
        numbers = np.column_stack([batch.numbers(name)[rows] for name in names])
        present = np.count_nonzero(~np.isnan(numbers), axis=0)
        for part in PARTS[1:]:
            agreeing = np.count_nonzero(numbers == parts[part][:, None], axis=0)
            yield from (
                DatePart(names[at], date, part, {}) for at in np.flatnonzero(2 * agreeing > present)
            )
    # Two columns in one spelling are two events, though these may mostly fall on one day.
    for name in dates[dates.index(date) + 1 :]:
        are_days = times[name].kind == times[date].kind == TimeKind.DATE
        if are_days and times[name].spelling != times[date].spelling:
            yield DatePart(name, date, "date", {})
    for name in (one.name for one in sample.fields(Type.TEXT)):
        codes = batch.text(name).codes[rows].tolist()
        for part in "weekday", "month":
            # A name goes with one number, but for a few slips.
            pairs, words = len(set(zip(codes, parts[part].tolist(), strict=True))), len(set(codes))
            is_few = 1 < words <= 2 * len(set(parts[part].tolist()))
            if is_few and pairs < 3 * words and (known := _names(batch, name, date, part)):
                yield DatePart(name, date, part, known)


def _names(batch: Batch, name: str, date: str, part: str) -> dict[str, int]:
    """The commonest text for each number, if those are the names of weekdays or months."""
    text, numbers, names = batch.text(name), part_of(batch.numbers(date), part), {}
    is_blank = np.array([not one.strip() for one in text.words])[text.codes]
    for number in np.unique(numbers[~np.isnan(numbers) & ~is_blank]).tolist():
        counts = np.bincount(text.codes[(numbers == number) & ~is_blank])
        if 2 * counts.max() > counts.sum() and counts.max() > 1:
            if (word := text.words[counts.argmax()]) in names:
                return {}
            names[word] = int(number)
    return names if len(names) > 1 and are_calendar_names(names, part == "month") else {}


def _contradicts(fact: DatePart, batch: Batch, is_exact: bool) -> Flags:
    """A night's work may count for the day before, and a sale for the next month or season."""
    written, seconds = fact.written(batch), batch.numbers(fact.date)
    differs = np.abs(written - part_of(seconds, fact.part)) > 0
    slack = DAY / 2 if batch.times[fact.date].kind == TimeKind.MOMENT else 0.0
    if not is_exact:
        slack = {"month": 28 * DAY, "year": 365 * DAY}.get(fact.part, slack)
    rows = np.flatnonzero(differs)
    for shift in -slack, slack:
        differs[rows] &= written[rows] != part_of(seconds[rows] + shift, fact.part)
    return differs & (not batch.times[fact.date].is_guess)


def _proposal(fact: DatePart, batch: Batch, differs: Flags) -> Proposal:
    name, rows = fact.column, np.flatnonzero(differs)
    values, dates = ([batch.cell(one, row) for row in rows.tolist()] for one in (name, fact.date))
    rights = part_of(batch.numbers(fact.date)[rows], fact.part).tolist()
    expected = [fact.cell(one) for one in rights]
    return Proposal(
        "conflict",
        name,
        rows,
        fact.odds,
        f"{name} contradicts {fact.date}",
        expected,
        Action.REPLACE,
        AgainstDate(name, values, fact.date, dates, fact.noun),
        relies_on=(fact.date,),
    )
