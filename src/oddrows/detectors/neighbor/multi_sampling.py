"""Multi-sampling, after Ha, Seok and Lee (2015): the distance to small random samples."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from oddrows.detectors.base import Fit, Scored, Scorer, Task
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.neighbor.partitioned import saved_scores
from oddrows.detectors.points import PointDetector, Points, PointScorer
from oddrows.detectors.state import State, require
from oddrows.neighbors.locations import locations_of
from oddrows.neighbors.metrics import METRICS, embed
from oddrows.neighbors.partitioned.kd_order import in_kd_order
from oddrows.neighbors.partitioned.partitions import Partitions, collect_scores
from oddrows.neighbors.samples import Samples
from oddrows.neighbors.space import Space
from oddrows.runtime.arrays import Floats, in_batches, taken
from oddrows.runtime.context import Held
from oddrows.runtime.messages import require_choice, require_whole
from oddrows.tables.schema import Schema


@dataclass(frozen=True)
class SamplesModel(PointScorer):
    kind = "far"

    samples: Samples

    def score_new(self, rows: Floats) -> Floats:
        return self.samples.score_new(rows)

    def state(self) -> dict[str, Any]:
        return {"points": self.samples.points, "alone": self.samples.alone}


@dataclass(frozen=True)
class MultiSamplingDetector(PointDetector):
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

    def fit_space(self, space: Space, cutoff: Cutoff) -> Fit:
        index = space.index(self.metric)
        samples = self._draw(index.points, index.weights)
        return Fit(Scored(samples.distances(index.points)[index.of_row]), SamplesModel(samples))

    def fit_partitioned(self, points: Points, task: Task) -> Fit:
        context = points.table.context
        partitions, routes = points.partitioned(partial(embed, metric=self.metric), self.metric)
        with in_kd_order(partitions, context) as ordered:
            samples = self._draw(*ordered)
        score = partial(_score, context.share(samples), partitions)
        context.workers.map("Scoring partitions", score, range(len(partitions)))
        scores = collect_scores(partitions, routes, partial(saved_scores, partitions), context)
        return Fit(Scored(scores), SamplesModel(samples), {"partitions": len(partitions)})

    def restore(self, state: State, schema: Schema) -> Scorer:
        width = 3 if self.metric == "haversine" else len(schema.measurements)
        points = state.array("points", None, None, width)
        require(points.size and np.isfinite(points).all(), "points")
        return SamplesModel(Samples(points, state.array("alone", *points.shape[:2]), self.metric))

    @property
    def takes_degrees(self) -> bool:
        return self.metric == "haversine"

    def scratch_row_bytes(self, rows: int, width: int) -> float:
        return 24 * width + 64

    def _draw(self, points: Floats, weights: Floats) -> Samples:
        """Rows are drawn by their place in k-d order, which no shuffle changes."""
        count = sum(int(batch.sum()) for _, batch in in_batches(weights))
        random, size = np.random.default_rng(self.random_state), min(self.sample_size, count)
        rows = [random.choice(count, size, replace=False) for _ in range(self.n_rounds)]
        drawn = locations_of(np.concatenate(rows), weights)
        alone = 1.0 * (taken(weights, drawn) == 1).reshape(self.n_rounds, size)
        return Samples(taken(points, drawn).reshape(*alone.shape, -1), alone, self.metric)


def _score(samples: Held[Samples], partitions: Partitions, partition: int) -> None:
    scores = samples.get().distances(partitions.index(partition).points)
    partitions.scratch.save(partitions.name(partition), scores=scores)
