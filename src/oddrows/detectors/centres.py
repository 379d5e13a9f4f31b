"""Each small group's median and spread, so that many groups can be judged as one table."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from oddrows.detectors.state import State, require
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.context import Held
from oddrows.runtime.hashing import mixed, text_digests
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
from oddrows.tables.schema import Role, Schema
from oddrows.tables.store import Store

_LARGEST = 1e100


class Centres(NamedTuple):
    by: list[str]
    keys: Ints  # a digest of each group's labels, in ascending order
    medians: Floats  # by group and measurement
    spreads: Floats  # between the quartiles

    @classmethod
    def fit(cls, table: Store) -> Self:
        by, count = table.schema.named(Role.GROUP), partition_count(table)
        with keeping(table) as keep:
            shares = collected(table.map(None, partial(_deal, keep, by, count)))
            keys, quartiles = joined(table.context.workers.map(None, _quartiles, shares))
        order = np.argsort(keys)
        low, medians, high = np.nan_to_num(quartiles[order]).transpose(1, 0, 2)
        spreads = high - low
        # A group that is mostly one value is measured by the others, or else by that value.
        for own, middle in zip(spreads.T, medians.T, strict=True):
            is_flat = own <= 0
            by_size = np.maximum(np.abs(middle) / 20, 0.2)
            usual = by_size if is_flat.mean() > 0.5 else np.median(own[~is_flat])
            own[:] = np.where(is_flat, usual, own)
        return cls(by, keys[order], medians, spreads)

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        keys, width = state.array("keys", None, kind=np.uint64), len(schema.measurements)
        medians, spreads = (state.array(key, len(keys), width) for key in ("medians", "spreads"))
        require(len(keys) and (spreads > 0).all(), "spreads")
        return cls(schema.named(Role.GROUP), keys, medians, spreads)

    def places(self, batch: Batch) -> Ints:
        """Each row's group."""
        return _searched(self.keys, _keys(self.by, batch)).clip(max=len(self.keys) - 1)

    def applied(self, batch: Batch) -> Batch:
        """With each measurement as its distance from its group's median, in spreads."""
        places = self.places(batch)
        with np.errstate(over="ignore"):
            values = (batch.values - self.medians.take(places, 0)) / self.spreads.take(places, 0)
        return replace(batch, values=values.clip(-_LARGEST, _LARGEST))


def _searched(keys: Ints, wanted: Ints) -> Ints:
    distinct = pa.array(wanted).dictionary_encode()
    places: Ints = np.searchsorted(keys, distinct.dictionary.to_numpy())
    return np.asarray(places.take(distinct.indices.to_numpy()))


def _keys(by: list[str], batch: Batch) -> Ints:
    keys: Ints = np.zeros(len(batch), np.uint64)
    for text in map(batch.text, by):
        keys = mixed(keys + text_digests(pa.array(text.folded_words, pa.string()))[text.codes])
    return keys


def _deal(keep: Keep, by: list[str], count: int, batch: Batch, _: int) -> dict[int, Held[Arrays]]:
    keys = _keys(by, batch)
    return dealt(keep, (keys, batch.values.clip(-_LARGEST, _LARGEST)), partitions_of(keys, count))


def _quartiles(shares: list[Held[Arrays]]) -> Arrays:
    keys, values = joined([one.get() for one in shares])
    encoded = pa.array(keys).dictionary_encode()
    keys, codes = encoded.dictionary.to_numpy(), encoded.indices.to_numpy()
    sizes, short = np.bincount(codes), codes.astype(np.min_scalar_type(len(keys)))
    starts, found = np.cumsum(sizes) - sizes, np.empty((len(keys), 3, values.shape[1]))
    for place, column in enumerate(values.T.copy()):
        order = np.argsort(column)  # which puts blanks last
        ordered = column[order[np.argsort(short[order], kind="stable")]]
        last = (sizes - np.bincount(codes[np.isnan(column)], minlength=len(keys)) - 1).clip(min=0)
        ranks = np.column_stack([last // 4, last // 2, last - last // 4])
        found[:, :, place] = ordered[starts[:, None] + ranks]
    return keys, found
