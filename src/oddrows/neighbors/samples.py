"""Distances to small random samples of the rows."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from oddrows.neighbors.distances import aligned, four_point_powers, set_lanes, to_distances
from oddrows.neighbors.metrics import embed, true_distances
from oddrows.runtime.arrays import Floats, read_only, require_width
from oddrows.runtime.jit import dual_kernel, inline
from oddrows.runtime.records import record
from oddrows.runtime.simd import (
    LANES,
    Lanes,
    abreast,
    abreast_within,
    at,
    lesser,
    private,
    select,
    splat,
    store,
)
from oddrows.runtime.threads import run_blocks


@record
class Samples:
    points: Floats  # round, draw, column
    alone: Floats  # 1 where a drawn row has no copies, and so is not its own neighbour
    metric: str

    def score_new(self, rows: Floats) -> Floats:
        return replace(self, alone=np.zeros_like(self.alone)).distances(embed(rows, self.metric))

    def distances(self, queries: Floats) -> Floats:
        """The mean over rounds of the distance to the nearest drawn row."""
        rounds, size, width = self.points.shape
        require_width(queries, width)
        queries, (drawn, alone), out = read_only(queries), self._laid_out, np.empty(len(queries))

        def work(first: int, last: int) -> None:
            nearest = np.zeros((4 * len(alone), last - first + LANES))
            squared = self.metric != "manhattan"
            _nearest_drawn(queries[first:last], drawn, alone, squared, aligned(width), nearest)
            out[first:last] = true_distances(nearest[:rounds], self.metric).mean(axis=0)[:-LANES]

        block = min(2**18 // rounds, 2**26 // (rounds * size * width))
        run_blocks(work, len(queries), max(block, LANES), "Scoring")
        return out

    @cached_property
    def _laid_out(self) -> tuple[Floats, Floats]:
        return _by_fours(self.points).reshape(-1, self.points.shape[2]), _by_fours(self.alone)


def _by_fours(values: Floats) -> Floats:
    """Put each draw beside those of the next three rounds. The last round fills the last four."""
    rounds = np.minimum(np.arange(-(-len(values) // 4) * 4), len(values) - 1)
    return read_only(values[rounds].reshape(-1, 4, *values.shape[1:]).swapaxes(1, 2))


@inline
def _other(powers: Lanes, alone: Floats, draw: int) -> Lanes:
    own_power = select(at(alone, draw) > 0, 0.0, -1.0)
    return select(powers == splat(own_power), splat(np.inf), powers)


@dual_kernel
def _nearest_drawn(
    queries: Floats, drawn: Floats, alone: Floats, squared: bool, room: Floats, out: Floats
) -> None:
    size, stride = alone.shape[1], out.shape[1]
    for group in abreast(0, len(queries), LANES):
        tile = private(room, group)
        set_lanes(tile, queries, group)
        for round_ in abreast_within(0, len(out), 4):
            a = b = c = d = splat(np.inf)
            for draw in range(size):
                first = round_ * size + 4 * draw
                powers = four_point_powers(tile, drawn, first, len(drawn), squared)
                a = lesser(a, _other(powers[0], alone, first))
                b = lesser(b, _other(powers[1], alone, first + 1))
                c = lesser(c, _other(powers[2], alone, first + 2))
                d = lesser(d, _other(powers[3], alone, first + 3))
            store(out, round_ * stride + group, to_distances(a, squared))
            store(out, (round_ + 1) * stride + group, to_distances(b, squared))
            store(out, (round_ + 2) * stride + group, to_distances(c, squared))
            store(out, (round_ + 3) * stride + group, to_distances(d, squared))
