"""The k-nearest search for wide tables: products propose, and exact distances decide."""

from typing import NamedTuple

import numpy as np

from oddrows.neighbors.distances import keep_least, point_powers
from oddrows.neighbors.nearest import Edges, SearchBuffers, begin_group, finish_group, offer_hits
from oddrows.neighbors.products import DistanceBounds, Singles
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.intrinsics import bits
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import LANES, Lanes, at, load, put, splat, store


class Proposals(NamedTuple):
    """For each group of queries, the points that may be among the nearest."""

    least_upper: Singles  # the k + 1 least upper bounds; one may be the query's own
    point: Ints
    lower: Singles
    size: Ints  # -1 once the bounds have proved too loose to be of use


def search_by_products(
    products: DistanceBounds,
    points: Floats,
    queries: Floats,
    group_starts: Ints,
    k: int,
    buffers: SearchBuffers,
    edges: Edges,
) -> None:
    """Search for some groups. One with too many proposals is left without lists."""
    groups, room = len(group_starts) - 1, 1024 + 64 * k
    lanes = np.minimum(group_starts[:-1, None] + np.arange(LANES), group_starts[1:, None] - 1)
    factors, slack = products.prepare(queries[lanes.ravel()])
    proposals = Proposals(
        np.full((groups, k + 1, LANES), np.inf, np.float32),
        np.empty((groups, room), np.int32),
        np.empty((groups, room, LANES), np.float32),
        np.zeros(groups, np.int64),
    )
    for first, lower in products.lower_bounds(factors, lanes[0, 0] * len(points) // len(queries)):
        _propose(lower, first, products.slack, slack, k, proposals)
    _decide(points, queries, group_starts, k, proposals, buffers, edges)


@inline
def _drop_beyond(proposals: Proposals, base: int, count: int, reach: Lanes) -> int:
    kept = 0
    for entry in range(base, base + count):
        lower = load(proposals.lower, entry * LANES)
        store(proposals.lower, (base + kept) * LANES, lower)
        put(proposals.point, base + kept, at(proposals.point, entry))
        kept += bits(lower <= reach) != 0
    return kept


@kernel
def _propose(
    bounds: Singles, first: int, slack: Singles, query_slack: Singles, k: int, proposals: Proposals
) -> None:
    groups, room = proposals.point.shape
    uppers = proposals.least_upper
    for row in range(len(bounds)):
        for group in range(groups):
            lower = load(bounds, (row * groups + group) * LANES)
            best = group * (k + 1)
            if not bits(lower <= load(uppers, (best + k) * LANES)):
                continue
            count = at(proposals.size, group)
            if count < 0:
                continue
            upper = lower + load(query_slack, group * LANES) + splat(at(slack, first + row))
            keep_least(uppers, best, best + k + 1, upper, splat(np.float32(np.inf)))
            store(proposals.lower, (group * room + count) * LANES, lower)
            put(proposals.point, group * room + count, first + row)
            count += 1
            if count == room:
                reach = load(uppers, (best + k) * LANES)
                count = _drop_beyond(proposals, group * room, room, reach)
                if 4 * count > 3 * room:
                    count = -1
            put(proposals.size, group, count)


@kernel
def _decide(
    points: Floats,
    queries: Floats,
    group_starts: Ints,
    k: int,
    proposals: Proposals,
    buffers: SearchBuffers,
    edges: Edges,
) -> None:
    groups, room = proposals.point.shape
    for group in range(groups):
        first, last = group_starts[group], group_starts[group + 1]
        if proposals.size[group] < 0 or edges.stop[first] >= 0:
            continue
        reach = load(proposals.least_upper, (group * (k + 1) + k) * LANES)
        seen = _drop_beyond(proposals, group * room, proposals.size[group], reach)
        begin_group(buffers, queries, first, last, k)
        for done in range(0, seen, LANES):
            hits = min(LANES, seen - done)
            for hit in range(hits):
                point = at(proposals.point, group * room + done + hit)
                put(buffers.seen, done + hit, point)
                store(buffers.hits, hit * LANES, point_powers(buffers.tile, points, point, True))
            offer_hits(buffers, done, hits, k)
        finish_group(points, buffers, edges, first, last, seen, k, True)
