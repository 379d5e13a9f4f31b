"""A rare shape in a column of codes, addresses or numbers with units, and garbled text anywhere."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Self

import numpy as np
import pyarrow as pa

from oddrows.checks.check import LIKELY, NOTED, Review, SeparateFactsCheck
from oddrows.checks.text.garbled import GARBLED, ungarbled
from oddrows.checks.text.shapes import REDUCTIONS, Shapes, learn_shapes, matches
from oddrows.detectors.findings import Action, shown
from oddrows.detectors.proposals import Basis, Proposal
from oddrows.detectors.state import State, require
from oddrows.rules.sample import Sample
from oddrows.tables.batch import Batch, Text
from oddrows.tables.schema import Role, Schema, Type
from oddrows.tables.store import Store
from oddrows.tables.survey import is_clipped

_COUNTER = re.compile(r"(.*\D|)([1-9]\d*)")
_MOST_SKIPPED = 100


class Format(SeparateFactsCheck[Shapes]):
    name, fact = "format", Shapes
    column_types = (Type.TEXT,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Shapes]:
        return (learn_shapes(sample, one.name) for one in sample.fields(Type.TEXT))

    def find(self, fact: Shapes, batch: Batch) -> Iterator[Proposal]:
        name, text = fact.column, batch.text(fact.column)
        if repairs := _repairs(text):
            yield from self._garbled(fact, text, repairs)
        if fact.reduction:
            is_odd = fact.are_odd(text.distinct)
            is_odd[list(repairs)] = False
            rows = np.flatnonzero(is_odd[text.codes])
            grounds = fact, text.distinct.take(text.codes[rows]).to_pylist()
            yield Proposal(
                self.name, name, rows, LIKELY, f"{name} has another form", grounds=grounds
            )

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        """An id that counts gains a digit in time, and then its neighbours have too."""
        hits, counted_on = own, dict[str | None, set[str]]()
        for fact in (one for one in self.facts if table.schema[one.column].role == Role.ID):
            theirs = (one for one in hits if one.column == fact.column and one.grounds[0])
            counted_on[fact.column] = _counted_on(
                fact, {v for one in theirs for v in one.grounds[1]}
            )
        return Review(
            self,
            [
                one.only(np.array([value not in spared for value in one.grounds[1]]))
                if (spared := counted_on.get(one.column))
                else one
                for one in hits
            ],
        )

    def explain(self, hits: Proposal, number: int) -> str:
        fact, values = hits.grounds
        start = f"{hits.column} is {shown(values[number])}"
        if fact is None:
            return f"{start}, which was read in the wrong encoding at some time"
        return f"{start}; {fact.rows:,} of {fact.of:,} rows look like {shown(fact.example)}"

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        require(all(one.reduction in ("", *REDUCTIONS) for one in check.facts), "reduction")
        return check

    def _garbled(
        self, fact: Shapes, text: Text, repairs: dict[int, str | None]
    ) -> Iterator[Proposal]:
        score = NOTED if fact.is_often_garbled else LIKELY
        cause = f"{fact.column} has garbled characters"
        rows = np.flatnonzero(np.isin(text.codes, list(repairs)))
        expected = [repairs[code] for code in text.codes[rows].tolist()]
        grounds = None, text.distinct.take(text.codes[rows]).to_pylist()
        is_sure = np.array([one is not None for one in expected], bool)
        for action, own in (Action.REPLACE, is_sure), (Action.REVIEW, ~is_sure):
            hits = Proposal(self.name, fact.column, rows, score, cause, expected, action, grounds)
            yield replace(hits, basis=Basis.DECODING).only(own)


def _counted_on(fact: Shapes, odd: set[str]) -> set[str]:
    """Those that are odd only by a longer last number, which is close to another such."""
    found = sorted((one[1], int(one[2]), one[0]) for one in map(_COUNTER.fullmatch, odd) if one)
    if not found or not (usual := re.search(r"9+$", re.sub(r"\d", "9", fact.example))):
        return set()
    width, close = len(usual[0]), set()
    for (start, number, text), (next_start, next_number, next_text) in pairwise(found):
        if start == next_start and next_number - number <= _MOST_SKIPPED:
            close |= {text, next_text}
    longer = [
        (text, text[: len(start) + width])
        for start, number, text in found
        if number >= 10**width and (text in close or number <= 10**width + _MOST_SKIPPED)
    ]
    is_odd = fact.are_odd(pa.array([short for _, short in longer], pa.string()))
    return {text for (text, _), wrong in zip(longer, is_odd, strict=True) if not wrong}


def _repairs(text: Text) -> dict[int, str | None]:
    """For the code of each garbled value, what was meant, if that is known in full."""
    codes, repairs = np.flatnonzero(matches(text.distinct, GARBLED)), {}
    for code, value in zip(codes.tolist(), text.distinct.take(codes).to_pylist(), strict=True):
        if (mended := ungarbled(value)) != value:
            repairs[code] = None if is_clipped(value) else mended
    return repairs
