"""Weigh open balls around locations, adding whole subtrees that lie inside.

A lane holds one centre and up to RINGS of its radii, so one walk serves all of them.
"""

from typing import NamedTuple

import numpy as np

from oddrows.neighbors.distances import (
    aligned,
    box_reach,
    four_point_powers,
    least_powers,
    point_powers,
    set_lane,
    sibling_gaps,
)
from oddrows.neighbors.tree import CHILD, FIRST, LAST, NODE_FIELDS, Tree
from oddrows.neighbors.twigs import Sieve, is_in_twig, sift
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.intrinsics import bits
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import LANES, Lanes, at, greater, load, put, select, splat, store

RINGS = 12


class Balls(NamedTuple):
    """The balls to weigh, as a linked list for each centre. Ball b has the radius `radius[b]`."""

    head: Ints  # a location's first ball, or -1
    radius: Floats
    closed: bool  # whether a ball includes its surface
    weight: Floats  # until ball b is weighed, the number of the next one, or -1


class Rings(NamedTuple):
    """The balls being weighed, with a vector for each ring."""

    tile: Floats
    limit: Floats  # the least power that is outside; 0 in a spare slot
    total: Floats
    ball: Ints
    centre: Ints


class BallBuffers(NamedTuple):
    """One thread's working memory."""

    rings: Rings
    open_limit: Floats  # within one node: the limit, or 0 where the node is already counted
    hits: Floats
    hit_weight: Floats
    pending_gap: Floats
    pending_reach: Floats
    pending_node: Ints


def new_buffers(tree: Tree) -> BallBuffers:
    slots, centres = np.empty(RINGS * LANES, np.int64), np.empty(LANES, np.int64)
    return BallBuffers(
        Rings(aligned(tree.points.shape[1]), aligned(RINGS), aligned(RINGS), slots, centres),
        aligned(RINGS),
        aligned(LANES + 4),
        np.empty(LANES + 4),
        aligned(tree.depth + 1),
        aligned(tree.depth + 1),
        np.empty(tree.depth + 1, np.int64),
    )


@inline
def take_balls(
    points: Floats, balls: Balls, rings: Rings, centre: int, last: int, squared: bool
) -> tuple[int, int]:
    """Fill the lanes from `centre` on. Return the next centre and the rings in use."""
    for slot in range(RINGS * LANES):
        put(rings.limit, slot, 0.0)
        put(rings.ball, slot, -1)
    lane = used = 0
    while lane < LANES and centre < last:
        ball = at(balls.head, centre)
        if ball < 0:
            centre += 1
            continue
        set_lane(rings.tile, lane, points, centre)
        put(rings.centre, lane, centre)
        ring = 0
        while ball >= 0 and ring < RINGS:
            radius = at(balls.radius, ball)
            # Dividing by the float just under 1 gives the next float up.
            put(rings.limit, ring * LANES + lane, radius / (1.0 - balls.closed * 2.0**-53))
            put(rings.ball, ring * LANES + lane, ball)
            ball = int(at(balls.weight, ball))
            ring += 1
        put(balls.head, centre, ball)
        used = max(used, ring)
        lane += 1
    for spare in range(lane, LANES):
        set_lane(rings.tile, spare, points, 0)
        put(rings.centre, spare, 0)
    for ring in range(used):
        limit = least_powers(load(rings.limit, ring * LANES), squared)
        store(rings.limit, ring * LANES, limit)
        store(rings.total, ring * LANES, splat(0.0))
    return centre, used


@inline
def report_weights(balls: Balls, rings: Rings, used: int) -> None:
    for slot in range(used * LANES):
        if at(rings.ball, slot) >= 0:
            put(balls.weight, at(rings.ball, slot), at(rings.total, slot))


@inline
def add_inside(totals: Floats, limits: Floats, used: int, powers: Lanes, weight: float) -> None:
    for ring in range(used):
        total = load(totals, ring * LANES)
        inside = powers < load(limits, ring * LANES)
        store(totals, ring * LANES, select(inside, total + splat(weight), total))


