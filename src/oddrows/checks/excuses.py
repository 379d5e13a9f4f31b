"""An innocent explanation that was found in one table, in a form that holds for later ones."""

from typing import NamedTuple

import numpy as np

from oddrows.checks.text.patterns import outline
from oddrows.detectors.findings import Cell
from oddrows.detectors.proposals import Claim
from oddrows.detectors.state import require, require_columns
from oddrows.runtime.arrays import LARGEST, Flags
from oddrows.tables.batch import Batch, folded
from oddrows.tables.schema import Schema, Type

#: The weights of an explanation that settles the matter, that yields only to a value a hundred
#: times past its limit, and that only tells for the cell.
SETTLING, STRONG, TELLING = LARGEST, 100.0**3, 64.0


class Answer(NamedTuple):
    """What an explanation says to a proposal."""

    holds: Flags  # for each of its rows
    because: str  # a clause that can follow "but"
    weight: float  # by which it divides the odds


class Bounds(NamedTuple):
    column: str
    low: float
    high: float

    def holds(self, batch: Batch) -> Flags:
        values = batch.numbers(self.column)
        return (values >= self.low) & (values <= self.high)


class OneOf(NamedTuple):
    column: str
    numbers: list[float]
    words: list[str]

    @classmethod
    def of(cls, column: str, value: Cell) -> "OneOf":
        if isinstance(value, float):
            return cls(column, [value], [])
        return cls(column, [], [value or ""])

    def holds(self, batch: Batch) -> Flags:
        found = np.zeros(len(batch), bool)
        if self.words:
            found |= batch.text(self.column).coded(list(map(folded, self.words))) >= 0
        if self.numbers and batch.holds_numbers(self.column):
            found |= np.isin(batch.numbers(self.column), self.numbers)
        return found


class Excuse(NamedTuple):
    """It answers one claim against a column, in the rows that meet all of its conditions."""

    column: str
    claim: str  # the name of one
    bounds: list[Bounds]
    levels: list[OneOf]
    because: str
    weight: float = SETTLING
    cause: str | None = None  # if it answers only one
    outlines: list[str] = []  # noqa: RUF012 (if there are any, the cell must have one)

    def answer(self, batch: Batch) -> Answer:
        holds = np.ones(len(batch), bool)
        for bounds in self.bounds:
            holds &= bounds.holds(batch)
        for levels in self.levels:
            holds &= levels.holds(batch)
        if self.outlines:
            text, wanted = batch.text(self.column), set(self.outlines)
            holds &= np.array([outline(one) in wanted for one in text.words], bool)[text.codes]
        return Answer(holds, self.because, self.weight)

    def validate(self, schema: Schema) -> None:
        require(self.claim in Claim.__members__, "claim")
        require(self.weight >= 1, "weight")
        require_columns(schema, (one.column for one in self.bounds), Type.NUMBER, Type.TIME)
        require_columns(schema, (one.column for one in self.levels))
