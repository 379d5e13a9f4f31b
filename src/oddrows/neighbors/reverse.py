"""Find the fitted locations that would have a new row as a neighbour."""

import numpy as np

from oddrows.neighbors.distances import aligned, point_powers, set_lane, sibling_gaps, to_distances
from oddrows.neighbors.graph import Graph
from oddrows.neighbors.tree import CHILD, FIRST, LAST, Tree
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.intrinsics import bits
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import LANES, at, load, put, select, splat, store
from oddrows.runtime.threads import run_blocks


def distant_reverse_neighbors(
    graph: Graph, own_radius: Floats, radius: Floats, values: Floats
) -> tuple[Floats, Floats]:
    """Take the rows beyond a query's `own_radius` that have it within their `radius`.

    Return their number and the sum of their `values`. Radii are as searched, not as reported.
    """
    index, count = graph.index, len(graph.queries)
    tree = index.tree
    widest = np.empty(len(tree.nodes))
    _widest_radii(tree.nodes, radius, widest)
    rows, sums = np.empty(count + LANES), np.empty(count + LANES)
    inner = np.append(own_radius, np.full(LANES, np.inf))

    def work(first: int, last: int) -> None:
        tile, pending = aligned(tree.points.shape[1]), np.empty(tree.depth + 1, np.int32)
        fitted = radius, widest, index.weights, values
        _gather(
            tree,
            index.squared,
            *fitted,
            graph.queries,
            inner,
            tile,
            pending,
            rows,
            sums,
            first,
            last,
        )

    run_blocks(work, count, 8 * LANES, "Scoring")
    return rows[:count], sums[:count]


@kernel
def _widest_radii(nodes: Ints, radius: Floats, widest: Floats) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        child = nodes[node, CHILD]
        if child:
            widest[node] = max(widest[child], widest[child + 1])
        else:
            widest[node] = 0.0
            for location in range(nodes[node, FIRST], nodes[node, LAST]):
                widest[node] = max(widest[node], radius[location])


@kernel
def _gather(
    tree: Tree,
    squared: bool,
    radius: Floats,
    widest: Floats,
    weights: Floats,
    values: Floats,
    queries: Floats,
    own_radius: Floats,
    tile: Floats,
    pending: Ints,
    rows: Floats,
    sums: Floats,
    first: int,
    last: int,
) -> None:
    for group in range(first, last, LANES):
        for lane in range(LANES):
            set_lane(tile, lane, queries, min(group + lane, last - 1))
        inner = load(own_radius, group)
        count = total = splat(0.0)
        top = 1
        put(pending, 0, 0)
        while top:
            top -= 1
            node = at(pending, top)
            left = tree.nodes[node, CHILD]
            if left:
                gaps = sibling_gaps(tile, tree.boxes, left, squared)
                for side in range(2):
                    put(pending, top, left + side)
                    top += (
                        bits(to_distances(gaps[side], squared) <= splat(widest[left + side])) != 0
                    )
                continue
            for point in range(tree.nodes[node, FIRST], tree.nodes[node, LAST]):
                distances = to_distances(point_powers(tile, tree.points, point, squared), squared)
                admires = (inner < distances) & (distances <= splat(radius[point]))
                count = select(admires, count + splat(weights[point]), count)
                total = select(admires, total + splat(weights[point] * values[point]), total)
        store(rows, group, count)
        store(sums, group, total)