@inline
def _note(
    buffers: BallBuffers,
    powers: Lanes,
    widest: Lanes,
    weights: Floats,
    point: int,
    last: int,
    hits: int,
) -> int:
    store(buffers.hits, hits * LANES, powers)
    put(buffers.hit_weight, hits, at(weights, min(point, last - 1)))
    return hits + int((bits(powers < widest) != 0) & (point < last))


@inline
def _walk(
    tree: Tree,
    weights: Floats,
    node_weights: Floats,
    buffers: BallBuffers,
    sieve: Sieve,
    used: int,
    squared: bool,
) -> None:
    """Children go in a fixed order, so a ball's sum does not depend on its companions."""
    rings, zero = buffers.rings, splat(0.0)
    store(buffers.pending_gap, 0, zero)
    store(buffers.pending_reach, 0, splat(np.inf))
    put(buffers.pending_node, 0, 0)
    top = 1
    while top:
        top -= 1
        node = at(buffers.pending_node, top)
        gap = load(buffers.pending_gap, top * LANES)
        parent_reach = load(buffers.pending_reach, top * LANES)
        reach = box_reach(rings.tile, tree.boxes, node, squared)
        weight = splat(at(node_weights, node))
        widest = zero
        for ring in range(used):
            limit = load(rings.limit, ring * LANES)
            newly_inside = (reach < limit) & (limit <= parent_reach)
            total = load(rings.total, ring * LANES)
            store(rings.total, ring * LANES, select(newly_inside, total + weight, total))
            limit = select(limit <= reach, limit, zero)
            store(buffers.open_limit, ring * LANES, limit)
            widest = greater(widest, limit)
        if not bits(gap < widest):
            continue
        if is_in_twig(sieve.twigs.spans, node):
            for place in range(sift(tree, sieve, node, rings.tile, widest)):
                point = at(sieve.found, place)
                powers = point_powers(rings.tile, tree.points, point, squared)
                add_inside(rings.total, buffers.open_limit, used, powers, at(weights, point))
            continue
        left = at(tree.nodes, node * NODE_FIELDS + CHILD)
        if left:
            gaps = sibling_gaps(rings.tile, tree.boxes, left, squared)
            top = _push(buffers, top, left + 1, gaps[1], reach, widest)
            top = _push(buffers, top, left, gaps[0], reach, widest)
            continue
        last = at(tree.nodes, node * NODE_FIELDS + LAST)
        hits = 0
        for first in range(at(tree.nodes, node * NODE_FIELDS + FIRST), last, 4):
            a, b, c, d = four_point_powers(rings.tile, tree.points, first, last, squared)
            hits = _note(buffers, a, widest, weights, first, last, hits)
            hits = _note(buffers, b, widest, weights, first + 1, last, hits)
            hits = _note(buffers, c, widest, weights, first + 2, last, hits)
            hits = _note(buffers, d, widest, weights, first + 3, last, hits)
        for hit in range(hits):
            powers = load(buffers.hits, hit * LANES)
            add_inside(rings.total, buffers.open_limit, used, powers, at(buffers.hit_weight, hit))


@inline
def _push(
    buffers: BallBuffers, top: int, node: int, gap: Lanes, reach: Lanes, widest: Lanes
) -> int:
    put(buffers.pending_node, top, node)
    store(buffers.pending_gap, top * LANES, gap)
    store(buffers.pending_reach, top * LANES, reach)
    return top + int(bits(gap < widest) != 0)


@kernel
def weigh_in_tree(
    tree: Tree,
    weights: Floats,
    node_weights: Floats,
    centres: Floats,
    balls: Balls,
    squared: bool,
    buffers: BallBuffers,
    sieve: Sieve,
    centre: int,
    last: int,
) -> None:
    """Weigh all the balls around `centres[centre:last]`."""
    while centre < last:
        centre, used = take_balls(centres, balls, buffers.rings, centre, last, squared)
        if used:
            _walk(tree, weights, node_weights, buffers, sieve, used, squared)
            report_weights(balls, buffers.rings, used)
