"""Exact k-nearest search with ties. The queries of one leaf walk the tree together."""

from typing import NamedTuple

import numpy as np

from oddrows.neighbors.distances import (
    aligned,
    comes_first,
    four_point_powers,
    point_powers,
    set_lane,
    sibling_gaps,
    to_distances,
)
from oddrows.neighbors.tree import CHILD, FIRST, LAST, NODE_FIELDS, Tree
from oddrows.neighbors.twigs import TWIG_LEAVES, Sieve, is_in_twig, sift
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.intrinsics import (
    bit_count,
    bits,
    fetch_add,
    greatest,
    lane_numbers,
    least,
    lowest_bit,
)
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import LANES, Lanes, at, greater, lesser, load, put, select, splat, store

# Powers within this factor of the k-th may have the same root, and so be ties.
TIE_MARGIN = 1.0 + 2.0**-50

Entry = tuple[Lanes, Lanes]  # powers, and the locations that have them


class Edges(NamedTuple):
    """Each query's neighbours are `start[q]:stop[q]`, by distance and then by coordinates.

    Threads claim room as they finish, so the lists lie in no fixed order.
    """

    start: Ints
    stop: Ints
    neighbor: Ints
    distance: Floats  # empty if the lengths are not to be kept
    own: Ints  # the location that the query coincides with, or -1; empty without lengths
    claimed: Ints  # one counter: the room asked for so far, which may exceed what there is


class SearchBuffers(NamedTuple):
    """One thread's working memory. The float arrays hold vectors, with a lane for each query."""

    tile: Floats
    best: Floats  # the k + 1 least powers, in order; the last one reveals a tie
    best_location: Ints
    own: Ints
    hits: Floats
    pending_gap: Floats
    pending_node: Ints
    seen: Ints  # every location that was within reach of some query when it was met
    seen_lanes: Ints
    cursor: Ints


def new_buffers(tree: Tree, k: int) -> SearchBuffers:
    count, width = tree.points.shape
    return SearchBuffers(
        aligned(width),
        aligned(k + 1),
        aligned(k + 1, np.int32),
        aligned(1, np.int32),
        aligned(TWIG_LEAVES * LANES + 4),
        aligned(tree.depth),
        np.empty(tree.depth, np.int32),
        np.empty(count + 4, np.int32),
        np.empty(count + 4, np.int32),
        np.empty(LANES, np.int64),
    )


@inline
def begin_group(buffers: SearchBuffers, queries: Floats, first: int, last: int, k: int) -> Lanes:
    """Load a group of queries. Return their reach: unlimited, or negative in a spare lane."""
    for lane in range(LANES):
        set_lane(buffers.tile, lane, queries, min(first + lane, last - 1))
    for place in range(k + 1):
        store(buffers.best, place * LANES, splat(np.inf))
    store(buffers.own, 0, splat(np.int32(-1)))
    return select(lane_numbers() < splat(last - first), splat(np.inf), splat(-1.0))


@inline
def _entrant(buffers: SearchBuffers, powers: Lanes, location: int) -> tuple[Lanes, Lanes]:
    """A location's powers and number. It is no neighbour of the query that it coincides with."""
    locations, coincides = splat(np.int32(location)), powers == splat(0.0)
    store(buffers.own, 0, select(coincides, locations, load(buffers.own, 0)))
    return select(coincides, splat(np.inf), powers), locations


@inline
def _step(new: Entry, moved: Entry, held: Entry) -> tuple[Entry, Entry]:
    """One place of inserting `new`: what stays there, and what moves on to the next."""
    shifts = new[0] < held[0]
    stays = select(shifts, moved[0], held[0]), select(shifts, moved[1], held[1])
    return stays, (select(shifts, held[0], new[0]), select(shifts, held[1], new[1]))


@inline
def _insert_two(buffers: SearchBuffers, one: Entry, two: Entry, places: int) -> None:
    """Insert into every lane's sorted list, without a branch. Pairs halve the stores."""
    after_one, after_two = one, two
    for place in range(0, places * LANES, LANES):
        held = load(buffers.best, place), load(buffers.best_location, place)
        held, after_one = _step(one, after_one, held)
        held, after_two = _step(two, after_two, held)
        store(buffers.best, place, held[0])
        store(buffers.best_location, place, held[1])


@inline
def offer_hits(buffers: SearchBuffers, seen: int, hits: int, k: int) -> None:
    """Offer the locations from `buffers.seen[seen]` on, whose powers are in `buffers.hits`."""
    store(buffers.hits, hits * LANES, splat(np.inf))
    for hit in range(0, hits, 2):
        one = _entrant(buffers, load(buffers.hits, hit * LANES), at(buffers.seen, seen + hit))
        two = _entrant(
            buffers, load(buffers.hits, (hit + 1) * LANES), at(buffers.seen, seen + hit + 1)
        )
        _insert_two(buffers, one, two, min(seen + hit + 2, k + 1))  # later places are still empty


