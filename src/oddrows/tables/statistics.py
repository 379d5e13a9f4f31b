"""Figures about all the rows of a store, the same whether it is in memory or in files."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.workers import Workers
from oddrows.tables.batch import Batch
from oddrows.tables.sampling import bucket_counts, draw, lowest_keys, quotas
from oddrows.tables.scaling import (
    Scaling,
    departures,
    fit_scaling,
    from_marks,
    telling_ranks,
)
from oddrows.tables.store import Store, on_piece

Keyed = Callable[[Batch, int], tuple[Ints, Ints]]  # the keys of some of a batch's rows, and those


def scaling_of(table: Store, scale: str) -> Scaling:
    if table.is_resident:
        return fit_scaling(table.values, scale)
    counts = table.summary.counts
    scaling = Scaling(np.zeros(len(counts)), np.ones(len(counts)))
    if scale == "none" or not counts.any():
        return scaling
    from oddrows.tables.order_statistics import order_statistics  # it imports Numba

    ranks = np.array([telling_ranks(max(count, 1), scale) for count in counts.tolist()]).T
    marks = order_statistics(table, np.asarray, counts, ranks)

    def departure(column: int, centre: float) -> float:
        measure = partial(_departures, column, centre)
        count = np.array([sum(table.map("Scaling", partial(_count, measure)))])
        return float(order_statistics(table, measure, count, (count[None] - 1).clip(0) // 2)[0, 0])

    for column in np.flatnonzero(counts).tolist():
        scaling.centre[column], scaling.spread[column] = from_marks(
            marks[:, column], scale, partial(departure, column)
        )
    return scaling


def draw_positions(table: Store, keyed: Keyed, size: int) -> Ints:
    """The rows that `sampling.draw` takes, in key order."""
    if table.is_resident or len(table) <= table.context.task_rows:
        keys, rows = map(np.concatenate, zip(*table.map(None, keyed), strict=True))
        return np.asarray(rows[draw(keys, size)])
    return draw_rows(partial(on_piece, keyed), table.pieces, size, table.context.workers)


def draw_rows(
    keyed: Callable[[Any], tuple[Ints, Ints]], items: Sequence[Any], size: int, workers: Workers
) -> Ints:
    """The ids of the rows that `sampling.draw` would take. `keyed` gives an item's keys and ids."""
    counts = bucket_counts(np.empty(0, np.uint64))
    workers.each(
        "Drawing a sample",
        partial(_buckets, keyed),
        items,
        lambda _, more: np.add(counts, more, out=counts),
    )
    wanted = quotas(counts, size).astype(np.int32)
    best = [np.empty(0, np.uint64), np.empty(0, np.int64)]

    def take(_: int, found: tuple[Ints, Ints]) -> None:
        keys, ids = map(np.concatenate, zip(best, found, strict=True))
        kept = lowest_keys(keys, wanted)
        best[:] = keys[kept], ids[kept]

    workers.each("Drawing a sample", partial(_lowest, keyed, wanted), items, take)
    return best[1]


def _buckets(keyed: Callable[[Any], tuple[Ints, Ints]], item: Any) -> Ints:
    return bucket_counts(keyed(item)[0]).astype(np.int32)


def _lowest(
    keyed: Callable[[Any], tuple[Ints, Ints]], wanted: Ints, item: Any
) -> tuple[Ints, Ints]:
    keys, ids = keyed(item)
    kept = lowest_keys(keys, wanted)
    return keys[kept], ids[kept]


def _departures(column: int, centre: float, rows: Floats) -> Floats:
    return departures(rows[:, column], centre)[:, None]


def _count(measure: Callable[[Floats], Floats], batch: Batch, _: int) -> int:
    return int(np.count_nonzero(~np.isnan(measure(batch.values))))
