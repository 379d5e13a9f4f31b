"""What the methods share that set a row's spread against its neighbours'."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from oddrows.detectors.neighbor.base import GraphMethod, Learned
from oddrows.neighbors.graph import Graph
from oddrows.runtime.arrays import Floats
from oddrows.runtime.messages import InputError

# Methods that measure between all pairs of a row's neighbours take this many at most.
_MOST_PAIRED = 20_000


@dataclass(frozen=True)
class RatioMethod(GraphMethod):
    """Here k counts locations, so that repeated rows cannot make a spread 0."""

    inlier_score: ClassVar[float] = 1.0
    learns_arrays = True

    def usable_k(self, rows: int, locations: int) -> int:
        return self._lowered(locations - 1, "distinct rows")

    def learn(self, graph: Graph, k: int) -> Learned:
        return self._learn(graph.within_locations(k)) if len(graph.index.points) > 1 else {}

    def score(self, graph: Graph, k: int, learned: Learned) -> Floats:
        if len(graph.index.points) > 1:
            return self._score(graph.within_locations(k), learned)
        # Identical rows have no spread to compare with. A new row is odder the further it is.
        distance = graph.radii()
        return self.inlier_score + distance / (1 + distance)

    def _learn(self, graph: Graph) -> Learned:
        return {}

    @abstractmethod
    def _score(self, graph: Graph, learned: Learned) -> Floats: ...


def pairing_cost(graph: Graph) -> int:
    """Of measuring between all pairs of a query's neighbours, for `Graph.each_block`."""
    return int(graph.k * graph.index.points.shape[1] // 16)


def longest_list(graph: Graph) -> int:
    """The most neighbours of any query, if all pairs of them can be measured in good time."""
    longest = int((graph.lists.stop - graph.lists.start).max())
    if longest > _MOST_PAIRED:
        raise InputError(
            f"a row has {longest:,} neighbours, counting ties, and this method's limit is "
            f"{_MOST_PAIRED:,}; an extreme value such as 1e30 ties with every row, so try lof"
        )
    return longest
