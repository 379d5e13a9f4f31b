"""A breach of a sum, a product or a ratio that most rows keep to rounding."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from oddrows.checks.relations.learned import Miscalculation, RuleCheck, breach
from oddrows.detectors.findings import Action
from oddrows.detectors.proposals import Basis, Proposal, Testimony
from oddrows.detectors.state import require, require_columns
from oddrows.rules.blame import Suspects, blame
from oddrows.rules.conditions import are_exempt
from oddrows.rules.discovery import learn_equations
from oddrows.rules.equations import ROUNDING, have_factors
from oddrows.rules.expressions import solved_for
from oddrows.rules.learned import Learned
from oddrows.rules.rule import columns_of, outcomes_of, tree_of
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Ints
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type


class Equations(RuleCheck[Suspects]):
    name, blame_type = "rule", Suspects

    @classmethod
    def learn(cls, sample: Sample) -> list[Learned[Suspects]]:
        return learn_equations(sample)

    def propose(self, batch: Batch) -> list[Proposal]:
        found: list[Proposal] = []
        for fact in self.facts:
            if len(rows := np.flatnonzero(outcomes_of(fact.rule, batch) == 0)):
                found += self._proposals(fact, batch.take(rows), rows)
        # A cell gets one finding, from a rule that can repair it if there is one.
        return sorted(found, key=lambda one: one.action != Action.REPLACE)

    def testimony(self, batch: Batch) -> Iterator[Testimony]:
        return (_testimony(fact, batch) for fact in self.facts)

    @classmethod
    def validate(cls, fact: Learned[Suspects], schema: Schema) -> None:
        tree, operands = tree_of(fact.rule), fact.blame.operands
        require(tree.operation == "=" and tree.operands[0].operation == "column", "equation")
        require(sorted(one.column for one in operands) == sorted(tree.columns), "operands")
        require_columns(schema, tree.columns, Type.NUMBER)
        for one in operands:
            require(0 <= one.decimals <= 10 and len(one.levels) == len(one.counts), "operand")
            solved_for(tree, one.column)

    def _votes(self, fact: Learned[Suspects], breaches: Batch) -> Ints:
        """Each other rule over an operand speaks for it or against it."""
        names = [one.column for one in fact.blame.operands]
        votes = np.zeros((len(names), len(breaches)), int)
        for other in self.facts:
            if other is not fact and (has := np.isin(names, columns_of(other.rule))).any():
                theirs = _testimony(other, breaches)
                votes += np.outer(has, theirs.holds.astype(int) - theirs.breaks)
        return votes

    def _proposals(
        self, fact: Learned[Suspects], breaches: Batch, rows: Ints
    ) -> Iterator[Proposal]:
        rule, suspects = fact.rule, fact.blame
        blamed, has_repair, repairs = blame(rule, suspects, breaches, self._votes(fact, breaches))
        is_meant = have_factors(rule, breaches, suspects.second_rates)
        has_repair &= ~is_meant & ~have_factors(rule, breaches, suspects.discounts)
        for place in np.unique(blamed).tolist():
            name, is_own = suspects.operands[place].column, blamed == place
            grounds = Miscalculation(str(rule), name, breaches.numbers(name), repairs)
            found = breach(fact, name, rows, f"{name} breaks the rule that {rule.holds}", grounds)
            found = replace(found, expected=repairs, basis=Basis.RULE)
            yield replace(found, action=Action.REPLACE).only(is_own & has_repair)
            yield found.only(is_own & ~has_repair & ~is_meant)
            yield replace(found, odds=0.0).only(is_own & is_meant)


def _testimony(fact: Learned[Suspects], batch: Batch) -> Testimony:
    """A second rate bears out its rows as the first does."""
    rule, names = fact.rule, columns_of(fact.rule)
    is_meant = have_factors(rule, batch, fact.blame.second_rates)
    holds, breaks = outcomes_of(rule, batch, ROUNDING) == 1, outcomes_of(rule, batch) == 0
    return Testimony(
        names, names, holds | is_meant, breaks & ~is_meant, exempt=are_exempt(rule, batch)
    )
