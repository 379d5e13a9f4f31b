"""Two dates that are ordinary alone, and far further apart than in the other rows."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from oddrows.checks.check import UNUSUAL, SeparateFactsCheck, calibrated
from oddrows.checks.relations.pairs import Pair, dated
from oddrows.checks.tails import reach
from oddrows.detectors.proposals import Proposal
from oddrows.detectors.state import State, require_columns
from oddrows.rules.sample import Sample
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type
from oddrows.tables.time_spelling import DAY, spell_span

_FEWEST_ROWS, _MOST_COLUMNS = 50, 100
# Long delays do happen, so a span is listed from its limit on, and flagged from this many times it.
_FLAGGED_MULTIPLE = 3.0


class Span(NamedTuple):
    column: str
    pair: Pair
    median: float
    least: float  # of the ordinary spans
    greatest: float
    low: float  # the limits
    high: float
    rows: int  # that have an ordinary span, in the sample


class Spans(SeparateFactsCheck[Span]):
    name, fact = "spans", Span
    column_types = (Type.TIME,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Span | None]:
        """Each column is held against one other: the closest that comes before it in time."""
        if len(names := dated(sample)[:_MOST_COLUMNS]) < 2:
            return
        values = np.array([sample.batch.numbers(name)[:1000] for name in names])
        closest: dict[str, tuple[float, str]] = {}
        for one, other in combinations(range(len(names)), 2):
            spans = values[other] - values[one]
            if len(spans := np.sort(spans[~np.isnan(spans)])) >= _FEWEST_ROWS / 2:
                low, high = spans[[len(spans) // 10, -1 - len(spans) // 10]]
                first, second = (one, other) if low + high >= 0 else (other, one)
                found = float(high - low), names[first]
                closest[names[second]] = min(closest.get(names[second], found), found)
        for name, (_, earlier) in closest.items():
            yield _span(sample, Pair.of(sample, earlier, name))

    def find(self, fact: Span, batch: Batch) -> Iterator[Proposal]:
        (first, second), spans = fact.pair[:2], fact.pair.differences(batch)
        for side, limit, word in (-1, fact.low, "short"), (1, fact.high, "long"):
            rows = np.flatnonzero(side * (spans - limit) > 0)
            multiples = (spans[rows] - fact.median) / (limit - fact.median)
            scores = np.maximum(calibrated(multiples / _FLAGGED_MULTIPLE), UNUSUAL)
            is_first = fact.pair.blames_first(batch, rows, side)
            cause = f"the time from {first} to {second} is far too {word}"
            for name, own in (first, is_first), (second, ~is_first):
                grounds = fact, batch.times[name], batch.numbers(name)[rows], spans[rows]
                yield Proposal("span", name, rows, scores, cause, grounds=grounds).only(own)

    def explain(self, hits: Proposal, number: int) -> str:
        fact, times, values, spans = hits.grounds
        first, second = fact.pair[:2]
        sign, other = (1, first) if hits.column == second else (-1, second)
        least, greatest = map(_apart, sorted([sign * fact.least, sign * fact.greatest]))
        usual = least if least == greatest else f"from {least} to {greatest}"
        return (
            f"{hits.column} is {times.quote(values[number])}, {_apart(sign * spans[number])} "
            f"{other}; in {fact.rows:,} other rows it is {usual} it"
        )

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        for one in check.facts:
            one.pair.validate(schema)
            require_columns(schema, one.pair[:2], Type.TIME)
        return check


def _apart(span: float) -> str:
    return f"{spell_span(span) if span else '0 days'} {'before' if span < 0 else 'after'}"


def _span(sample: Sample, pair: Pair) -> Span | None:
    spans = pair.differences(sample.batch)
    firsts = np.sort(sample.batch.numbers(pair.first)[~np.isnan(spans)])
    if len(spans := np.sort(spans[~np.isnan(spans)])) < _FEWEST_ROWS:
        return None
    # Unless the two go together, a far span is a far date, which is judged alone.
    tenth = len(spans) // 10
    if spans[-1 - tenth] - spans[tenth] >= firsts[-1 - tenth] - firsts[tenth]:
        return None
    scale_up = sample.table_rows / len(sample)
    high, low = (sum(reach(side * spans[::side] / DAY, scale_up)) * side * DAY for side in (1, -1))
    inside = spans[(spans >= low) & (spans <= high)]
    median, least, greatest = inside[[len(inside) // 2, 0, -1]].tolist()
    pair = pair.with_witness(sample)
    return Span(pair.second, pair, median, least, greatest, low, high, len(inside))
