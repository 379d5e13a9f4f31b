"""A breach of a sum, a product or a ratio that holds to rounding in nearly all rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from oddrows.checks.check import LIKELY, NOTED, FactsCheck
from oddrows.detectors.findings import Action, shown
from oddrows.detectors.proposals import Basis, Claim, Proposal, Testimony
from oddrows.detectors.state import State, require, require_columns
from oddrows.rules.blame import blame
from oddrows.rules.equations import BREACH
from oddrows.rules.laws import Law, have_factors, learn_laws
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type

_FLAGGING_SUPPORT = 0.975


class Equations(FactsCheck[Law]):
    name, fact = "rule", Law
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> list[Law]:
        return learn_laws(sample)

    def propose(self, batch: Batch) -> Iterator[Proposal]:
        misses = [law.misses(batch) for law in self.facts]
        found: list[Proposal] = []
        for law, own in zip(self.facts, misses, strict=True):
            if len(rows := np.flatnonzero(own > BREACH)):
                found += self._hits(law, batch, rows, self._votes(law, misses, rows))
        # A cell gets one finding, from a rule that can repair it if there is one.
        told = {one.column: np.zeros(len(batch), bool) for one in found}
        for hits in sorted(found, key=lambda one: one.action != Action.REPLACE):
            yield hits.only(~told[hits.column][hits.rows])
            told[hits.column][hits.rows] = True

    def testimony(self, batch: Batch) -> Iterator[Testimony]:
        for law in self.facts:
            columns, misses = law.equation.columns, law.misses(batch)
            yield Testimony(columns, columns, misses <= 1, misses > BREACH)

    def explain(self, hits: Proposal, number: int) -> str:
        law, values, repairs = hits.grounds
        here = "that is" if hits.column == law.column else f"{hits.column} would be"
        value, expected = shown(values[number]), shown(repairs[number])
        return f"{hits.column} is {value}, but {law}; here {here} {expected}"

    def learned(self) -> list[str]:
        return list(map(str, self.facts))

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        for law in check.facts:
            operands = law.equation.operands
            require(len(operands) == len(law.habits) > 1 and law.of > 0, "operands")
            require_columns(schema, law.equation.columns, Type.NUMBER)
            require(all(0 < abs(one.weight) <= 2 for one in operands), "weights")
            require(all(0 <= one.decimals <= 10 and one.slack >= 0 for one in operands), "slack")
            require(all(len(one.levels) == len(one.counts) for one in law.habits), "levels")
            if law.excuse:
                require_columns(schema, [law.excuse.column])
        return check

    def _votes(self, law: Law, misses: list[Floats], rows: Ints) -> Ints:
        """Each other rule over an operand speaks for it or against it."""
        votes = np.zeros((len(law.habits), len(rows)), int)
        for other, theirs in zip(self.facts, misses, strict=True):
            if other is not law:
                has = np.isin(law.equation.columns, other.equation.columns)
                votes += np.outer(has, 1 * (theirs[rows] <= 1) - (theirs[rows] > BREACH))
        return votes

    def _hits(self, law: Law, batch: Batch, rows: Ints, votes: Ints) -> Iterator[Proposal]:
        values = law.equation.values(batch)[:, rows]
        blamed, is_sure, repairs = blame(law, values, votes)
        is_firm = law.rows >= _FLAGGING_SUPPORT * law.of or law.of - law.rows == 1
        may_be_meant = have_factors(law.equation, values, law.second_factors)
        is_sure &= ~may_be_meant
        # Beside one rate a second is no surprise, but a discount should have its column.
        is_wrong = is_firm & ~(may_be_meant & (law.equation.constant != 1))
        verdicts = [
            (LIKELY, Action.REPLACE, is_wrong & is_sure),
            (LIKELY, Action.REVIEW, is_wrong & ~is_sure),
            (NOTED, Action.REVIEW, ~is_wrong),
        ]
        for place in np.unique(blamed).tolist():
            name, grounds = law.equation.columns[place], (law, values[place], repairs)
            cause = f"{name} breaks the rule that {law.equation}"
            for score, action, own in verdicts:
                hits = Proposal(self.name, name, rows, score, cause, repairs, action, grounds)
                yield replace(
                    hits,
                    basis=Basis.RULE,
                    claim=Claim.RULE,
                    relies_on=tuple(law.equation.columns),
                    rule=str(law),
                ).only(own & (blamed == place))
