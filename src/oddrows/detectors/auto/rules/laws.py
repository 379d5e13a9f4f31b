"""Learn the equations that a table obeys, and what is needed to judge a breach of one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.detectors.auto.common.levels import BLANK, Levels
from oddrows.detectors.auto.rules.equations import BREACH, Equation, Operand
from oddrows.detectors.auto.rules.fitting import FEWEST_ROWS, LEAST_SUPPORT, fitted
from oddrows.detectors.auto.rules.formulas import propose
from oddrows.detectors.auto.sample import Sample
from oddrows.detectors.findings import decimals_in, shown
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Role

_MOST_COLUMNS, _TRIED_ROWS, _MOST_TRIED, _MOST_RULES = 1000, 800, 300, 50
_MOST_LEVELS, _MOST_VOUCHED_LEVELS = 60, 5000
# A factor that so many breaches share may be a second rule, such as a reduced rate of tax.
_SECOND_SHARE, _FEWEST_SECOND, _FEWEST_SHARING, _MOST_FACTORS = 0.004, 10, 5, 5


class Habits(NamedTuple):
    """What an operand's column could hold."""

    low: float
    high: float
    levels: list[float]  # if it has few, in ascending order
    counts: list[int]
    is_vouched: bool  # by another column


class Excuse(NamedTuple):
    """The rule holds only where this column has its usual value, such as a discount of 0."""

    column: str
    usual: Levels
    is_blank: bool


class Law(NamedTuple):
    column: str
    equation: Equation
    habits: list[Habits]
    excuse: Excuse | None
    # Factors that breaches share: those that may be meant, and those that are slips of the result.
    second_factors: list[float]
    slipped_factors: list[float]
    rows: int  # that obey it, in the sample
    of: int

    def misses(self, batch: Batch) -> Floats:
        misses = self.equation.misses(self.equation.values(batch))
        if excuse := self.excuse:
            codes = excuse.usual.coded(batch, excuse.column)
            misses[codes != (BLANK if excuse.is_blank else 0)] = np.nan
        return misses

    def __str__(self) -> str:
        stated = f"{self.equation} in {self.rows:,} of {self.of:,} rows"
        if excuse := self.excuse:
            usual = None if excuse.is_blank else excuse.usual.cell(0)
            return f"{stated} whose {excuse.column} is {shown(usual)}"
        return stated


def learn_laws(sample: Sample) -> list[Law]:
    names = [
        name
        for name in sample.quantities[:_MOST_COLUMNS]
        if sample.schema[name].role not in (Role.ID, Role.CONSTANT)
    ]
    if len(names) < 2 or len(sample) < FEWEST_ROWS:
        return []
    rows = np.column_stack([sample.batch.numbers(name)[:_TRIED_ROWS] for name in names])
    laws: list[Law] = []
    tried: set[tuple[frozenset[str], bool]] = set()
    for formula in propose(rows):
        if len(tried) == _MOST_TRIED or len(laws) == _MOST_RULES:
            break
        own = frozenset(names[at] for at in (formula.target, *formula.operands)), formula.is_product
        if own not in tried and not _follows(*own, laws):
            tried.add(own)
            equation = fitted(formula, names, rows)
            if equation and not _follows(frozenset(equation.columns), formula.is_product, laws):
                law = _law(sample, equation)
                laws += [_completed(law, names, sample)] if law else []
    return laws


def with_real_zeros(sample: Sample) -> set[str]:
    """The columns whose zeros obey an equation, as a tip of 0 does in a total."""
    found = set()
    for law in learn_laws(sample):
        values, misses = law.equation.values(sample.batch), law.misses(sample.batch)
        # Zeros all round obey any sum, and a result of zero hides a product's other factors.
        is_telling = np.count_nonzero(values[:1] if law.equation.is_product else values, axis=0) > 0
        for name, own in zip(law.equation.columns, values, strict=True):
            obeys = is_telling[own == 0] & (misses[own == 0] <= BREACH)
            if 2 * obeys.sum() > len(obeys):
                found.add(name)
    return found


def have_factors(equation: Equation, values: Floats, factors: list[float]) -> Flags:
    """Whether each result is off by one of these factors."""
    found = np.zeros(values.shape[1], bool)
    for factor in factors:
        found |= equation._replace(constant=equation.constant * factor).misses(values) <= BREACH
    return found


def _follows(columns: frozenset[str], is_product: bool, laws: list[Law]) -> bool:
    """A longer rule among columns that a shorter one of its sort ties together adds nothing."""
    return any(
        columns.issuperset(one.equation.columns)
        and (one.equation.is_product == is_product or len(columns) == len(one.habits))
        for one in laws
    )


