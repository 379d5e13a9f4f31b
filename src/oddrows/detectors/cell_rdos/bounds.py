"""Cheap upper bounds on the distance from a row to its k-th nearest other row."""

import math

import numpy as np

from oddrows.neighbors.distances import aligned, keep_least, point_powers, set_lane, to_distances
from oddrows.neighbors.index import Index
from oddrows.neighbors.tree import CHILD, FIRST, LAST, NODE_FIELDS, Tree
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import LANES, at, lesser, load, put, splat, store
from oddrows.runtime.threads import run_blocks


def node_radii(index: Index, k: int) -> Floats:
    """For a leaf, the diagonal of the smallest node that holds it and more than k rows.

    Any other node has the greatest of its leaves'.
    """
    radii = np.full(len(index.tree.nodes), np.inf)
    _measure(index.tree, index.node_weights, k, index.squared, radii)
    return radii


def row_radii(index: Index, k: int, leaves: Ints, by_node: Floats) -> Floats:
    """For each location of some leaves, its k-th distance among those beside it in the order.

    None is above its leaf's radius in `by_node`.
    """
    tree, width = index.tree, index.points.shape[1]
    sizes = tree.nodes[leaves, LAST] - tree.nodes[leaves, FIRST]
    starts, out = np.cumsum(sizes) - sizes, np.empty(sizes.sum())

    def work(first: int, last: int) -> None:
        room, own = (aligned(width), aligned(k + 1)), leaves[first:last]
        _look_around(tree, index.squared, *room, own, by_node, out[starts[first] :])

    run_blocks(work, len(leaves), 2**19 // (k + LANES) // (k + width) + 1)
    return out


@kernel
def _measure(tree: Tree, rows: Floats, k: int, squared: bool, radii: Floats) -> None:
    width = tree.points.shape[1]
    for node in range(len(radii)):
        total = 0.0
        for low in range(2 * node * width, (2 * node + 1) * width):
            side = at(tree.boxes, low + width) - at(tree.boxes, low)
            total += side * side if squared else side
        diagonal = math.sqrt(total) if squared else total
        put(radii, node, diagonal if at(rows, node) > k else at(radii, node))
        child = at(tree.nodes, node * NODE_FIELDS + CHILD)
        if child:
            put(radii, child, at(radii, node))
            put(radii, child + 1, at(radii, node))
    for node in range(len(radii) - 1, -1, -1):
        child = at(tree.nodes, node * NODE_FIELDS + CHILD)
        if child:
            put(radii, node, max(at(radii, child), at(radii, child + 1)))


@kernel
def _look_around(
    tree: Tree, squared: bool, tile: Floats, best: Floats, leaves: Ints, most: Floats, out: Floats
) -> None:
    """Each lane keeps its k + 1 least powers, of which one is its own."""
    kept, filled = len(best) // LANES, 0
    for leaf in leaves:
        first, last = tree.nodes[leaf, FIRST], tree.nodes[leaf, LAST]
        for lane in range(LANES):
            set_lane(tile, lane, tree.points, min(first + lane, last - 1))
        for place in range(kept):
            store(best, place * LANES, splat(np.inf))
        start, stop = max(first - kept, 0), min(last + kept, len(tree.points))
        for other in range(start, stop, 2):
            one, two = point_powers(tile, tree.points, other, squared), splat(np.inf)
            if other + 1 < stop:
                two = point_powers(tile, tree.points, other + 1, squared)
            keep_least(best, 0, min(other - start + 2, kept), one, two)
        radii = to_distances(load(best, (kept - 1) * LANES), squared)
        store(best, 0, lesser(radii, splat(at(most, leaf))))
        for lane in range(last - first):
            put(out, filled + lane, at(best, lane))
        filled += last - first
