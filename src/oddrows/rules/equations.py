"""A sum, a product or a ratio of columns as it is being fitted, and the rule that it makes."""

from typing import NamedTuple

import numpy as np

from oddrows.rules.expressions import Node, applied, column, constant
from oddrows.rules.rule import Rule, outcomes_of, rule_that, tree_of, with_tree
from oddrows.runtime.arrays import Flags
from oddrows.tables.batch import Batch

#: Plain rounding takes this share of a rule's tolerance.
ROUNDING = 1 / 4
# Numbers with more decimals may have been kept in single precision, which leaves this much.
_PLAIN_DECIMALS, _SINGLE_PRECISION = 4, 1e-6


class Operand(NamedTuple):
    column: str
    weight: int  # its sign in a sum, or its power in a product
    decimals: int = 0
    slack: float = 0.0  # how far rounding may have moved it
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

    @property
    def has_constant(self) -> bool:
        return self.constant != (1 if self.is_product else 0)

    @property
    def formula(self) -> Node:
        operands = sorted(self.operands[1:], key=lambda one: (one.is_term, one.weight < 0))
        tree = constant(self.constant)
        if not self.has_constant and operands[0].weight > 0:
            tree = _part(operands.pop(0))
        for one in operands:
            plain, inverse = "*/" if self.is_product and not one.is_term else "+-"
            tree = applied(inverse if one.weight < 0 else plain, tree, _part(one))
        return tree

    def rule(self, where: Node | None = None) -> Rule:
        result = self.operands[0].column
        slacks = {one.column: float(f"{one.slack / ROUNDING:.3g}") for one in self.operands}
        slacks = {name: slack for name, slack in slacks.items() if slack}
        is_fine = any(one.decimals > _PLAIN_DECIMALS for one in self.operands)
        return rule_that(
            applied("=", column(result), self.formula),
            where,
            tolerance=slacks if slacks.keys() - {result} else slacks.get(result, 0.0),
            precision=_SINGLE_PRECISION if is_fine else 0.0,
        )


def have_factors(rule: Rule, batch: Batch, factors: list[float]) -> Flags:
    """Whether each result is off by one of these factors."""
    (result, formula), found = tree_of(rule).operands, np.zeros(len(batch), bool)
    for factor in factors:
        scaled = with_tree(rule, applied("=", result, applied("*", factor, formula)))
        found |= outcomes_of(scaled, batch) == 1
    return found


def _part(operand: Operand) -> Node:
    own = column(operand.column)
    if operand.rate:
        share = own if abs(operand.rate) == 1 else applied("/", own, 1 / abs(operand.rate))
        return applied("-" if operand.rate < 0 else "+", 1, share)
    return own if abs(operand.weight) == 1 else applied("power", own, abs(operand.weight))
