"""The range of every column in one pass, which NumPy is slow to find when rows are short."""

import numpy as np

from oddrows.runtime.arrays import Floats, read_only
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at, put


def column_ends(rows: Floats) -> Floats:
    """The least, the greatest and the least positive values. Blanks are passed over."""
    ends = np.outer([np.inf, -np.inf, np.inf], np.ones(rows.shape[1]))
    _widen(read_only(rows), ends)
    return ends


@kernel
def _widen(rows: Floats, ends: Floats) -> None:
    width = rows.shape[1]
    for row in range(len(rows)):
        for column in range(width):
            value = at(rows, row * width + column)
            if value < at(ends, column):
                put(ends, column, value)
            if value > at(ends, width + column):
                put(ends, width + column, value)
            if (value < at(ends, 2 * width + column)) & (value > 0):
                put(ends, 2 * width + column, value)
