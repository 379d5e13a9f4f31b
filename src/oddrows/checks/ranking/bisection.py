"""Binary search for many values in step, so that none waits for its own last comparison."""

import numpy as np

from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.jit import inline
from oddrows.runtime.simd import at, put

ROWS_IN_STEP = 64


def new_places() -> Ints:
    return np.empty(ROWS_IN_STEP, np.int64)


@inline
def bisect(
    tables: Floats, table: int, values: Floats, column: int, first: int, count: int, places: Ints
) -> None:
    """For some rows of a column, the flat place in `tables` of the last entry at or under each.

    A table is an ascending row whose length is a power of 2. Lower values get its first place.
    """
    width, size = values.shape[1], tables.shape[1]
    for row in range(count):
        put(places, row, table * size)
    while size > 1:
        size //= 2
        for row in range(count):
            place, value = at(places, row), at(values, (first + row) * width + column)
            put(places, row, place + size * (at(tables, place + size) <= value))
