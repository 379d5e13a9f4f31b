"""The exceptions in a column that is otherwise one number."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.checks.check import LIKELY, NOTED, SeparateFactsCheck
from oddrows.detectors.findings import shown
from oddrows.detectors.proposals import Proposal
from oddrows.rules.sample import Sample
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Type

_LEAST_SHARE, _CLEAR_SHARE, _FEWEST_EXCEPTIONS = 0.6, 0.8, 3
# Exceptions that seldom repeat are noise. Those that do are the column's other levels.
_LEAST_DISTINCT = 0.6


class Usual(NamedTuple):
    column: str
    value: float
    rows: int  # that have it, in the sample
    of: int
    is_sure: bool


class Constant(SeparateFactsCheck[Usual]):
    """Zero is left out: a column that is mostly zero is judged by its other values."""

    name, fact, compares_sizes = "constant", Usual, True
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Usual]:
        for name in sample.quantities:
            values = sample.ordered(name)
            if len(values) < 10 or not (usual := float(values[len(values) // 2])):
                continue
            first, last = np.searchsorted(values, usual), np.searchsorted(values, usual, "right")
            rows, others = int(last - first), np.append(values[:first], values[last:])
            # A floor or a ceiling has all its exceptions on one side.
            is_two_sided = min(first, len(values) - last) >= max(len(others) / 8, 1)
            if (
                rows < _LEAST_SHARE * len(values)
                or len(others) < _FEWEST_EXCEPTIONS
                or not is_two_sided
            ):
                continue
            is_noise = len(np.unique(others)) >= _LEAST_DISTINCT * len(others)
            if is_noise or rows >= _CLEAR_SHARE * len(values):
                yield Usual(
                    name, usual, rows, len(values), is_noise and rows >= _CLEAR_SHARE * len(values)
                )

    def find(self, fact: Usual, batch: Batch) -> Iterator[Proposal]:
        numbers = batch.numbers(fact.column)
        rows = np.flatnonzero((numbers < fact.value) | (numbers > fact.value))
        cause = f"{fact.column} is not its usual {shown(fact.value)}"
        expected, grounds = np.broadcast_to(fact.value, len(rows)), (fact, numbers[rows])
        score = LIKELY if fact.is_sure else NOTED
        yield Proposal(
            "exception",
            fact.column,
            rows,
            score,
            cause,
            expected,
            grounds=grounds,
        )

    def explain(self, hits: Proposal, number: int) -> str:
        fact, values = hits.grounds
        return (
            f"{fact.column} is {shown(values[number])}; it is {shown(fact.value)} in "
            f"{fact.rows:,} of {fact.of:,} rows"
        )
