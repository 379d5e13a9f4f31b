"""The range of every column in one pass, which NumPy is slow to find when rows are short."""

import numpy as np

from oddrows.runtime.arrays import Floats, read_only
from oddrows.runtime.jit import dual_kernel
from oddrows.runtime.simd import abreast, at, greater, lesser, put, select

_TILE = 1024


def column_ends(rows: Floats) -> Floats:
    """The least, the greatest and the least positive values. Blanks are passed over."""
    width = rows.shape[1]
    # Several rows are taken as one long one, which LLVM vectorises.
    copies = min(_TILE // max(width, 1), len(rows)) + 1
    least, greatest, positive = np.full((3, copies, width), [[[np.inf]], [[-np.inf]], [[np.inf]]])
    if width:
        _widen(read_only(rows), least, greatest, positive)
    return np.array([least.min(axis=0), greatest.max(axis=0), positive.min(axis=0)])


@dual_kernel
def _widen(rows: Floats, least: Floats, greatest: Floats, positive: Floats) -> None:
    for start in range(0, rows.size, least.size):
        for place in abreast(0, min(least.size, rows.size - start)):
            value = at(rows, start + place)
            put(least, place, lesser(value, at(least, place)))
            put(greatest, place, greater(value, at(greatest, place)))
            put(positive, place, lesser(select(value > 0, value, np.inf), at(positive, place)))
