"""What a spreadsheet, a script or a database left in a cell when it had no value."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.checks.check import CERTAIN, SeparateFactsCheck
from oddrows.checks.text.patterns import matches, texts_at
from oddrows.detectors.findings import Action
from oddrows.detectors.proposals import Basis, Claim, Contrast, Proposal
from oddrows.knowledge.error_values import ERROR_VALUE, ZERO_DATE
from oddrows.rules.sample import Sample
from oddrows.tables.batch import Batch


class ReadColumn(NamedTuple):
    column: str


class ErrorValues(SeparateFactsCheck[ReadColumn]):
    name, fact = "error-values", ReadColumn

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[ReadColumn]:
        return (ReadColumn(one.name) for one in sample.schema if one.is_read)

    def find(self, fact: ReadColumn, batch: Batch) -> Iterator[Proposal]:
        name = fact.column
        if (text := batch.texts.get(name)) is None:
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
        yield Proposal(
            kind,
            name,
            rows,
            CERTAIN,
            f"{name} holds an error value",
            action=Action.BLANK,
            grounds=Contrast(name, texts_at(text, rows), rest),
            claim=Claim.FACT,
            basis=Basis.NO_VALUE,
        )