def _completed(law: Law, names: list[str], sample: Sample) -> Law:
    """The column that excuses a sum's breaches may be a part that few rows have, such as a toll."""
    equation = law.equation
    if law.excuse and (name := law.excuse.column) in names and not equation.is_product:
        for sign in 1, -1:
            part = Operand(name, sign, decimals_in(np.unique(sample.ordered(name))), 0.0)
            whole = _law(sample, equation._replace(operands=[*equation.operands, part]))
            if whole and whole.rows - law.rows > (whole.of - law.of) / 2 > 0:
                return whole
    return law


def _law(sample: Sample, equation: Equation) -> Law | None:
    law = Law(equation.columns[0], equation, [], None, [], [], 0, 0)
    misses = law.misses(sample.batch)
    if excuse := _excuse(sample, equation, np.flatnonzero(misses > BREACH)):
        misses = (law := law._replace(excuse=excuse)).misses(sample.batch)
    rows, near, of = (int(np.sum(misses <= most)) for most in (1, BREACH, np.inf))
    # Many near misses show an estimate, whose tail is no error.
    is_estimate = near - rows > max(0.005 * of, (of - near) / 2, 1)
    if is_estimate or rows < max(LEAST_SUPPORT * of, FEWEST_ROWS):
        return None
    habits = [_habits(sample, name) for name in equation.columns]
    law = law._replace(habits=habits, rows=near, of=of)
    return _with_factors(law, equation.values(sample.batch)[:, misses > BREACH])


def _shared_factors(equation: Equation, breaches: Floats) -> Iterator[tuple[float, Flags]]:
    """The factors by which several results are off, and the breaches that have each."""
    if not equation.is_product or breaches.shape[1] < _FEWEST_SHARING:
        return
    with np.errstate(all="ignore"):
        factors = breaches[0] / equation.solved(breaches, 0)[0]
    factors = factors[(factors >= 0) & (factors < 10)]
    rounded, counts = np.unique(factors.round(2), return_counts=True)
    for one in rounded[np.argsort(-counts, kind="stable")[:_MOST_FACTORS]]:
        factor = float(f"{np.median(factors[factors.round(2) == one]):.4g}")
        if (has := have_factors(equation, breaches, [factor])).sum() >= _FEWEST_SHARING:
            yield factor, has


def _with_factors(law: Law, breaches: Floats) -> Law:
    equation, second, slipped = law.equation, [], []
    for factor, has in _shared_factors(equation, breaches):
        # A power of ten is a slip, and a total that grew is likelier one than a concession.
        may_be_meant = (factor < 1 or equation.constant != 1) and f"{factor:.1e}"[:3] != "1.0"
        if may_be_meant and has.sum() >= max(_SECOND_SHARE * law.of, _FEWEST_SECOND):
            second.append(factor)
        elif factor and _is_in_the_result(equation, breaches, factor, has):
            slipped.append(factor)
    return law._replace(second_factors=second, slipped_factors=slipped)


def _is_in_the_result(equation: Equation, breaches: Floats, factor: float, has: Flags) -> bool:
    """Wrong quantities would err both ways, or else all be one default."""
    if 5 * have_factors(equation, breaches, [1 / factor]).sum() > has.sum():
        return False
    commonest = (np.unique(own, return_counts=True)[1].max() for own in breaches[1:, has])
    return bool(max(commonest) <= 0.8 * has.sum())


def _excuse(sample: Sample, equation: Equation, breaches: Ints) -> Excuse | None:
    """A column that is seldom unusual, except in the rows that break the rule."""
    for name in sample.labelling if len(breaches) >= 3 else []:
        levels, codes = sample.levels(name)
        usual = int(np.bincount(codes - BLANK).argmax()) + BLANK
        is_unusual = codes != usual
        is_telling = np.mean(is_unusual) < 0.1 and np.mean(is_unusual[breaches]) > 0.6
        if is_telling and name not in equation.columns:
            cells = [levels.cell(usual)] if usual >= 0 else []
            return Excuse(name, Levels.of_cells(cells)[0], usual < 0)
    return None


def _habits(sample: Sample, name: str) -> Habits:
    values, is_vouched = sample.ordered(name).clip(-1e200, 1e200), name in sample.vouched
    low, high = values[[len(values) // 500, -1 - len(values) // 500]].tolist()
    levels, counts = np.unique(values, return_counts=True)
    most = _MOST_VOUCHED_LEVELS if is_vouched else min(_MOST_LEVELS, len(values) / 10)
    size = len(levels) if len(levels) <= most else 0
    margin = high - low
    low = low / 2 if low >= 0 else low - margin
    return Habits(low, high + margin, levels[:size].tolist(), counts[:size].tolist(), is_vouched)
