"""A k-d tree over locations, as flat arrays."""

from typing import NamedTuple

import numpy as np

from oddrows.neighbors.locations import Locations
from oddrows.neighbors.sorting import UNSPLIT
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import LANES, at, greater, lesser, put
from oddrows.runtime.threads import run_blocks

# The columns of `Tree.nodes`. A node's children are CHILD and CHILD + 1; a leaf has CHILD 0.
FIRST, LAST, CHILD = 0, 1, 2
NODE_FIELDS = 3


class Tree(NamedTuple):
    """Node 0 is the root. A leaf holds at most LANES locations, which are searched together."""

    points: Floats
    nodes: Ints
    boxes: Floats  # node, lowest or highest, column
    leaves: Ints  # their nodes, in the order of their points
    leaf_starts: Ints  # with the number of points at the end
    depth: int


def build_tree(locations: Locations) -> Tree:
    """Turn the splits that sorted the locations into nodes with tight boxes."""
    points = locations.points
    splits = np.flatnonzero(locations.split_depth != UNSPLIT)
    depths = locations.split_depth[splits]
    depth = int(depths.max(initial=0)) + 2
    nodes = np.empty((2 * len(splits) + 1, NODE_FIELDS), np.int32)
    leaves, starts = np.empty(len(splits) + 1, np.int32), np.empty(len(splits) + 2, np.int64)
    pending = np.empty((depth + 1, 3), np.int64)
    node_count, leaf_count = _link(splits, depths, len(points), nodes, leaves, starts, pending)
    boxes = np.empty((node_count, 2, points.shape[1]))
    tree = Tree(
        points, nodes[:node_count], boxes, leaves[:leaf_count], starts[: leaf_count + 1], depth
    )
    block = (1 << 15) // points.shape[1]
    run_blocks(lambda *span: _bound(tree, points, True, *span), node_count, block)
    _bound(tree, boxes.reshape(2 * node_count, -1), False, 0, node_count)
    return tree


def box_of(points: Floats) -> Floats:
    """Each column's lowest and highest value."""
    nodes, starts = np.array([[0, len(points), 0]], np.int32), np.array([0, len(points)], np.int64)
    leaf = Tree(points, nodes, np.empty((1, 2, points.shape[1])), np.zeros(1, np.int32), starts, 1)
    _bound(leaf, points, True, 0, 1)
    return np.asarray(leaf.boxes[0])


def subtree_sums(tree: Tree, values: Floats) -> Floats:
    """The sum of one value per location, for every node."""
    sums = np.empty(len(tree.nodes))
    _add_up(tree.nodes, values, sums)
    return sums


@kernel
def _link(
    splits: Ints,
    depths: Ints,
    count: int,
    nodes: Ints,
    leaves: Ints,
    leaf_starts: Ints,
    pending: Ints,
) -> tuple[int, int]:
    """A node parts at its shallowest split. One that merging made small becomes a leaf."""
    nodes[0, FIRST], nodes[0, LAST] = 0, count
    pending[0, 0], pending[0, 1], pending[0, 2] = 0, 0, len(splits)
    top, node_count, leaf_count = 1, 1, 0
    while top:
        top -= 1
        node, low, high = pending[top, 0], pending[top, 1], pending[top, 2]
        first, last = nodes[node, FIRST], nodes[node, LAST]
        if last - first <= LANES:
            nodes[node, CHILD] = 0
            leaves[leaf_count], leaf_starts[leaf_count] = node, first
            leaf_count += 1
            continue
        shallowest = at(depths, low)
        for split in range(low, high):
            shallowest = min(shallowest, at(depths, split))
        split = low
        while at(depths, split) != shallowest:
            split += 1
        left, right = node_count, node_count + 1
        node_count += 2
        nodes[node, CHILD] = left
        nodes[left, FIRST], nodes[left, LAST] = first, splits[split]
        nodes[right, FIRST], nodes[right, LAST] = splits[split], last
        pending[top, 0], pending[top, 1], pending[top, 2] = right, split + 1, high
        pending[top + 1, 0], pending[top + 1, 1], pending[top + 1, 2] = left, low, split
        top += 2
    leaf_starts[leaf_count] = count
    return node_count, leaf_count


@kernel
def _bound(tree: Tree, corners: Floats, leaves: bool, first: int, last: int) -> None:
    """Fill the boxes of the leaves, or else of the other nodes from their children's."""
    width = tree.points.shape[1]
    for node in range(last - 1, first - 1, -1):
        child = tree.nodes[node, CHILD]
        if leaves != (child == 0):
            continue
        # Two sibling boxes are four corners in a row.
        start = tree.nodes[node, FIRST] if leaves else 2 * child
        stop = tree.nodes[node, LAST] if leaves else 2 * child + 4
        for column in range(width):
            low, high = np.inf, -np.inf
            for corner in range(start, stop):
                value = at(corners, corner * width + column)
                low, high = lesser(value, low), greater(value, high)
            put(tree.boxes, 2 * node * width + column, low)
            put(tree.boxes, (2 * node + 1) * width + column, high)


@kernel
def _add_up(nodes: Ints, values: Floats, sums: Floats) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        child = nodes[node, CHILD]
        if child:
            sums[node] = sums[child] + sums[child + 1]
        else:
            total = 0.0
            for location in range(nodes[node, FIRST], nodes[node, LAST]):
                total += at(values, location)
            sums[node] = total
