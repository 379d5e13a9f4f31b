"""What a spreadsheet, a script or a database left in a cell when it had no value."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oddrows.checks.check import CERTAIN, SeparateFactsCheck
from oddrows.checks.text.patterns import matches, texts_at
from oddrows.detectors.findings import Action
from oddrows.detectors.proposals import Basis, Claim, Contrast, Proposal
from oddrows.knowledge.error_values import ERROR_SIGNS, ERROR_VALUE, ZERO_DATE
from oddrows.rules.sample import Sample
from oddrows.tables.arrow import joined_bytes
from oddrows.tables.batch import Batch


class ReadColumn(NamedTuple):
    column: str


class ErrorValues(SeparateFactsCheck[ReadColumn]):
    name, fact = "error-values", ReadColumn

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[ReadColumn]:
        names = (one.name for one in sample.schema if one.is_read)
        return (ReadColumn(name) for name in names if not _holds_tags(sample, name))

    def find(self, fact: ReadColumn, batch: Batch) -> Iterator[Proposal]:
        name = fact.column
        if (text := batch.texts.get(name)) is None:
            return
        content = joined_bytes(text.distinct)[1]
        if name not in batch.times and not any(sign in content for sign in ERROR_SIGNS):
            return
        kind, is_error = "format", matches(text.distinct, ERROR_VALUE)
        if name in batch.times:
            kind, is_error = "not-a-date", is_error | matches(text.distinct, ZERO_DATE)
        elif batch.holds_numbers(name):
            kind = "not-a-number"
        if not is_error.any():
            return
        rows = np.flatnonzero(is_error[text.codes])
        rest = ", which a program leaves behind when it has no value"
        cause, grounds = f"{name} holds an error value", Contrast(name, texts_at(text, rows), rest)
        found = Proposal(kind, name, rows, CERTAIN, cause, grounds=grounds, claim=Claim.FACT)
        # Among words, #### or #error may be a mask or a tag.
        is_plain = (~matches(text.distinct, r"#[^!?]*$") | batch.holds_numbers(name))[
            text.codes[rows]
        ]
        yield replace(found, action=Action.BLANK, basis=Basis.NO_VALUE).only(is_plain)
        yield found.only(~is_plain)


def _holds_tags(sample: Sample, name: str) -> bool:
    """Among channels, tags or kinds of error, a value that starts with # is one more of them."""
    if sample.batch.holds_numbers(name):
        return False
    text = sample.batch.text(name)
    counts = text.counts() * ~text.is_blank
    tags = counts[matches(text.distinct, "^#")]
    return bool(np.count_nonzero(tags) > 1 and 2 * tags.sum() > counts.sum())
