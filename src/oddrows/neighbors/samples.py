"""Distances to small random samples of the rows."""

from dataclasses import dataclass, replace

import numpy as np

from oddrows.neighbors.distances import aligned, four_point_powers, set_lane, to_distances
from oddrows.neighbors.locations import locations_of, merge_rows
from oddrows.neighbors.metrics import embed, true_distances
from oddrows.runtime.arrays import Floats, Ints, in_batches, read_only, require_width, taken
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import LANES, Lanes, at, lesser, select, splat, store
from oddrows.runtime.threads import run_blocks


@dataclass(frozen=True)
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
        queries, drawn = read_only(queries), read_only(self.points.reshape(-1, width))
        out = np.empty(len(queries))

        def work(first: int, last: int) -> None:
            nearest = np.zeros((rounds, last - first + LANES))
            squared = self.metric != "manhattan"
            _nearest_drawn(queries[first:last], drawn, self.alone, squared, aligned(width), nearest)
            out[first:last] = true_distances(nearest, self.metric).mean(axis=0)[:-LANES]

        block = min(2**18 // rounds, 2**26 // (rounds * size * width))
        run_blocks(work, len(queries), max(block, LANES), "Scoring")
        return out


def draw_samples(
    points: Floats, rounds: int, size: int, metric: str, seed: int, weights: Floats | None = None
) -> Samples:
    """Draw rows by position. `weights` counts the rows at each point, if they are distinct."""
    count = len(points) if weights is None else sum(int(w.sum()) for _, w in in_batches(weights))
    random, shape = np.random.default_rng(seed), (rounds, min(size, count))
    rows = [random.choice(count, shape[1], replace=False) for _ in range(rounds)]
    drawn: Ints = np.concatenate(rows)
    if weights is None:
        locations = merge_rows(points)
        copies = locations.weights[locations.of_row[drawn]]
    else:
        copies = taken(weights, drawn := locations_of(drawn, weights))
    alone = 1.0 * (copies == 1).reshape(shape)
    return Samples(taken(points, drawn).reshape(*shape, -1), alone, metric)


@inline
def _other(powers: Lanes, alone: Floats, draw: int) -> Lanes:
    own_power = 0.0 if at(alone, draw) else -1.0
    return select(powers == splat(own_power), splat(np.inf), powers)


@kernel
def _nearest_drawn(
    queries: Floats, drawn: Floats, alone: Floats, squared: bool, tile: Floats, out: Floats
) -> None:
    """Draws are measured in fours, across the ends of rounds."""
    size, draws = alone.shape[1], len(drawn)
    for group in range(0, len(queries), LANES):
        for lane in range(LANES):
            set_lane(tile, lane, queries, min(group + lane, len(queries) - 1))
        best, round_end, place = splat(np.inf), size, group
        for first in range(0, draws, 4):
            powers = four_point_powers(tile, drawn, first, draws, squared)
            for offset in range(4):
                best = lesser(best, _other(powers[offset], alone, min(first + offset, draws - 1)))
                if first + offset + 1 == round_end <= draws:
                    store(out, place, to_distances(best, squared))
                    best, round_end, place = splat(np.inf), round_end + size, place + out.shape[1]
