"""The range of every column in one pass, which NumPy is slow to find when rows are short."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddrows.runtime.arrays import Floats, read_only
from oddrows.runtime.jit import dual_kernel
from oddrows.runtime.simd import abreast, at, greater, lesser, put, select

_TILE = 1024


class Ends(NamedTuple):
    """For each column. Blanks are passed over."""

    least: Floats
    greatest: Floats
    positive: Floats  # the least above 0
    blanks: Floats  # how many

    @classmethod
    def of(cls, rows: Floats) -> "Ends":
        width = rows.shape[1]
        # Several rows are taken as one long one, which LLVM vectorises.
        copies = min(_TILE // max(width, 1), len(rows)) + 1
        ends = cls(*np.full((4, copies, width), [[[np.inf]], [[-np.inf]], [[np.inf]], [[0]]]))
        if width:
            _widen(read_only(rows), *ends)
        return ends._over_rows()

    @classmethod
    def joined(cls, parts: Sequence["Ends"]) -> "Ends":
        return cls(*np.stack(parts, axis=1))._over_rows()

    def _over_rows(self) -> "Ends":
        least, greatest, positive, blanks = self
        return Ends(least.min(0), greatest.max(0), positive.min(0), blanks.sum(0))


@dual_kernel
def _widen(rows: Floats, least: Floats, greatest: Floats, positive: Floats, blanks: Floats) -> None:
    for start in range(0, rows.size, least.size):
        for place in abreast(0, min(least.size, rows.size - start)):
            value = at(rows, start + place)
            put(least, place, lesser(value, at(least, place)))
            put(greatest, place, greater(value, at(greatest, place)))
            put(positive, place, lesser(select(value > 0, value, np.inf), at(positive, place)))
            put(blanks, place, at(blanks, place) + np.isnan(value))
