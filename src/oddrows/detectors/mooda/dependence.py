"""How much a column depends on a set of others, from contingency tables over ranks."""

import numpy as np

from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at, put

Subspace = tuple[int, ...]

_ROWS_PER_CELL = 5
_MOST_BINS = 6


class Dependence:
    """One table of cells by bins tests any shape of dependence, also one that no pair shows."""

    def __init__(self, rows: Floats, random: np.random.Generator) -> None:
        # Ties are broken at random, so that every bin holds the same share of the rows.
        order = np.lexsort((random.random(rows.shape), rows), axis=0)
        self._ranks = np.argsort(order, axis=0)
        self._bin_count = int(np.clip(len(rows) ** 0.5 // 4, 2, _MOST_BINS))
        self._bins = np.ascontiguousarray(self._ranks * self._bin_count // len(rows), np.int8)
        self._known: dict[Subspace, Floats] = {}
        #: With more columns than this, even halving each leaves the cells too empty.
        self.most_columns = int(np.clip(np.log2(len(rows) / _ROWS_PER_CELL) + 1, 2, 8))

    def on(self, subspace: Subspace) -> Floats:
        """Two rows, with an entry for each column: a standard normal score, and an effect size."""
        if subspace not in self._known:
            self._known[subspace] = self._test(subspace)
        return self._known[subspace]

    def links(self, subspace: Subspace) -> Floats:
        """The same two rows, for each column of a subspace against the rest of it."""
        return np.column_stack([self.on(without(subspace, one))[:, one] for one in subspace])

    def _test(self, subspace: Subspace) -> Floats:
        count, width = self._ranks.shape
        cuts = int(np.clip((count / _ROWS_PER_CELL) ** (1 / len(subspace)), 2, self._bin_count))
        cells = (self._ranks[:, subspace] * cuts // count) @ cuts ** np.arange(len(subspace))
        sizes = np.bincount(cells)
        tables = np.zeros((len(sizes), width, self._bin_count), np.int32)
        squares = np.zeros(width)
        _sum_squares(cells, self._bins, sizes, tables, squares)
        chi_square = np.maximum(squares * self._bin_count - count, 0)
        freedom = max(int(np.count_nonzero(sizes)) - 1, 1) * (self._bin_count - 1)
        variance = 2 / (9 * freedom)  # Wilson and Hilferty's cube root is close to normal
        normal = (np.cbrt(chi_square / freedom) - 1 + variance) / variance**0.5
        tests = np.array([normal, (chi_square - freedom) / count])
        tests[:, subspace] = -np.inf
        return tests


def without(subspace: Subspace, column: int) -> Subspace:
    return tuple(other for other in subspace if other != column)


def plus(subspace: Subspace, column: int) -> Subspace:
    return tuple(sorted({*subspace, int(column)}))


@kernel
def _sum_squares(cells: Ints, bins: Ints, sizes: Ints, tables: Ints, out: Floats) -> None:
    """For each column, the sum over its table of a count squared over its cell's rows."""
    _, width, bin_count = tables.shape
    for row in range(len(cells)):
        cell = at(cells, row)
        share = 1 / at(sizes, cell)
        for column in range(width):
            slot = (cell * width + column) * bin_count + at(bins, row * width + column)
            put(out, column, at(out, column) + (2 * at(tables, slot) + 1) * share)
            put(tables, slot, at(tables, slot) + 1)
