"""A breach of a sum, a product or a ratio that holds to rounding in nearly all rows."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from oddrows.detectors.auto.check import LIKELY, NOTED, FactsCheck
from oddrows.detectors.auto.equations import Equation, Operand
from oddrows.detectors.auto.formulas import Formula, propose
from oddrows.detectors.auto.levels import Levels
from oddrows.detectors.auto.sample import Sample
from oddrows.detectors.findings import Action, Hits, decimals_in, shown
from oddrows.detectors.state import State, require
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Role, Schema

_MOST_COLUMNS, _TRIED_ROWS, _FEWEST_ROWS, _MOST_TRIED, _MOST_RULES = 1000, 800, 20, 300, 50
_LEAST_SUPPORT, _FLAGGING_SUPPORT = 0.95, 0.975
# A breach is this many times what rounding allows.
_BREACH = 4.0
_MOST_LEVELS, _LEVEL_LEAD = 60, 1.4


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
    rows: int  # that obey it, in the sample
    of: int


class Rule(FactsCheck[Law]):
    name, fact = "rule", Law

    @classmethod
    def learn(cls, sample: Sample) -> list[Law]:
        names = [
            name
            for name in sample.quantities[:_MOST_COLUMNS]
            if sample.schema[name].role not in (Role.ID, Role.CONSTANT)
        ]
        if len(names) < 2 or len(sample) < _FEWEST_ROWS:
            return []
        rows = np.column_stack([sample.batch.numbers(name)[:_TRIED_ROWS] for name in names])
        laws: dict[frozenset[int], Law | None] = {}
        for formula in propose(rows):
            places = frozenset([formula.target, *formula.operands])
            known = [own for own, law in laws.items() if law]
            if len(laws) == _MOST_TRIED or len(known) == _MOST_RULES:
                break
            # A longer rule among columns that shorter ones tie together only follows from them.
            if places not in laws and not any(own <= places for own in known):
                equation = _tried(_upright(formula), names, rows)
                laws[places] = equation and _law(sample, equation)
        return [law for law in laws.values() if law]

    def score(self, batch: Batch) -> Iterator[Hits]:
        misses = [_misses(law, batch) for law in self.facts]
        done: dict[str, Flags] = {}
        for law, own in zip(self.facts, misses, strict=True):
            if len(rows := np.flatnonzero(own > _BREACH)):
                # Each other rule over an operand speaks for it or against it.
                votes = np.zeros((len(law.habits), len(rows)), int)
                for other, theirs in zip(self.facts, misses, strict=True):
                    names = [one.column for one in other.equation.operands] * (other is not law)
                    has = np.array([one.column in names for one in law.equation.operands])
                    votes += np.outer(has, 1 * (theirs[rows] <= 1) - (theirs[rows] > _BREACH))
                for hits in self._hits(law, batch, rows, votes):
                    seen = done.setdefault(str(hits.column), np.zeros(len(batch), bool))
                    yield hits.only(~seen[hits.rows])
                    seen[hits.rows] = True

    def find(self, fact: Law, batch: Batch) -> Iterator[Hits]:
        return Rule([fact]).score(batch)

    def explain(self, hits: Hits, number: int) -> str:
        law, values, implied = hits.grounds
        here = "that is" if hits.column == law.column else f"{hits.column} would be"
        value, expected = shown(values[number]), shown(implied[number])
        return f"{hits.column} is {value}, but {_stated(law)}; here {here} {expected}"

    def rules(self) -> list[str]:
        return list(map(_stated, self.facts))

    def vouches(self) -> list[str]:
        return [one.column for law in self.facts for one in law.equation.operands]

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        for law in check.facts:
            operands = law.equation.operands
            require(len(operands) == len(law.habits) > 1 and law.of > 0, "operands")
            require(all(one.column in schema and one.weight for one in operands), "operands")
            require(all(len(one.levels) == len(one.counts) for one in law.habits), "levels")
        return check

    def _hits(self, law: Law, batch: Batch, rows: Ints, votes: Ints) -> Iterator[Hits]:
        values = law.equation.values(batch)[:, rows]
        blamed, is_sure, implied = _blame(law, values, votes)
        is_firm = law.rows >= _FLAGGING_SUPPORT * law.of or law.of - law.rows == 1
        for place in np.unique(blamed).tolist():
            name = law.equation.operands[place].column
            for sure in (True, False):
                own = (blamed == place) & ((is_sure & is_firm) == sure)
                action, grounds = (
                    Action.REPLACE if sure else Action.REVIEW,
                    (law, values[place, own], implied[place, own]),
                )
                cause = f"{name} breaks the rule that {law.equation}"
                yield Hits(
                    self.name,
                    name,
                    rows[own],
                    LIKELY if is_firm else NOTED,
                    cause,
                    grounds[2],
                    action,
                    grounds,
                )


def _stated(law: Law) -> str:
    where = ""
    if excuse := law.excuse:
        where = (
            f" whose {excuse.column} is {shown(None if excuse.is_blank else excuse.usual.cell(0))}"
        )
    return f"{law.equation} in {law.rows:,} of {law.of:,} rows{where}"


def _misses(law: Law, batch: Batch) -> Floats:
    misses = law.equation.misses(law.equation.values(batch))
    if excuse := law.excuse:
        codes = excuse.usual.coded(batch, excuse.column)
        misses[codes != (-2 if excuse.is_blank else 0)] = np.nan
    return misses


def _blame(law: Law, values: Floats, votes: Ints) -> tuple[Ints, Flags, Floats]:
    """For each breach: the operand to blame, whether that is sure, and every operand's repair."""
    implied, guilt, is_exact = (
        np.empty(values.shape),
        np.zeros(values.shape),
        np.empty(values.shape, bool),
    )
    for place, (operand, habits) in enumerate(zip(law.equation.operands, law.habits, strict=True)):
        result, slack = law.equation.solved(values, place)
        result, own = np.nan_to_num(result).clip(-1e200, 1e200), values[place].clip(-1e200, 1e200)
        implied[place] = result.round(operand.decimals) + 0.0
        unit = 10.0**-operand.decimals
        is_exact[place] = (slack < unit) & (operand.decimals < 10)
        could_be = (
            (np.abs(implied[place] - result) <= slack + 1e-9)
            & (habits.low <= result)
            & (result <= habits.high)
        )
        is_strange = (
            (own < habits.low)
            | (own > habits.high)
            | (np.abs(own.round(operand.decimals) - own) > 1e-6 * np.abs(own))
        )
        is_cleared = habits.is_vouched | (votes[place] > 0) | (~could_be & (place > 0))
        # A value of few levels is not to be traded for a rarer one.
        is_cleared |= (place > 0) & (
            _rows_with(habits, own) > _LEVEL_LEAD * _rows_with(habits, implied[place])
        )
        guilt[place] = np.where(is_cleared, 0, 1 + (votes[place] < 0) + 2 * (is_strange & could_be))
    blamed, rows = guilt.argmax(axis=0), np.arange(values.shape[1])
    is_alone = (guilt == guilt.max(axis=0)).sum(axis=0) == 1
    return blamed, is_alone & is_exact[blamed, rows], implied


