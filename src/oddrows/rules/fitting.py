"""Turn a proposed formula into an equation that most rows keep to rounding, if there is one."""

from collections.abc import Iterator

import numpy as np

from oddrows.detectors.findings import decimals_in
from oddrows.rules.counts import lead
from oddrows.rules.equations import ROUNDING, Equation, Operand
from oddrows.rules.evaluation import Evaluator
from oddrows.rules.formulas import Formula
from oddrows.rules.learned import GLANCED_ROWS
from oddrows.rules.rule import Support, outcomes_of, support_in
from oddrows.runtime.arrays import Floats
from oddrows.tables.batch import Batch

_RATES = -1.0, 1.0, -0.01, 0.01


def fitted(formula: Formula, batch: Batch) -> Equation | None:
    """The formula counts the batch's `values`. A product may need a discount, a tax or a fee."""
    weights = dict(zip([formula.target, *formula.operands], [-1, *formula.weights], strict=True))
    names = list(batch.places)
    results = sorted(
        (at for at, own in weights.items() if abs(own) == 1),
        # A total needs fewer minus signs than a part does.
        key=lambda at: (sum(one * weights[at] > 0 for one in weights.values()), -at),
    )
    first, *others = (_solved_for(weights, at, names, formula.is_product) for at in results)
    if not formula.is_product:
        return _tried(first, batch)
    # The longer rule comes first, as a small fee might pass for rounding.
    for bare in [first, *others] if _is_pair(first) else [first]:
        for longer in _adjusted(bare, batch):
            if found := _tried(longer, batch):
                return found
    if not (found := _tried(first, batch)):
        return None
    rivals = filter(None, (_tried(one, batch) for one in others))
    return min([found, *rivals], key=lambda one: _looseness(one, batch))


def completed(equation: Equation, batch: Batch) -> Equation:
    """A sum with the further parts that few rows have, such as a toll."""
    while not equation.is_product:
        outcomes = outcomes_of(equation.rule(), batch)
        missed = batch.take(np.flatnonzero(outcomes == 0)[:GLANCED_ROWS])
        lacking = missed.numbers(equation.columns[0]) - _results(equation, missed)
        fits = [_agreeing(missed, sign * lacking, 1e-6, equation) for sign in (1, -1)]
        side, place = np.unravel_index(np.argmax(fits), np.shape(fits))
        if not fits[side][place]:
            break
        name, sign = list(batch.places)[place], -1 if side else 1
        part = Operand(name, sign, _decimals(batch.numbers(name)))
        longer = equation._replace(operands=[*equation.operands, part])
        after = outcomes_of(longer.rule(), batch)
        if lead(np.sum(after > outcomes), np.sum((outcomes == 1) & (after != 1))) <= 1:
            break
        equation = longer
    return equation


def with_column_for_constant(equation: Equation, batch: Batch) -> Equation | None:
    """What seems a constant may be a column's usual value, as postage is until it changes."""
    if not equation.has_constant:
        return None
    sign = 1 if equation.is_product or equation.constant > 0 else -1
    counts = _agreeing(batch, np.full(len(batch), sign * equation.constant), 0.01, equation)
    if 2 * counts.max() <= len(batch):
        return None
    operands = [one._replace(slack=0.0) for one in equation.operands]
    operands.append(Operand(list(batch.places)[counts.argmax()], sign))
    longer = _tried(Equation(operands, equation.is_product, float(equation.is_product)), batch)
    is_as_good = longer and _support(longer, batch).rows >= _support(equation, batch).rows
    return longer if is_as_good else None


def _solved_for(weights: dict[int, int], at: int, names: list[str], is_product: bool) -> Equation:
    """With no constant and no slack."""
    places = [at, *sorted(weights.keys() - {at})]
    operands = [Operand(names[place], -weights[place] * weights[at]) for place in places]
    return Equation(operands, is_product, float(is_product))


def _is_pair(equation: Equation) -> bool:
    return [one.weight for one in equation.operands] == [-1, 1]


def _results(equation: Equation, batch: Batch) -> Floats:
    return Evaluator(batch).numbers(equation.formula).values


def _agreeing(batch: Batch, wanted: Floats, share: float, equation: Equation) -> np.ndarray:
    """For each column that the equation lacks, the rows in which it is this near what is wanted."""
    with np.errstate(all="ignore"):
        counts = np.count_nonzero(np.abs(batch.values / wanted[:, None] - 1) < share, axis=0)
    counts[[batch.places[name] for name in equation.columns]] = 0
    return np.asarray(counts)


