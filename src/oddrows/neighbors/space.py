"""One table's rows, with the index and graph that all methods on it share."""

from oddrows.neighbors.graph import Graph, whole_graph
from oddrows.neighbors.index import Index
from oddrows.neighbors.metrics import embed
from oddrows.runtime.arrays import Floats
from oddrows.tables.store import require_rows


class Space:
    """Builds each metric's index on first use. It keeps graphs only if methods share it."""

    def __init__(self, rows: Floats, shared: bool = False) -> None:
        require_rows(len(rows))
        self.rows = rows
        self._shared = shared
        self._indexes: dict[str, Index] = {}
        self._graphs: dict[str, Graph] = {}

    def index(self, metric: str) -> Index:
        if metric not in self._indexes:
            self._indexes[metric] = Index(embed(self.rows, metric), metric)
        return self._indexes[metric]

    def graph(self, metric: str, k: int, lengths: bool) -> Graph:
        """The whole graph, for k or more."""
        if not self._shared:
            # A kernel's arc sine may differ from NumPy's in the last bit.
            return whole_graph(self.index(metric), k, lengths or metric == "haversine")
        if metric not in self._graphs or self._graphs[metric].k < k:
            self._graphs[metric] = whole_graph(self.index(metric), k)
        return self._graphs[metric]
