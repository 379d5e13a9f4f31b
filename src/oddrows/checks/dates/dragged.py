"""A year that was dragged down a spreadsheet's column, and counted up where it should repeat."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from oddrows.checks.check import FactsCheck, Review
from oddrows.checks.text.shapes import SHAPE_PRIOR
from oddrows.detectors.findings import Action
from oddrows.detectors.proposals import Claim, Contrast, Proposal
from oddrows.knowledge.spreadsheets import YEARS
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Ints
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Type
from oddrows.tables.store import Store


class Years(NamedTuple):
    column: str


class DraggedYears(FactsCheck[Years]):
    """A column's last years come once each and with no gap, right after one that is common."""

    name, fact = "dragged-years", Years
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Years]:
        for field in sample.fields(Type.NUMBER):
            values = sample.ordered(field.name)
            is_recent = len(values) and YEARS.start <= values[len(values) // 2] < YEARS.stop
            if is_recent and not sample.has_fractions(field.name):
                yield Years(field.name)

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        return Review(self, [one for fact in self.facts for one in _dragged(table, fact.column)])


def _dragged(table: Store, name: str) -> Iterator[Proposal]:
    counts = sum(table.map(None, partial(_counts, name)), Counter[float]())
    last = start = max(counts, default=0.0)
    while counts[start] == 1 and start - 1 in counts:
        start -= 1
    odds = float(min(lead(last - start, 0), lead(counts[start], 1) / SHAPE_PRIOR))
    if odds <= 1:
        return
    rows = np.concatenate(table.map(None, partial(_later, name, start, last)))
    years, expected = table.take(rows).numbers(name), np.full(len(rows), start)
    rest = f", which looks like {start:.0f} dragged down: each year up to {last:.0f} comes once"
    grounds, cause = Contrast(name, years, rest), f"{name} counts up from a dragged year"
    yield Proposal(
        "extreme", name, rows, odds, cause, expected, Action.REPLACE, grounds, Claim.FACT
    )


def _counts(name: str, batch: Batch, _: int) -> Counter[float]:
    values = batch.numbers(name)
    years, counts = np.unique(
        values[(values >= YEARS.start) & (values < YEARS.stop + len(YEARS))], return_counts=True
    )
    return Counter(dict(zip(years.tolist(), counts.tolist(), strict=True)))


def _later(name: str, start: float, last: float, batch: Batch, first: int) -> Ints:
    return first + np.flatnonzero((batch.numbers(name) > start) & (batch.numbers(name) <= last))
