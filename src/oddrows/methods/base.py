"""What a method is, and the steps that all graph methods share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from oddrows.methods.cutoff import Cutoff
from oddrows.methods.fences import far_fence, tail_fence
from oddrows.neighbors.graph import Graph, graph_of_new_rows, whole_graph
from oddrows.neighbors.index import Index
from oddrows.neighbors.metrics import METRICS
from oddrows.neighbors.space import Space
from oddrows.runtime.arrays import Floats, gathered
from oddrows.runtime.messages import notify, require_choice, require_whole

Learned = dict[str, Any]


class Scorer(Protocol):
    """What a method keeps of the fitted rows."""

    def score_new(self, rows: Floats) -> Floats:
        """Score each new row on its own against the fitted ones."""


@dataclass(frozen=True)
class Fit:
    """A method's scores for the rows that it was fitted on, in their order."""

    scores: Floats
    model: Scorer | None  # None where it would hold rows that are only on disk
    #: Stands in for `scores` when a fence is set, if only some of those are exact.
    sample_scores: Floats | None = None
    #: Facts about the run, fit for JSON.
    details: dict[str, Any] = field(default_factory=dict)
    #: For a method that works on a grid, where its cells stand.
    cells: Floats | None = field(default=None, kw_only=True)
    #: For a method that knows it, the columns in which the row at a position is odd.
    subspace_of: Callable[[int], tuple[int, ...]] | None = None

    @property
    def typical_scores(self) -> Floats:
        return self.scores if self.sample_scores is None else self.sample_scores


@dataclass(frozen=True)
class Method(ABC):
    """A method with its parameters, which are the fields of the dataclass."""

    #: Whether it wants rows unscaled, with their blanks and their categories.
    takes_raw_rows: ClassVar[bool] = False
    #: Whether it can work on a table that does not fit in memory.
    works_from_disk: ClassVar[bool] = False
    #: The type of what a model file holds of a fit.
    stored_as: ClassVar[type]

    @abstractmethod
    def fit(self, space: Space, cutoff: Cutoff) -> Fit:
        """Score every row. Only a method that is exact for the top rows alone needs `cutoff`."""

    def stored(self, scorer: Any) -> Any:
        """What a model file holds of a fit."""
        return scorer

    def restored(self, stored: Any) -> Any:
        return stored

    def far_fence(self, scores: Floats) -> float:
        """The automatic threshold of `detect`."""
        return far_fence(scores)

    def tail_fence(self, scores: Floats) -> float:
        """The automatic threshold of the estimators."""
        return tail_fence(scores)


@dataclass(frozen=True)
class StoredGraph:
    """Arrays that follow the order of locations are learned again when a model is opened."""

    index: Index
    k: int
    numbers: dict[str, float]
    learns_arrays: bool


@dataclass(frozen=True)
class GraphMethod(Method):
    """A method that is a few passes over the neighbour graph."""

    least_k: ClassVar[int] = 1
    #: If not, its kernels must use `edge_length` and `own_location`.
    keeps_lengths: ClassVar[bool] = True
    stored_as = StoredGraph
    works_from_disk = True

    n_neighbors: int = 10
    metric: str = "euclidean"

    def __post_init__(self) -> None:
        require_whole("k (n_neighbors)", self.n_neighbors, self.least_k)
        require_choice("metric", self.metric, *METRICS)

    def fit(self, space: Space, cutoff: Cutoff) -> Fit:
        index = space.index(self.metric)
        k, graph = self.usable_k(len(space.rows), len(index.points)), self.graph_of(space)
        learned = self.learn(graph, k)
        scores = self.score(graph, k, learned)
        del graph  # the peak of memory is here
        return Fit(gathered(scores, index.of_row), self.model(index, k, learned), details={"k": k})

    def graph_of(self, space: Space) -> Graph:
        k = min(self.n_neighbors, len(space.rows) // 2)
        return space.graph(self.metric, k, self.keeps_lengths)

    def model(self, index: Index, k: int, learned: Learned) -> Scorer:
        return GraphModel(self, index, k, learned)

    def stored(self, scorer: "GraphModel") -> StoredGraph:
        numbers = {
            name: one for name, one in scorer.learned.items() if isinstance(one, int | float)
        }
        return StoredGraph(scorer.index, scorer.k, numbers, len(numbers) < len(scorer.learned))

    def restored(self, stored: StoredGraph) -> Scorer:
        index, k = stored.index, stored.k
        learned = self.learn(whole_graph(index, k), k) if stored.learns_arrays else stored.numbers
        return self.model(index, k, learned)

    def learn(self, graph: Graph, k: int) -> Learned:
        """What scoring needs to know of the fitted rows, read from their whole graph."""
        return {}

    @abstractmethod
    def score(self, graph: Graph, k: int, learned: Learned) -> Floats:
        """One score for each query of a graph that reaches at least k."""

    def usable_k(self, rows: int, locations: int) -> int:
        return self._lowered(rows - 1, "rows")

    def _lowered(self, others: int, what: str) -> int:
        """With k near n, every neighbourhood is the whole table and the true outlier ranks last."""
        k = min(int(self.n_neighbors), max(others // 2, self.least_k))
        if k < self.n_neighbors:
            notify(f"k is lowered from {self.n_neighbors} to {k}, half of the other {what}")
        return k


@dataclass(frozen=True)
class GraphModel:
    method: GraphMethod
    index: Index
    k: int
    learned: Learned

    def score_new(self, rows: Floats) -> Floats:
        graph = graph_of_new_rows(self.index, rows, self.k)
        return self.method.score(graph, self.k, self.learned)[graph.of_row]
