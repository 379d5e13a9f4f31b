"""Find the rows that agree in some columns, and which of those agree in all."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from oddrows.rules.levels import level_digests
from oddrows.runtime.arrays import Flags, Ints, distinct
from oddrows.runtime.context import Held
from oddrows.runtime.hashing import mixed
from oddrows.tables.batch import Batch
from oddrows.tables.digests import cell_digests, is_exact, row_digests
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
from oddrows.tables.store import Store
from oddrows.tables.written import are_codes

#: A count is no accident if it is this many times what chance gives, or this many times less.
BEYOND_CHANCE = 20
#: Which rows of a batch a rule is meant for. It must be possible to pickle it.
Scope = Callable[[Batch], Flags]


class Repeats(NamedTuple):
    """The later rows, in ascending order."""

    rows: Ints
    firsts: Ints  # the first row that is the same in all columns, or else in the chosen ones
    is_whole: Flags
    is_exact: Flags  # whether the numbers of the row were read without loss
    filled: Ints  # its cells that are neither blank nor zero

    @classmethod
    def none(cls) -> Self:
        rows, flags = np.empty(0, np.int64), np.empty(0, bool)
        return cls(rows, rows, flags, flags, rows)


def held_names(batch: Batch) -> list[str]:
    return sorted(batch.places.keys() | batch.others.keys() | batch.texts.keys())


def filled_cells(batch: Batch) -> Ints:
    counts = np.zeros(len(batch), np.int32)
    for name in held_names(batch):
        is_number = batch.holds_numbers(name)
        counts += np.abs(batch.numbers(name)) > 0 if is_number else cell_digests(batch, name) != 0
    return counts


def match_rate(digests: Ints) -> float:
    """The share of pairs that are equal. It is never 0, which no sample could show."""
    ordered = np.sort(digests)
    repeats = np.flatnonzero(ordered[1:] == ordered[:-1]) + 1
    earlier = repeats - ordered.searchsorted(ordered[repeats])
    return float((2 * earlier.sum() + 1) / (len(digests) * (len(digests) - 1) + 1))


def key_digests(batch: Batch, key: Sequence[str], scope: Scope | None = None) -> Ints:
    """0 where the key names nothing: a part is blank or too long for a float, or out of scope."""
    digests = _key_part(batch, key[0])
    is_named = digests != 0
    for name in key[1:]:
        part = _key_part(batch, name)
        digests = mixed(digests) + part
        is_named &= part != 0
    if scope:
        is_named &= scope(batch)
    digests[~is_named] = 0
    return digests


def repeated_keys(table: Store, key: Sequence[str], scope: Scope | None = None) -> Repeats | None:
    """Test the rule that a key is unique, learned or declared. None if no row breaks it."""
    return repeated_digests(table, partial(key_digests, key=key, scope=scope))


def repeated_cells(table: Store, names: Sequence[str]) -> Repeats | None:
    """Here a blank equals a blank, though rows that are blank in all these repeat nothing."""
    return repeated_digests(table, partial(row_digests, names=names))


def repeated_digests(table: Store, digest: Callable[[Batch], Ints]) -> Repeats | None:
    """The first pass needs the digests alone, and for most tables there is no second."""
    count, workers = partition_count(table), table.context.workers
    with keeping(table) as keep:
        deals = table.map(None, partial(_deal_digests, keep, count, digest))
        repeated = workers.map(None, _repeated, collected(deals))
    if not sum(map(len, repeated)):
        return None
    wanted = table.context.share(np.sort(np.concatenate(repeated)))
    with keeping(table) as keep:
        deals = table.map(None, partial(_deal_rows, keep, count, digest, wanted))
        found = joined(workers.map(None, _later_rows, collected(deals)))
    order = np.argsort(found[0])
    return Repeats(*(one[order] for one in found))


def _key_part(batch: Batch, name: str) -> Ints:
    digests = level_digests(batch, name)
    digests[~is_exact(batch, [name])] = 0
    if (text := batch.written.get(name)) and name not in batch.times:
        is_code = are_codes(text.distinct)[text.codes] & ~np.isnan(batch.numbers(name))
        digests[is_code] = text.digests[text.codes[is_code]]
    return digests


def _deal_digests(
    keep: Keep, count: int, digest: Callable[[Batch], Ints], batch: Batch, _: int
) -> dict[int, Held[Arrays]]:
    digests = digest(batch)
    digests = digests[digests != 0]
    return dealt(keep, (digests,), partitions_of(digests, count))


def _repeated(shares: list[Held[Arrays]]) -> Ints:
    digests = np.sort(joined([one.get() for one in shares])[0])
    return distinct(digests[1:][digests[1:] == digests[:-1]])


def _deal_rows(
    keep: Keep,
    count: int,
    digest: Callable[[Batch], Ints],
    wanted: Held[Ints],
    batch: Batch,
    first: int,
) -> dict[int, Held[Arrays]]:
    digests, repeated = digest(batch), wanted.get()
    rows = np.flatnonzero(repeated.take(np.searchsorted(repeated, digests), mode="clip") == digests)
    batch, digests, every = batch.take(rows), digests[rows], held_names(batch)
    cells = row_digests(batch, every), is_exact(batch, every), filled_cells(batch)
    return dealt(keep, (first + rows, digests, *cells), partitions_of(digests, count))


def _later_rows(shares: list[Held[Arrays]]) -> Arrays:
    rows, digests, wholes, exact, filled = joined([one.get() for one in shares])
    alike, same = _firsts(digests), _firsts(digests + mixed(wholes))
    places = np.arange(len(rows))
    is_whole, later = same != places, alike != places
    firsts = rows[np.where(is_whole, same, alike)]
    return rows[later], firsts[later], is_whole[later], exact[later], filled[later]


def _firsts(digests: Ints) -> Ints:
    _, firsts, inverse = np.unique(digests, return_index=True, return_inverse=True)
    return firsts[inverse]
