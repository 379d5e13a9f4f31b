"""A cell that differs from what another column nearly always decides."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from oddrows.checks.check import Check, Review
from oddrows.checks.verdict import WORTH_OFFERING
from oddrows.detectors.findings import Action, Cell, shown
from oddrows.detectors.proposals import Basis, Claim, Grounds, Proposal, Testimony
from oddrows.detectors.state import State, require, require_columns
from oddrows.rules.dependencies import Breaches, Pairings, columns_at, locate
from oddrows.rules.leads import TELLING_CHANCE
from oddrows.rules.levels import BLANK, level_digests
from oddrows.rules.lookups import Dependency, chosen_dependencies, counted
from oddrows.rules.rule import Rule
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Ints, distinct
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema
from oddrows.tables.store import Store
from oddrows.tables.survey import is_clipped


@record
class Dissent(Grounds):
    key: str
    column: str
    keys: list[Cell]
    values: list[Cell]
    expected: list[Cell]
    agreeing: Ints
    totals: Ints
    opening: str = ""

    def sentence(self, number: int) -> str:
        return (
            f"{self.opening}{self.column} is {shown(self.values[number])}; it is "
            f"{shown(self.expected[number])} in {self.agreeing[number]:,} of the "
            f"{self.totals[number]:,} rows whose {self.key} is {shown(self.keys[number])}"
        )


class _Match(NamedTuple):
    """Some rows, set against the lookup of a dependency."""

    dependency: Dependency
    keys: Ints
    values: Ints
    expected: Ints  # BLANK where the key is not known

    @classmethod
    def of(cls, dependency: Dependency, batch: Batch) -> Self:
        lookup = dependency.lookup
        keys = lookup.keys.coded(batch, dependency.key[0])
        expected = np.array([*lookup.expected, BLANK, BLANK], np.int32)[keys]
        return cls(dependency, keys, lookup.values.coded(batch, dependency.decides), expected)

    @property
    def agrees(self) -> Flags:
        return np.asarray((self.keys >= 0) & (self.values == self.expected))

    @property
    def differs(self) -> Flags:
        return (self.keys >= 0) & ~self.agrees


@record
class Conflict(Check):
    name, version = "conflict", 2

    dependencies: list[Dependency]
    #: Until the whole table is counted, they have no lookups.
    is_counted: bool = True

    @classmethod
    def fit(cls, sample: Sample) -> Self | None:
        chosen = list(chosen_dependencies(sample))
        return cls(chosen, is_counted=False) if chosen else None

    def revised(
        self, fresh: Self | None, outdated: list[Proposal], columns: set[str]
    ) -> Self | None:
        kept = [one for one in self.dependencies if one.decides not in columns]
        kept += [one for one in (fresh.dependencies if fresh else []) if one.decides in columns]
        return replace(self, dependencies=kept) if kept else None

    def propose(self, batch: Batch) -> Iterator[Proposal]:
        for dependency in self.dependencies if self.is_counted else []:
            match = _Match.of(dependency, batch)
            if len(rows := np.flatnonzero(match.differs)):
                own = batch.take(rows)
                yield from self._proposals(dependency, _looked_up(dependency, own, rows), own)

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        if self.is_counted:
            doubted = {name for one in own for name in (one.column, *one.relies_on)}
            wanted = [one for one in self.dependencies if one.decides in doubted]
            found = [(one, _in_later_load(one, table, _skipped(one, empty))) for one in wanted]
            return Review(self, self._all_proposals(table, found))
        found = []
        for proposed in self.dependencies:
            if learned := counted(proposed, table, _skipped(proposed, empty)):
                dependency, counts = learned
                is_doubted = dependency.odds(counts.minorities) > WORTH_OFFERING
                breaches = locate(table, dependency.rule, counts.minorities.take(is_doubted))
                found.append((dependency, breaches))
        check = type(self)([dependency for dependency, _ in found])
        return Review(check, check._all_proposals(table, found))

    def rules(self) -> list[Rule]:
        return [one.rule for one in self.dependencies]

    def testimony(self, batch: Batch) -> Iterator[Testimony]:
        for one in self.dependencies:
            match = _Match.of(one, batch)
            breaks = match.differs & (match.values != BLANK)
            columns, keys = [*one.key, one.decides], one.lookup.keys.size
            yield Testimony(columns, [one.decides], match.agrees, breaks, keys)

    def state(self) -> dict[str, Any]:
        return {"rules": self.dependencies}

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        dependencies = state.get("rules", list[Dependency])
        for one in dependencies:
            require(len(one.key) == 1, "key")
            require_columns(schema, [*one.key, one.decides])
            require(0 <= one.weight < np.inf and 0 <= one.blank_weight <= 1, "weight")
            keys, values, expected, agreeing, totals = one.lookup
            require(keys.size == len(expected) == len(agreeing) == len(totals), "keys")
            require(all(0 <= code < values.size for code in expected), "values")
            counts = zip(agreeing, totals, strict=True)
            require(all(0 < some <= every <= one.support.of for some, every in counts), "totals")
        return cls(dependencies)

    def _all_proposals(
        self, table: Store, found: list[tuple[Dependency, Breaches]]
    ) -> list[Proposal]:
        proposals = list[Proposal]()
        for dependency, breaches in found:
            if len(breaches.rows):
                tied = [*dependency.key, dependency.decides]
                tied += [name for one in self._witnesses(dependency) for name in _columns(one)]
                batch = columns_at(table, tied, breaches.rows)
                proposals += self._proposals(dependency, breaches, batch)
        # A key that its own dependency can mend is not just to be doubted.
        return sorted(proposals, key=lambda one: one.expected is None)

    def _proposals(
        self, dependency: Dependency, breaches: Breaches, batch: Batch
    ) -> Iterator[Proposal]:
        """The batch has the rows of the breaches."""
        key, column = _columns(dependency)
        pairings, expected = breaches.pairings, breaches.expected
        keys, values = (
            [batch.cell(name, at) for at in range(len(batch))] for name in (key, column)
        )
        grounds = Dissent(key, column, keys, values, expected, pairings.agreeing, pairings.totals)
        odds, is_blank = dependency.odds(pairings), pairings.is_blank
        blames_key = ~is_blank & (self._votes(dependency, batch) < 0)
        if not dependency.is_of_subject:
            has_moved = self._others_differ(dependency, batch) & ~blames_key
            odds = np.where(has_moved, np.minimum(odds, 1), odds)
        every = Proposal(
            self.name,
            column,
            breaches.rows,
            odds,
            f"{column} does not match {key}",
            expected,
            grounds=grounds,
            # That one source often differs on the rows' subject does not make it right.
            claim=Claim.FORM if dependency.is_of_subject else Claim.RULE,
            basis=Basis.RULE,
            relies_on=(key,),
            rule=str(dependency.rule),
        )
        is_doubted = odds > WORTH_OFFERING
        # Short of likely, a second value is mostly real, unless the rows are about one thing.
        is_offered = every.is_likely | is_blank | dependency.is_of_subject
        is_offered &= [not (isinstance(one, str) and is_clipped(one)) for one in expected]
        blanks = replace(every, cause=f"{column} is blank where {key} tells it")
        for proposal, is_own in (every, ~is_blank & ~blames_key), (blanks, is_blank):
            yield replace(proposal, action=Action.REPLACE).only(is_doubted & is_own & is_offered)
            yield proposal.only(is_doubted & is_own & ~is_offered)
        yield replace(
            every,
            column=key,
            cause=f"{key} does not match its row",
            expected=None,
            grounds=replace(
                grounds, opening=f"{key} fits neither {column} nor the rest of its row: "
            ),
            relies_on=(column,),
        ).only(is_doubted & blames_key)

    def _witnesses(self, dependency: Dependency) -> list[Dependency]:
        """Those that tie a third column to its key, or that its value is the key of."""
        key, column = _columns(dependency)
        return [
            other
            for other in self.dependencies
            if (key in _columns(other) or other.key == [column])
            and {key, column} != set(_columns(other))
        ]

    def _others_differ(self, dependency: Dependency, batch: Batch) -> Flags:
        """Whether each row also differs in another column that its key decides.

        A slip strikes one cell. Several change together when a person moves house.
        """
        differs = np.zeros(len(batch), bool)
        for other in self.dependencies:
            if other.key == dependency.key and other.decides != dependency.decides:
                match = _Match.of(other, batch)
                differs |= match.differs & (match.values != BLANK)
        return differs

    def _votes(self, dependency: Dependency, batch: Batch) -> Ints:
        """How many more of each row's other columns side with its key than with its value."""
        (key, column), votes = _columns(dependency), np.zeros(len(batch), int)
        for other in self._witnesses(dependency):
            match = _Match.of(other, batch)
            if other.key == [column]:  # the value decides in turn, as a town does its region
                implied = _implied(_Match.of(dependency, batch), other)
                fits_key = match.values == implied
                votes += (implied >= 0) & fits_key & match.differs
                votes -= (implied >= 0) & ~fits_key & match.agrees
            else:
                votes += match.agrees & (other.decides == key or other.chance < TELLING_CHANCE)
                votes -= match.differs & (match.values >= 0)
        # A value that no key has cannot be right under another key.
        return np.where(dependency.lookup.values.coded(batch, column) >= 0, votes, 0)


