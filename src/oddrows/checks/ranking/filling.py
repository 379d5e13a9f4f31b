"""Fill blanks from the nearest of a few points. A median could put a row where no row lies."""

import numpy as np

from oddrows.runtime.arrays import Floats
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import LANES, at, load, put, splat, store

DONORS = 8 * LANES


def filled(rows: Floats, donors: Floats) -> Floats:
    """`rows` are standardized, and so are the donors, which have no blanks."""
    rows, donors = rows.copy(), donors[np.arange(DONORS) % len(donors)]
    _fill(rows, donors.T.copy(), np.empty(DONORS))
    return rows


@kernel
def _fill(rows: Floats, donors: Floats, powers: Floats) -> None:
    width = rows.shape[1]
    for row in range(0, rows.size, width):
        for first in range(0, DONORS, LANES):
            total = splat(0.0)
            for column in range(width):
                value = at(rows, row + column)
                if not np.isnan(value):
                    gaps = load(donors, column * DONORS + first) - splat(value)
                    total = total + gaps * gaps
            store(powers, first, total)
        best = 0
        for donor in range(DONORS):
            best = donor if at(powers, donor) < at(powers, best) else best
        for column in range(width):
            if np.isnan(at(rows, row + column)):
                put(rows, row + column, at(donors, column * DONORS + best))
