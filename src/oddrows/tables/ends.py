"""The range of every column."""

import numpy as np

from oddrows.runtime.arrays import CACHED_VALUES, Floats


def column_ends(rows: Floats) -> Floats:
    """The least, the greatest and the least positive values. Blanks are passed over."""
    ends = np.outer([np.inf, -np.inf, np.inf], np.ones(rows.shape[1]))
    step = CACHED_VALUES // max(rows.shape[1], 1) + 1
    for first in range(0, len(rows), step):
        columns = rows[first : first + step].T.copy()  # NumPy is slow across short rows
        np.fmin(ends[0], np.fmin.reduce(columns, axis=1), out=ends[0])
        np.fmax(ends[1], np.fmax.reduce(columns, axis=1), out=ends[1])
        np.fmin(ends[2], np.where(columns > 0, columns, np.inf).min(axis=1), out=ends[2])
    return ends