@inline
def narrowed(buffers: SearchBuffers, reach: Lanes, k: int) -> Lanes:
    return lesser(load(buffers.best, (k - 1) * LANES) * splat(TIE_MARGIN), reach)


@inline
def _note(
    buffers: SearchBuffers,
    powers: Lanes,
    reach: Lanes,
    location: int,
    last: int,
    seen: int,
    hits: int,
) -> int:
    store(buffers.hits, hits * LANES, powers)
    put(buffers.seen, seen + hits, location)
    return hits + int((bits(powers <= reach) != 0) & (location < last))


@inline
def _descend(tree: Tree, buffers: SearchBuffers, squared: bool) -> tuple[int, int]:
    """Go down while one child's box holds the whole group. Return the node and the stack's height.

    Here a lane is a column. The widest gap in any one column bounds the child that is passed over,
    which far up the tree rules it out as surely as the full distance would.
    """
    width, node, top = tree.points.shape[1], 0, 0
    if width > LANES:
        return node, top
    for column in range(width):
        put(buffers.hits, column, least(load(buffers.tile, column * LANES)))
        put(buffers.hits, LANES + column, greatest(load(buffers.tile, column * LANES)))
    low, high, used = (
        load(buffers.hits, 0),
        load(buffers.hits, LANES),
        lane_numbers() < splat(width),
    )
    while True:
        left = at(tree.nodes, node * NODE_FIELDS + CHILD)
        if left == 0 or (2 * left + 3) * width + LANES > tree.boxes.size:
            return node, top
        in_left = _lies_in(tree.boxes, left, low, high, used)
        if not (in_left or _lies_in(tree.boxes, left + 1, low, high, used)):
            return node, top
        node, other = left + 1 - in_left, left + in_left
        below = load(tree.boxes, 2 * other * width) - high
        above = low - load(tree.boxes, (2 * other + 1) * width)
        gap = max(greatest(select(used, greater(below, above), splat(0.0))), 0.0)
        store(buffers.pending_gap, top * LANES, splat(gap * gap if squared else gap))
        put(buffers.pending_node, top, other)
        top += 1


@inline
def _lies_in(boxes: Floats, node: int, low: Lanes, high: Lanes, used: Lanes) -> bool:
    first, width = 2 * node * boxes.shape[2], boxes.shape[2]
    return not bits(used & ((low < load(boxes, first)) | (load(boxes, first + width) < high)))


@inline
def _walk(
    tree: Tree, buffers: SearchBuffers, sieve: Sieve, reach: Lanes, k: int, squared: bool
) -> tuple[int, int]:
    """Offer every location within reach. Return how many there were, and the nodes visited."""
    node, top = _descend(tree, buffers, squared)
    seen = visited = 0
    while True:
        visited += 1
        left = at(tree.nodes, node * NODE_FIELDS + CHILD)
        # Sifting pays once the nearest leaves have narrowed the reach.
        sifts = seen > 2 * k and is_in_twig(sieve.twigs.spans, node)
        if left and not sifts:
            near, far = sibling_gaps(buffers.tile, tree.boxes, left, squared)
            # The lanes that still have business here vote on which child comes first.
            voters = bits(lesser(near, far) <= reach)
            if voters:
                swap = bit_count(voters & bits(far < near)) > bit_count(voters & bits(near < far))
                node = left + swap
                store(buffers.pending_gap, top * LANES, near if swap else far)
                put(buffers.pending_node, top, left + 1 - swap)
                top += bits((near if swap else far) <= reach) != 0
                continue
        else:
            last = at(tree.nodes, node * NODE_FIELDS + LAST)
            hits = 0
            if sifts:
                found = sift(tree, sieve, node, buffers.tile, reach)
                for place in range(found):
                    point = at(sieve.found, place)
                    powers = point_powers(buffers.tile, tree.points, point, squared)
                    hits = _note(buffers, powers, reach, point, last, seen, hits)
            else:
                for first in range(at(tree.nodes, node * NODE_FIELDS + FIRST), last, 4):
                    a, b, c, d = four_point_powers(buffers.tile, tree.points, first, last, squared)
                    hits = _note(buffers, a, reach, first, last, seen, hits)
                    hits = _note(buffers, b, reach, first + 1, last, seen, hits)
                    hits = _note(buffers, c, reach, first + 2, last, seen, hits)
                    hits = _note(buffers, d, reach, first + 3, last, seen, hits)
            offer_hits(buffers, seen, hits, k)
            seen += hits
            reach = narrowed(buffers, reach, k)
        while True:
            if top == 0:
                return seen, visited
            top -= 1
            if bits(load(buffers.pending_gap, top * LANES) <= reach):
                break
        node = at(buffers.pending_node, top)


