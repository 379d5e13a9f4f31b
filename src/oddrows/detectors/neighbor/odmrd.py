"""ODMRD: ODMR with each modified rank multiplied by its distance."""

from dataclasses import dataclass

import numpy as np

from oddrows.detectors.neighbor.base import Learned
from oddrows.detectors.neighbor.odmr import Odmr
from oddrows.neighbors.graph import Graph
from oddrows.runtime.arrays import Floats


@dataclass(frozen=True)
class Odmrd(Odmr):
    def ceiling(self, rows: int, learned: Learned) -> float:
        return np.inf

    def _average(self, near: Graph, ranks: Floats, of_copies: Floats) -> Floats:
        # Edges past the cut were never filled in, and are never read.
        with np.errstate(all="ignore"):
            ranks *= near.lists.distance
        return near.mean_over_edges(ranks, np.zeros_like(of_copies))
