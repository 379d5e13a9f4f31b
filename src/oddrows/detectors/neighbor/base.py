"""The steps that all methods over the neighbour graph share."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from oddrows.detectors.base import Fit, Scored, Scorer, Task
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.inliers import Inliers
from oddrows.detectors.neighbor.partitioned import saved_scores, score_partitions
from oddrows.detectors.points import Forgetful, PointDetector, Points, PointScorer
from oddrows.detectors.state import State, require
from oddrows.neighbors.graph import Graph, graph_of_new_rows, whole_graph
from oddrows.neighbors.index import Index
from oddrows.neighbors.metrics import METRICS, embed
from oddrows.neighbors.partitioned.partitions import Partitions, collect_scores, gather_locations
from oddrows.neighbors.space import Space
from oddrows.runtime.arrays import Floats, gathered
from oddrows.runtime.context import Context
from oddrows.runtime.messages import notify, require_choice, require_whole
from oddrows.tables.schema import Schema
from oddrows.tables.store import Store

Learned = dict[str, Any]


@dataclass(frozen=True)
class StoredIndex:
    """Weighted points. Their tree is built when needed, so that its layout is free to change."""

    points: Floats
    weights: Floats
    metric: str

    @classmethod
    def of(cls, index: Index) -> "StoredIndex":
        stored = cls(index.points, index.weights, index.metric)
        vars(stored)["index"] = index
        return stored

    @classmethod
    def restore(cls, state: State, width: int, metric: str) -> "StoredIndex":
        points = state.array("points", None, 3 if metric == "haversine" else width)
        weights = state.array("weights", len(points))
        is_whole = (weights >= 1) & (weights < 2**53) & (weights == np.trunc(weights))
        require(len(points) and is_whole.all() and np.isfinite(points).all(), "points")
        return cls(points, weights, metric)

    @cached_property
    def index(self) -> Index:
        return Index.weighted(self.points, self.weights, self.metric)

    def state(self) -> dict[str, Any]:
        return {"points": self.points, "weights": self.weights}


@dataclass(frozen=True)
class PartitionScores:
    by_location: Callable[[int], Floats]  # given a partition
    details: dict[str, Any]
    numbers: Learned
    sample_scores: Floats | None = None
    cells: Floats | None = None


@dataclass(frozen=True)
class GraphMethod(PointDetector):
    """A method that is a few passes over the neighbour graph."""

    least_k: ClassVar[int] = 1
    #: If not, its kernels must use `edge_length` and `own_location`.
    keeps_lengths: ClassVar[bool] = True
    #: The numbers that it learns. Arrays follow the order of locations, and are learned again.
    learned_numbers: ClassVar[tuple[str, ...]] = ()
    learns_arrays: ClassVar[bool] = False

    n_neighbors: int = 10
    metric: str = "euclidean"

    def __post_init__(self) -> None:
        require_whole("k (n_neighbors)", self.n_neighbors, self.least_k)
        require_choice("metric", self.metric, *METRICS)

    def fit_space(self, space: Space, cutoff: Cutoff) -> Fit:
        index = space.index(self.metric)
        k, graph = self.usable_k(len(space.rows), len(index.points)), self._graph_of(space)
        learned = self.learn(graph, k)
        scores = self.score(graph, k, learned)
        del graph  # the peak of memory is here
        model = GraphModel.fitted(self, index, k, learned)
        ceiling = self.ceiling(len(space.rows), learned)
        return Fit(Scored(gathered(scores, index.of_row)), model, {"k": k}, ceiling=ceiling)

    def fit_partitioned(self, points: Points, task: Task) -> Fit:
        context = points.table.context
        partitions, routes = points.partitioned(partial(embed, metric=self.metric), self.metric)
        found = self.over_partitions(partitions, context, task.cutoff)
        model: Scorer = Forgetful()
        if task.keeps_model:
            stored = StoredIndex(*gather_locations(partitions, context), self.metric)
            model = GraphModel(self, stored, found.details["k"], found.numbers)
        scores = collect_scores(partitions, routes, found.by_location, context)
        details = found.details | {"partitions": len(partitions)}
        fit = Fit(Scored(scores), model, details, found.sample_scores, found.cells)
        return replace(fit, ceiling=self.ceiling(partitions.row_count, found.numbers))

    def over_partitions(
        self, partitions: Partitions, context: Context, cutoff: Cutoff
    ) -> PartitionScores:
        k = self.usable_k(partitions.row_count, int(partitions.starts[-1]))
        guests, numbers = score_partitions(self._learn_and_score, k, partitions, context.workers)
        details = {"k": k, "border_rows": guests}
        return PartitionScores(partial(saved_scores, partitions), details, numbers)

    def restore(self, state: State, schema: Schema) -> Scorer:
        stored = StoredIndex.restore(state, len(schema.measurements), self.metric)
        k = state.whole("k", self.least_k, max(stored.weights.sum(), self.least_k))
        numbers = state.get("numbers", dict[str, int | float])
        require(set(numbers) == set(self.learned_numbers) or len(stored.points) == 1, "numbers")
        require(2 <= numbers.get("depth", 2) <= max(k, 2), "depth")
        return GraphModel(self, stored, k, numbers)

    def prepare(self, table: Store, task: Task) -> None:
        self._graph_of(self._points(table, task).space)

    @property
    def takes_degrees(self) -> bool:
        return self.metric == "haversine"

    def row_bytes(self, rows: int) -> float:
        return 80 + 28 * min(self.n_neighbors, rows)

    def scratch_row_bytes(self, rows: int, width: int) -> float:
        return 8 * width + 32 + self.row_bytes(rows) / 2

    def learn(self, graph: Graph, k: int) -> Learned:
        """What scoring needs to know of the fitted rows, read from their whole graph."""
        return {}

    @abstractmethod
    def score(self, graph: Graph, k: int, learned: Learned) -> Floats:
        """One score for each query of a graph that reaches at least k."""

    def ceiling(self, rows: int, learned: Learned) -> float:
        """See `Fit.ceiling`."""
        return np.inf

    def usable_k(self, rows: int, locations: int) -> int:
        return self._lowered(rows - 1, "rows")

    def numbers_in(self, learned: Learned) -> Learned:
        return {name: learned[name] for name in self.learned_numbers if name in learned}

    def _learn_and_score(self, graph: Graph, k: int) -> tuple[Floats, Learned]:
        learned = self.learn(graph, k)
        return self.score(graph, k, learned), self.numbers_in(learned)

    def _graph_of(self, space: Space) -> Graph:
        k = min(self.n_neighbors, len(space.rows) // 2)
        return space.graph(self.metric, k, self.keeps_lengths)

    def _lowered(self, others: int, what: str) -> int:
        """With k near n, every neighbourhood is the whole table and the true outlier ranks last."""
        k = min(int(self.n_neighbors), max(others // 2, self.least_k))
        if k < self.n_neighbors:
            notify(f"k is lowered from {self.n_neighbors} to {k}, half of the other {what}")
        return k


@dataclass(frozen=True)
class GraphModel(PointScorer):
    method: GraphMethod
    stored: StoredIndex
    k: int
    numbers: Learned

    @classmethod
    def fitted(cls, method: GraphMethod, index: Index, k: int, learned: Learned) -> "GraphModel":
        model = cls(method, StoredIndex.of(index), k, method.numbers_in(learned))
        vars(model)["learned"] = learned
        return model

    @cached_property
    def learned(self) -> Learned:
        if not self.method.learns_arrays:
            return self.numbers
        return self.method.learn(whole_graph(self.stored.index, self.k), self.k) | self.numbers

    def score(self, table: Store, inliers: Inliers) -> Scored:
        self.stored.index, self.learned  # noqa: B018 - built once, and not by every task
        return super().score(table, inliers)

    def score_new(self, rows: Floats) -> Floats:
        graph = graph_of_new_rows(self.stored.index, rows, self.k)
        return self.method.score(graph, self.k, self.learned)[graph.of_row]

    def state(self) -> dict[str, Any]:
        return self.stored.state() | {"k": self.k, "numbers": self.numbers}

    def without_rows(self) -> Scorer:
        return Forgetful()