@inline
def _sort_run(points: Floats, values: Ints, first: int, last: int) -> None:
    """Shell sort: most runs are two or three long, but a far stray can tie with every row."""
    gap = last - first
    while gap > 1:
        gap = gap // 3 if gap > 12 else 1
        gap |= 1
        for place in range(first + gap, last):
            value = at(values, place)
            while place - gap >= first and comes_first(points, value, at(values, place - gap)):
                put(values, place, at(values, place - gap))
                place -= gap
            put(values, place, value)


@inline
def _length(best: Floats, lane: int, place: int, k: int) -> float:
    """Every neighbour past the k-th ties with it."""
    return float(at(best, min(place, k - 1) * LANES + lane))


@inline
def finish_group(
    points: Floats,
    buffers: SearchBuffers,
    edges: Edges,
    first: int,
    last: int,
    seen: int,
    k: int,
    squared: bool,
) -> None:
    """Write the group's lists. Ties at the edge are gathered again from the locations seen."""
    live = lane_numbers() < splat(last - first)
    best, one, zero = buffers.best, splat(1.0), splat(0.0)
    reach = narrowed(buffers, splat(np.inf), k)
    previous, repeats = zero, 0
    for place in range(k + 1):
        distances = to_distances(load(best, place * LANES), squared)
        store(best, place * LANES, distances)
        repeats |= bits(distances == previous)
        previous = distances
    radius = load(best, (k - 1) * LANES)
    tied = live & (previous == radius) & (radius < splat(np.inf))
    bound = select(tied, radius, splat(np.inf))
    listed = zero
    for place in range(k):
        listed = listed + select(load(best, place * LANES) < bound, one, zero)

    total, ties = listed, 0
    if bits(tied):
        for index in range(seen):
            location = at(buffers.seen, index)
            powers = point_powers(buffers.tile, points, location, squared)
            if bits(tied & (powers <= reach) & (reach <= powers * splat(TIE_MARGIN**2))):
                on_edge = tied & (to_distances(powers, squared) == radius)
                total = total + select(on_edge, one, zero)
                put(buffers.seen, ties, location)
                put(buffers.seen_lanes, ties, bits(on_edge))
                ties += 1
    store(buffers.hits, 0, listed)
    store(buffers.hits, LANES, total)

    needed = 0
    for lane in range(last - first):
        needed += int(at(buffers.hits, LANES + lane))
    edge = np.int64(edges.start[first])
    if edge < 0:
        edge = fetch_add(edges.claimed, 0, needed)
    if edge + needed > len(edges.neighbor):
        edges.start[first], edges.stop[first] = edge, -1
        return
    for lane in range(last - first):
        count = int(at(buffers.hits, lane))
        for place in range(count):
            put(edges.neighbor, edge + place, at(buffers.best_location, place * LANES + lane))
        for place in range(int(at(buffers.hits, LANES + lane)) if len(edges.distance) else 0):
            put(edges.distance, edge + place, _length(best, lane, place, k))
        put(buffers.cursor, lane, edge + count)
        if len(edges.own):
            put(edges.own, first + lane, at(buffers.own, lane))
        put(edges.start, first + lane, edge)
        edge += int(at(buffers.hits, LANES + lane))
        put(edges.stop, first + lane, edge)
    for tie in range(ties):
        lanes = np.int64(at(buffers.seen_lanes, tie))
        while lanes:
            lane = lowest_bit(lanes)
            lanes &= lanes - 1
            edge = at(buffers.cursor, lane)
            put(edges.neighbor, edge, at(buffers.seen, tie))
            put(buffers.cursor, lane, edge + 1)

    # Ties go by coordinates, so that no sum over a list depends on the walk or the tree.
    repeats &= bits(live)
    while repeats:
        lane = lowest_bit(repeats)
        repeats &= repeats - 1
        run, start, count = 0, at(edges.start, first + lane), int(at(buffers.hits, LANES + lane))
        for place in range(1, count + 1):
            if place == count or _length(best, lane, place, k) != _length(best, lane, run, k):
                _sort_run(points, edges.neighbor, start + run, start + place)
                run = place


@kernel
def search_tree(
    tree: Tree,
    queries: Floats,
    group_starts: Ints,
    k: int,
    squared: bool,
    buffers: SearchBuffers,
    sieve: Sieve,
    edges: Edges,
) -> int:
    """Search for each group of queries that has no lists yet. Return the nodes visited."""
    work = 0
    for group in range(len(group_starts) - 1):
        first, last = group_starts[group], group_starts[group + 1]
        if edges.stop[first] < 0:
            reach = begin_group(buffers, queries, first, last, k)
            seen, visited = _walk(tree, buffers, sieve, reach, k, squared)
            finish_group(tree.points, buffers, edges, first, last, seen, k, squared)
            work += visited
    return work
