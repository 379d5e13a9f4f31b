"""A sum, a product or a ratio of columns, and whether it holds to rounding."""

from typing import Any, NamedTuple

import numpy as np

from oddrows.runtime.arrays import Floats
from oddrows.tables.batch import Batch

# Single precision leaves this much, as a share of a value.
_PRECISION = 4e-7


class Operand(NamedTuple):
    column: str
    weight: int  # its sign in a sum, or its power in a product
    decimals: int
    slack: float  # how far rounding may have moved it


class Equation(NamedTuple):
    """The first operand is the result, and has the weight -1."""

    operands: list[Operand]
    is_product: bool
    constant: float  # a factor, or a term

    def values(self, batch: Batch) -> Floats:
        """A row for each operand."""
        return np.array([batch.numbers(one.column) for one in self.operands])

    def solved(self, values: Floats, place: int) -> tuple[Floats, Floats]:
        """What the others make of one operand, and how far rounding may leave it from that."""
        result: Any
        slack: Any
        own = self.operands[place]
        others = [(one, values[at]) for at, one in enumerate(self.operands) if at != place]
        with np.errstate(all="ignore"):
            if self.is_product:
                result = np.full(values.shape[1], self.constant)
                share = np.full(values.shape[1], _PRECISION)
                for one, numbers in others:
                    result *= numbers**one.weight
                    if one.slack:
                        share += abs(one.weight) * one.slack / (np.abs(numbers) - one.slack).clip(0)
                result = result ** (-1 / own.weight)
                slack = np.nan_to_num(np.abs(result) * share, nan=np.inf)
            else:
                result = (
                    self.constant + sum(one.weight * numbers for one, numbers in others)
                ) / -own.weight
                slack = sum(
                    one.slack + np.abs(numbers) * _PRECISION * (one.decimals > 4 or 1e-6)
                    for one, numbers in others
                )
        return result, slack + own.slack * (1 + 1e-6)

    def misses(self, values: Floats) -> Floats:
        """How far off each row is, as a multiple of what rounding allows. NaN with a blank."""
        result, slack = self.solved(values, 0)
        with np.errstate(all="ignore"):
            return np.where(
                np.isfinite(result), np.abs(values[0] - result) / (slack + 1e-300), np.nan
            )

    def __str__(self) -> str:
        first, *others = self.operands
        signs = ("x", "/") if self.is_product else ("+", "-")
        terms = [
            (signs[one.weight < 0], one.column + " squared" * (abs(one.weight) == 2))
            for one in sorted(others, key=lambda one: one.weight < 0)
        ]
        if self.is_product and (self.constant != 1 or terms[0][0] == "/"):
            terms.insert(0, ("x", f"{self.constant:.6g}"))
        elif not self.is_product and (self.constant or terms[0][0] == "-"):
            terms.insert(0, ("+", f"{self.constant:.12g}"))
        return f"{first.column} is {terms[0][1]}" + "".join(
            f" {sign} {name}" for sign, name in terms[1:]
        )
