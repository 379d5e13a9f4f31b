"""One table's rows, with the index and graph that all methods on it share."""

import numpy as np

from oddrows.neighbors.graph import Graph, whole_graph
from oddrows.neighbors.index import Index
from oddrows.neighbors.metrics import embed
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.messages import InputError, counted

MIN_ROWS = 5


def require_rows(count: int) -> None:
    if count < MIN_ROWS:
        raise InputError(
            f"too few rows: {counted(count, 'row')} to score, and {MIN_ROWS} are needed"
        )


class Space:
    """Builds each metric's index on first use. It keeps graphs only if methods share it."""

    def __init__(self, rows: Floats, codes: Ints | None = None, shared: bool = False) -> None:
        require_rows(len(rows))
        self.rows = rows
        #: Each row's level in each category.
        self.codes = np.empty((len(rows), 0), np.int32) if codes is None else codes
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
