"""Cheap upper bounds, for each node, on its rows' k-th distance and reverse ranks."""

import math

import numpy as np

from oddrows.neighbors.index import Index
from oddrows.neighbors.metrics import true_distances
from oddrows.neighbors.tree import CHILD, NODE_FIELDS, Tree
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import at, put
from oddrows.runtime.threads import run_blocks

_ROUNDING = 1.0 + 1e-9


class NodeBounds:
    def __init__(self, index: Index, k: int) -> None:
        self._index = index
        self._diagonal, self._radius = np.empty((2, len(index.tree.nodes)))
        _measure(index.tree, index.node_weights, k, index.squared, self._diagonal, self._radius)

    def searched_radii(self, nodes: Ints) -> Floats:
        """As `radii`, between points, which for haversine is the chord."""
        return self._radius[nodes]

    def radii(self, nodes: Ints) -> Floats:
        """For a leaf, the diagonal of the smallest box that holds it and more than k rows."""
        return true_distances(self._radius[nodes], self._index.metric)

    def ranks(self, nodes: Ints) -> Floats:
        """A row that outranks p, seen from p's neighbour, lies within twice the radius of p."""
        index, tree = self._index, self._index.tree
        facts = tree, index.node_weights, self._diagonal, index.squared
        nodes, reach, out = nodes.astype(np.int64), 2 * self._radius[nodes], np.empty(len(nodes))

        def work(first: int, last: int) -> None:
            span, pending = slice(first, last), np.empty(tree.depth + 1, np.int32)
            _rows_near(*facts, nodes[span], reach[span], pending, out[span])

        run_blocks(work, len(nodes), 4096 // tree.points.shape[1])
        return out


@inline
def _length(total: float, squared: bool) -> float:
    return math.sqrt(total) if squared else total


@kernel
def _measure(
    tree: Tree, rows: Floats, k: int, squared: bool, diagonal: Floats, radius: Floats
) -> None:
    for node in range(len(tree.nodes)):
        total = 0.0
        for column in range(tree.points.shape[1]):
            side = tree.boxes[node, 1, column] - tree.boxes[node, 0, column]
            total += side * side if squared else side
        diagonal[node] = _length(total, squared) * _ROUNDING
        if node == 0 or rows[node] > k:
            radius[node] = diagonal[node]
        child = tree.nodes[node, CHILD]
        if child:
            radius[child], radius[child + 1] = radius[node], radius[node]
    for node in range(len(tree.nodes) - 1, -1, -1):
        child = tree.nodes[node, CHILD]
        if child:
            radius[node] = max(radius[child], radius[child + 1])


@kernel
def _rows_near(
    tree: Tree,
    rows: Floats,
    diagonal: Floats,
    squared: bool,
    nodes: Ints,
    reach: Floats,
    pending: Ints,
    out: Floats,
) -> None:
    """Count every box within reach of a node whole, once it is about as small as the reach."""
    width, boxes = tree.points.shape[1], tree.boxes
    for place in range(len(nodes)):
        own, count, top = 2 * nodes[place] * width, 0.0, 1
        limit = reach[place] ** 2 if squared else reach[place]
        put(pending, 0, 0)
        while top:
            top -= 1
            node, total = at(pending, top), 0.0
            for column in range(width):
                other = 2 * node * width + column
                before = at(boxes, own + column) - at(boxes, other + width)
                after = at(boxes, other) - at(boxes, own + width + column)
                gap = max(before, after, 0.0)
                total += gap * gap if squared else gap
            if total > limit:
                continue
            child = at(tree.nodes, node * NODE_FIELDS + CHILD)
            if child == 0 or at(diagonal, node) <= 2 * reach[place]:
                count += at(rows, node)
            else:
                put(pending, top, child)
                put(pending, top + 1, child + 1)
                top += 2
        out[place] = count
