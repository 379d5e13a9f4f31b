"""The graph of a few locations, at a cost that does not grow with the table."""

import numpy as np

from oddrows.neighbors.balls import Balls
from oddrows.neighbors.graph import Graph, lists_of
from oddrows.neighbors.index import Index, even_groups
from oddrows.neighbors.nearest import Edges
from oddrows.runtime.arrays import Floats, Ints, distinct


class Reached(Index):
    """The locations that some lists reach. Balls around them are weighed in their home."""

    def __init__(self, home: Index, points: Floats, weights: Floats) -> None:
        self.home, self.metric, self._points, self.weights = home, home.metric, points, weights

    @property
    def points(self) -> Floats:
        return self._points

    def weigh(self, pending: Balls, weights: Floats) -> None:
        self.home.weigh_around(self._points, pending)

    def graph(self, numbers: Ints, edges: Edges, k: int) -> Graph:
        """From edges that know its locations by these ascending `numbers`."""
        neighbor, own = (
            np.searchsorted(numbers, one).astype(np.int32) for one in (edges.neighbor, edges.own)
        )
        lists = lists_of(self, edges._replace(neighbor=neighbor, own=own), self.weights[own])
        return Graph(self, self.points[own], own, k, lists, edges.distance)


def graph_at(index: Index, locations: Ints, k: int) -> Graph:
    """The graph of some fitted locations, given in ascending order."""
    edges = index.nearest(index.points[locations], even_groups(len(locations)), k)
    numbers = distinct(np.append(edges.own, edges.neighbor))
    return Reached(index, index.points[numbers], index.weights[numbers]).graph(numbers, edges, k)
