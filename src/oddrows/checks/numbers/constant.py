"""The exceptions in a column that is otherwise one number."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.checks.check import SeparateFactsCheck
from oddrows.detectors.findings import shown
from oddrows.detectors.proposals import Contrast, Proposal
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Type

# The usual value must lead all the others together by this much.
_USUAL_LEAD = 3.0


class Usual(NamedTuple):
    column: str
    value: float
    rows: int  # that have it, in the sample
    of: int
    odds: float


class Constant(SeparateFactsCheck[Usual]):
    """Zero is left out: a column that is mostly zero is judged by its other values."""

    name, fact, compares_sizes = "constant", Usual, True
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Usual]:
        for name in sample.quantities:
            values = sample.ordered(name)
            if not len(values) or not (usual := float(values[len(values) // 2])):
                continue
            first, last = np.searchsorted(values, usual), np.searchsorted(values, usual, "right")
            rows, others = int(last - first), np.append(values[:first], values[last:])
            if (odds := float(lead(rows, len(others))) / _USUAL_LEAD) <= 1:
                continue
            # A floor or a ceiling has all its exceptions on one side, and a column's other levels
            # repeat. Noise does neither.
            sides = sorted([first, len(values) - last])
            is_two_sided = sides[0] and lead(sides[1], sides[0]) < _USUAL_LEAD
            if is_two_sided and 2 * len(np.unique(others)) > len(others) > 2:
                yield Usual(name, usual, rows, len(values), odds)

    def find(self, fact: Usual, batch: Batch) -> Iterator[Proposal]:
        name, numbers, usual = fact.column, batch.numbers(fact.column), shown(fact.value)
        rows = np.flatnonzero((numbers < fact.value) | (numbers > fact.value))
        rest = f"; it is {usual} in {fact.rows:,} of {fact.of:,} rows"
        cause, expected = f"{name} is not its usual {usual}", np.full(len(rows), fact.value)
        grounds = Contrast(name, numbers[rows], rest)
        yield Proposal("exception", name, rows, fact.odds, cause, expected, grounds=grounds)
