"""Each small group's median, spread and limits, so that many groups can be judged as one table."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from oddrows.detectors.state import State, require
from oddrows.detectors.summaries import FEWEST_ROWS
from oddrows.runtime.arrays import LARGEST, Flags, Floats, Ints
from oddrows.runtime.context import Held
from oddrows.runtime.hashing import mixed
from oddrows.runtime.threads import run_blocks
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

_FURTHEST = 1e100
#: Of ascending runs of values, by their starts, their sizes and the table's as multiples of those.
Limits = Callable[[Floats, Ints, Ints, Floats], Floats]


class Centres(NamedTuple):
    by: list[str]
    keys: Ints  # a digest of each group's labels, in ascending order
    medians: Floats  # by group and measurement; NaN if there were too few values
    spreads: Floats  # between the quartiles
    lows: Floats  # the limits, which are then infinite
    highs: Floats
    bottoms: Floats  # the 1st and the 99th percentile
    tops: Floats

    @classmethod
    def fit(cls, table: Store, limits: Limits) -> Self:
        by, count = table.schema.named(Role.GROUP), partition_count(table)
        with keeping(table) as keep:
            shares = collected(table.map(None, partial(_deal, keep, by, count)))
            task = partial(_summaries, limits, len(table))
            keys, marks, ends = joined(table.context.workers.map(None, task, shares))
        order = np.argsort(keys)
        bottoms, low, medians, high, tops = marks[order].transpose(1, 0, 2)
        spreads = np.nan_to_num(high - low)
        # A group that is mostly one value is measured by the others, or else by that value.
        for own, middle in zip(spreads.T, medians.T, strict=True):
            is_flat = own <= 0
            by_size = np.fmax(np.abs(middle) / 20, 0.2)
            varying, known = own[~is_flat], middle[~np.isnan(middle)]
            usual = by_size if 2 * len(varying) < max(len(known), 1) else np.median(varying)
            own[:] = np.where(is_flat, usual, own)
        return cls(by, keys[order], medians, spreads, ends[order, 0], ends[order, 1], bottoms, tops)

    @classmethod
    def restore(cls, state: State, schema: Schema, with_ends: bool = True) -> Self:
        """Older models have no limits or percentiles."""
        keys, width = state.array("keys", None, kind=np.uint64), len(schema.measurements)
        medians, spreads = (state.array(key, len(keys), width) for key in ("medians", "spreads"))
        require(len(keys) and (spreads > 0).all(), "spreads")
        unknown = {"lows": -np.inf, "highs": np.inf, "bottoms": np.nan, "tops": np.nan}
        ends = (
            state.array(key, len(keys), width) if with_ends else np.full_like(medians, end)
            for key, end in unknown.items()
        )
        return cls(schema.named(Role.GROUP), keys, medians, spreads, *ends)

    def merged(self, newer: "Centres", is_renewed: Flags) -> "Centres":
        """With the groups of both. What both know comes from the newer, in these columns."""
        keys, parts = np.union1d(self.keys, newer.keys), []
        own, theirs = keys.searchsorted(self.keys), keys.searchsorted(newer.keys)
        for old, new in zip(self[2:], newer[2:], strict=True):
            part = np.empty((len(keys), len(is_renewed)))
            part[theirs], part[own] = new, old
            parts.append(part)
        is_new = ~np.isnan(newer.medians) & (is_renewed | np.isnan(parts[0][theirs]))
        for part, new in zip(parts, newer[2:], strict=True):
            part[theirs] = np.where(is_new, new, part[theirs])
        return Centres(self.by, keys, *parts)

    def knows(self, batch: Batch) -> Flags:
        """Whether each row's group is one of these."""
        keys, codes = _keys(self.by, batch)
        return np.isin(keys, self.keys)[codes]

    def places(self, batch: Batch) -> Ints:
        """Each row's group."""
        keys, codes = _keys(self.by, batch)
        return np.asarray(self.keys.searchsorted(keys).clip(max=len(self.keys) - 1).take(codes))

    def applied(self, batch: Batch) -> Batch:
        """With each measurement as its distance from its group's median, in spreads."""
        return replace(batch, values=self.distances(batch.values, self.places(batch)))

    def undone(self, batch: Batch, name: str, distances: Floats) -> Floats:
        """The values of a measurement that would lie at these distances in these rows."""
        own = self.places(batch), batch.places[name]
        return np.asarray(self.medians[own] + distances * self.spreads[own])

    def distances(self, values: Floats, places: Ints) -> Floats:
        with np.errstate(over="ignore"):
            values = values.clip(-LARGEST, LARGEST) - self.medians.take(places, 0)
            values /= self.spreads.take(places, 0)
        return np.asarray(values.clip(-_FURTHEST, _FURTHEST, out=values))


def _keys(by: list[str], batch: Batch) -> tuple[Ints, Ints]:
    """The digests of some groups, and each row's place among them."""
    first, *others = map(batch.text, by)
    keys, codes = mixed(first.folded_digests), first.codes
    for text in others:
        keys, codes = _encoded(mixed(keys[codes] + text.folded_digests[text.codes]))
    return keys, codes


def _encoded(keys: Ints) -> tuple[Ints, Ints]:
    encoded = pa.array(keys).dictionary_encode()
    return encoded.dictionary.to_numpy(), encoded.indices.to_numpy()


def _deal(keep: Keep, by: list[str], count: int, batch: Batch, _: int) -> dict[int, Held[Arrays]]:
    keys = np.take(*_keys(by, batch))
    return dealt(keep, (keys, batch.values.clip(-LARGEST, LARGEST)), partitions_of(keys, count))


def _summaries(limits: Limits, rows: int, shares: list[Held[Arrays]]) -> Arrays:
    """The keys of some groups, their percentiles and quartiles, and their limits."""
    keys, values = joined([one.get() for one in shares])
    keys, codes = _encoded(keys)
    sizes, short = np.bincount(codes), codes.astype(np.min_scalar_type(len(keys)))
    starts, found = np.cumsum(sizes) - sizes, np.full((len(keys), 5, values.shape[1]), np.nan)
    ends = np.tile([[-np.inf], [np.inf]], (len(keys), 1, values.shape[1]))

    def summarize(place: int, _: int) -> None:
        column = values[:, place].copy()
        order = np.argsort(column)  # which puts blanks last
        ordered = column[order[np.argsort(short[order], kind="stable")]]
        counts = sizes - np.bincount(codes[np.isnan(column)], minlength=len(keys))
        last = counts[own := np.flatnonzero(counts >= FEWEST_ROWS)] - 1
        lower = np.column_stack([last // 100, last // 4])
        ranks = np.column_stack([lower, last // 2, last[:, None] - lower[:, ::-1]])
        found[own, :, place] = ordered[starts[own, None] + ranks]
        ends[own, :, place] = limits(ordered, starts[own], counts[own], rows / sizes[own]).T

    run_blocks(summarize, values.shape[1], 1)
    return keys, found, ends
