"""Say which columns make a row odd, and what similar rows have there."""

from dataclasses import dataclass

import numpy as np

from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.jit import kernel
from oddrows.runtime.lanes import at

_SIMILAR_ROWS = 7
_MOST_REASONS = 4
# A further column is blamed if leaving it out closes this much of the distance that remains,
_LEAST_RELIEF = 0.5
# and it is this far off, as a share of the first reason, and beyond the similar rows.
_LEAST_SHARE = 0.25
# Gaps count up to here, so that a sentinel's square does not swallow the other columns'.
_WIDEST_GAP = 1e4


@dataclass(frozen=True)
class Reason:
    column: str
    value: float
    expected: float
    evidence: str | None = None  # under auto: far, isolated or inconsistent

    def __str__(self) -> str:
        expected = rounded(self.expected, self.value)
        return (
            f"{self.column} is {rounded(self.value, self.expected, 7)}, expected about {expected}"
        )


def in_words(reasons: list[Reason]) -> str:
    kind = f"{reasons[0].evidence}: " if reasons and reasons[0].evidence else ""
    return kind + "; ".join(map(str, reasons))


def rounded(number: float, other: float, digits: int = 3) -> str:
    """So many digits, and more where it takes them to show the difference from the other."""
    if (gap := abs(number - other)) and number:
        digits = max(digits, 3 + int(np.clip(np.log10(abs(number)) - np.log10(gap), 0, 12)))
    return f"{float(f'{number:.{digits}g}'):.15g}"


def blame(
    row: Floats, ordinary: Floats, limits: Floats, among: tuple[int, ...] | None = None
) -> list[tuple[int, Ints]]:
    """The columns to blame, strongest first, each with the ordinary rows to expect its value from.

    Leave out the column whose absence brings ordinary rows closest, and repeat while that helps.
    Given a subspace `among`, all of its columns are blamed, since only together are they odd.
    """
    active = ~np.isnan(row)
    if among is not None:
        active &= np.isin(np.arange(len(row)), among)
    if not active.any():
        return []
    distances, similar = _without_each(row, ordinary, active)
    if among is not None:
        return [(int(c), similar[c]) for c in np.argsort(distances, kind="stable") if active[c]]

    # A value well past every ordinary one is wrong whatever the rest of the row holds.
    beyond = np.where(active, np.maximum(limits[0] - row, row - limits[1]), 0)
    suspects = [int(c) for c in np.argsort(-beyond)[:_MOST_REASONS] if beyond[c] > 0]
    blamed: list[int] = []
    left, first_gap = np.inf, 0.0
    while active.any() and len(blamed) < _MOST_REASONS:
        if blamed:
            distances, similar = _without_each(row, ordinary, active)
        column = suspects.pop(0) if suspects else int(distances.argmin())
        theirs = ordinary[similar[column], column]
        gap = abs(row[column] - np.median(theirs))
        helps = distances[column] <= (1 - _LEAST_RELIEF) * left
        is_off = gap >= max(_LEAST_SHARE * first_gap, np.ptp(theirs))
        if blamed and beyond[column] <= 0 and not (helps and is_off):
            break
        blamed.append(column)
        first_gap = first_gap or gap
        left, closest, active[column] = distances[column], similar[column], False
    return [(column, closest) for column in blamed]


def outer_limits(ordinary: Floats) -> Floats:
    """The lowest and the highest value that each column may plausibly take."""
    low, high = np.quantile(ordinary, [0.001, 0.999], axis=0)
    return np.array([low - 0.25 * (high - low), high + 0.25 * (high - low)])


def _without_each(row: Floats, ordinary: Floats, active: Flags) -> tuple[Floats, Ints]:
    """For each active column, the nearest rows in the others, and their mean squared distance."""
    k = min(_SIMILAR_ROWS, len(ordinary))
    best, rows = np.full((len(row), k), np.inf), np.zeros((len(row), k), np.int64)
    _search(row, ordinary, np.flatnonzero(active), np.empty(len(row)), best, rows)
    return best.mean(axis=1), rows


@kernel
def _search(
    row: Floats, ordinary: Floats, active: Ints, squares: Floats, best: Floats, rows: Ints
) -> None:
    width, k = best.shape
    may_be_there = len(ordinary) > k  # the row itself, if it is not flagged
    for other in range(len(ordinary)):
        total = 0.0
        for column in active:
            gap = min(abs(at(row, column) - at(ordinary, other * width + column)), _WIDEST_GAP)
            squares[column] = gap * gap
            total += gap * gap
        if total == 0.0 and may_be_there:
            may_be_there = False
            continue
        for column in active:
            # A trace of the column stays, to settle ties and the case of a single column.
            distance, place = total - at(squares, column) * (1 - 1e-9), k - 1
            if distance < at(best, column * k + place):
                while place and distance < best[column, place - 1]:
                    best[column, place] = best[column, place - 1]
                    rows[column, place] = rows[column, place - 1]
                    place -= 1
                best[column, place], rows[column, place] = distance, other
