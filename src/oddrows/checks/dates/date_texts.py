"""Text in a column of dates or times that is none, or is one in another spelling."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from oddrows.checks.check import CERTAIN, SeparateFactsCheck
from oddrows.checks.text.damage import damaged, mended
from oddrows.checks.text.patterns import Exceptions, matches, outline, texts_at
from oddrows.detectors.findings import Action, shown
from oddrows.detectors.proposals import Basis, Claim, Contrast, Proposal
from oddrows.detectors.state import State, require
from oddrows.knowledge.spreadsheets import DAY_COUNT
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Floats
from oddrows.tables.batch import Batch, Text
from oddrows.tables.scaling import ordered
from oddrows.tables.schema import Schema, Type
from oddrows.tables.time_spelling import DAY, OrderEvidence, Times
from oddrows.tables.time_survey import day_counts
from oddrows.tables.times import Status, read_times

# The lead at which a date that can be read, though in another spelling, flags its row.
_READABLE_PRIOR = 16
_READABLE = Status.OTHER_FORM, Status.AMBIGUOUS, Status.OTHER_ORDER
_DAYS, _YEAR = re.compile(DAY_COUNT), 366 * DAY
# For each status: the kind of finding, and what is said of the cell.
_VERDICTS = {
    Status.OTHER_FORM: ("format", "is in another spelling"),
    Status.AMBIGUOUS: ("format", "is in another spelling and can be read in two ways"),
    Status.OTHER_ORDER: ("format", "fits only with day and month swapped"),
    Status.IMPOSSIBLE: ("not-a-date", "is a {} that does not exist"),
    Status.PARTIAL: ("format", "names no day"),
    Status.OTHER_KIND: ("format", "is not written as a {}"),
    Status.JUNK: ("not-a-date", "cannot be read as a {}"),
}


class Written(NamedTuple):
    column: str
    exceptions: Exceptions
    example: float
    span: float  # from the first date to the last


class DateTexts(SeparateFactsCheck[Written]):
    name, fact = "date-texts", Written
    column_types = (Type.TIME,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Written]:
        for name, times in sample.schema.times.items():
            if not len(values := sample.ordered(name)):
                continue
            exceptions = Exceptions(len(values), {})
            if text := sample.batch.texts.get(name):
                statuses, counts = read_times(text.distinct, times)[1], text.counts()
                usual = len(values) - int(counts[statuses == Status.OTHER_FORM].sum())
                is_odd = statuses >= Status.OTHER_FORM
                odd = text.distinct.filter(is_odd).to_pylist()
                exceptions = Exceptions.of(max(usual, 0), odd, counts[is_odd])
                own = ordered(sample.batch.numbers(name)[~is_odd[text.codes]])
                values = own if len(own) else values  # another spelling may have been misread
            middle, span = float(values[len(values) // 2]), float(values[-1] - values[0])
            if text and _has_mostly_counts(exceptions):  # they show the column's span too
                gaps = ordered(np.abs(day_counts(text.distinct, middle, np.inf) - middle))
                span = max(span, 2 * float(gaps[len(gaps) // 2])) if len(gaps) else span
            yield Written(name, exceptions, middle, span)

    def find(self, fact: Written, batch: Batch) -> Iterator[Proposal]:
        name, times = fact.column, batch.times[fact.column]
        if (text := batch.texts.get(name)) is None:
            return
        seconds, statuses = read_times(text.distinct, times)
        if times.evidence == OrderEvidence.NONE:  # it may be the guess that is wrong
            statuses[statuses == Status.OTHER_ORDER] = Status.BLANK
        if times.is_dated and (counted := _day_counts(fact, text, times)):
            statuses[list(counted)] = Status.BLANK
            said = "looks like a spreadsheet's count of days"
            # Where most dates are written so, each gets its suggestion and no row is flagged.
            odds = (
                1 / 2 if _has_mostly_counts(fact.exceptions) else lead(fact.exceptions.ordinary, 0)
            )
            yield from mended(damaged(name, text, counted, _DAYS, said, float(odds)), text, counted)
        is_sure, spelled = _respelled(seconds, statuses == Status.OTHER_FORM, times)
        # A year of two digits leaves the century open, and perhaps which number is the year.
        is_plain = matches(text.distinct, r"\d{4}") | (not times.is_dated)
        is_sure &= is_plain | (np.abs(seconds - fact.example) <= fact.span + _YEAR)
        noun = "date" if times.is_dated else times.kind.value
        for status, (kind, words) in _VERDICTS.items():
            if not (statuses == status).any():
                continue
            rows, said = np.flatnonzero((statuses == status)[text.codes]), words.format(noun)
            rest = (
                f", which {said}; {fact.exceptions.ordinary:,} other rows are written like "
                f"{shown(times.spell(fact.example))}"
            )
            odds, claim = fact.exceptions.leads(text, rows), Claim.FORM
            if status in _READABLE:
                odds /= _READABLE_PRIOR
            elif status == Status.PARTIAL:
                odds[:] = 0
            elif status == Status.IMPOSSIBLE:
                odds[:], claim = CERTAIN, Claim.FACT
            grounds = Contrast(name, texts_at(text, rows), rest)
            found = Proposal(kind, name, rows, odds, f"{name} {said}", grounds=grounds, claim=claim)
            codes = text.codes[rows]
            yield found.only(~is_sure[codes])
            found = replace(found, expected=spelled[codes].tolist(), action=Action.REPLACE)
            yield replace(found, basis=Basis.SPELLING).only((is_sure & is_plain)[codes])
            yield found.only((is_sure & ~is_plain)[codes])

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        require(all(one.exceptions.is_valid for one in check.facts), "exceptions")
        return check


def _has_mostly_counts(exceptions: Exceptions) -> bool:
    numbers = sum(exceptions.recurring.get(outline(one), 0) for one in ("45000", "45000.5"))
    return numbers > exceptions.ordinary


def _day_counts(fact: Written, text: Text, times: Times) -> dict[int, str | None]:
    """The date of each count that falls among the column's dates, or near them."""
    seconds = day_counts(text.distinct, fact.example, fact.span)
    return {
        code: None if times.is_guess else times.spell(seconds[code] - times.offset)
        for code in np.flatnonzero(~np.isnan(seconds)).tolist()
    }


def _respelled(seconds: Floats, wanted: Flags, times: Times) -> tuple[Flags, np.ndarray]:
    """Those that the column's spelling holds without loss, and their texts in it."""
    is_sure, spelled = np.zeros(len(seconds), bool), np.full(len(seconds), None, object)
    if wanted.any() and not times.is_guess:
        spelled[wanted] = texts = list(map(times.spell, seconds[wanted]))
        is_sure[wanted] = read_times(pa.array(texts), times)[0] == seconds[wanted]
    return is_sure, spelled
