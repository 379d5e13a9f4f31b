"""Fill blanks from the nearest of a few points. A median could put a row where no row lies."""

import numpy as np

from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.jit import dual_kernel
from oddrows.runtime.simd import (
    LANES,
    abreast,
    at,
    greater,
    lesser,
    load,
    private,
    put,
    select,
    splat,
    store,
)

DONORS = 8 * LANES


def filled(rows: Floats, donors: Floats) -> Floats:
    """`rows` are standardized, and so are the donors, which have no blanks."""
    rows, donors = rows.copy(), donors[np.arange(DONORS) % len(donors)]
    _fill(rows, donors.T.copy(), np.empty(DONORS))
    return rows


def filled_from_fullest(rows: Floats) -> Floats:
    """The donors are the rows with the fewest blanks, with the centre in place of those."""
    return filled(rows, np.nan_to_num(rows[fullest(rows)]))


def fullest(rows: Floats) -> Ints:
    return np.argsort(np.isnan(rows).sum(axis=1), kind="stable")[:DONORS]


@dual_kernel
def _fill(rows: Floats, donors: Floats, room: Floats) -> None:
    width = rows.shape[1]
    for row in abreast(0, rows.size, width):
        powers = private(room, row)
        for first in range(0, DONORS, LANES):
            total = splat(0.0)
            for column in range(width):
                gaps = load(donors, column * DONORS + first) - splat(at(rows, row + column))
                total = total + greater(gaps * gaps, splat(0.0))  # a blank adds nothing
            store(powers, first, total)
        best, least = 0, at(powers, 0)
        for donor in range(DONORS):
            best = select(at(powers, donor) < least, donor, best)
            least = lesser(at(powers, donor), least)
        for column in range(width):
            value = at(rows, row + column)
            put(
                rows,
                row + column,
                select(np.isnan(value), at(donors, column * DONORS + best), value),
            )
