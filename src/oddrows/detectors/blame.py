"""Say which columns make a row odd, and what similar rows have there."""

from typing import Any

import numpy as np

from oddrows.runtime.arrays import Flags, Floats, Ints, quantile, read_only
from oddrows.runtime.jit import dual_kernel, inline
from oddrows.runtime.simd import abreast, at, lesser, put, take_least

_SIMILAR_ROWS = 7
_MOST_REASONS = 4
# A further column is blamed if leaving it out closes this much of the distance that remains,
_LEAST_RELIEF = 0.5
# and it is this far off, as a share of the first reason, and beyond the similar rows.
_LEAST_SHARE = 0.25
# Gaps count up to here, so that a sentinel's square does not swallow the other columns'.
_WIDEST_GAP = 1e4


def blame(
    row: Floats, inliers: Floats, limits: Floats, among: tuple[int, ...] | None = None
) -> list[tuple[int, Ints]]:
    """The columns to blame, strongest first, each with the inliers to expect its value from.

    Leave out the column whose absence brings inliers closest, and repeat while that helps.
    Given a subspace `among`, all of its columns are blamed, since only together are they odd.
    """
    active = ~np.isnan(row)
    if among is not None:
        active &= np.isin(np.arange(len(row)), among)
    if not active.any():
        return []
    distances, similar = nearest_without_each(row, inliers, active)
    if among is not None:
        return [(int(c), similar[c]) for c in np.argsort(distances, kind="stable") if active[c]]

    # A value well past every inlier's is wrong whatever the rest of the row holds.
    beyond = np.where(active, np.maximum(limits[0] - row, row - limits[1]), 0)
    suspects = [int(c) for c in np.argsort(-beyond)[:_MOST_REASONS] if beyond[c] > 0]
    blamed: list[int] = []
    left, first_gap = np.inf, 0.0
    while active.any() and len(blamed) < _MOST_REASONS:
        if blamed:
            distances, similar = nearest_without_each(row, inliers, active)
        column = suspects.pop(0) if suspects else int(distances.argmin())
        theirs = inliers[similar[column], column]
        gap = abs(row[column] - quantile(theirs, 0.5))
        helps = distances[column] <= (1 - _LEAST_RELIEF) * left
        is_off = gap >= max(_LEAST_SHARE * first_gap, np.ptp(theirs))
        if blamed and beyond[column] <= 0 and not (helps and is_off):
            break
        blamed.append(column)
        first_gap = first_gap or gap
        left, closest, active[column] = distances[column], similar[column], False
    return [(column, closest) for column in blamed]


def outer_limits(inliers: Floats) -> Floats:
    """The lowest and the highest value that each column may plausibly take."""
    low, high = np.quantile(inliers, [0.001, 0.999], axis=0)
    return np.array([low - 0.25 * (high - low), high + 0.25 * (high - low)])


def nearest_without_each(row: Floats, inliers: Floats, active: Flags) -> tuple[Floats, Ints]:
    """For each active column, the nearest rows in the others, and their mean squared distance.

    It is quickest if `inliers` are laid out by column.
    """
    k, (totals, room) = min(_SIMILAR_ROWS, len(inliers)), np.zeros((2, len(inliers)))
    best, rows = np.full((len(row), k), np.inf), np.zeros((len(row), k), np.int64)
    _search(row, read_only(inliers.T), np.flatnonzero(active), totals, room, best, rows)
    return best.sum(axis=1) / k, rows


@inline
def _square(value: float, by_column: Floats, offset: int) -> Any:
    gap = lesser(abs(value - at(by_column, offset)), _WIDEST_GAP)
    return gap * gap


@dual_kernel
def _search(
    row: Floats,
    by_column: Floats,
    active: Ints,
    totals: Floats,
    distances: Floats,
    best: Floats,
    rows: Ints,
) -> None:
    count, k = len(totals), best.shape[1]
    for column in active:
        value = row[column]
        for other in abreast(0, count):
            put(
                totals, other, at(totals, other) + _square(value, by_column, column * count + other)
            )
    take_least(totals, best[active[0]], rows[active[0]])
    if count > k and best[active[0], 0] == 0:
        totals[rows[active[0], 0]] = np.inf  # the row itself, if it is not flagged
    for column in active:
        value = row[column]
        for other in abreast(0, count):
            # A trace of the column stays, to settle ties and the case of a single column.
            own = _square(value, by_column, column * count + other) * (1 - 1e-9)
            put(distances, other, at(totals, other) - own)
        take_least(distances, best[column], rows[column])
