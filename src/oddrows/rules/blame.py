"""Which cell broke an equation, and whether it has just one repair."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from oddrows.rules.counts import lead
from oddrows.rules.equations import ROUNDING, Operand, have_factors
from oddrows.rules.expressions import solved_for
from oddrows.rules.rule import Rule, evaluator_of, tree_of
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.tables.batch import Batch


class UsualValues(NamedTuple):
    """What an operand's column could hold."""

    column: str
    decimals: int
    low: float
    high: float
    levels: list[float]  # the common ones
    counts: list[int]
    is_decided: bool  # by a key

    def rows_with(self, values: Floats) -> Floats:
        counts = dict(zip(self.levels, self.counts, strict=True))
        return np.array([counts.get(one, 0) for one in values.tolist()], float)


class Suspects(NamedTuple):
    """An equation's operands, the result first, and the factors by which many results are off."""

    operands: list[UsualValues]
    second_rates: list[float]  # beside one rate, a second is no surprise
    discounts: list[float]  # these may be meant, but should have their column
    slips: list[float]


class _Suspect(NamedTuple):
    """One operand, in the rows that break a rule."""

    repairs: Floats
    is_exact: Flags  # whether rounding leaves just the one repair
    guilt: Ints  # 0 where it is cleared
    odds: Floats  # these part the equally guilty, and single out no repair

    @classmethod
    def of(cls, rule: Rule, suspects: Suspects, breaches: Batch, place: int, votes: Ints) -> Self:
        """`votes` are the other rules over it that hold, less those that are broken."""
        usual = suspects.operands[place]
        result, slack = _solved(rule, breaches, usual.column)
        result, own = np.nan_to_num(result).clip(-1e200, 1e200), breaches.numbers(usual.column)
        own, unit = own.clip(-1e200, 1e200), 10.0**-usual.decimals
        repairs = result.round(usual.decimals) + 0.0
        moved = np.abs(repairs - result)
        # At half a cent, programs differ in how they round.
        is_exact = (slack < unit) & (moved < 0.499 * unit) & (usual.decimals < 10)
        could_be = (moved <= slack + 1e-9) & (usual.low <= result) & (result <= usual.high)
        is_strange = (own < usual.low) | (own > usual.high)
        is_strange |= np.abs(own.round(usual.decimals) - own) > 1e-6 * np.abs(own)
        rows, theirs = usual.rows_with(own), usual.rows_with(repairs)
        is_cleared = (votes > 0) | (usual.is_decided & (rows > 0))
        odds = np.zeros(len(own))
        if place > 0:
            is_likely = lead(rows, theirs) > 1
            is_cleared |= ~could_be | (is_likely & have_factors(rule, breaches, suspects.slips))
            # A wrong total would seldom leave a round quantity.
            is_product = tree_of(rule).operands[1].operation in "*/"
            odds = np.where(is_product & (slack < unit / 20) & ~is_likely & (theirs > 0), 0.5, 0)
        guilt = np.where(is_cleared, 0, 1 + (votes < 0) + 2 * (is_strange & could_be))
        return cls(repairs, is_exact, guilt, np.where(is_cleared, 0, odds))


def blame(
    rule: Rule, suspects: Suspects, breaches: Batch, votes: Ints
) -> tuple[Ints, Flags, Floats]:
    """For each breach: the operand to blame, whether it has just one repair, and that repair."""
    each = [_Suspect.of(rule, suspects, breaches, place, own) for place, own in enumerate(votes)]
    repairs, is_exact, guilt, odds = map(np.array, zip(*each, strict=True))
    blamed, rows = (guilt + odds).argmax(axis=0), np.arange(len(breaches))
    is_alone = (guilt == guilt.max(axis=0)).sum(axis=0) == 1
    return blamed, is_alone & is_exact[blamed, rows], repairs[blamed, rows]


def usual_values(sample: Sample, operand: Operand) -> UsualValues:
    values = sample.ordered(name := operand.column).clip(-1e200, 1e200)
    low, high = values[[len(values) // 500, -1 - len(values) // 500]].tolist()
    levels, counts = np.unique(values, return_counts=True)
    is_decided = any(one.decides == name for one in sample.learned)
    has_levels = is_decided or len(levels) ** 2 <= len(values)
    is_common = are_common(counts) & has_levels
    ends = low / 2 if low >= 0 else 2 * low - high, 2 * high - low
    common = levels[is_common].tolist(), counts[is_common].tolist()
    return UsualValues(name, operand.decimals, *ends, *common, is_decided)


def are_common(counts: Ints | int) -> Flags:
    return lead(counts, 0) >= 1


def _solved(rule: Rule, batch: Batch, name: str) -> tuple[Floats, Floats]:
    """What the others make of one operand, and how far rounding may leave it from that."""
    evaluator, tree = evaluator_of(rule, batch, ROUNDING), tree_of(rule)
    rounding = dict(evaluator.rounding) or {tree.columns[0]: evaluator.tolerance}
    solved = replace(evaluator, rounding=rounding).numbers(solved_for(tree, name))
    return solved.values, np.zeros(len(batch)) + solved.error + rounding.get(name, 0.0)
