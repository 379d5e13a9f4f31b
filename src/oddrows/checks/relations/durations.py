"""A number that is the time between two dates, such as nights or an age, and here is not."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from oddrows.checks.check import LIKELY, SeparateFactsCheck
from oddrows.checks.relations.pairs import Pair, dated
from oddrows.detectors.findings import shown
from oddrows.detectors.proposals import Claim, Proposal, Testimony
from oddrows.detectors.state import State, require, require_columns
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type
from oddrows.tables.time_spelling import DAY

_UNITS = {
    "seconds": 1.0,
    "minutes": 60.0,
    "hours": 3600.0,
    "days": float(DAY),
    "weeks": 7.0 * DAY,
    "months": 365.25 * DAY / 12,
    "years": 365.25 * DAY,
}
_MOST_DATES, _MOST_NUMBERS, _SCREENED_ROWS, _FEWEST_ROWS = 12, 200, 60, 30
# In units: how far rounding down or counting both ends may move the number, how much further a
# breach lies, and how widely the number must vary for its agreement to be no accident.
_LEEWAY, _BREACH, _LEAST_SPREAD = 1.05, 0.9, 3.0
_LEAST_SUPPORT = 0.975


class Duration(NamedTuple):
    column: str
    first: str
    second: str
    unit: str
    low: float  # the usual ends of the number less the time
    high: float
    rows: int  # that obey it, in the sample
    of: int

    def times(self, batch: Batch) -> Floats:
        pair = Pair(self.first, self.second, False, None, [])
        return pair.differences(batch) / _UNITS[self.unit]

    def misses(self, batch: Batch) -> Floats:
        """How far each row lies outside the usual ends. NaN with a blank."""
        excess = batch.numbers(self.column) - self.times(batch)
        return np.maximum(self.low - excess, excess - self.high)

    def __str__(self) -> str:
        stated = f"{self.column} is the {self.unit} from {self.first} to {self.second}"
        return f"{stated} in {self.rows:,} of {self.of:,} rows"


class Durations(SeparateFactsCheck[Duration]):
    """Either date could be the wrong cell too, so it only asks for a review."""

    name, fact = "durations", Duration
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Duration]:
        dates, names = dated(sample)[:_MOST_DATES], sample.quantities[:_MOST_NUMBERS]
        found: dict[str, Duration] = {}
        for pair in combinations(dates, 2) if names else []:
            for proposed in _proposed(sample.batch, *pair, names):
                if proposed.column not in found and (fact := _fitted(proposed, sample.batch)):
                    found[fact.column] = fact
        yield from found.values()

    def find(self, fact: Duration, batch: Batch) -> Iterator[Proposal]:
        rows = np.flatnonzero(fact.misses(batch) > _BREACH)
        expected = (fact.times(batch)[rows] + (fact.low + fact.high) / 2).round()
        grounds = fact, batch.numbers(fact.column)[rows]
        cause = f"{fact.column} is not the {fact.unit} from {fact.first} to {fact.second}"
        yield Proposal(
            "rule",
            fact.column,
            rows,
            LIKELY,
            cause,
            expected,
            grounds=grounds,
            claim=Claim.RULE,
            relies_on=(fact.first, fact.second),
            rule=str(fact),
        )

    def explain(self, hits: Proposal, number: int) -> str:
        (fact, values), expected = hits.grounds, shown(hits.expected_of(number))
        return f"{fact.column} is {shown(values[number])}, but {fact}; here that is {expected}"

    def testimony(self, batch: Batch) -> Iterator[Testimony]:
        for fact in self.facts:
            columns, misses = [fact.column, fact.first, fact.second], fact.misses(batch)
            yield Testimony(columns, [], misses <= 0, misses > _BREACH)

    def learned(self) -> list[str]:
        return list(map(str, self.facts))

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        for one in check.facts:
            require_columns(schema, (one.first, one.second), Type.TIME)
            require(one.unit in _UNITS, "unit")
        return check


def _proposed(batch: Batch, first: str, second: str, names: list[str]) -> Iterator[Duration]:
    """Those that most of a few rows obey."""
    spans = batch.numbers(second) - batch.numbers(first)
    rows = np.flatnonzero(~np.isnan(spans))[:_SCREENED_ROWS]
    if len(rows) < _FEWEST_ROWS:
        return
    if np.median(spans := spans[rows]) < 0:
        first, second, spans = second, first, -spans
    values = np.array([batch.numbers(name)[rows] for name in names])
    known = np.count_nonzero(~np.isnan(values), axis=1)
    for unit, seconds in _UNITS.items():
        near = np.count_nonzero(np.abs(values - spans / seconds) <= _LEEWAY, axis=1)
        for place in np.flatnonzero(near > 0.8 * known).tolist():
            yield Duration(names[place], first, second, unit, 0.0, 0.0, 0, 0)


def _fitted(fact: Duration, batch: Batch) -> Duration | None:
    times = fact.times(batch)
    excess = batch.numbers(fact.column) - times
    times, excess = times[~np.isnan(excess)], excess[~np.isnan(excess)]
    near = excess[np.abs(excess) <= _LEEWAY]
    if len(near) < _FEWEST_ROWS or np.ptp(np.quantile(times, [0.1, 0.9])) < _LEAST_SPREAD:
        return None
    low, high = np.quantile(near, [0.01, 0.99], method="nearest").tolist()
    fact = fact._replace(low=low, high=high, of=len(excess))
    rows = int(np.count_nonzero(fact.misses(batch) <= _BREACH))
    return fact._replace(rows=rows) if rows >= min(_LEAST_SUPPORT * fact.of, fact.of - 1) else None
