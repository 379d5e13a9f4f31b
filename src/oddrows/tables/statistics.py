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
    ordered,
    telling_ranks,
)
from oddrows.tables.store import Store, on_piece

# One column's values, or what is derived from them, given some rows. A blank stays NaN.
Measure = Callable[[Floats], Floats]
Keyed = Callable[[Batch, int], tuple[Ints, Ints]]  # the keys of some of a batch's rows, and those


def scaling_of(table: Store, scale: str) -> Scaling:
    if table.is_resident:
        return fit_scaling(table.values, scale)
    present = table.summary.counts
    scaling = Scaling(np.zeros(len(present)), np.ones(len(present)))
    if scale == "none":
        return scaling
    columns = np.flatnonzero(present).tolist()
    counts = present[columns].tolist()
    measures = [partial(_column, column) for column in columns]
    marks = _order_statistics(table, measures, counts, [telling_ranks(n, scale) for n in counts])

    def departure(column: int, centre: float) -> float:
        measure = partial(_departures, column, centre)
        count = sum(table.map("Scaling", partial(_count, measure)))
        ranks = [[(count - 1) // 2]]
        return float(_order_statistics(table, [measure], [count], ranks)[0][0]) if count else 0.0

    for column, own in zip(columns, marks, strict=True):
        scaling.centre[column], scaling.spread[column] = from_marks(
            own, scale, partial(departure, column)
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


def _column(column: int, rows: Floats) -> Floats:
    return rows[:, column]


def _departures(column: int, centre: float, rows: Floats) -> Floats:
    return departures(rows[:, column], centre)


def _count(measure: Measure, batch: Batch, _: int) -> int:
    return int(np.count_nonzero(~np.isnan(measure(batch.values))))


def _order_statistics(
    table: Store, measures: Sequence[Measure], counts: list[int], ranks: list[list[int]]
) -> list[Floats]:
    """The sample brackets each rank, and one pass gathers what lies inside. A miss widens it."""
    deviations = 5.0
    while True:
        brackets = [
            _brackets(ordered(measure(table.summary.sample)), np.array(wanted) / count, deviations)
            for measure, count, wanted in zip(measures, counts, ranks, strict=True)
        ]
        found = table.map("Scaling", partial(_inside, measures, brackets))
        picked = [
            np.array(
                [
                    _pick(rank, [span[number][place] for span in found])
                    for place, rank in enumerate(wanted)
                ]
            )
            for number, wanted in enumerate(ranks)
        ]
        if not any(np.isnan(values).any() for values in picked):
            return picked
        deviations *= 8


def _brackets(sample: Floats, shares: Floats, deviations: float) -> Floats:
    padded = np.concatenate([[-np.inf], sample, [np.inf]])
    margin = deviations * (np.sqrt(len(sample) * shares * (1 - shares)) + 1)
    ends = shares[:, None] * len(sample) + 1 + margin[:, None] * [-1, 1]
    return padded[np.clip(ends, 0, len(sample) + 1).astype(int)]  # type: ignore[no-any-return]


def _inside(
    measures: Sequence[Measure], brackets: list[Floats], batch: Batch, _: int
) -> list[list[tuple[int, Floats, Ints]]]:
    """For each bracket: how many values lie below, and the distinct ones inside with counts."""
    found: list[list[tuple[int, Floats, Ints]]] = []
    for measure, own in zip(measures, brackets, strict=True):
        column = np.ascontiguousarray(measure(batch.values))
        found.append([_bracketed(column, low, high) for low, high in own])
    return found


def _bracketed(column: Floats, low: float, high: float) -> tuple[int, Floats, Ints]:
    below = column < low
    inside = column.compress((column <= high) ^ below)
    return int(np.count_nonzero(below)), *np.unique(inside, return_counts=True)


def _pick(rank: int, found: list[tuple[int, Floats, Ints]]) -> float:
    below, value_parts, count_parts = zip(*found, strict=True)
    rank -= sum(below)
    values, counts = np.concatenate(value_parts), np.concatenate(count_parts)
    if not 0 <= rank < counts.sum():
        return np.nan
    order = np.argsort(values)
    return float(values[order[np.searchsorted(np.cumsum(counts[order]), rank, side="right")]])
