"""A breach of a sum, a product or a ratio that holds to rounding in nearly all rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from oddrows.checks.check import LIKELY, NOTED, FactsCheck
from oddrows.rules.blame import blame
from oddrows.rules.equations import BREACH
from oddrows.rules.laws import Law, have_factors, learn_laws
from oddrows.rules.sample import Sample, settled
from oddrows.detectors.findings import Action, Basis, Proposal, Testimony, among, shown
from oddrows.detectors.state import State, require, require_columns
from oddrows.runtime.arrays import Floats, Ints, distinct
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type
from oddrows.tables.store import Store

_FLAGGING_SUPPORT = 0.975
_EARLIER_CHECKS = "placeholder", "conflict", "not-a-number", "constant"


class Rule(FactsCheck[Law]):
    name, fact = "rule", Law
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> list[Law]:
        return learn_laws(sample)

    def score(self, batch: Batch) -> Iterator[Proposal]:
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

    def review(self, table: Store, found: list[Proposal]) -> tuple[Self, list[Proposal]]:
        """A key's value stood in for a cell that differed from it. That cell may yet be right."""
        own, kept = self.own(found), list[Proposal]()
        if not own:
            return self, own
        before = [one for one in found if one.check in _EARLIER_CHECKS]
        for rows in _by_piece(table, distinct(np.concatenate([one.rows for one in own]))):
            written = table.take(rows)
            for hits in self.score(settled(written, among(before, rows))):
                is_kept = ~(hits.grounds[0].misses(written)[hits.rows] <= BREACH)
                for other in among((one for one in before if one.column == hits.column), rows):
                    is_kept &= ~np.isin(hits.rows, other.rows) | (not other.settles)
                kept.append(replace(hits, rows=rows[hits.rows]).only(is_kept))
        return self, kept

    def testimony(self, batch: Batch) -> Iterator[Testimony]:
        for law in self.facts:
            columns, misses = law.equation.columns, law.misses(batch)
            yield Testimony(columns, columns, misses <= 1, misses > BREACH)

    def explain(self, hits: Proposal, number: int) -> str:
        law, values, repairs = hits.grounds
        here = "that is" if hits.column == law.column else f"{hits.column} would be"
        value, expected = shown(values[number]), shown(repairs[number])
        return f"{hits.column} is {value}, but {law}; here {here} {expected}"

    def rules(self) -> list[str]:
        return list(map(str, self.facts))

    def rule_of(self, hits: Proposal) -> str:
        return str(hits.grounds[0])

    def vouches(self) -> list[str]:
        return [name for law in self.facts for name in law.equation.columns]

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
                yield replace(hits, basis=Basis.RULE).only(own & (blamed == place))


def _by_piece(table: Store, rows: Ints) -> list[Ints]:
    parts = np.split(rows, np.searchsorted(rows, [one.last for one in table.pieces]))
    return [one for one in parts if len(one)]
