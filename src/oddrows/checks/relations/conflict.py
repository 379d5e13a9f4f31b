"""A cell that differs from what another column nearly always decides."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from oddrows.checks.check import LIKELY, NOTED, FactsCheck, Review
from oddrows.detectors.findings import Action, Cell, shown
from oddrows.detectors.proposals import Basis, Claim, Proposal, Testimony
from oddrows.detectors.state import State, require, require_columns
from oddrows.rules.levels import BLANK, UNKNOWN
from oddrows.rules.old_dependencies import REPEATED_LEAD, Dependency, learn_dependencies
from oddrows.rules.rule import Rule, Support
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema
from oddrows.tables.store import Store
from oddrows.tables.survey import is_clipped
from oddrows.tables.time_spelling import Times

# The rows that must agree on a repair: of a value that no key has, and of one that another key has.
_FEWEST_SURE, _FEWEST_SURE_OF_RIVAL = 5, 10
# A column vouches for a key only if it would seldom fit a wrong one.
_MOST_WITNESS_CHANCE = 0.05


class _Look(NamedTuple):
    """A dependency over some rows."""

    fact: Dependency
    keys: Ints
    values: Ints
    agrees: Flags
    differs: Flags

    @classmethod
    def at(cls, fact: Dependency, batch: Batch) -> Self:
        keys, values = fact.keys.coded(batch, fact.key), fact.values.coded(batch, fact.column)
        expected = np.array([*fact.expected, BLANK, BLANK], np.int32)[keys]
        agrees = (values == expected) & (expected >= 0)
        return cls(fact, keys, values, agrees, ~agrees & (keys >= 0))


class Conflict(FactsCheck[Dependency]):
    name, fact = "conflict", Dependency

    @classmethod
    def learn(cls, sample: Sample) -> list[Dependency]:
        return learn_dependencies(sample)

    def propose(self, batch: Batch) -> Iterator[Proposal]:
        looks = [_Look.at(fact, batch) for fact in self.facts]
        firm = [one for one in looks if one.fact.is_firm]
        # A key that gets the blame gets it once, and from its own dependency if that sees it.
        told = {one.fact.column: one.differs.copy() for one in firm}
        for look in looks:
            if not len(rows := np.flatnonzero(look.differs)):
                continue
            votes = _votes(look, firm, rows)
            blames_key = (votes < 0) & (look.values[rows] >= 0) & look.fact.is_firm
            yield from self._of_values(look, batch, rows[~blames_key], votes[~blames_key] > 0)
            if len(rows := rows[blames_key]):
                is_told = told.setdefault(look.fact.key, np.zeros(len(batch), bool))
                yield self._of_keys(look, batch, rows[~is_told[rows]])
                is_told[rows] = True

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        """A second value that the sample missed shows in the whole table."""
        repeats, kept = Counter(pair for one in own for pair in _pairs(one)), []
        for one in own:
            fact, keys, *_ = one.grounds
            most = np.array(fact.agreeing)[keys] * max(len(table) / fact.rows, 1) / REPEATED_LEAD
            is_noise = np.array([repeats[pair] for pair in _pairs(one)]) <= np.maximum(most, 2)
            kept.append(one.only(is_noise) if np.any(one.odds) else one)
        return Review(self, kept)

    def explain(self, hits: Proposal, number: int) -> str:
        fact, keys, values, times = hits.grounds
        key = keys[number]
        start = f"{fact.column} is {shown(values[number])}"
        label = shown(_spelled(fact.keys.cell(key), times.get(fact.key)))
        rows = f"{fact.totals[key]:,} rows whose {fact.key} is {label}"
        if fact.expected[key] == UNKNOWN:
            return f"{start}; the {rows} do not agree on it"
        value = shown(_spelled(fact.values.cell(fact.expected[key]), times.get(fact.column)))
        grounds = f"{start}; it is {value} in {fact.agreeing[key]:,} of the {rows}"
        if hits.column == fact.key:
            return f"{fact.key} fits neither {fact.column} nor the rest of its row: {grounds}"
        return grounds

    def rules(self) -> list[Rule]:
        return [
            Rule(
                key=(one.key,),
                decides=one.column,
                support=Support(sum(one.agreeing), sum(one.totals)),
            )
            for one in self.facts
        ]

    def testimony(self, batch: Batch) -> Iterator[Testimony]:
        for fact in (one for one in self.facts if one.is_firm):
            look = _Look.at(fact, batch)
            breaks = look.differs & (look.values != BLANK)
            yield Testimony([fact.key, fact.column], [fact.column], look.agrees, breaks, True)

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        for one in check.facts:
            require_columns(schema, [one.key])
            require(one.rows > 0, "rows")
            sizes = {*map(len, (one.expected, one.agreeing, one.totals))}
            require(sizes == {one.keys.size}, "keys")
            require(all(UNKNOWN <= code < one.values.size for code in one.expected), "values")
        return check

    def _of_values(
        self, look: _Look, batch: Batch, rows: Ints, is_key_right: Flags
    ) -> Iterator[Proposal]:
        fact, name, keys, codes = look.fact, look.fact.column, look.keys[rows], look.values[rows]
        expected = [_spelled(one, batch.times.get(name)) for one in _expected(fact, keys)]
        values = [batch.cell(name, row) for row in rows.tolist()]
        # A value that belongs to another key may be the right one, under a wrong key.
        fewest = np.where(is_key_right, _FEWEST_SURE_OF_RIVAL, np.inf)
        is_sure = np.array(fact.agreeing)[keys] >= np.where(codes < 0, _FEWEST_SURE, fewest)
        is_sure &= np.array([fact.is_firm and not _is_clipped(one) for one in expected], bool)
        is_empty = np.array([one is None and fact.fills_blanks for one in values], bool)
        sorts = [
            (codes != BLANK, f"does not match {fact.key}", LIKELY if fact.is_firm else NOTED),
            ((codes == BLANK) & is_empty, f"is blank where {fact.key} tells it", NOTED),
        ]
        grounds = fact, keys, values, batch.times
        for (own, said, score), action in product(sorts, (Action.REPLACE, Action.REVIEW)):
            cause = f"{name} {said}"
            hits = Proposal(self.name, name, rows, score, cause, expected, action, grounds)
            hits = replace(
                hits, basis=Basis.RULE, claim=Claim.RULE, relies_on=(fact.key,), rule=_stated(fact)
            )
            yield hits.only(own & (is_sure == (action == Action.REPLACE)))

    def _of_keys(self, look: _Look, batch: Batch, rows: Ints) -> Proposal:
        fact = look.fact
        values = [batch.cell(fact.column, row) for row in rows.tolist()]
        cause, grounds = f"{fact.key} does not match its row", (fact, look.keys[rows], values)
        return Proposal(self.name, fact.key, rows, LIKELY, cause, grounds=(*grounds, batch.times))


def _stated(one: Dependency) -> str:
    return f"{one.key} decides {one.column} in {sum(one.agreeing):,} of {sum(one.totals):,} rows"


def _votes(look: _Look, firm: list[_Look], rows: Ints) -> Ints:
    """How many more of a row's other columns side with its key than with its value."""
    fact, votes = look.fact, np.zeros(len(rows), int)
    for other in firm:
        tied = other.fact.key, other.fact.column
        if fact.key in tied and fact.column not in tied:
            is_telling = other.fact.column == fact.key or other.fact.chance < _MOST_WITNESS_CHANCE
            votes += other.agrees[rows] & is_telling
            votes -= other.differs[rows] & (other.values[rows] >= 0)
        elif other.fact.key == fact.column and fact.key not in tied:
            # The value decides a third column in turn, as a town does its region.
            keys = other.fact.keys
            decided = dict(zip([*keys.numbers, *keys.words], other.fact.expected, strict=True))
            implied = np.array([decided.get(one, -1) for one in _expected(fact, look.keys[rows])])
            fits_key = other.values[rows] == implied
            votes += (implied >= 0) & fits_key & other.differs[rows]
            votes -= (implied >= 0) & ~fits_key & other.agrees[rows]
    return votes


def _expected(fact: Dependency, keys: Ints) -> list[Cell]:
    return [fact.values.cell(fact.expected[key]) for key in keys.tolist()]


def _pairs(hits: Proposal) -> list[tuple[str, int, Cell]]:
    fact, keys, values, _ = hits.grounds
    return [(fact.column, *pair) for pair in zip(keys.tolist(), values, strict=True)]


def _is_clipped(cell: Cell) -> bool:
    return isinstance(cell, str) and is_clipped(cell)


def _spelled(cell: Cell, times: Times | None) -> Cell:
    return times.spell(cell) if times and isinstance(cell, float) else cell
