"""An equation may hold only in some rows: those with no rebate, or those under a cap."""

import math
from collections.abc import Iterator

import numpy as np

from oddrows.rules.counts import lead
from oddrows.rules.equations import Equation
from oddrows.rules.evaluation import Evaluator
from oddrows.rules.expressions import Node, applied, column, solved_for
from oddrows.rules.levels import BLANK
from oddrows.rules.rule import Rule, condition_of, evaluator_of, is_chosen, outcomes_of, tree_of
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Role

#: Each with the rows that meet it.
Conditions = Iterator[tuple[Node, Flags]]


def condition_for(sample: Sample, equation: Equation) -> Node | None:
    """The one that spares most breaches, among those that spare few other rows."""
    outcomes = outcomes_of(equation.rule(), sample.batch)
    breaks, keeps, best, most = outcomes == 0, outcomes == 1, None, 0
    if lead(np.count_nonzero(breaks), 0) <= 1 or not keeps.any():
        return None
    found = (
        *_without_extras(sample, equation),
        *_short_of_a_bend(sample.batch, equation, keeps, breaks),
    )
    for condition, is_met in found:
        spared = np.count_nonzero(breaks & ~is_met)
        if spared > most and lead(spared, np.count_nonzero(keeps & ~is_met)) > 1:
            best, most = condition, int(spared)
    return best


def are_exempt(rule: Rule, batch: Batch) -> Flags | None:
    """The rows that are past an equation's bend, or miss it by just their extra."""
    if (where := condition_of(rule)) is None:
        return None
    tree, is_exempt = tree_of(rule), ~is_chosen(rule, batch)
    for extra in (name for name in where.columns if name not in tree.columns):
        gap = applied("abs", applied("-", *tree.operands))
        is_gap = applied("=", gap, applied("abs", column(extra)))
        is_exempt &= evaluator_of(rule, batch).truth(is_gap) == 1
    return is_exempt


def _without_extras(sample: Sample, equation: Equation) -> Conditions:
    """Where another column, such as a rebate, is 0 or blank."""
    sparse = sample.schema.named(Role.MOSTLY_EMPTY)
    for name in dict.fromkeys([*sample.labelling, *sparse]):
        if name in equation.columns:
            continue
        yield applied("is null", column(name)), sample.levels(name)[1] == BLANK
        if sample.batch.holds_numbers(name) and name not in sample.schema.times:
            yield applied("=", column(name), 0), sample.batch.numbers(name) == 0


def _short_of_a_bend(batch: Batch, equation: Equation, keeps: Flags, breaks: Flags) -> Conditions:
    """Such as overtime, a cap or a least charge.

    A wrong cell is far out, or else its repair is. Past a bend, both are beyond the rule's rows.
    """
    tree = tree_of(equation.rule())
    for name in equation.columns:
        solved = Evaluator(batch).numbers(solved_for(tree, name)).values
        for side in 1, -1:
            values = side * batch.numbers(name)
            kept = np.sort(values[keeps])
            # Rounding lets a few rows keep the rule just past the bend.
            is_past = breaks & (values >= kept[-1]) & (side * solved >= kept[-1 - len(kept) // 100])
            if 2 * np.count_nonzero(is_past) > np.count_nonzero(breaks):
                limit = _roundest(float(kept[-1]), first := float(values[is_past].min()))
                sign = ("<" if side > 0 else ">") + ("=" if limit < first else "")
                is_met = values <= limit if limit < first else values < limit
                yield applied(sign, column(name), side * limit + 0.0), is_met


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits from one to the other."""
    top = math.ceil(math.log10(max(abs(low), abs(high), 1.0)))
    rounded = (round(high / 2 + low / 2, places) for places in range(-top, 10))
    return next((one for one in rounded if low <= one <= high), high)
