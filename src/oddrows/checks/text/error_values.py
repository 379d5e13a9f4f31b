"""What a spreadsheet or a script left in a column of text when it failed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.checks.check import SURE, SeparateFactsCheck
from oddrows.checks.text.shapes import matches
from oddrows.detectors.findings import Action, shown
from oddrows.detectors.proposals import Basis, Proposal
from oddrows.knowledge.error_values import ERROR_VALUE
from oddrows.rules.sample import Sample
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Type


class TextColumn(NamedTuple):
    column: str


class ErrorValues(SeparateFactsCheck[TextColumn]):
    name, fact = "error-values", TextColumn
    column_types = (Type.TEXT,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[TextColumn]:
        return (TextColumn(one.name) for one in sample.fields(Type.TEXT))

    def find(self, fact: TextColumn, batch: Batch) -> Iterator[Proposal]:
        name, text = fact.column, batch.text(fact.column)
        if (is_error := matches(text.distinct, ERROR_VALUE)).any():
            rows, cause = np.flatnonzero(is_error[text.codes]), f"{name} holds an error value"
            grounds = (text.distinct.take(text.codes[rows]).to_pylist(),)
            yield Proposal(
                "format", name, rows, SURE, cause, None, Action.BLANK, grounds, basis=Basis.NO_VALUE
            )

    def explain(self, hits: Proposal, number: int) -> str:
        value = shown(hits.grounds[0][number])
        return f"{hits.column} is {value}, which a failed formula or script leaves behind"
