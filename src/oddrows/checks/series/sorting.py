"""Sort a table's readings by series and time, in memory or through the scratch files."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from oddrows.checks.series.order import TimeOrder
from oddrows.detectors.proposals import Proposal
from oddrows.rules.cells import without_cells
from oddrows.runtime.arrays import LARGEST_VALUE, Floats, Ints
from oddrows.runtime.context import Held
from oddrows.tables.batch import Batch
from oddrows.tables.digests import cell_digests
from oddrows.tables.exchange import (
    Arrays,
    Keep,
    collected,
    dealt,
    joined,
    partition_count,
)
from oddrows.tables.store import Piece, Store

_SLICE_ROWS, _MARKS_PER_PARTITION = 1 << 15, 100

_Item = tuple[Piece, list[Proposal]]  # with the proposals on its rows, which count from its first


class Sorted(NamedTuple):
    """Slices of the arrays of series, times and rows, and of an array for each reading."""

    slices: list[Held[Arrays]]
    bounds: Ints

    def between(self, first: int, last: int) -> "Sorted":
        """With only the slices that these positions need, so that a task is cheap to send."""
        start = max(int(np.searchsorted(self.bounds, first, "right")) - 1, 0)
        stop = int(np.searchsorted(self.bounds, last))
        return Sorted(self.slices[start:stop], self.bounds[start : stop + 1])

    def read(self, first: int, last: int) -> Arrays:
        own = self.between(first, last)
        return joined(
            [
                tuple(one[max(first - start, 0) : last - start] for one in held.get())
                for held, start in zip(own.slices, own.bounds, strict=False)
            ]
        )


def sort_rows(
    table: Store, order: TimeOrder, names: list[str], empty: list[Proposal], keep: Keep
) -> Sorted:
    """The cells of `empty` are blank. A row with no time or no series is left out."""
    items = _with_proposals(table.pieces, empty, {order.time, *order.keys, *names})
    count, workers, borders = partition_count(table), table.context.workers, None
    if count > 1:
        stride = max(len(table) // (_MARKS_PER_PARTITION * count), 1)
        marks = np.sort(np.concatenate(workers.map(None, partial(_marks, order, stride), items)))
        borders = marks[np.arange(1, count) * len(marks) // count] if len(marks) else None
    label = "Putting rows in time order" if count > 1 else None
    deals = workers.map(label, partial(_deal, keep, order, names, borders), items)
    parts = [
        one for own in workers.map(label, partial(_sort, keep), collected(deals)) for one in own
    ]
    return Sorted([held for held, _ in parts], np.cumsum([0, *(size for _, size in parts)]))


def _with_proposals(pieces: list[Piece], found: list[Proposal], names: set[str]) -> list[_Item]:
    items, ends = [(piece, list[Proposal]()) for piece in pieces], [piece.last for piece in pieces]
    for proposal in (replace(one, grounds=None) for one in found if one.column in names):
        numbers = np.searchsorted(ends, proposal.rows, "right")
        for number in np.flatnonzero(np.bincount(numbers)).tolist():
            part, (piece, kept) = proposal.only(numbers == number), items[number]
            kept.append(replace(part, rows=part.rows - piece.first))
    return items


def _placed(order: TimeOrder, item: _Item) -> tuple[Batch, Ints, Floats, Floats]:
    """The batch, its rows that have a place, and their series and times."""
    batch = without_cells(item[0].batch.get(), item[1])
    times, series = batch.numbers(order.time), np.zeros(len(batch), np.uint64)
    is_placed = np.abs(times) < LARGEST_VALUE
    for name in order.keys:
        series += (cells := cell_digests(batch, name))
        is_placed &= cells != 0
    rows = np.flatnonzero(is_placed)
    return batch, rows, (series[rows] >> np.uint64(11)).astype(np.float64), times[rows]


def _marks(order: TimeOrder, stride: int, item: _Item) -> np.ndarray:
    """NumPy orders complex numbers by one part and then by the other."""
    _, _, series, times = _placed(order, item)
    return series[::stride] + 1j * times[::stride]


def _deal(
    keep: Keep, order: TimeOrder, names: list[str], borders: np.ndarray | None, item: _Item
) -> dict[int, Held[Arrays]]:
    batch, rows, series, times = _placed(order, item)
    readings = (batch.numbers(name)[rows].clip(-LARGEST_VALUE, LARGEST_VALUE) for name in names)
    partitions = None if borders is None else np.searchsorted(borders, series + 1j * times)
    return dealt(keep, (series, times, rows + item[0].first, *readings), partitions)


def _sort(keep: Keep, shares: list[Held[Arrays]]) -> list[tuple[Held[Arrays], int]]:
    arrays = joined([one.get() for one in shares])
    order = np.lexsort((arrays[1], arrays[0]))
    slices = (order[first : first + _SLICE_ROWS] for first in range(0, len(order), _SLICE_ROWS))
    return [(keep(tuple(one[own] for one in arrays)), len(own)) for own in slices]
