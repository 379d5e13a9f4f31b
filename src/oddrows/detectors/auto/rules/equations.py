"""A sum, a product or a ratio of columns, and whether it holds to rounding."""

from typing import NamedTuple

import numpy as np

from oddrows.runtime.arrays import Floats
from oddrows.tables.batch import Batch

#: A breach is this many times what rounding allows.
BREACH = 4.0
# Single precision leaves this much, as a share of a value.
_PRECISION = 4e-7


class Operand(NamedTuple):
    column: str
    weight: int  # its sign in a sum, or its power in a product
    decimals: int
    slack: float  # how far rounding may have moved it
    rate: float = 0.0  # if not 0, its factor is 1 + rate x value, as a discount's is
    is_term: bool = False  # whether it is added to a product, as postage is. It then comes last.


class Equation(NamedTuple):
    """The first operand is the result, and has the weight -1."""

    operands: list[Operand]
    is_product: bool
    constant: float  # a factor, or a term

    @property
    def columns(self) -> list[str]:
        return [one.column for one in self.operands]

    def values(self, batch: Batch) -> Floats:
        """A row for each operand."""
        return np.array([batch.numbers(name) for name in self.columns])

    def solved(self, values: Floats, place: int) -> tuple[Floats, Floats]:
        """What the others make of one operand, and how far rounding may leave it from that."""
        with np.errstate(all="ignore"):
            if not self.is_product:
                result, slack = self._as_sum(values, place)
            elif self.operands[-1].is_term:
                result, slack = self._with_term(values, place)
            else:
                result, slack = self._as_product(values, place)
        return result, slack + self.operands[place].slack * (1 + 1e-6)

    def misses(self, values: Floats) -> Floats:
        """How far off each row is, as a multiple of what rounding allows. NaN with a blank."""
        result, slack = self.solved(values, 0)
        with np.errstate(all="ignore"):
            misses = np.abs(values[0] - result) / (slack + 1e-300)
        return np.where(np.isfinite(result), misses, np.nan)

    def __str__(self) -> str:
        first, *others = self.operands
        terms = []
        for one in sorted(others, key=lambda one: (one.is_term, one.weight < 0)):
            plain, inverse = ("x", "/") if self.is_product and not one.is_term else ("+", "-")
            terms.append((inverse if one.weight < 0 else plain, _written(one)))
        if self.is_product and (self.constant != 1 or terms[0][0] == "/"):
            terms.insert(0, ("x", f"{self.constant:.6g}"))
        elif not self.is_product and (self.constant or terms[0][0] == "-"):
            terms.insert(0, ("+", f"{self.constant:.12g}"))
        rest = "".join(f" {sign} {name}" for sign, name in terms[1:])
        return f"{first.column} is {terms[0][1]}{rest}"

    def _others(self, values: Floats, place: int) -> list[tuple[Operand, Floats]]:
        return [(one, values[at]) for at, one in enumerate(self.operands) if at != place]

    def _as_sum(self, values: Floats, place: int) -> tuple[Floats, Floats]:
        total, slack = np.full(values.shape[1], self.constant), np.zeros(values.shape[1])
        for one, numbers in self._others(values, place):
            total += one.weight * numbers
            # Numbers with few decimals are no singles, and leave only the error of doubles.
            slack += one.slack + np.abs(numbers) * _PRECISION * (1 if one.decimals > 4 else 1e-6)
        return total / -self.operands[place].weight, slack

    def _as_product(self, values: Floats, place: int) -> tuple[Floats, Floats]:
        own, size = self.operands[place], values.shape[1]
        result, share = np.full(size, self.constant), np.full(size, _PRECISION)
        for one, numbers in self._others(values, place):
            factors = 1 + one.rate * numbers if one.rate else numbers
            result *= factors**one.weight
            if one.slack:
                share += abs(one.weight) * one.slack / (np.abs(factors) - one.slack).clip(0)
        result = result ** (-1 / own.weight)
        slack = np.nan_to_num(np.abs(result) * share, nan=np.inf)
        return ((result - 1) / own.rate, slack / abs(own.rate)) if own.rate else (result, slack)

    def _with_term(self, values: Floats, place: int) -> tuple[Floats, Floats]:
        *factors, term = self.operands
        bare, added = self._replace(operands=factors), term.weight * values[-1]
        if 0 < place < len(factors):
            return bare._as_product(np.vstack([values[0] - added, values[1:-1]]), place)
        result, slack = bare._as_product(values[:-1], 0)
        slack += _PRECISION * np.abs(added)
        if place == 0:
            return result + added, slack
        return (values[0] - result) / term.weight, slack + factors[0].slack


def _written(operand: Operand) -> str:
    if operand.rate:
        scale = "" if abs(operand.rate) == 1 else " / 100"
        sign = "-" if operand.rate < 0 else "+"
        return f"(1 {sign} {operand.column}{scale})"
    return f"{operand.column} squared" if abs(operand.weight) == 2 else operand.column
