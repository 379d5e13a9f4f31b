"""Multi-sampling, after Ha, Seok and Lee (2015): the distance to small random samples."""

from dataclasses import dataclass

import numpy as np

from oddrows.methods.base import Fit, Method
from oddrows.methods.cutoff import Cutoff
from oddrows.neighbors.distances import aligned, four_point_powers, set_lane, to_distances
from oddrows.neighbors.index import Index
from oddrows.neighbors.locations import read_only
from oddrows.neighbors.metrics import METRICS, embed, true_distances
from oddrows.neighbors.space import Space
from oddrows.runtime.arrays import Floats
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.lanes import LANES, Lanes, at, lesser, select, splat, store
from oddrows.runtime.messages import require_choice, require_whole
from oddrows.runtime.threads import run_blocks


@dataclass(frozen=True)
class MultiSampling(Method):
    """The mean over `n_rounds` of the distance to the nearest of `sample_size` drawn rows."""

    n_rounds: int = 30
    sample_size: int = 16
    metric: str = "euclidean"
    random_state: int = 0

    def __post_init__(self) -> None:
        require_whole("n_rounds", self.n_rounds, 1)
        require_whole("sample_size", self.sample_size, 2)
        require_whole("seed (random_state)", self.random_state, 0)
        require_choice("metric", self.metric, *METRICS)

    def fit(self, space: Space, cutoff: Cutoff) -> Fit:
        index = space.index(self.metric)
        model, alone = self._draw(index)
        return Fit(model.distances(index.points, alone)[index.of_row], model)

    def _draw(self, index: Index) -> tuple["Samples", Floats]:
        """Rows are drawn by their place in k-d order, which no shuffle changes."""
        random = np.random.default_rng(self.random_state)
        size = min(self.sample_size, index.row_count)
        rows = [random.choice(index.row_count, size, replace=False) for _ in range(self.n_rounds)]
        drawn = np.searchsorted(np.cumsum(index.weights), rows, side="right")
        return Samples(index.points[drawn], self.metric), 1.0 * (index.weights[drawn] == 1)


@dataclass(frozen=True)
class Samples:
    points: Floats  # round, draw, column
    metric: str

    def score_new(self, rows: Floats) -> Floats:
        return self.distances(embed(rows, self.metric), np.zeros(self.points.shape[:2]))

    def distances(self, queries: Floats, alone: Floats) -> Floats:
        """A drawn point that is marked `alone` has no copies, and is not its own neighbour."""
        rounds, size, width = self.points.shape
        queries, drawn = read_only(queries), read_only(self.points.reshape(-1, width))
        out = np.empty(len(queries))

        def work(first: int, last: int) -> None:
            nearest = np.zeros((rounds, last - first + LANES))
            squared = self.metric != "manhattan"
            _nearest_drawn(queries[first:last], drawn, alone, squared, aligned(width), nearest)
            out[first:last] = true_distances(nearest, self.metric).mean(axis=0)[:-LANES]

        block = min(2**18 // rounds, 2**26 // (rounds * size * width))
        run_blocks(work, len(queries), max(block, LANES), "Scoring")
        return out


@inline
def _other(powers: Lanes, alone: Floats, draw: int, last: int) -> Lanes:
    own_power = 0.0 if at(alone, min(draw, last - 1)) else -1.0
    return select(powers == splat(own_power), splat(np.inf), powers)


@kernel
def _nearest_drawn(
    queries: Floats, drawn: Floats, alone: Floats, squared: bool, tile: Floats, out: Floats
) -> None:
    rounds, size = alone.shape
    for group in range(0, len(queries), LANES):
        for lane in range(LANES):
            set_lane(tile, lane, queries, min(group + lane, len(queries) - 1))
        for round_ in range(rounds):
            best, last = splat(np.inf), (round_ + 1) * size
            for draw in range(round_ * size, last, 4):
                powers = four_point_powers(tile, drawn, draw, last, squared)
                for offset in range(4):
                    best = lesser(best, _other(powers[offset], alone, draw + offset, last))
            store(out, round_ * out.shape[1] + group, to_distances(best, squared))