def _rows_with(habits: Habits, values: Floats) -> Floats:
    counts = dict(zip(habits.levels, habits.counts, strict=True))
    return np.array([counts.get(one, 0) for one in values.tolist()], float)


def _upright(formula: Formula) -> Formula:
    """The same with the result that needs no minus, if there is one: a total, not a part."""
    weights = dict(zip([formula.target, *formula.operands], [-1, *formula.weights], strict=True))
    choices = [
        (sum(w * own > 0 for w in weights.values()), -at)
        for at, own in weights.items()
        if abs(own) == 1
    ]
    target = -min(choices)[1]
    operands = sorted(weights.keys() - {target})
    return Formula(
        target, operands, [-weights[at] * weights[target] for at in operands], formula.is_product
    )


def _tried(formula: Formula, names: list[str], rows: Floats) -> Equation | None:
    """With the least slack and the roundest constant under which it holds, if it does."""
    places, is_product = [formula.target, *formula.operands], formula.is_product
    values = rows[:, places].T
    values = values[:, ~np.isnan(values).any(axis=0)]
    if values.shape[1] < _FEWEST_ROWS:
        return None
    parts = zip(places, [-1, *formula.weights], map(decimals_in, values), strict=True)
    exact = [Operand(names[at], weight, decimals, 0.0) for at, weight, decimals in parts]
    loose = [one._replace(slack=0.5 * 10.0**-one.decimals) for one in exact]
    # Whole numbers may be counts, which are exact.
    mixed = [
        loose[0],
        *(own if own.decimals else one for one, own in zip(exact[1:], loose[1:], strict=True)),
    ]
    for constant in _constants(Equation(exact, is_product, float(is_product)), values):
        # A copy of a column may differ for good reasons, as two addresses do.
        if len(places) == 2 and formula.weights == [1] and constant == is_product:
            return None
        tiers = [exact, [loose[0], *exact[1:]], mixed, loose][is_product:]
        equations = [Equation(operands, is_product, constant) for operands in tiers]
        missed = [np.mean(one.misses(values) > 1) for one in equations]
        # Where plain rounding accounts for most of the misses, it is to be allowed.
        fewest = missed[-1 - is_product]
        for equation, share in zip(equations, missed, strict=True):
            if share <= min(1 - _LEAST_SUPPORT, 2 * fewest + 1 / values.shape[1]):
                return equation if _needs_every_operand(equation, values) else None
    return None


