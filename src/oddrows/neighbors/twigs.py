"""Sift the small subtrees of a k-d tree in float32. This proposes and never decides.

With several columns, most leaves that a group of queries meets matter to only one or two of them.
So a *twig*, a subtree of a few leaves, keeps each leaf's points side by side, one in each lane, and
only the queries that reach a leaf are set against it.

A twig's points are shifted and scaled into the unit cube. With u = 2^-24, rounding moves a scaled
difference t by under 2u(1 + |t|). As (a + b)^2 <= (1 + 2^-10) a^2 + 1025 b^2, a squared distance s
over d columns then comes out under (1 + 2^-9) s + 2^-35 d, for d up to several thousand.
"""

from typing import NamedTuple

import numpy as np

from oddrows.neighbors.products import Singles
from oddrows.neighbors.tree import CHILD, FIRST, LAST, Tree
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.intrinsics import bit_count, bits, lowest_bit, narrow
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import LANES, Lanes, at, greater, lesser, load, put, splat, store
from oddrows.runtime.threads import run_blocks

TWIG_LEAVES = 32


class Twigs(NamedTuple):
    """A float32 copy of a tree's leaves."""

    spans: Ints  # each node's first leaf, and the one past its last; empty if there is no copy
    root: Ints  # the node at the top of each leaf's twig, whose lowest corner is the origin
    scale: Floats  # for each leaf
    boxes: Singles  # leaf, lowest or highest, column
    points: Singles  # leaf after leaf, and column after column within each


class Sieve(NamedTuple):
    """The twigs, which threads share, and one thread's working memory."""

    twigs: Twigs
    tile: Singles  # the scaled queries, and then their limits
    pairs: Ints  # a leaf times LANES, plus a query that reaches it
    passed: Ints  # for each leaf, a bit for each point
    found: Ints


def _new_twigs(spans: Ints, leaves: int, points: int, width: int) -> Twigs:
    boxes = np.empty((leaves, 2, width), np.float32)
    values = np.zeros(points * width + LANES, np.float32)
    return Twigs(spans, np.empty(leaves, np.int32), np.empty(leaves), boxes, values)


NO_TWIGS = _new_twigs(np.empty((0, 2), np.int32), 0, 0, 0)


def build_twigs(tree: Tree) -> Twigs:
    count, width = tree.points.shape
    leaf_at = np.empty(count + 1, np.int32)
    leaf_at[tree.leaf_starts] = np.arange(len(tree.leaf_starts))
    spans = leaf_at.take(tree.nodes[:, FIRST : LAST + 1])
    is_small = spans[:, 1] - spans[:, 0] <= TWIG_LEAVES
    lefts = tree.nodes[~is_small, CHILD]
    tops = np.concatenate([[0], lefts, lefts + 1])
    roots, twigs = tops[is_small[tops]], _new_twigs(spans, len(tree.leaves), count, width)
    run_blocks(lambda first, last: _copy(tree, roots[first:last], twigs), len(roots), 2048 // width)
    return twigs


def new_sieve(twigs: Twigs) -> Sieve:
    width, room = twigs.boxes.shape[2], (TWIG_LEAVES + 1) * LANES
    lists = (np.empty(size, np.int64) for size in (room, TWIG_LEAVES, room))
    return Sieve(twigs, np.empty((width + 1) * LANES, np.float32), *lists)


@kernel
def _copy(tree: Tree, roots: Ints, twigs: Twigs) -> None:
    width = tree.points.shape[1]
    for twig in range(len(roots)):
        root, extent = at(roots, twig), 0.0
        corner = 2 * root * width
        for place in range(corner, corner + width):
            extent = max(extent, at(tree.boxes, place + width) - at(tree.boxes, place))
        scale = 1 / extent if extent else 1.0
        for leaf in range(at(twigs.spans, 2 * root), at(twigs.spans, 2 * root + 1)):
            put(twigs.root, leaf, root)
            put(twigs.scale, leaf, scale)
            first, node = at(tree.leaf_starts, leaf), at(tree.leaves, leaf)
            size = at(tree.leaf_starts, leaf + 1) - first
            for column in range(width):
                origin = at(tree.boxes, corner + column)
                for side in range(2):
                    value = at(tree.boxes, (2 * node + side) * width + column)
                    put(twigs.boxes, (2 * leaf + side) * width + column, (value - origin) * scale)
                for point in range(size):
                    value = at(tree.points, (first + point) * width + column)
                    put(
                        twigs.points,
                        first * width + column * size + point,
                        (value - origin) * scale,
                    )


@inline
def is_in_twig(spans: Ints, node: int) -> bool:
    return len(spans) > 0 and at(spans, 2 * node + 1) - at(spans, 2 * node) <= TWIG_LEAVES


@inline
def _list_bits(out: Ints, count: int, base: int, mask: int) -> int:
    """Append `base` plus each set bit's place. Four at a time, so that few branches are missed."""
    end = count + bit_count(mask)
    while True:
        for _ in range(4):
            put(out, count, base + lowest_bit(mask))
            mask &= mask - 1
            count += 1
        if count >= end:
            return int(end)


@inline
def sift(tree: Tree, sieve: Sieve, node: int, tile: Floats, reach: Lanes) -> int:
    """List in `sieve.found` the node's points that may be within reach, and return their count."""
    width, twigs = tree.points.shape[1], sieve.twigs
    first, last = at(twigs.spans, 2 * node), at(twigs.spans, 2 * node + 1)
    corner, scale = 2 * width * at(twigs.root, first), splat(at(twigs.scale, first))
    for column in range(width):
        shifted = load(tile, column * LANES) - splat(at(tree.boxes, corner + column))
        store(sieve.tile, column * LANES, narrow(shifted * scale))
    limit = narrow(reach * scale * scale * splat(1 + 2.0**-9) + splat(width * 2.0**-35))
    store(sieve.tile, width * LANES, limit)

    pairs, zero, live = 0, splat(np.float32(0)), bits(splat(0.0) < reach)
    for leaf in range(first, last):
        total = zero
        for column in range(width):
            queries, place = load(sieve.tile, column * LANES), 2 * leaf * width + column
            low, high = splat(at(twigs.boxes, place)), splat(at(twigs.boxes, place + width))
            gap = queries - lesser(greater(queries, low), high)
            total = total + gap * gap
        pairs = _list_bits(sieve.pairs, pairs, (leaf - first) * LANES, bits(total <= limit) & live)
        put(sieve.passed, leaf - first, 0)

    for pair in range(pairs):
        leaf, lane = at(sieve.pairs, pair) // LANES, at(sieve.pairs, pair) % LANES
        start = at(tree.leaf_starts, first + leaf)
        size, total = at(tree.leaf_starts, first + leaf + 1) - start, zero
        for column in range(width):
            query = splat(at(sieve.tile, column * LANES + lane))
            gap = query - load(twigs.points, start * width + column * size)
            total = total + gap * gap
        near = bits(total <= splat(at(sieve.tile, width * LANES + lane))) & ((1 << size) - 1)
        put(sieve.passed, leaf, at(sieve.passed, leaf) | near)

    found = 0
    for leaf in range(first, last):
        passed = at(sieve.passed, leaf - first)
        found = _list_bits(sieve.found, found, at(tree.leaf_starts, leaf), passed)
    return found