def _columns(dependency: Dependency) -> tuple[str, str]:
    return dependency.key[0], dependency.decides


def _implied(match: _Match, onward: Dependency) -> Ints:
    """What each row's expected value would decide in turn, or BLANK."""
    lookup, values = onward.lookup, match.dependency.lookup.values
    decided = dict(zip([*lookup.keys.numbers, *lookup.keys.words], lookup.expected, strict=True))
    return np.array([decided.get(values.cell(one), BLANK) for one in match.expected.tolist()])


def _skipped(dependency: Dependency, empty: list[Proposal]) -> Ints:
    rows = [one.rows for one in empty if one.column in _columns(dependency)]
    return distinct(np.concatenate([np.empty(0, np.int64), *rows]))


def _looked_up(dependency: Dependency, batch: Batch, rows: Ints) -> Breaches:
    """Each row of the batch differs from the lookup, and is judged as if no other did."""
    lookup, match, column = dependency.lookup, _Match.of(dependency, batch), dependency.decides
    expected = [lookup.values.cell(code) for code in match.expected.tolist()]
    if times := batch.times.get(column):
        expected = [times.spell(one) if isinstance(one, float) else one for one in expected]
    agreeing, totals = np.array(lookup.agreeing)[match.keys], np.array(lookup.totals)[match.keys]
    digests = level_digests(batch, column) + match.keys.astype(np.uint64)
    is_blank, once = match.values == BLANK, np.ones(len(rows), np.int64)
    pairings = Pairings(
        digests,
        is_blank,
        rows=once,
        agreeing=agreeing,
        runner_up=once,
        lone=once,
        totals=totals + ~is_blank,
        examples=match.keys,  # a lookup has no rows, so this is the key's place in it
    )
    return Breaches(rows, pairings, expected)


