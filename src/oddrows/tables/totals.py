"""A file's row of totals is no row of data, and would be the oddest."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from oddrows.runtime.arrays import Floats
from oddrows.runtime.messages import listed, notify

Read = Callable[[int, int], Floats]  # the measurements of a range of rows

# Values are often shown rounded, and added up unrounded.
_TOLERANCE = 1e-4
_LAST_ROWS, _FEWEST_ADDED, _FIRST_LOOK = 6, 5, 1000


def find_totals(read: Read, row_counts: list[int]) -> list[int]:
    """Among each file's last rows, the one with mostly the sums of the values above it."""
    found = []
    with np.errstate(over="ignore", invalid="ignore"):
        for first, last in pairwise(np.cumsum([0, *row_counts]).tolist()):
            start = max(last - _LAST_ROWS, first + _FEWEST_ADDED)
            peaks = _peaks(read(first, min(start, first + _FIRST_LOOK)))
            sizes = np.abs(read(start, last))
            large = (sizes > 2 * peaks).sum(axis=1)
            if ((large > 0) & (2 * large >= (sizes > 0).sum(axis=1))).any():
                found += _totals_among(read, first, start, last)
    if found:
        rows = listed([f"{row + 1:,}" for row in found])
        notify(f"the totals of columns in row {rows} are taken as blank")
    return found


def _totals_among(read: Read, first: int, start: int, last: int) -> list[int]:
    ending = read(start, last)
    sums, peaks = np.zeros((2, ending.shape[1]))
    step = (1 << 22) // len(sums)
    for row in range(first, start, step):
        batch = read(row, min(row + step, start))
        sums, peaks = sums + np.nansum(batch, axis=0), np.maximum(peaks, _peaks(batch))
    for row, own in enumerate(np.nan_to_num(ending), start):
        fits = (np.abs(own - sums) <= _TOLERANCE * np.abs(own)) & (np.abs(own) > 2 * peaks)
        if fits.any() and 2 * fits.sum() >= np.count_nonzero(own):
            return [row]
        sums, peaks = sums + own, np.maximum(peaks, np.abs(own))
    return []


def _peaks(rows: Floats) -> Floats:
    return np.asarray(np.nanmax(np.abs(rows), axis=0, initial=0))
