"""How much a column depends on a set of others, from contingency tables over ranks."""

import numpy as np

from oddrows.neighbors.products import Singles
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.intrinsics import widen
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import LANES, at, load, put, select, splat, store

Subspace = tuple[int, ...]

#: The most columns in a subspace, however many rows there are.
MOST_COLUMNS = 8
_ROWS_PER_CELL = 5
_MOST_BINS = 6


class Dependence:
    """One table of cells by bins tests any shape of dependence, also one that no pair shows."""

    def __init__(self, rows: Floats, random: np.random.Generator) -> None:
        count, self._width = rows.shape
        # Ties are broken at random, so that every bin holds the same share of the rows.
        order = np.lexsort((random.random(rows.shape), rows), axis=0)
        self._ranks = np.ascontiguousarray(np.argsort(order, axis=0).T)
        self._bin_count = int(np.clip(count**0.5 // 4, 2, _MOST_BINS))
        bins = np.pad(self._ranks * self._bin_count // count, ((0, -self._width % LANES), (0, 0)))
        # Columns are tested in blocks, with one in each vector lane.
        self._bins = np.ascontiguousarray(bins.reshape(-1, LANES, count).swapaxes(1, 2), np.float32)
        self._coarse: dict[int, Ints] = {}
        self._known: dict[Subspace, Floats] = {}
        self._links: dict[Subspace, Floats] = {}
        #: With more columns than this, even halving each leaves the cells too empty.
        self.most_columns = int(np.clip(np.log2(count / _ROWS_PER_CELL) + 1, 2, MOST_COLUMNS))

    def on(self, subspace: Subspace) -> Floats:
        """Two rows, with an entry for each column: a standard normal score, and an effect size."""
        if subspace not in self._known:
            squares, filled = self._tabulate([subspace], np.arange(len(self._bins))[None])
            tests = self._known[subspace] = self._tests(squares[0, : self._width], filled)
            tests[:, subspace] = -np.inf
        return self._known[subspace]

    def links(self, subspace: Subspace) -> Floats:
        """The same two rows, for each column of a subspace against the rest of it."""
        if subspace not in self._links:
            blocks, lanes = np.divmod(subspace, LANES)
            rests = [without(subspace, column) for column in subspace]
            squares, filled = self._tabulate(rests, blocks.reshape(-1, 1))
            self._links[subspace] = self._tests(squares[np.arange(len(lanes)), lanes], filled)
        return self._links[subspace]

    def _tabulate(self, subspaces: list[Subspace], blocks: Ints) -> tuple[Floats, Ints]:
        """Set each subspace, all of one size, against its own row of `blocks`."""
        count, size = self._ranks.shape[1], len(subspaces[0])
        cuts = int(min(max((count / _ROWS_PER_CELL) ** (1 / size), 2), self._bin_count))
        if cuts not in self._coarse:
            self._coarse[cuts] = (self._ranks * cuts // count).astype(np.int8)
        squares = np.empty((len(blocks), blocks.shape[1] * LANES))
        filled, cells = np.empty(len(blocks), np.int64), np.empty(count, np.int32)
        tables = np.empty((cuts**size, self._bin_count, LANES), np.float32)
        given = self._coarse[cuts], cuts, np.array(subspaces)
        _sum_squares(
            *given, self._bins, blocks, cells, np.empty(len(tables)), tables, squares, filled
        )
        return squares, filled

    def _tests(self, squares: Floats, filled: Ints) -> Floats:
        count = self._ranks.shape[1]
        chi_square = np.maximum(squares * self._bin_count - count, 0)
        freedom = np.maximum(filled - 1, 1) * (self._bin_count - 1)
        variance = 2 / (9 * freedom)  # Wilson and Hilferty's cube root is close to normal
        normal = (np.cbrt(chi_square / freedom) - 1 + variance) / np.sqrt(variance)
        return np.array([normal, (chi_square - freedom) / count])


def without(subspace: Subspace, column: int) -> Subspace:
    place = subspace.index(column)
    return subspace[:place] + subspace[place + 1 :]


def plus(subspace: Subspace, column: int) -> Subspace:
    return tuple(sorted({*subspace, int(column)}))


@inline
def _place_rows(coarse: Ints, cuts: int, subspace: Ints, cells: Ints, shares: Floats) -> int:
    """Find each row's cell, and 1 over each cell's rows. Return how many cells have any."""
    count, filled = len(cells), 0
    for row in range(count):
        put(cells, row, 0)
    for place in range(len(subspace)):
        first = at(subspace, place) * count
        for row in range(count):
            put(cells, row, at(cells, row) * cuts + at(coarse, first + row))
    for cell in range(len(shares)):
        put(shares, cell, 0.0)
    for row in range(count):
        put(shares, at(cells, row), at(shares, at(cells, row)) + 1)
    for cell in range(len(shares)):
        filled += at(shares, cell) > 0
        put(shares, cell, 1 / at(shares, cell))
    return filled


@kernel
def _sum_squares(
    coarse: Ints,
    cuts: int,
    subspaces: Ints,
    bins: Singles,
    blocks: Ints,
    cells: Ints,
    shares: Floats,
    tables: Singles,
    out: Floats,
    filled: Ints,
) -> None:
    """For each column, the sum over its table of a count squared over its cell's rows."""
    count, bin_count, each = len(cells), tables.shape[1], blocks.shape[1]
    zero, one = splat(np.float32(0)), splat(np.float32(1))
    for test in range(len(subspaces)):
        put(filled, test, _place_rows(coarse, cuts, subspaces[test], cells, shares))
        for block in range(test * each, (test + 1) * each):
            for slot in range(len(tables) * bin_count):
                store(tables, slot * LANES, zero)
            total, first = splat(0.0), at(blocks, block) * count
            for row in range(count):
                own, cell = load(bins, (first + row) * LANES), at(cells, row)
                before = number = zero
                for slot in range(cell * bin_count, (cell + 1) * bin_count):
                    held = load(tables, slot * LANES)
                    before = select(own == number, held, before)
                    store(tables, slot * LANES, select(own == number, held + one, held))
                    number = number + one
                total = total + widen(before + before + one) * splat(at(shares, cell))
            store(out, block * LANES, total)
