"""Long codes that a spreadsheet saved in scientific notation, as 4.00638E+12."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.checks.check import SeparateFactsCheck
from oddrows.checks.text.shapes import SHAPE_PRIOR
from oddrows.detectors.proposals import Claim, Contrast, Proposal
from oddrows.knowledge.spreadsheets import SPREADSHEET_DIGITS, SPREADSHEET_LONG
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Role, Type


class LongCodes(NamedTuple):
    column: str
    odds: float


class RoundedCodes(SeparateFactsCheck[LongCodes]):
    name, fact = "rounded-codes", LongCodes
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[LongCodes]:
        for field in sample.fields(Type.NUMBER):
            values = sample.ordered(field.name)
            if field.role not in (Role.CODE, Role.ID) or not np.any(
                values[-1:] >= SPREADSHEET_LONG
            ):
                continue
            values = values[values >= SPREADSHEET_LONG]
            # A counter passes through round numbers, and then its neighbours are nearly round.
            unit = _unit(values)
            nearly = np.count_nonzero((values % unit > 0) & (values % unit < np.sqrt(unit)))
            odds = float(lead(np.count_nonzero(values % 10), nearly)) / SHAPE_PRIOR
            if odds > 1:
                yield LongCodes(field.name, odds)

    def find(self, fact: LongCodes, batch: Batch) -> Iterator[Proposal]:
        name, values = fact.column, batch.numbers(fact.column)
        rows = np.flatnonzero(values >= SPREADSHEET_LONG)
        rows = rows[values[rows] % _unit(values[rows]) == 0]
        rest = ", which looks like a code whose last digits a spreadsheet rounded off"
        grounds, cause = Contrast(name, values[rows], rest), f"{name} has lost its last digits"
        yield Proposal("format", name, rows, fact.odds, cause, grounds=grounds, claim=Claim.VALUE)


def _unit(values: Floats) -> Floats:
    """The place of the last digit that a spreadsheet shows."""
    return np.asarray(10 ** (np.floor(np.log10(values)) + 1 - SPREADSHEET_DIGITS))
