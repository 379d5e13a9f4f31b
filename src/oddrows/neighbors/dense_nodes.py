"""Find the boxes that lie beside many rows in a small space."""

import numpy as np

from oddrows.neighbors.index import Index
from oddrows.neighbors.tree import CHILD, NODE_FIELDS, Tree
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at, put
from oddrows.runtime.threads import run_blocks


def beside_a_dense_node(index: Index, boxes: Floats, radii: Floats, rows: Floats) -> Flags:
    """Whether a leaf, or a node under a radius across, has so many rows within half a radius."""
    out, tree = np.zeros(len(boxes), bool), index.tree

    def work(first: int, last: int) -> None:
        span, pending = slice(first, last), np.empty(tree.depth + 1, np.int32)
        asked = boxes[span], radii[span], rows[span], out[span]
        _search(tree, index.node_weights, index.squared, pending, *asked)

    run_blocks(work, len(boxes), 4096 // boxes.shape[2])
    return out


@kernel
def _search(
    tree: Tree,
    node_rows: Floats,
    squared: bool,
    pending: Ints,
    boxes: Floats,
    radii: Floats,
    rows: Floats,
    out: Flags,
) -> None:
    width = tree.points.shape[1]
    for box in range(len(boxes)):
        widest = radii[box] ** 2 if squared else radii[box]
        own, furthest, top = 2 * box * width, widest / (4 if squared else 2), 1
        put(pending, 0, 0)
        while top:
            top -= 1
            node, apart, across = at(pending, top), 0.0, 0.0
            if at(node_rows, node) < at(rows, box):
                continue
            for column in range(width):
                low = at(tree.boxes, 2 * node * width + column)
                high = at(tree.boxes, (2 * node + 1) * width + column)
                gap = max(
                    at(boxes, own + column) - high, low - at(boxes, own + width + column), 0.0
                )
                apart += gap * gap if squared else gap
                across += (high - low) ** 2 if squared else high - low
            if apart > furthest:
                continue
            child = at(tree.nodes, node * NODE_FIELDS + CHILD)
            if child == 0 or across <= widest:
                out[box] = True
                break
            put(pending, top, child)
            put(pending, top + 1, child + 1)
            top += 2
