"""A cell that differs from what another column nearly always decides.

Under a firm dependency the minority is wrong. Under a loose one, where several sources report on
the same things, a minority is only in dispute: a finding, but no flag and no repair.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from oddrows.detectors.auto.check import LIKELY, NOTED, FactsCheck
from oddrows.detectors.auto.dependencies import Lead, leads
from oddrows.detectors.auto.levels import BLANK, UNKNOWN, Levels
from oddrows.detectors.auto.sample import Sample
from oddrows.detectors.findings import Action, Cell, Hits, shown
from oddrows.detectors.state import State, require
from oddrows.runtime.arrays import Flags, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Role, Schema
from oddrows.tables.store import Store
from oddrows.tables.survey import is_clipped
from oddrows.tables.time_spelling import Times

_FIRM_AGREEMENT, _MOST_NOISE, _FEWEST_AGREEING, _FEWEST_SURE = 0.85, 0.04, 4, 5
# How likely it may be that the rows of a key agree by chance.
_MOST_LUCK = 0.04
# A minority that repeats is a real second value, unless the majority is this many times as common.
_REPEATED_LEAD = 100
# Where this share of the keys has a real second value, any minority may be real.
_MOST_SPLIT = 0.005
_LOOSE_CHANCE, _LOOSE_KEYS, _LOOSE_ROWS, _LOOSE_COLUMNS = 0.05, 30, 8, 3
_EXACT_AGREEMENT = 0.95
# In a column with more blanks than this, a blank means something.
_MOST_BLANK = 0.08


class Dependency(NamedTuple):
    column: str
    key: str
    keys: Levels
    values: Levels
    # For each key: its value's code, or UNKNOWN if in doubt; and the rows that have it, of all.
    expected: list[int]
    agreeing: list[int]
    totals: list[int]
    is_firm: bool
    fills_blanks: bool
    rows: int  # in the sample


class Conflict(FactsCheck[Dependency]):
    name, fact = "conflict", Dependency

    @classmethod
    def learn(cls, sample: Sample) -> list[Dependency]:
        firm, loose = [], []
        for own in leads(sample):
            tried = (
                _dependency(sample, one, True) for one in own if one.agreement >= _FIRM_AGREEMENT
            )
            if found := next(filter(None, tried), None):
                firm.append(found)
            elif own[0].agreement < _EXACT_AGREEMENT:
                loose += [one for one in own if one.chance < _LOOSE_CHANCE]
        # What the sources report on is seldom blank, and bears on the most columns.
        counts = Counter(one.key for one in loose)
        keys = [key for key, count in counts.items() if count >= _LOOSE_COLUMNS]
        key = max(
            keys, key=lambda key: (np.sum(sample.levels(key)[1] >= 0), counts[key]), default=None
        )
        disputed = [
            *filter(None, (_dependency(sample, one, False) for one in loose if one.key == key))
        ]
        return firm + disputed * (len(disputed) >= _LOOSE_COLUMNS)

    def score(self, batch: Batch) -> Iterator[Hits]:
        looks = [_Look.at(fact, batch) for fact in self.facts]
        for look in looks:
            yield from self._hits(look, [one for one in looks if one is not look], batch)

    def find(self, fact: Dependency, batch: Batch) -> Iterator[Hits]:
        return self._hits(_Look.at(fact, batch), [], batch)

    def review(self, table: Store, found: list[Hits]) -> tuple[Self, list[Hits]]:
        """A second value that the sample missed shows in the whole table."""
        own, repeats = [one for one in found if one.check == self.name], Counter[tuple[Cell, ...]]()
        pairs = [
            [
                (one.cause, *pair)
                for pair in zip(one.grounds[1].tolist(), one.grounds[2], strict=True)
            ]
            for one in own
        ]
        repeats.update(pair for some in pairs for pair in some)
        kept = []
        for one, some in zip(own, pairs, strict=True):
            fact, keys, *_ = one.grounds
            most = np.array(fact.agreeing)[keys] * max(len(table) / fact.rows, 1) / _REPEATED_LEAD
            is_noise = np.array([repeats[pair] for pair in some]) <= np.maximum(most, 2)
            kept.append(one.only(is_noise) if np.any(one.scores) else one)
        return self, kept

    def explain(self, hits: Hits, number: int) -> str:
        fact, keys, values, times = hits.grounds
        key = keys[number]
        start = f"{fact.column} is {shown(values[number])}"
        label = shown(_spelled(fact.keys.cell(key), times.get(fact.key)))
        rows = f"{fact.totals[key]:,} rows whose {fact.key} is {label}"
        if fact.expected[key] == UNKNOWN:
            return f"{start}; the {rows} do not agree on it"
        value = shown(_spelled(fact.values.cell(fact.expected[key]), times.get(fact.column)))
        return f"{start}; it is {value} in {fact.agreeing[key]:,} of the {rows}"

    def rules(self) -> list[str]:
        return [
            f"{one.key} decides {one.column} in {sum(one.agreeing):,} of {sum(one.totals):,} rows"
            for one in self.facts
        ]

    def vouches(self) -> list[str]:
        return [one.column for one in self.facts if one.is_firm]

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        for one in check.facts:
            require(one.key in schema and one.rows > 0, "key")
            require(
                {*map(len, (one.expected, one.agreeing, one.totals))} == {one.keys.size}, "keys"
            )
            require(all(UNKNOWN <= code < one.values.size for code in one.expected), "values")
        return check

    def _hits(self, look: "_Look", others: list["_Look"], batch: Batch) -> Iterator[Hits]:
        fact, rows = look.fact, np.flatnonzero(look.differs)
        if not len(rows):
            return
        is_blank, keys = look.values[rows] == BLANK, look.keys[rows]
        agreeing = np.array(fact.agreeing)[keys]
        is_sure = (agreeing >= _FEWEST_SURE) & fact.is_firm
        # The key may be the wrong cell. Its other columns then differ too, and else vouch for it.
        votes = np.zeros(len(rows), int)
        for other in others:
            tied = other.fact.key, other.fact.column
            if other.fact.is_firm and fact.key in tied and fact.column not in tied:
                votes += other.agrees[rows]
                votes -= other.differs[rows] & (other.values[rows] >= 0)
        is_sure &= ((votes > 0) & (agreeing >= 2 * _FEWEST_SURE)) | (look.values[rows] < 0)
        is_kept = (votes >= 0) | (look.values[rows] < 0) | ~_is_known_both_ways(look, others, rows)
        expected = [fact.values.cell(fact.expected[key]) for key in keys.tolist()]
        expected = [_spelled(one, batch.times.get(fact.column)) for one in expected]
        is_sure &= np.array([not (isinstance(one, str) and is_clipped(one)) for one in expected])
        values = [batch.cell(fact.column, row) for row in rows.tolist()]
        is_kept &= ~is_blank | (np.array([one is None for one in values]) & fact.fills_blanks)
        for blank in (False, True):
            for sure in (True, False):
                score = LIKELY if fact.is_firm and not blank else NOTED
                cause = (
                    f"{fact.column} is blank where {fact.key} tells it"
                    if blank
                    else f"{fact.column} does not match {fact.key}"
                )
                action = Action.REPLACE if sure else Action.REVIEW
                hits = Hits(
                    self.name,
                    fact.column,
                    rows,
                    score,
                    cause,
                    expected,
                    action,
                    (fact, keys, values, batch.times),
                    fact.is_firm,
                )
                yield hits.only(is_kept & (is_blank == blank) & (is_sure == sure))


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


def _is_known_both_ways(look: _Look, others: list[_Look], rows: Ints) -> Flags:
    """Whether the row's key is itself reported, as differing from what another column decides."""
    own = (
        one.differs[rows] for one in others if one.fact.is_firm and one.fact.column == look.fact.key
    )
    return next(own, np.zeros(len(rows), bool))