def _adjusted(bare: Equation, batch: Batch) -> Iterator[Equation]:
    """With a column that accounts for most of what a product leaves, in the rows that it misses."""
    result, product = batch.numbers(bare.columns[0]), _results(bare, batch)
    with np.errstate(all="ignore"):
        excess = result / product - 1
    rows = np.flatnonzero(np.abs(excess) > 1e-3)[:GLANCED_ROWS]
    missed, wanted = batch.take(rows), []
    # A rate is a fraction. To add 1 to a large count changes too little to be told from rounding.
    if 2 * np.count_nonzero(np.abs(excess[rows]) <= 1) > len(rows):
        wanted += [(excess[rows] / rate, Operand("", 1, rate=rate)) for rate in _RATES]
    if not _is_pair(bare):  # one factor and a term make a plain sum
        lacking = result[rows] - product[rows]
        wanted += [(sign * lacking, Operand("", sign, is_term=True)) for sign in (1, -1)]
    for values, operand in wanted:
        counts = _agreeing(missed, values, 0.1, bare)
        if 2 * counts.max() > len(rows):
            extra = operand._replace(column=list(batch.places)[counts.argmax()])
            yield bare._replace(operands=[*bare.operands, extra])


def _tried(bare: Equation, batch: Batch) -> Equation | None:
    """With the roundest constant and the least slack under which it holds, if it does."""
    tiers, constants = _tiers(bare, batch), _constants(bare, batch)
    if not (found := _with_constant(bare._replace(operands=tiers.pop()), constants, batch)):
        return None
    # To take a whole factor as rounded allows so much that it is the last resort.
    if bare.is_product:
        found = _with_constant(bare._replace(operands=tiers.pop()), constants, batch) or found
    loose, support = found
    # A copy of a column may differ for good reasons, as two addresses do.
    if _is_pair(bare) and loose.constant == bare.constant:
        return None
    # Rounding is allowed if it accounts for more rows than lie just beyond it. Errors have no edge.
    beyond = support_in(outcomes_of(loose.rule(), batch)).rows - support.rows
    tighter = (loose._replace(operands=operands) for operands in tiers)
    return next(
        (one for one in tighter if support.rows - _support(one, batch).rows <= beyond + 1), loose
    )


def _with_constant(
    equation: Equation, constants: list[float], batch: Batch
) -> tuple[Equation, Support] | None:
    options = (equation._replace(constant=one) for one in constants)
    best, support = max(
        ((one, _support(one, batch)) for one in options), key=lambda pair: pair[1].rows
    )
    return (best, support) if lead(support.rows, support.breaches) > 1 else None


def _support(equation: Equation, batch: Batch) -> Support:
    return support_in(outcomes_of(equation.rule(), batch, ROUNDING))


def _looseness(equation: Equation, batch: Batch) -> tuple[bool, float]:
    """The column that was computed from the others is the only one that rounding has moved."""
    result, *others = equation.operands
    sizes = np.abs(batch.numbers(result.column))
    return any(one.slack for one in others), result.slack / np.median(sizes[sizes > 0])


def _decimals(values: Floats) -> int:
    return decimals_in(values) if len(values := values[np.abs(values) > 0]) else 0


def _tiers(bare: Equation, batch: Batch) -> list[list[Operand]]:
    """The operands with more and more of them taken as rounded. A product's result always is."""
    exact = [one._replace(decimals=_decimals(batch.numbers(one.column))) for one in bare.operands]
    loose = [
        one if one.rate or one.is_term else one._replace(slack=0.5 * 10.0**-one.decimals)
        for one in exact
    ]
    # Whole numbers may be counts, which are exact.
    mixed = [own if own.decimals else one for one, own in zip(exact, loose, strict=True)]
    inexact = [[loose[0], *exact[1:]], [loose[0], *mixed[1:]], loose]
    return inexact if bare.is_product else [exact, *inexact]


def _constants(bare: Equation, batch: Batch) -> list[float]:
    """None, and then what the larger rows suggest, to more and more digits."""
    values, results = batch.numbers(bare.columns[0]), _results(bare, batch)
    with np.errstate(all="ignore"):
        found = values / results if bare.is_product else values - results
    found = found[np.argsort(np.abs(results))]
    found = found[np.isfinite(found)]
    middle = float(np.median(found[len(found) // 2 :])) if len(found) else bare.constant
    rounded = (float(f"{middle:.{digits}g}") for digits in (1, 2, 3, 4, 6))
    return list(dict.fromkeys([bare.constant, *rounded]))
