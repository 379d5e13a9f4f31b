"""Learn the equations that a table obeys, and tell them from those that it only resembles."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from oddrows.rules.blame import Suspects, are_common, usual_values
from oddrows.rules.conditions import condition_for
from oddrows.rules.counts import lead
from oddrows.rules.equations import ROUNDING, Equation, have_factors
from oddrows.rules.evaluation import Evaluator
from oddrows.rules.fitting import completed, fitted, with_column_for_constant
from oddrows.rules.formulas import ROWS, propose
from oddrows.rules.learned import MOST_RULES, MOST_TRIED, SHARED_WEIGHT, Learned
from oddrows.rules.rule import Rule, evaluator_of, outcomes_of, support_in, tree_of
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Role

_MOST_COLUMNS = 1000


def learn_equations(sample: Sample) -> list[Learned[Suspects]]:
    roles = {name: sample.schema[name].role for name in sample.quantities[:_MOST_COLUMNS]}
    names = [name for name, role in roles.items() if role not in (Role.ID, Role.CONSTANT)]
    if (varying := len(names)) < 2:
        return []
    names += [name for name, role in roles.items() if role == Role.CONSTANT]
    rows = np.column_stack([sample.batch.numbers(name)[: 2 * ROWS] for name in names])
    formulas = propose(rows[:, :varying])
    batch = Batch({name: place for place, name in enumerate(names)}, rows.clip(-1e100, 1e100))
    equations, found = list[Equation](), list[Learned[Suspects]]()
    tried: set[tuple[frozenset[str], bool]] = set()
    for formula in formulas:
        if len(tried) == MOST_TRIED or len(found) == MOST_RULES:
            break
        own = frozenset(names[at] for at in (formula.target, *formula.operands)), formula.is_product
        if own in tried or _follows(*own, equations):
            continue
        tried.add(own)
        if not (plain := fitted(formula, batch)):
            continue
        for equation in filter(None, [with_column_for_constant(plain, batch), plain]):
            equation = completed(equation, batch)
            if _follows(frozenset(equation.columns), formula.is_product, equations):
                break
            if fact := _judged(sample, equation):
                equations.append(equation)
                found.append(fact)
                break
    return found


def _follows(columns: frozenset[str], is_product: bool, known: list[Equation]) -> bool:
    """A longer rule among columns that a shorter one of its sort ties together adds nothing."""
    return any(
        columns.issuperset(one.columns)
        and (one.is_product == is_product or len(columns) == len(one.operands))
        for one in known
    )


def _judged(sample: Sample, equation: Equation) -> Learned[Suspects] | None:
    batch = sample.batch
    rule = equation.rule(condition_for(sample, equation))
    outcomes = outcomes_of(rule, batch)
    support, is_exact = support_in(outcomes), outcomes_of(rule, batch, ROUNDING) == 1
    # Many near misses show an estimate, whose tail is no error.
    near = support.rows - np.count_nonzero(is_exact)
    if near > max(0.005 * support.of, support.breaches / 2, 1):
        return None
    varying = (name for name in equation.columns if sample.schema[name].role != Role.CONSTANT)
    if not all(_is_needed(rule, batch, name, is_exact, outcomes == 0) for name in varying):
        return None
    breaches = batch.take(np.flatnonzero(outcomes == 0))
    suspects = Suspects([usual_values(sample, one) for one in equation.operands], [], [], [])
    for factor in _shared_factors(rule, breaches) if equation.is_product else []:
        _sort_factor(factor, equation, breaches, suspects)
    is_meant = have_factors(rule, breaches, suspects.second_rates + suspects.discounts)
    shared = max(int(is_meant.sum()), _sharing_an_offset(rule, breaches))
    doubt = 1 + (SHARED_WEIGHT - 1) * shared / max(support.breaches, 1)
    # Cells that are all alike keep many equations, as zeros do.
    first, *others = map(batch.numbers, equation.columns)
    differ = np.any([own != first for own in others], axis=0)
    telling = float(np.count_nonzero(differ & (outcomes == 1)) / support.rows)
    fact = Learned(replace(rule, support=support), suspects, telling, doubt)
    return fact if fact.lead > 1 else None


def _is_needed(rule: Rule, batch: Batch, name: str, keeps: Flags, breaks: Flags) -> bool:
    """A rule that would hold with an operand taken from another row says nothing of it."""
    values = batch.numbers(name)
    others = {one: batch.numbers(one) for one in tree_of(rule).columns} | {name: values.copy()}
    others[name][keeps] = np.roll(values[keeps], 1)
    mixed = Batch({}, batch.values, others)
    hanging = np.count_nonzero(keeps & (evaluator_of(rule, mixed).truth(tree_of(rule)) == 0))
    return bool(lead(hanging, np.count_nonzero(breaks & (values != 0))) > 1)


def _sides(rule: Rule, batch: Batch) -> list[Floats]:
    return [Evaluator(batch).numbers(side).values for side in tree_of(rule).operands]


def _sharing_an_offset(rule: Rule, breaches: Batch) -> int:
    """As the rows do that have a flat fee."""
    result, formula = _sides(rule, breaches)
    with np.errstate(all="ignore"):
        offsets = (result - formula).round(2)
    most = int(np.unique(offsets, return_counts=True)[1].max(initial=0))
    return most if are_common(most) else 0


def _shared_factors(rule: Rule, breaches: Batch) -> Iterator[float]:
    """The factors by which several results are off."""
    with np.errstate(all="ignore"):
        factors = np.divide(*_sides(rule, breaches))
    factors = factors[(factors >= 0) & (factors < 10)]
    rounded, counts = np.unique(factors.round(2), return_counts=True)
    for one in rounded[_are_shared(counts, breaches)]:
        factor = float(f"{np.median(factors[factors.round(2) == one]):.4g}")
        if _are_shared(int(have_factors(rule, breaches, [factor]).sum()), breaches):
            yield factor


def _are_shared(counts: Ints | int, breaches: Batch) -> Flags:
    """Among many errors, a few agree by chance."""
    return are_common(counts) & (20 * counts >= len(breaches))


def _sort_factor(factor: float, equation: Equation, breaches: Batch, suspects: Suspects) -> None:
    """A power of ten is a slip, and a total that grew is likelier one than a concession."""
    is_power_of_ten = f"{factor:.1e}".startswith("1.0")
    if not is_power_of_ten and equation.constant != 1:
        suspects.second_rates.append(factor)
    elif not is_power_of_ten and factor < 1:
        suspects.discounts.append(factor)
    elif _is_in_the_result(equation, breaches, factor):
        suspects.slips.append(factor)


def _is_in_the_result(equation: Equation, breaches: Batch, factor: float) -> bool:
    """Wrong quantities would err both ways, or else all be one default."""
    has, has_inverse = (
        have_factors(equation.rule(), breaches, [one]) for one in (factor, 1 / factor)
    )
    operands = (breaches.numbers(name)[has] for name in equation.columns[1:])
    commonest = max(np.unique(own, return_counts=True)[1].max() for own in operands)
    return bool(5 * has_inverse.sum() <= has.sum() and commonest <= 0.8 * has.sum())
