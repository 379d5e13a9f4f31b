"""Binary search for many values in step, so that none waits for its own last comparison."""

from typing import NamedTuple, Self

import numpy as np

from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.jit import inline
from oddrows.runtime.simd import abreast, at, put


class Search(NamedTuple):
    """One column's values, and for each a flat place in some tables."""

    values: Floats
    places: Ints

    @classmethod
    def for_rows(cls, count: int) -> Self:
        return cls(np.empty(count), np.empty(count, np.int64))


@inline
def bisect(tables: Floats, table: int, rows: Floats, column: int, search: Search) -> None:
    """Find the last entry at or under each value of a column.

    A table is an ascending row whose length is a power of 2. Lower values get its first place.
    """
    width, size = rows.shape[1], tables.shape[1]
    for row in abreast(0, len(rows)):
        put(search.values, row, at(rows, row * width + column))
        put(search.places, row, table * size)
    while size > 1:
        size //= 2
        for row in abreast(0, len(rows)):
            place, value = at(search.places, row), at(search.values, row)
            put(search.places, row, place + size * (at(tables, place + size) <= value))
