"""Fill a row's blanks from a row that is like it in the columns that it has.

A blank filled with the median can put a row where no row lies, and so make it odd. A donor's
values put it beside the donor.
"""

import numpy as np

from oddrows.neighbors.distances import set_lane
from oddrows.neighbors.index import Index
from oddrows.neighbors.locations import merge_rows
from oddrows.neighbors.nearest import SearchBuffers, begin_group, narrowed, new_buffers
from oddrows.neighbors.tree import CHILD, FIRST, LAST, Tree
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.intrinsics import bit_count, bits
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import LANES, Lanes, at, greater, lesser, load, put, select, splat, store
from oddrows.runtime.threads import run_blocks
from oddrows.tables.sampling import draw, row_keys

# Rows with few values are often the same in all of them. Together they would make their
# neighbours look odd, so only this many of each take part in a fit.
MOST_FILLED_COPIES = 16
# A larger table's donors are a sample of this many values.
MOST_DONOR_VALUES = 1 << 20
# The most central of this many near rows gives, so that an outlier does not.
_CANDIDATES = 5
# A blank still pulls this much toward the median, which settles ties in favour of ordinary rows.
_BLANK_WEIGHT = 1e-6
_FEWEST_COMPLETE, _LEAST_COMPLETE_SHARE = 10, 0.05
# Donors are thinned to about this many values in wide tables, where no tree prunes.
_NARROW, _WIDE_VALUES = 16, 1 << 18


def fill_blanks(rows: Floats, donors: Floats) -> Floats:
    """A copy of `rows` with no NaN. Donors may have blanks too."""
    blank = np.isnan(rows)
    if not blank.any():
        return rows
    lacking = np.flatnonzero(blank.any(axis=1))
    if donors.size > MOST_DONOR_VALUES:
        donors = donors[draw(row_keys(donors), MOST_DONOR_VALUES // donors.shape[1])]
    rows, absent = rows.copy(), np.isnan(donors)
    # A column with no value at all is filled with 0.
    medians = np.nanmedian(np.where(absent.all(axis=0), 0.0, donors), axis=0)
    complete = ~absent.any(axis=1)
    if complete.sum() >= max(_FEWEST_COMPLETE, _LEAST_COMPLETE_SHARE * len(donors)):
        rows[lacking] = _filled(rows[lacking], donors[complete], medians)
        return rows
    given, donors = rows.copy(), np.where(absent, medians, donors)
    for column in np.flatnonzero(blank.any(axis=0)):
        able = donors if absent[:, column].all() else donors[~absent[:, column]]
        rows[blank[:, column], column] = _filled(given[blank[:, column]], able, medians)[:, column]
    return rows


def _filled(rows: Floats, donors: Floats, medians: Floats) -> Floats:
    width, blank = rows.shape[1], np.isnan(rows)
    tree = Index(donors).tree
    if width > _NARROW and donors.size > _WIDE_VALUES:
        tree = Index(tree.points[:: tree.points.size // _WIDE_VALUES + 1]).tree
    # Rows with the same blanks and like values walk the tree together.
    queries = np.where(blank, medians, rows)
    pattern = merge_rows(blank.astype(np.float64)).of_row
    order = np.lexsort((merge_rows(queries).of_row, pattern))
    queries, weights = queries[order], np.where(blank[order], _BLANK_WEIGHT, 1.0)
    k, chosen = min(_CANDIDATES, len(tree.points)), np.empty(len(rows), np.int64)

    def work(first: int, last: int) -> None:
        buffers, lane_weights = new_buffers(tree, k), np.empty(width * LANES)
        _choose(tree, queries, weights, k, buffers, lane_weights, order, chosen, first, last)

    run_blocks(work, len(rows), 16 * LANES, "Filling blanks")
    return np.where(blank, tree.points[chosen], rows)


@inline
def _power(tile: Floats, weights: Floats, source: Floats, low: int, high: int, width: int) -> Lanes:
    """To a box whose corners start at `low` and `high`; for a point, the two are the same."""
    total = splat(1e-300)
    for column in range(width):
        value = load(tile, column * LANES)
        inside = lesser(
            greater(value, splat(at(source, low + column))), splat(at(source, high + column))
        )
        total = total + (value - inside) * (value - inside) * load(weights, column * LANES)
    return total


@inline
def _offer(buffers: SearchBuffers, powers: Lanes, point: int, k: int) -> None:
    """Ties go to the earlier point, so that no donor depends on the other rows of a batch."""
    points = splat(np.int32(point))
    for place in range(k):
        held, held_points = (
            load(buffers.best, place * LANES),
            load(buffers.best_location, place * LANES),
        )
        shifts = (powers < held) | ((powers == held) & (points < held_points))
        store(buffers.best, place * LANES, select(shifts, powers, held))
        store(buffers.best_location, place * LANES, select(shifts, points, held_points))
        powers, points = select(shifts, held, powers), select(shifts, held_points, points)


@inline
def _most_central(
    points: Floats, buffers: SearchBuffers, lane: int, weights: Floats, k: int
) -> int:
    best, least = 0, np.inf
    for one in range(k):
        point, total = at(buffers.best_location, one * LANES + lane), 0.0
        for two in range(k):
            other = at(buffers.best_location, two * LANES + lane)
            for column in range(points.shape[1]):
                if weights[column] < 1:
                    total += abs(points[point, column] - points[other, column])
        if total < least * (1 - 1e-9):
            best, least = point, total
    return best


@kernel
def _choose(
    tree: Tree,
    queries: Floats,
    weights: Floats,
    k: int,
    buffers: SearchBuffers,
    lane_weights: Floats,
    order: Ints,
    chosen: Ints,
    first: int,
    last: int,
) -> None:
    width, tile = queries.shape[1], buffers.tile
    for group in range(first, last, LANES):
        stop = min(group + LANES, last)
        reach = begin_group(buffers, queries, group, stop, k)
        for lane in range(LANES):
            set_lane(lane_weights, lane, weights, min(group + lane, stop - 1))
        put(buffers.pending_node, 0, 0)
        store(buffers.pending_gap, 0, splat(0.0))
        top = 1
        while top:
            top -= 1
            node = at(buffers.pending_node, top)
            if not bits(load(buffers.pending_gap, top * LANES) <= reach):
                continue
            left = tree.nodes[node, CHILD]
            if left:
                box = 2 * left * width
                near = _power(tile, lane_weights, tree.boxes, box, box + width, width)
                far = _power(
                    tile, lane_weights, tree.boxes, box + 2 * width, box + 3 * width, width
                )
                voters = bits(lesser(near, far) <= reach)
                swap = 2 * bit_count(voters & bits(far < near)) > bit_count(voters)
                put(buffers.pending_node, top + swap, left + 1)
                store(buffers.pending_gap, (top + swap) * LANES, far)
                put(buffers.pending_node, top + 1 - swap, left)
                store(buffers.pending_gap, (top + 1 - swap) * LANES, near)
                top += 2
                continue
            for point in range(tree.nodes[node, FIRST], tree.nodes[node, LAST]):
                powers = _power(
                    tile, lane_weights, tree.points, point * width, point * width, width
                )
                if bits(powers <= reach):
                    _offer(buffers, powers, point, k)
            reach = narrowed(buffers, reach, k)
        for query in range(group, stop):
            chosen[order[query]] = _most_central(
                tree.points, buffers, query - group, weights[query], k
            )
