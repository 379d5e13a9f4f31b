"""A rare shape in a column of codes, addresses or numbers with units."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Self

import numpy as np

from oddrows.checks.check import Review, SeparateFactsCheck
from oddrows.checks.text.patterns import outline, texts_at
from oddrows.checks.text.shapes import REDUCTIONS, SHAPE_PRIOR, Shapes, learn_shapes
from oddrows.detectors.findings import shown
from oddrows.detectors.proposals import Claim, Contrast, Proposal
from oddrows.detectors.state import State, require
from oddrows.rules.sample import Sample
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type
from oddrows.tables.store import Store

_NUMBER = re.compile(r"\d+")
_MOST_SKIPPED = 100  # by a counter, from one value to the next


class Format(SeparateFactsCheck[Shapes]):
    name, fact = "format", Shapes
    column_types = (Type.TEXT,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Shapes | None]:
        return (learn_shapes(sample, one.name) for one in sample.fields(Type.TEXT))

    def find(self, fact: Shapes, batch: Batch) -> Iterator[Proposal]:
        name, text = fact.column, batch.text(fact.column)
        if not (is_odd := fact.are_odd(text.distinct)).any():
            return
        rows = np.flatnonzero(is_odd[text.codes])
        odds = fact.exceptions.leads(text, rows) / SHAPE_PRIOR
        rest = f"; {fact.rows:,} of {fact.of:,} rows look like {shown(fact.example)}"
        grounds, cause = Contrast(name, texts_at(text, rows), rest), f"{name} has another form"
        proposal = Proposal(self.name, name, rows, odds, cause, grounds=grounds, claim=Claim.FORM)
        yield proposal.only(proposal.is_likely)

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        """A number that counts gains a digit in time, and then its neighbours have too."""
        kept = []
        for fact in self.facts:
            theirs = [one for one in own if one.column == fact.column]
            spared = _counted_on(fact, {text for one in theirs for text in _texts(one)})
            for one in theirs:
                kept.append(one.only(np.array([text not in spared for text in _texts(one)])))
        return Review(self, kept)

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        require(all(one.reduction in REDUCTIONS for one in check.facts), "reduction")
        require(all(one.exceptions.is_valid for one in check.facts), "exceptions")
        return check


def _texts(proposal: Proposal) -> list[str]:
    assert isinstance(proposal.grounds, Contrast)
    return list(map(str, proposal.grounds.values))


def _counted_on(fact: Shapes, odd: set[str]) -> set[str]:
    """Those that are odd only by the length of a number, to which the column has counted."""
    widths = list(map(len, _NUMBER.findall(fact.example)))
    counters, spared = [], set()
    for text in (one for one in odd if outline(one) == outline(fact.example)):
        pairs = zip(_NUMBER.finditer(text), widths, strict=False)
        resized = [(found, width) for found, width in pairs if len(found[0]) != width]
        if len(resized) != 1:
            continue
        found, width = resized[0]
        is_longer = len(found[0]) > width
        if (is_longer and found[0].startswith("0")) or (fact.is_padded and not is_longer):
            continue
        number, turn = float(found[0]), float("1" + "0" * (width if is_longer else width - 1))
        counters.append((text[: found.start()], number, text))
        if abs(number - turn) <= _MOST_SKIPPED:
            spared.add(text)
    for (start, number, text), (next_start, next_number, next_text) in pairwise(sorted(counters)):
        if start == next_start and next_number - number <= _MOST_SKIPPED:
            spared |= {text, next_text}
    return spared