def _could_label(numbers: list[float]) -> bool:
    return len(numbers) >= 10 and all(map(float.is_integer, numbers))


def _spelled(cell: Cell, times: Times | None) -> Cell:
    return times.spell(cell) if times and isinstance(cell, float) else cell


def _dependency(sample: Sample, lead: Lead, is_firm: bool) -> Dependency | None:
    (keys, key_codes), (values, codes) = sample.levels(lead.key), sample.levels(lead.column)
    is_whole = (key_codes >= 0) & (codes >= 0)
    pairs, counts = np.unique(
        key_codes[is_whole].astype(np.int64) * values.size + codes[is_whole], return_counts=True
    )
    order = np.lexsort((-counts, pairs // values.size))
    (owners, own_values), counts = np.divmod(pairs[order], values.size), counts[order]
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    totals, most = np.add.reduceat(counts, firsts), counts[firsts]
    second = np.where(totals > most, counts[np.minimum(firsts + 1, len(counts) - 1)], 0)
    expected = own_values[firsts]
    # A copy of a column may differ for good reasons, as this year's school does from last year's.
    pairs_ = zip(owners[firsts][:50].tolist(), expected[:50].tolist(), strict=True)
    if np.mean([keys.cell(key) == values.cell(value) for key, value in pairs_]) > 0.5:
        return None
    if is_firm:
        is_judged = totals > _FEWEST_AGREEING
        repeats = second > np.maximum(most / _REPEATED_LEAD, 1)
        is_split = is_judged & ((repeats & (2 * second > totals - most)) | (most < 0.7 * totals))
        kept = (most >= _FEWEST_AGREEING) & (lead.chance ** (most - 1.0) < _MOST_LUCK) & ~is_split
        noise = (totals - most)[kept].sum()
        # Noise strikes a key twice in one way far less often than once. Real changes do not.
        if is_split.sum() > max(noise / 10, _MOST_SPLIT * is_judged.sum()):
            return None
        if sample.schema[lead.key].role == Role.MEASUREMENT and not _could_label(keys.numbers):
            return None
        if noise > _MOST_NOISE * totals[kept].sum() or len(np.unique(expected[kept])) < 2:
            return None
    else:
        kept = totals >= _LOOSE_ROWS / 2
        if kept.sum() < _LOOSE_KEYS or np.median(totals) < _LOOSE_ROWS:
            return None
        expected = np.where(2 * most > totals, expected, UNKNOWN)
    own_keys, order_ = Levels.of_cells([keys.cell(code) for code in owners[firsts][kept].tolist()])
    chosen = np.flatnonzero(kept)[np.argsort(order_)]
    own, places = Levels.of_cells(
        [values.cell(code) for code in expected[chosen].tolist() if code >= 0]
    )
    coded = np.full(len(chosen), UNKNOWN)
    coded[expected[chosen] >= 0] = places
    fills = bool(np.mean(codes < 0) < (_MOST_BLANK if is_firm else 0.5))
    return Dependency(
        lead.column,
        lead.key,
        own_keys,
        own,
        coded.tolist(),
        most[chosen].tolist(),
        totals[chosen].tolist(),
        is_firm,
        fills,
        len(sample),
    )
