"""Test over a whole table that a key decides a column, as a postcode does its town.

Learned and declared rules share this. Keys are dealt into partitions by their hashes, so that
memory is needed only for the rows that break the rule.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from oddrows.detectors.findings import Cell
from oddrows.rules.cells import cells_at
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
from oddrows.tables.store import Store, on_piece

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Pairings(NamedTuple):
    """Keys, each with one of the values that it has. A blank counts as a value."""

    digests: Ints
    is_blank: Flags
    rows: Ints  # that have this key and this value
    agreeing: Ints  # rows that have the key's commonest value
    runner_up: Ints  # rows that have its next commonest
    lone: Ints  # rows of the key that differ from the commonest, and from all of its other rows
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
    shared_keys: int
    unfilled: int  # the rows of keys that are blank in all of their rows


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


def tally(
    table: Store,
    rule: Rule,
    scope: Scope | None = None,
    most_keys: int = 0,
    skipped: Ints | None = None,
) -> Tally:
    """`skipped` has the ascending positions of rows that are not to be counted."""
    left_out = table.context.share(np.empty(0, np.int64) if skipped is None else skipped)
    with keeping(table) as keep:
        deal = partial(_deal, keep, partition_count(table), rule, scope, left_out)
        deals = table.map(None, deal)
        parts = table.context.workers.map(None, partial(_tally_shares, most_keys), collected(deals))
    if not parts:
        return _tallied(*np.empty((2, 0), np.uint64), *np.empty((2, 0), np.int64))
    majorities, minorities, supports, shared_keys, unfilled = map(list, zip(*parts, strict=True))
    return Tally(
        _commonest(Pairings.of_parts(majorities), most_keys),
        Pairings.of_parts(minorities),
        Support(*np.sum(supports, axis=0).tolist()),
        sum(shared_keys),
        sum(unfilled),
    )


def locate(table: Store, rule: Rule, wanted: Pairings, scope: Scope | None = None) -> Breaches:
    """The rows of some pairings."""
    if not len(wanted.digests):
        return Breaches(np.empty(0, np.int64), wanted, [])
    digests = table.context.share(wanted.digests)
    rows, places = joined(table.map(None, partial(_rows_among, digests, rule, scope)))
    found = wanted.take(places)
    name = str(rule.decides)
    examples, places = np.unique(found.examples, return_inverse=True)
    batch = columns_at(table, [name], examples)
    cells = [batch.cell(name, place) for place in range(len(batch))]
    return Breaches(rows, found, [cells[place] for place in places.tolist()])


def columns_at(table: Store, names: Sequence[str], rows: Ints) -> Batch:
    """A few columns of some ascending rows, which may be too many to take whole."""
    task = partial(on_piece, partial(_columns_among, table.context.share(rows), names))
    pieces = [one for one in table.pieces if np.ptp(rows.searchsorted([one.first, one.last]))]
    return Batch.joined(table.context.workers.map(None, task, pieces or table.pieces[:1]))


def _digests(batch: Batch, rule: Rule, scope: Scope | None) -> tuple[Ints, Ints]:
    return key_digests(batch, rule.key, scope), level_digests(batch, str(rule.decides))


def _paired(keys: Ints, values: Ints) -> Ints:
    return keys * _ODD_MULTIPLIER + values  # both are hashes already


def _merged(keys: Ints, values: Ints, counts: Ints, examples: Ints) -> Arrays:
    """With one item for each pairing."""
    encoded = pa.array(_paired(keys, values)).dictionary_encode()
    codes, kept = encoded.indices.to_numpy(), np.empty(len(encoded.dictionary), np.intp)
    kept[codes] = np.arange(len(codes))
    return keys[kept], values[kept], np.bincount(codes, counts).astype(np.int64), examples[kept]


def _deal(
    keep: Keep,
    count: int,
    rule: Rule,
    scope: Scope | None,
    skipped: Held[Ints],
    batch: Batch,
    first: int,
) -> dict[int, Held[Arrays]]:
    keys, values = _digests(batch, rule, scope)
    keys[_within(skipped.get(), batch, first)] = 0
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
    lone = np.bincount(groups, ~is_first & (filled == 1)).astype(np.int64)
    runner_up = np.where(totals > most, filled.take(firsts + 1, mode="clip"), 0)
    by_key = most, runner_up, lone, totals, examples[order[firsts]]
    every = Pairings(_paired(keys, values), values == 0, counts, *(one[groups] for one in by_key))
    is_shared = totals > 1
    support = Support(int(most[is_shared].sum()), int(totals[is_shared].sum()))
    majorities = every.take(firsts[most > 1])
    unfilled = int(counts[firsts[most == 0]].sum())
    return Tally(majorities, every.take(~is_first), support, int(is_shared.sum()), unfilled)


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


def _columns_among(wanted: Held[Ints], names: Sequence[str], batch: Batch, first: int) -> Batch:
    return cells_at(batch, names, _within(wanted.get(), batch, first))


def _within(rows: Ints, batch: Batch, first: int) -> Ints:
    """The places in a batch of those among some ascending rows that lie in it."""
    start, stop = np.searchsorted(rows, [first, first + len(batch)])
    return rows[start:stop] - first