def _in_later_load(dependency: Dependency, table: Store, skipped: Ints) -> Breaches:
    """An old list is no witness against a load that agrees with itself, or that it does not fit."""
    parts = table.map(None, partial(_against_lookup, dependency))
    agreeing = np.sum([counts for counts, _ in parts], axis=0)
    rows = np.setdiff1d(np.concatenate([rows for _, rows in parts]), skipped)
    batch = columns_at(table, _columns(dependency), rows)
    _, pairings, expected = _looked_up(dependency, batch, rows)
    keys, is_blank = pairings.examples, pairings.is_blank
    _, places, counts = np.unique(pairings.digests, return_inverse=True, return_counts=True)
    same = counts[places]
    differing = np.bincount(keys[~is_blank], minlength=len(agreeing))
    # The load may hold rows that the lookup has counted, so the two counts are not added.
    lookup = dependency.lookup
    most = np.maximum(lookup.agreeing, agreeing)
    others = np.maximum(np.subtract(lookup.totals, lookup.agreeing), differing)
    pairings = pairings._replace(
        rows=same,
        agreeing=most[keys],
        lone=np.bincount(keys[~is_blank & (same == 1)], minlength=len(agreeing))[keys],
        totals=(most + others)[keys],
    )
    is_outdated = differing.sum() > max(agreeing.sum(), 1)
    is_new = ~is_blank & (is_outdated | (same > np.maximum(agreeing[keys], 1)))
    kept = np.flatnonzero(~is_new)
    return Breaches(rows[kept], pairings.take(kept), [expected[place] for place in kept.tolist()])


def _against_lookup(dependency: Dependency, batch: Batch, first: int) -> tuple[Ints, Ints]:
    """For each key, how many rows agree. And the rows that differ."""
    match = _Match.of(dependency, batch)
    agreeing = np.bincount(match.keys[match.agrees], minlength=dependency.lookup.keys.size)
    return agreeing, first + np.flatnonzero(match.differs)
