"""Two dates that are ordinary alone, and far further apart than in the other rows."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from oddrows.checks.check import SeparateFactsCheck
from oddrows.checks.slips import undo_dates, with_slips
from oddrows.checks.tails import limits, multiples_of, odds_of
from oddrows.detectors.proposals import Claim, Grounds, Proposal
from oddrows.detectors.state import State, require_columns
from oddrows.rules.sample import MOST_COMPARED, RANKED_ROWS, Sample
from oddrows.runtime.arrays import Floats
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type
from oddrows.tables.time_spelling import DAY, Times, spell_span

_FEWEST_ROWS = 50
# Long delays do happen, so a span is listed from its limit on, and flagged from this many times it.
_FLAGGED_MULTIPLE = 3.0


class Span(NamedTuple):
    column: str
    earlier: str
    median: float
    least: float  # of the ordinary spans
    greatest: float
    low: float  # the limits
    high: float
    rows: int  # that have an ordinary span, in the sample


@record
class _Apart(Grounds):
    span: Span
    times: Times
    values: Floats
    lengths: Floats

    def sentence(self, number: int) -> str:
        least, greatest = _in_words(self.span.least), _in_words(self.span.greatest)
        usual = least if least == greatest else f"from {least} to {greatest}"
        return (
            f"{self.span.column} is {self.times.quote(self.values[number])}, "
            f"{_in_words(self.lengths[number])} {self.span.earlier}; in {self.span.rows:,} other "
            f"rows it is {usual} it"
        )


class Spans(SeparateFactsCheck[Span]):
    name, fact = "spans", Span
    column_types = (Type.TIME,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Span | None]:
        """Each column is held against one other: the closest that comes before it in time."""
        times = sample.schema.times
        names = [name for name, one in times.items() if one.is_dated and not one.is_guess]
        values = {name: sample.batch.numbers(name)[:RANKED_ROWS] for name in names[:MOST_COMPARED]}
        closest: dict[str, tuple[float, str]] = {}
        for first, second in combinations(values, 2):
            if (ends := _middle(values[second] - values[first])) is not None:
                earlier, later = (first, second) if ends.sum() >= 0 else (second, first)
                found = float(np.ptp(ends)), earlier
                closest[later] = min(closest.get(later, found), found)
        for name, (width, earlier) in closest.items():
            # Unless the two go together, a far span is a far date, which is judged alone.
            if (ends := _middle(values[earlier])) is not None and width < np.ptp(ends):
                yield _span(sample, name, earlier)

    def find(self, fact: Span, batch: Batch) -> Iterator[Proposal]:
        name, earlier = fact.column, fact.earlier
        if batch.times[name].is_guess or batch.times[earlier].is_guess:
            return
        lengths = batch.numbers(name) - batch.numbers(earlier)
        for word, is_own in ("short", lengths < fact.low), ("long", lengths > fact.high):
            if not len(rows := np.flatnonzero(is_own)):
                continue
            multiples = multiples_of(lengths[rows], fact.median, fact.low, fact.high)
            cause = f"the time from {earlier} to {name} is far too {word}"
            dates, starts = batch.numbers(name)[rows], batch.numbers(earlier)[rows]
            undoing = undo_dates(dates, starts + fact.least, starts + fact.greatest)
            chance = np.where(undoing.fits, undoing.chance, 1)
            odds = odds_of(multiples) / np.maximum(odds_of(_FLAGGED_MULTIPLE) * chance, 1)
            grounds = _Apart(fact, batch.times[name], dates, lengths[rows])
            far = Proposal("span", name, rows, odds, cause, grounds=grounds, claim=Claim.SIZE)
            yield from with_slips(replace(far, relies_on=(earlier,)), undoing, batch.times[name])

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        require_columns(schema, (one.earlier for one in check.facts), Type.TIME)
        return check


def _in_words(length: float) -> str:
    return f"{spell_span(length) if length else '0 days'} {'before' if length < 0 else 'after'}"


def _middle(values: Floats) -> Floats | None:
    values = np.sort(values[~np.isnan(values)])
    tenth = len(values) // 10
    return values[[tenth, -1 - tenth]] if len(values) >= _FEWEST_ROWS else None


def _span(sample: Sample, name: str, earlier: str) -> Span:
    lengths = sample.batch.numbers(name) - sample.batch.numbers(earlier)
    lengths = np.sort(lengths[~np.isnan(lengths)])
    low, high = (one * DAY for one in limits(lengths / DAY, sample.table_rows / len(sample)))
    inside = lengths[(lengths >= low) & (lengths <= high)]
    median, least, greatest = inside[[len(inside) // 2, 0, -1]].tolist()
    return Span(name, earlier, median, least, greatest, low, high, len(inside))
