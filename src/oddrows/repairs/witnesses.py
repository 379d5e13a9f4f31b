"""Whether the rest of a table proves a proposed value, or confirms the present one."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.detectors.base import Scorer
from oddrows.detectors.findings import Cell
from oddrows.detectors.proposals import Basis, Claim, Proposal, Testimony, among
from oddrows.rules.cells import with_repairs
from oddrows.rules.levels import Levels
from oddrows.runtime.arrays import Flags, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.store import Store

_FEWEST_KEYS = 10


class Outcome(NamedTuple):
    """For each row of some hits."""

    is_proven: Flags
    is_confirmed: Flags  # the present value, by a rule that it keeps


class _Witness(NamedTuple):
    sources: set[str]  # the other columns that it goes by
    agrees: Flags
    fixes: frozenset[str] = frozenset()  # all the columns that follow from those

    def is_independent_of(self, other: "_Witness") -> bool:
        """A flat that decides the rent and the service charge says no more than their sum does."""
        is_implied = bool(other.sources) and other.sources <= self.fixes
        return self.sources.isdisjoint(other.sources) and not is_implied


@dataclass(frozen=True)
class Hearing:
    table: Store
    scorer: Scorer
    lossless: list[Proposal]  # the repairs that are made in any case
    is_later_load: bool

    def outcomes(self, inferred: list[Proposal], doubted: Ints) -> list[Outcome]:
        """Nothing is proven in a row that would keep a doubtful cell, as the `doubted` do."""
        heard = list(map(self._heard, inferred))
        # A slip is seldom made twice in the same way. A real value comes again.
        repeats = Counter(change for _, changes in heard for change in changes)
        backed = [
            outcome.is_proven & np.array([repeats[one] == 1 for one in changes], bool)
            for outcome, changes in heard
        ]
        pairs = list(zip(inferred, backed, strict=True))
        repairs = self.lossless + [hits.only(own) for hits, own in pairs if own.any()]
        doubted = np.concatenate([doubted, *(hits.rows[~own] for hits, own in pairs)])
        for hits, own in (pair for pair in pairs if pair[1].any()):
            rows = hits.rows[own]
            own[own] = self._keep_every_rule(rows, repairs) & ~np.isin(rows, doubted)
        return [
            Outcome(own, outcome.is_confirmed)
            for own, (outcome, _) in zip(backed, heard, strict=True)
        ]

    def _heard(self, hits: Proposal) -> tuple[Outcome, list[tuple[str, Cell, Cell]]]:
        """With each change, as its column, its present value and the proposed one."""
        name, places = str(hits.column), range(len(hits.rows))
        before = self._rows(hits.rows, self.lossless)
        after = with_repairs(before, among([hits], hits.rows))
        changes = [(name, before.cell(name, at), after.cell(name, at)) for at in places]
        is_confirmed, is_proven = np.zeros((2, len(places)), bool)
        witnesses = [_Witness(set(), np.full(len(places), hits.basis == Basis.LIKENESS))]
        rules = self.scorer.testimony(before)
        for then, now in zip(rules, self.scorer.testimony(after), strict=True):
            if name in then.columns:
                is_confirmed |= then.holds & now.breaks
            if _is_witness(then, hits) and (agrees := then.breaks & now.holds).any():
                if then.keys and self.is_later_load:  # an old list may be out of date
                    agrees &= _occur(self.table, after, name)
                sources = set(then.columns) - {name}
                witnesses.append(_Witness(sources, agrees, _fixed_by(sources, rules)))
        for one, other in combinations(witnesses, 2):
            if one.is_independent_of(other) and other.is_independent_of(one):
                is_proven |= one.agrees & other.agrees
        # That one source keeps to its own way of writing a value does not make that way right.
        is_upheld = is_confirmed & (hits.claim != Claim.FORM)
        return Outcome(is_proven & ~is_confirmed, is_upheld), changes

    def _keep_every_rule(self, rows: Ints, repairs: list[Proposal]) -> Flags:
        breaks = [one.breaks for one in self.scorer.testimony(self._rows(rows, repairs))]
        return np.asarray(~np.any(breaks, axis=0))

    def _rows(self, rows: Ints, repairs: list[Proposal]) -> Batch:
        return with_repairs(self.table.take(rows), among(repairs, rows))


def _fixed_by(key: set[str], rules: list[Testimony]) -> frozenset[str]:
    own = (one for one in rules if one.keys and set(one.columns) - set(one.decides) <= key)
    return frozenset(name for one in own for name in one.decides)


def _is_witness(rule: Testimony, hits: Proposal) -> bool:
    if hits.column not in rule.decides:
        return False
    if not rule.keys:
        return len(rule.columns) > 2  # a fixed share only restates the column
    # Two people of one team may have like names.
    return hits.basis != Basis.LIKENESS or rule.keys >= _FEWEST_KEYS


def column_confirms(table: Store, hits: Proposal) -> Flags:
    """Whether the column has every word that the mending of garbled text brings."""
    texts = [str(hits.expected_of(at)) for at in range(len(hits.rows))]
    brought = {text: {one for one in text.split() if not one.isascii()} for text in set(texts)}
    wanted = pa.array(sorted(set().union(*brought.values())), pa.string())
    seen = set().union(*table.map(None, partial(_words_among, str(hits.column), wanted)))
    return np.array([bool(brought[text]) and brought[text] <= seen for text in texts], bool)


def _words_among(name: str, wanted: pa.Array, batch: Batch, _: int) -> set[str]:
    import pyarrow.compute as pc

    words = pc.utf8_split_whitespace(batch.text(name).distinct).flatten()
    return set(wanted.filter(pc.is_in(wanted, words)).to_pylist())


def _occur(table: Store, batch: Batch, name: str) -> Flags:
    """Whether each of a batch's cells is also in the table's column."""
    levels, codes = Levels.of(batch, name)
    return np.isin(codes, np.concatenate(table.map(None, partial(_seen, levels, name))))


def _seen(levels: Levels, name: str, batch: Batch, _: int) -> Ints:
    codes = np.unique(levels.coded(batch, name))
    return codes[codes >= 0]
