"""How common each exact value is. That is all that can be odd about a number that is a code."""

from typing import NamedTuple, Self

import numpy as np

from oddrows.checks.ranking.bisection import Search, bisect
from oddrows.detectors.state import State, require
from oddrows.detectors.summaries import FEWEST_ROWS
from oddrows.runtime.arrays import Floats, Ints, read_only
from oddrows.runtime.jit import dual_kernel
from oddrows.runtime.simd import abreast, at, put, select

#: Work that grows faster than the table's width is done for its first columns alone.
MOST_COLUMNS = 64
_LISTED = 1024
_LEAST_SPREAD = 0.1  # below which counts differ mostly by chance


class Frequencies(NamedTuple):
    columns: Ints  # those whose values repeat
    listed: Floats  # for each, its commonest values in ascending order, and then infinity
    surprises: Floats  # standardized; the last is that of any other value

    @classmethod
    def fit(cls, columns: list[Floats]) -> Self:
        """From each column's ascending values."""
        places, listed, surprises = [], [], []
        for place, values in enumerate(columns[:MOST_COLUMNS]):
            firsts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
            counts = np.diff(firsts, append=len(values))
            floor = max(np.sort(counts)[-_LISTED] if len(counts) >= _LISTED else 0, FEWEST_ROWS - 1)
            # Two values are told apart by their size as well.
            if len(counts) <= 2 or counts.max() <= floor:
                continue
            kept = counts > floor
            # Values that are too rare to be listed are all taken as equally rare.
            others = 1 if kept.all() else counts[~kept].mean()
            own = -np.log(np.append(np.where(kept, counts, others), others))
            mean = np.average(own[:-1], weights=counts)
            spread = np.sqrt(np.average((own[:-1] - mean) ** 2, weights=counts))
            own = (own - mean) / (spread + _LEAST_SPREAD) / 2  # half the weight of a value
            room = _LISTED - int(kept.sum())
            places.append(place)
            listed.append(np.append(values[firsts[kept]], np.full(room, np.inf)))
            surprises.append(np.append(own[:-1][kept], np.full(room, own[-1])))
        tables = (np.reshape(one, (-1, _LISTED)) for one in (listed, surprises))
        return cls(np.array(places, np.int64), *tables)

    @classmethod
    def restore(cls, state: State, width: int) -> Self:
        columns = state.array("columns", None, kind=np.int64)
        require(((columns >= 0) & (columns < width)).all(), "columns")
        tables = (state.array(key, len(columns), _LISTED) for key in ("listed", "surprises"))
        return cls(columns, *tables)

    def beside(self, rows: Floats, values: Floats) -> Floats:
        """`rows`, with the surprises of `values` as further columns. That of a blank is 0."""
        if not len(self.columns):
            return rows
        out = np.empty((len(rows), rows.shape[1] + len(self.columns)))
        out[:, : rows.shape[1]] = rows
        _look_up(read_only(values), self, Search.for_rows(len(rows)), out)
        return out


@dual_kernel
def _look_up(values: Floats, known: Frequencies, search: Search, out: Floats) -> None:
    size, tables = out.shape[1], len(known.columns)
    for table in range(tables):
        bisect(known.listed, table, values, at(known.columns, table), search)
        for row in abreast(0, len(values)):
            value, place = at(search.values, row), at(search.places, row)
            place = select(at(known.listed, place) == value, place, (table + 1) * _LISTED - 1)
            surprise = select(np.isnan(value), 0.0, at(known.surprises, place))
            put(out, (row + 1) * size - tables + table, surprise)
