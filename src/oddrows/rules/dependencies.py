"""Test over a whole table that a key decides a column, as a postcode does its town.

Learned and declared rules share this. Keys are dealt into partitions by their hashes, so that
memory is needed only for the rows that break the rule.
"""

from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from oddrows.detectors.findings import Cell
from oddrows.rules.levels import level_digests
from oddrows.rules.repeats import Scope, key_digests
from oddrows.rules.rule import Rule, Support
from oddrows.runtime.arrays import Flags, Ints
from oddrows.runtime.context import Held
from oddrows.tables.batch import Batch
from oddrows.tables.exchange import (
    Arrays,
    Keep,
    collected,
    dealt,
    joined,
    keeping,
    partition_count,
    partitions_of,
)
from oddrows.tables.sampling import mixed
from oddrows.tables.store import Store


class Pairings(NamedTuple):
    """Keys, each with one of the values that it has. A blank counts as a value."""

    digests: Ints
    is_blank: Flags
    rows: Ints  # that have this key and this value
    agreeing: Ints  # rows that have the key's commonest value
    runner_up: Ints  # rows that have its next commonest
    totals: Ints  # rows that have the key and any value
    examples: Ints  # the position of a row with the key's commonest value

    def take(self, places: Ints | Flags) -> "Pairings":
        arrays: Arrays = self
        return Pairings(*(one[places] for one in arrays))

    @classmethod
    def of_parts(cls, parts: list[Self]) -> Self:
        return cls(*joined(parts))


class Tally(NamedTuple):
    majorities: Pairings  # of the keys with the most agreeing rows
    minorities: Pairings  # all of them, and the blanks of keys that have a value elsewhere
    support: Support  # among the rows that share their key


class Breaches(NamedTuple):
    rows: Ints  # ascending
    pairings: Pairings  # of each
    expected: list[Cell]  # for each, its key's commonest value


def find_breaches(table: Store, rule: Rule, scope: Scope | None = None) -> Breaches:
    """The rows whose value is not their key's commonest. A blank breaks nothing.

    Of two values that are as common, the same one is expected in any order of the rows.
    """
    minorities = tally(table, rule, scope).minorities
    return locate(table, rule, minorities.take(~minorities.is_blank), scope)


def tally(table: Store, rule: Rule, scope: Scope | None = None, most_keys: int = 0) -> Tally:
    with keeping(table) as keep:
        deals = table.map(None, partial(_deal, keep, partition_count(table), rule, scope))
        parts = table.context.workers.map(None, partial(_tally_shares, most_keys), collected(deals))
    if not parts:
        return _tallied(*np.empty((2, 0), np.uint64), *np.empty((2, 0), np.int64))
    majorities, minorities, supports = map(list, zip(*parts, strict=True))
    return Tally(
        _commonest(Pairings.of_parts(majorities), most_keys),
        Pairings.of_parts(minorities),
        Support(*np.sum(supports, axis=0).tolist()),
    )


def locate(table: Store, rule: Rule, wanted: Pairings, scope: Scope | None = None) -> Breaches:
    """The rows of some pairings."""
    if not len(wanted.digests):
        return Breaches(np.empty(0, np.int64), wanted, [])
    digests = table.context.share(wanted.digests)
    rows, places = joined(table.map(None, partial(_rows_among, digests, rule, scope)))
    found = wanted.take(places)
    return Breaches(rows, found, cells_at(table, str(rule.decides), found.examples))


def cells_at(table: Store, name: str, rows: Ints) -> list[Cell]:
    """It reads a piece at a time, as the rows may be many and wide."""
    wanted, places = np.unique(rows, return_inverse=True)
    parts = table.map(None, partial(_cells_among, table.context.share(wanted), name))
    cells = [cell for part in parts for cell in part]
    return [cells[place] for place in places.tolist()]


def _digests(batch: Batch, rule: Rule, scope: Scope | None) -> tuple[Ints, Ints]:
    return key_digests(batch, rule.key, scope), level_digests(batch, str(rule.decides))


def _paired(keys: Ints, values: Ints) -> Ints:
    return mixed(keys) + values


def _merged(keys: Ints, values: Ints, counts: Ints, examples: Ints) -> Arrays:
    """With one item for each pairing."""
    encoded = pa.array(_paired(keys, values)).dictionary_encode()
    codes, kept = encoded.indices.to_numpy(), np.empty(len(encoded.dictionary), np.intp)
    kept[codes] = np.arange(len(codes))
    return keys[kept], values[kept], np.bincount(codes, counts).astype(np.int64), examples[kept]


def _deal(
    keep: Keep, count: int, rule: Rule, scope: Scope | None, batch: Batch, first: int
) -> dict[int, Held[Arrays]]:
    keys, values = _digests(batch, rule, scope)
    rows = np.flatnonzero(keys)
    merged = _merged(keys[rows], values[rows], np.ones(len(rows), np.int64), first + rows)
    return dealt(keep, merged, partitions_of(merged[0], count))


def _tally_shares(most_keys: int, shares: list[Held[Arrays]]) -> Tally:
    whole = _tallied(*_merged(*joined([one.get() for one in shares])))
    return whole._replace(majorities=_commonest(whole.majorities, most_keys))


def _tallied(keys: Ints, values: Ints, counts: Ints, examples: Ints) -> Tally:
    filled = np.where(values == 0, 0, counts)
    order = np.lexsort((values, -filled, keys))
    keys, values, counts, filled = keys[order], values[order], counts[order], filled[order]
    is_first = np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    firsts, groups = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    most, totals = filled[firsts], np.bincount(groups, filled).astype(np.int64)
    runner_up = np.where(totals > most, filled.take(firsts + 1, mode="clip"), 0)
    by_key = most, runner_up, totals, examples[order[firsts]]
    every = Pairings(_paired(keys, values), values == 0, counts, *(one[groups] for one in by_key))
    support = Support(int(most[totals > 1].sum()), int(totals[totals > 1].sum()))
    return Tally(every.take(is_first & (filled > 0)), every.take(~is_first), support)


def _commonest(majorities: Pairings, count: int) -> Pairings:
    return majorities.take(np.lexsort((majorities.digests, -majorities.agreeing))[:count])


def _rows_among(
    wanted: Held[Ints], rule: Rule, scope: Scope | None, batch: Batch, first: int
) -> Arrays:
    import pyarrow.compute as pc

    digests = pa.array(_paired(*_digests(batch, rule, scope)))
    places = pc.index_in(digests, pa.array(wanted.get())).fill_null(-1).to_numpy()
    rows = np.flatnonzero(places >= 0)
    return first + rows, places[rows]


def _cells_among(wanted: Held[Ints], name: str, batch: Batch, first: int) -> list[Cell]:
    rows = wanted.get()
    start, stop = np.searchsorted(rows, [first, first + len(batch)])
    return [batch.cell(name, row - first) for row in rows[start:stop].tolist()]
