"""A quick upper bound on the rows that lie near a box."""

import numpy as np

from oddrows.neighbors.distances import aligned, set_lane
from oddrows.neighbors.index import Index
from oddrows.neighbors.tree import CHILD, NODE_FIELDS, Tree
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.intrinsics import bits
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import LANES, at, greater, load, put, select, splat, store
from oddrows.runtime.threads import run_blocks

# So many nodes are opened together, so that none waits for the one before it.
_AT_ONCE = 8
# More than the power of any distance, and yet finite.
_GREATEST_POWER = 1e306


def rows_near(index: Index, lows: Floats, highs: Floats, reach: Floats, grain: float) -> Floats:
    """No fewer than the rows within reach of each box. Close boxes should be adjacent.

    A node is counted whole once its diagonal is at most `grain` times the reach.
    """
    tree, rows, out = index.tree, index.node_weights, np.empty(len(reach))
    power, width = 1 + index.squared, lows.shape[1]
    limits = np.minimum(reach, _GREATEST_POWER ** (1 / power)) ** power

    def work(first: int, last: int) -> None:
        span, size = slice(first, last), 2 * _AT_ONCE * (tree.depth + 2)
        room = aligned(width), aligned(width), aligned(1), np.empty(size, np.int32), np.empty(size)
        asked = lows[span], highs[span], limits[span], float(grain**power)
        _count(tree, rows, index.squared, *room, *asked, out[span])

    run_blocks(work, len(reach), LANES * (512 // width + 1))
    return out


@kernel
def _count(
    tree: Tree,
    rows: Floats,
    squared: bool,
    low_tile: Floats,
    high_tile: Floats,
    lanes: Floats,
    pending: Ints,
    parent_across: Floats,
    lows: Floats,
    highs: Floats,
    limits: Floats,
    grain: float,
    out: Floats,
) -> None:
    """LANES boxes walk together. The first slots of the stack hold the nodes being opened."""
    width, zero = lows.shape[1], splat(0.0)
    for group in range(0, len(out), LANES):
        for lane in range(LANES):
            box = min(group + lane, len(out) - 1)
            set_lane(low_tile, lane, lows, box)
            set_lane(high_tile, lane, highs, box)
            put(lanes, lane, at(limits, box))
        put(pending, _AT_ONCE, 0)
        put(parent_across, _AT_ONCE, np.inf)
        limit, total, top = load(lanes, 0), zero, _AT_ONCE + 1
        whole = limit * splat(grain)
        while top > _AT_ONCE:
            taken = min(top - _AT_ONCE, _AT_ONCE)
            top -= taken
            for slot in range(taken):
                put(pending, slot, at(pending, top + slot))
                put(parent_across, slot, at(parent_across, top + slot))
            for slot in range(taken):
                node, apart, across = at(pending, slot), zero, 0.0
                for column in range(width):
                    low = at(tree.boxes, 2 * node * width + column)
                    high = at(tree.boxes, (2 * node + 1) * width + column)
                    before = load(low_tile, column * LANES) - splat(high)
                    after = splat(low) - load(high_tile, column * LANES)
                    gap = greater(greater(before, after), zero)
                    apart = apart + (gap * gap if squared else gap)
                    across += (high - low) * (high - low) if squared else high - low
                child = at(tree.nodes, node * NODE_FIELDS + CHILD)
                across *= child != 0
                is_near = (apart <= limit) & (whole < splat(at(parent_across, slot)))
                is_counted = is_near & (splat(across) <= whole)
                total = total + select(is_counted, splat(at(rows, node)), zero)
                for side in range(2):
                    put(pending, top + side, child + side)
                    put(parent_across, top + side, across)
                top += 2 * (bits(is_near) != bits(is_counted))
        store(lanes, 0, total)
        for lane in range(min(LANES, len(out) - group)):
            put(out, group + lane, at(lanes, lane))