def _constants(bare: Equation, values: Floats) -> list[float]:
    with np.errstate(all="ignore"):
        result = bare.solved(values, 0)[0]
        found = (values[0] / result if bare.is_product else values[0] - result)[
            np.argsort(np.abs(values[0]))[values.shape[1] // 2 :]
        ]
    found = found[np.isfinite(found)]
    middle = float(np.median(found)) if len(found) else bare.constant
    return list(
        dict.fromkeys(
            [bare.constant, *(float(f"{middle:.{digits}g}") for digits in (1, 2, 3, 4, 6))]
        )
    )


def _needs_every_operand(equation: Equation, values: Floats) -> bool:
    """A rule that would hold with an operand taken from another row says nothing of it."""
    for place in range(len(values)):
        mixed = values.copy()
        mixed[place] = np.roll(values[place], 1)
        if np.mean(equation.misses(mixed) > _BREACH) < 0.1:
            return False
    return True


def _law(sample: Sample, equation: Equation) -> Law | None:
    habits = [_habits(sample, one.column) for one in equation.operands]
    law = Law(equation.operands[0].column, equation, habits, None, 0, 0)
    misses = _misses(law, sample.batch)
    if excuse := _excuse(sample, equation, np.flatnonzero(misses > _BREACH)):
        misses = _misses(law := law._replace(excuse=excuse), sample.batch)
    rows, near, of = (
        int((misses <= 1).sum()),
        int((misses <= _BREACH).sum()),
        int((misses >= 0).sum()),
    )
    # Many near misses show an estimate, whose tail is no error.
    if rows < max(_LEAST_SUPPORT * of, _FEWEST_ROWS) or near - rows > max(
        0.005 * of, (of - near) / 2, 1
    ):
        return None
    return law._replace(rows=near, of=of)


def _excuse(sample: Sample, equation: Equation, breaches: Ints) -> Excuse | None:
    own = {one.column for one in equation.operands}
    for name in sample.labelling if len(breaches) >= 3 else []:
        levels, codes = sample.levels(name)
        usual = int(np.bincount(codes + 2).argmax()) - 2
        if (
            name not in own
            and np.mean(codes != usual) < 0.1
            and np.mean(codes[breaches] != usual) > 0.6
        ):
            return Excuse(
                name,
                Levels.of_cells([levels.cell(usual)])[0] if usual >= 0 else Levels([], []),
                usual < 0,
            )
    return None


def _habits(sample: Sample, name: str) -> Habits:
    values = sample.ordered(name).clip(-1e200, 1e200)
    low, high = values[[len(values) // 500, -1 - len(values) // 500]].tolist()
    levels, counts = np.unique(values, return_counts=True)
    size = len(levels) * (len(levels) <= min(_MOST_LEVELS, len(values) / 10))
    margin = high - low
    return Habits(
        low / 2 if low >= 0 else low - margin,
        high + margin,
        levels[:size].tolist(),
        counts[:size].tolist(),
        name in sample.vouched,
    )
