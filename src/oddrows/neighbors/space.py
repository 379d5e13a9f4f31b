"""One table's rows, with the index and graph that all methods on it share."""

from functools import cached_property

from oddrows.neighbors.graph import Graph, whole_graph
from oddrows.neighbors.index import Index
from oddrows.runtime.arrays import Floats
from oddrows.runtime.messages import InputError, counted

MIN_ROWS = 5


class Space:
    """Builds the index and the graph on first use."""

    def __init__(self, rows: Floats) -> None:
        if len(rows) < MIN_ROWS:
            raise InputError(
                f"too few rows: {counted(len(rows), 'row')} to score, and {MIN_ROWS} are needed"
            )
        self.rows = rows
        self._graph: Graph | None = None

    @cached_property
    def index(self) -> Index:
        return Index(self.rows)

    def graph(self, k: int) -> Graph:
        """The whole graph, for k or more."""
        if self._graph is None or self._graph.k < k:
            self._graph = whole_graph(self.index, k)
        return self._graph
