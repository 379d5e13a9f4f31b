"""Turn a proposed formula into an equation that holds to rounding, if there is one."""

from collections.abc import Iterator

import numpy as np

from oddrows.detectors.auto.rules.equations import BREACH, Equation, Operand
from oddrows.detectors.auto.rules.formulas import Formula
from oddrows.detectors.findings import decimals_in
from oddrows.runtime.arrays import Floats

FEWEST_ROWS, LEAST_SUPPORT = 20, 0.95
_RATES, _GLANCED_ROWS, _MOST_ADJUSTING = (-1.0, 1.0, -0.01, 0.01), 12, 3


def fitted(formula: Formula, names: list[str], rows: Floats) -> Equation | None:
    """A product may need one more column: a discount, a rate of tax or a fee."""
    formula = _solved_for(formula, _total(formula))
    bare, places = _bare(formula, names)
    if not formula.is_product:
        return _tried(bare, rows[:, places].T)
    # The longer rule comes first, as a small fee might pass for rounding.
    found = _adjusted(bare, places, names, rows) or _tried(bare, rows[:, places].T)
    # The column that was computed from the others is the only one that rounding has moved.
    for one, at in zip(found.operands[1:] if found else [], places[1:], strict=False):
        if one.slack and abs(one.weight) == 1:
            bare, own = _bare(_solved_for(formula, at), names)
            other = _tried(bare, rows[:, own].T)
            if other and not any(each.slack for each in other.operands[1:]):
                return other
    return found


def _bare(formula: Formula, names: list[str]) -> tuple[Equation, list[int]]:
    """With no constant and no slack, and with the places of its columns."""
    weights = _weights(formula)
    operands = [Operand(names[at], weight, 0, 0.0) for at, weight in weights.items()]
    return Equation(operands, formula.is_product, float(formula.is_product)), list(weights)


def _adjusted(bare: Equation, places: list[int], names: list[str], rows: Floats) -> Equation | None:
    # Of two columns that go together, either may be the result.
    for own in [places, places[::-1]] if _is_pair(bare) else [places]:
        pairs = zip(bare.operands, own, strict=True)
        operands = [one._replace(column=names[at]) for one, at in pairs]
        for at, extra in _adjustments(bare, own, names, rows):
            if found := _tried(bare._replace(operands=[*operands, extra]), rows[:, [*own, at]].T):
                return found
    return None


def _is_pair(equation: Equation) -> bool:
    return [one.weight for one in equation.operands] == [-1, 1]


def _weights(formula: Formula) -> dict[int, int]:
    return dict(zip([formula.target, *formula.operands], [-1, *formula.weights], strict=True))


def _total(formula: Formula) -> int:
    """The column that needs the fewest minus signs: a total, not a part."""
    weights = _weights(formula)
    return min(
        (at for at, own in weights.items() if abs(own) == 1),
        key=lambda at: (sum(one * weights[at] > 0 for one in weights.values()), -at),
    )


def _solved_for(formula: Formula, target: int) -> Formula:
    weights = _weights(formula)
    operands = sorted(weights.keys() - {target})
    signs = [-weights[at] * weights[target] for at in operands]
    return Formula(target, operands, signs, formula.is_product)


def _adjustments(
    bare: Equation, places: list[int], names: list[str], rows: Floats
) -> Iterator[tuple[int, Operand]]:
    """The columns that account for most of what a product leaves, in the rows that it misses."""
    signs = () if _is_pair(bare) else (1, -1)  # one factor and a term make a plain sum
    result, product = rows[:, places[0]], bare.solved(rows[:, places].T, 0)[0]
    with np.errstate(all="ignore"):
        missed = np.flatnonzero(np.abs(result / product - 1) > 1e-3)[:_GLANCED_ROWS]
        result, product = result[missed], product[missed]
        wanted = [((result / product - 1) / rate, Operand("", 1, 0, 0.0, rate)) for rate in _RATES]
        wanted += [
            (sign * (result - product), Operand("", sign, 0, 0.0, is_term=True)) for sign in signs
        ]
        fits = [(np.abs(rows[missed] / one[:, None] - 1) < 0.1).sum(axis=0) for one, _ in wanted]
    for own, (_, operand) in zip(fits, wanted, strict=True):
        for at in np.flatnonzero(own > 0.7 * len(missed))[:_MOST_ADJUSTING].tolist():
            if at not in places:
                yield at, operand._replace(column=names[at])


def _tried(bare: Equation, values: Floats) -> Equation | None:
    """With the least slack and the roundest constant under which it holds, if it does."""
    values = values[:, ~np.isnan(values).any(axis=0)]
    if values.shape[1] < FEWEST_ROWS:
        return None
    tiers = _tiers(bare, values)
    for constant in _constants(bare, values):
        equations = [Equation(operands, bare.is_product, constant) for operands in tiers]
        # No tighter tier can hold where the loosest does not, and most formulas end here.
        if np.mean(equations[-1].misses(values) > 1) > 1 - LEAST_SUPPORT:
            continue
        # A copy of a column may differ for good reasons, as two addresses do.
        if _is_pair(bare) and constant == bare.constant:
            return None
        missed = [np.mean(one.misses(values) > 1) for one in equations]
        # Where plain rounding accounts for most of the misses, it is to be allowed.
        most = 2 * missed[-1 - bare.is_product] + 1 / values.shape[1]
        for equation, share in zip(equations, missed, strict=True):
            if share <= min(1 - LEAST_SUPPORT, most):
                return equation if _needs_every_operand(equation, values) else None
    return None


def _tiers(bare: Equation, values: Floats) -> list[list[Operand]]:
    """The operands with more and more of them taken as rounded. A product's result always is."""
    decimals = map(decimals_in, values)
    exact = [one._replace(decimals=own) for one, own in zip(bare.operands, decimals, strict=True)]
    loose = [
        one if one.rate or one.is_term else one._replace(slack=0.5 * 10.0**-one.decimals)
        for one in exact
    ]
    # Whole numbers may be counts, which are exact.
    mixed = [own if own.decimals else one for one, own in zip(exact, loose, strict=True)]
    inexact = [[loose[0], *exact[1:]], [loose[0], *mixed[1:]], loose]
    return inexact if bare.is_product else [exact, *inexact]


def _constants(bare: Equation, values: Floats) -> list[float]:
    """None, and then what the larger rows suggest, to more and more digits."""
    values = values[:, np.argsort(np.abs(values[0]))[values.shape[1] // 2 :]]
    with np.errstate(all="ignore"):
        result = bare.solved(values, 0)[0]
        found = values[0] / result if bare.is_product else values[0] - result
        found = found[np.isfinite(found)]
        middle = float(np.median(found)) if len(found) else bare.constant
    rounded = (float(f"{middle:.{digits}g}") for digits in (1, 2, 3, 4, 6))
    return list(dict.fromkeys([bare.constant, *rounded]))


def _needs_every_operand(equation: Equation, values: Floats) -> bool:
    """A rule that would hold with an operand taken from another row says nothing of it."""
    for place in range(len(values)):
        mixed = values.copy()
        mixed[place] = np.roll(values[place], 1)
        if np.mean(equation.misses(mixed) > BREACH) < 0.1:
            return False
    return True
