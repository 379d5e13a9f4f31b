"""What the checks of equations, orders and durations share."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Generic, Self

import numpy as np

from oddrows.checks.check import Check, Review
from oddrows.detectors.findings import shown
from oddrows.detectors.proposals import Claim, Grounds, Proposal
from oddrows.detectors.state import State, require
from oddrows.rules.learned import Blame, Learned
from oddrows.rules.rule import (
    Rule,
    Support,
    columns_of,
    outcomes_of,
    restored_rule,
    rule_state,
    subject_of,
    support_in,
)
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema
from oddrows.tables.store import Store


@record
class RuleGrounds(Grounds):
    rule: str  # in words, with its support


@record
class Miscalculation(RuleGrounds):
    column: str
    values: Floats
    expected: Floats

    def sentence(self, number: int) -> str:
        value, expected = shown(self.values[number]), shown(self.expected[number])
        return f"{self.column} is {value}, but {self.rule}; here {self.column} would be {expected}"


@record
class RuleCheck(Check, Generic[Blame]):
    """A sample finds its rules, and the whole table gives their support."""

    blame_type: ClassVar[Any]

    facts: list[Learned[Blame]]
    is_counted: bool = False

    @classmethod
    @abstractmethod
    def learn(cls, sample: Sample) -> Iterable[Learned[Blame]]: ...

    @classmethod
    @abstractmethod
    def validate(cls, fact: Learned[Blame], schema: Schema) -> None:
        """That a fact from a model file has the form that this check gives one."""

    @classmethod
    def fit(cls, sample: Sample) -> Self | None:
        facts = [one for one in cls.learn(sample) if not sample.declared.replaces(one.rule)]
        return cls(facts) if facts else None

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        if self.is_counted:
            return Review(self, own)
        keeping = np.sum(table.map(None, partial(_rows_that_keep, self.rules())), axis=0).tolist()
        counted = {}
        for fact, rows in zip(self.facts, keeping, strict=True):
            before = str(fact.rule)
            breaches = sum(len(one.rows) for one in own if one.rule == before)
            rule = replace(fact.rule, support=Support(rows, rows + breaches))
            counted[before] = replace(fact, rule=rule)
        kept = {before: one for before, one in counted.items() if one.lead > 1}
        found = [_recounted(one, kept[one.rule]) for one in own if one.rule in kept]
        return Review(type(self)(list(kept.values()), is_counted=True), found)

    def revised(
        self, fresh: Self | None, outdated: list[Proposal], columns: set[str]
    ) -> Self | None:
        """A rule outlasts a move of its columns. One that was broken gives way to theirs now."""
        rules = {one.rule for one in outdated}
        kept = [one for one in self.facts if str(one.rule) not in rules]
        free = {
            name for one in self.facts if str(one.rule) in rules for name in columns_of(one.rule)
        }
        known = {subject_of(one.rule) for one in kept}
        for one in fresh.facts if fresh else []:
            if free.intersection(columns_of(one.rule)) and subject_of(one.rule) not in known:
                kept.append(one)
        return replace(self, facts=kept) if kept else None

    def rules(self) -> list[Rule]:
        return [one.rule for one in self.facts]

    def state(self) -> dict[str, Any]:
        return {"rules": list(map(learned_state, self.facts))}

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        return cls(list(cls._restored(state.parts("rules"), schema)), is_counted=True)

    @classmethod
    def _restored(cls, parts: list[State], schema: Schema) -> Iterator[Learned[Blame]]:
        for part in parts:
            weights = part.get("telling", float), part.get("doubt", float)
            require(0 <= weights[0] <= 1 <= weights[1] < np.inf, "weights")
            fact = Learned(restored_rule(part, schema), part.get("blame", cls.blame_type), *weights)
            cls.validate(fact, schema)
            yield fact


def learned_state(fact: Learned[Any]) -> dict[str, Any]:
    return rule_state(fact.rule) | {
        "telling": fact.telling,
        "doubt": fact.doubt,
        "blame": fact.blame,
    }


def breach(fact: Learned[Any], name: str, rows: Ints, cause: str, grounds: RuleGrounds) -> Proposal:
    others = tuple(one for one in columns_of(fact.rule) if one != name)
    return Proposal(
        "rule",
        name,
        rows,
        fact.odds,
        cause,
        grounds=grounds,
        claim=Claim.RULE,
        relies_on=others,
        rule=str(fact.rule),
    )


def _rows_that_keep(rules: list[Rule], batch: Batch, _: int) -> list[int]:
    return [support_in(outcomes_of(rule, batch)).rows for rule in rules]


def _recounted(proposal: Proposal, fact: Learned[Any]) -> Proposal:
    odds, words = fact.odds if proposal.odds else 0.0, str(fact.rule)
    assert isinstance(proposal.grounds, RuleGrounds)
    return replace(proposal, odds=odds, rule=words, grounds=replace(proposal.grounds, rule=words))
