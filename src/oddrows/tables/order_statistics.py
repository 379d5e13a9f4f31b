"""The values at some ranks of each column of a table in files."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from oddrows.runtime.arrays import Floats, Ints, read_only
from oddrows.runtime.intrinsics import bits, lowest_bit
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import LANES, load, put, select, splat, store
from oddrows.tables.batch import Batch
from oddrows.tables.scaling import ordered
from oddrows.tables.store import Store

#: The columns, given some rows' measurements. NaN is passed over.
Measure = Callable[[Floats], Floats]


class _Gathered(NamedTuple):
    below: Floats  # how many values are, for each rank and column
    inside: list[list[tuple[Floats, Ints]]]  # the distinct ones and their counts, in the same way


def order_statistics(table: Store, measure: Measure, counts: Ints, ranks: Ints) -> Floats:
    """`ranks` has a column for each of the measure's, which have `counts` values, or none.

    The sample brackets each rank, and one pass gathers what lies inside. A miss widens it.
    """
    samples, deviations = list(map(ordered, measure(table.summary.sample).T)), 5.0
    shares = ranks / np.maximum(counts, 1)
    while True:
        brackets = map(partial(_brackets, deviations), samples, shares.T)
        parts = table.map("Scaling", partial(_gather, measure, np.stack(list(brackets), axis=2)))
        left, picked = ranks - sum(part.below for part in parts), np.zeros(ranks.shape)
        for place, column in zip(*np.nonzero(np.broadcast_to(counts, ranks.shape)), strict=True):
            inside = [part.inside[place][column] for part in parts]
            picked[place, column] = _pick(left[place, column], inside)
        if not np.isnan(picked).any():
            return picked
        deviations *= 8


def _brackets(deviations: float, sample: Floats, shares: Floats) -> Floats:
    """The lows, and the highs."""
    padded = np.concatenate([[-np.inf], sample, [np.inf]])
    margin = deviations * (np.sqrt(len(sample) * shares * (1 - shares)) + 1)
    ends = shares * len(sample) + 1 + margin * [[-1], [1]]
    return padded[np.clip(ends, 0, len(sample) + 1).astype(int)]  # type: ignore[no-any-return]


def _gather(measure: Measure, brackets: Floats, batch: Batch, _: int) -> _Gathered:
    rows, (_, count, width) = measure(batch.values), brackets.shape
    # LANES rows are taken as one long one, so that each lane always has the same column.
    lows, highs = np.tile(brackets, LANES)
    whole, blanks = len(rows) // LANES * LANES, np.full((-len(rows) % LANES, width), np.nan)
    below, found = np.zeros(lows.shape), []
    for some in rows[:whole], np.concatenate([rows[whole:], blanks]):
        places = np.empty(some.size, np.int64)
        places = places[: _find_inside(read_only(some), lows, highs, below, places)]
        found.append((some.reshape(-1)[places], places % width))
    values, columns = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(columns.astype(np.min_scalar_type(width)), kind="stable")
    by_column = np.split(values[order], np.cumsum(np.bincount(columns, minlength=width))[:-1])
    inside: list[list[tuple[Floats, Ints]]] = [
        [
            np.unique(own[(own >= low) & (own <= high)], return_counts=True)
            for own, low, high in zip(by_column, *bracket, strict=True)
        ]
        for bracket in brackets.swapaxes(0, 1)
    ]
    return _Gathered(below.reshape(count, LANES, width).sum(axis=1), inside)


def _pick(rank: float, inside: list[tuple[Floats, Ints]]) -> float:
    values, counts = map(np.concatenate, zip(*inside, strict=True))
    if not 0 <= rank < counts.sum():
        return np.nan
    order = np.argsort(values)
    return float(values[order[np.searchsorted(np.cumsum(counts[order]), rank, side="right")]])


@kernel
def _find_inside(rows: Floats, lows: Floats, highs: Floats, below: Floats, places: Ints) -> int:
    """Count the values under each bracket, and list the places of those inside any."""
    found, length = 0, lows.shape[1]
    for start in range(0, rows.size, length):
        for offset in range(0, length, LANES):
            values, inside = load(rows, start + offset), 0
            for at_bracket in range(offset, lows.size, length):
                low, total = load(lows, at_bracket), load(below, at_bracket)
                store(below, at_bracket, select(values < low, total + splat(1.0), total))
                inside |= bits((low <= values) & (values <= load(highs, at_bracket)))
            # Most have one or none, and a branch on that would be a guess.
            put(places, found, start + offset + lowest_bit(inside))
            found += inside != 0
            inside &= inside - 1
            while inside:
                put(places, found, start + offset + lowest_bit(inside))
                found, inside = found + 1, inside & (inside - 1)
    return found
