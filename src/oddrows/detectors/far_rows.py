"""Rows that are far out by their values alone, against which an automatic cut is checked.

Scores cannot tell this by themselves: a rank or a probability is no higher a million deviations
out than it is at ten, and far rows can be each other's neighbours.
"""

from functools import partial

import numpy as np

from oddrows.runtime.arrays import Floats, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.store import Store

# A far value lies past a gap of this many times the span of the others. Tails leave no such gap.
_SPANS = 10
_FEW, _MOST = 5, 1000


def far_rows(table: Store, turn: float, known: Floats | None = None) -> Ints:
    """Those with a value far from the table's others, or from all of the `known` rows.

    The last column comes full circle after `turn`, as a longitude does.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        limits = _limits_in(table, turn) if known is None else _limits_around(known, turn)
    if np.isinf(limits).all():
        return np.empty(0, np.int64)
    return np.concatenate(table.map(None, partial(_beyond, limits)))


def _limits_around(known: Floats, turn: float) -> Floats:
    low, high = known.min(axis=0), known.max(axis=0)
    reach = _SPANS * np.where(high > low, high - low, 1.0)
    limits = np.array([low - reach, high + reach])
    if low[-1] - reach[-1] < -turn / 2 or high[-1] + reach[-1] > turn / 2:
        limits[:, -1] = -np.inf, np.inf
    return limits


def _limits_in(table: Store, turn: float) -> Floats:
    """For each column, the lowest and the highest value that is not far."""
    counts = table.summary.counts
    # So many may be far at each end: 1%, or a few, but never over a quarter.
    depths = np.minimum(np.clip(counts // 100, _FEW, _MOST), counts // 4)
    size, ends = int(depths.max(initial=0)) + 1, [np.empty((2, len(counts), 0))]

    def take(_: object, more: Floats) -> None:
        ends[0] = _least(np.concatenate([ends[0], more], axis=2), size)

    table.each(None, partial(_ends, size), take)
    limits = np.repeat([[-np.inf], [np.inf]], len(counts), axis=1)
    for column in np.flatnonzero(depths).tolist():
        lows, negated_highs = np.sort(ends[0][:, column])[:, : depths[column] + 1]
        way_round = turn + lows[0] + negated_highs[0] if column == len(counts) - 1 else np.inf
        edge = partial(_last_before_gap, count=counts[column], widest=way_round)
        limits[:, column] = -edge(-lows, negated_highs[-1]), edge(-negated_highs, lows[-1])
    return limits


def _last_before_gap(highest: Floats, start: float, count: int, widest: float) -> float:
    """Of a column's highest values, in falling order. Its bulk begins at `start`."""
    gaps, spans = np.fmin(highest[:-1] - highest[1:], widest), highest[1:] - start
    is_gap = gaps > _SPANS * np.where(spans > 0, spans, 1.0)  # as a count or a yes steps by 1
    if highest[-1] == start:
        # A bulk of one value gives no yardstick. The rows that differ from it give one if they
        # outnumber the far ones, and otherwise those must be very few.
        beyond, differing = np.arange(1, len(highest)), np.count_nonzero(highest > start)
        is_gap &= np.where(spans > 0, 2 * beyond <= differing, beyond <= min(_FEW, count // 20))
    return float(highest[1:][is_gap][-1]) if is_gap.any() else np.inf


def _ends(size: int, batch: Batch, _: int) -> Floats:
    """Each column's lowest values, and the lowest of its negatives. Blanks sort last."""
    return np.array([[_least(sign * one, size) for one in batch.values.T] for sign in (1, -1)])


def _least(values: Floats, size: int) -> Floats:
    if values.shape[-1] <= size:
        return values
    return np.partition(values, size)[..., :size].copy()


def _beyond(limits: Floats, batch: Batch, first: int) -> Ints:
    is_far = (batch.values < limits[0]) | (batch.values > limits[1])
    return first + np.flatnonzero(is_far.any(axis=1))
