"""Exact, uncapped reverse ranks: how a query stands in the eyes of each of its neighbours."""

import numpy as np

from oddrows.neighbors.balls import Balls
from oddrows.neighbors.graph import Graph, Lists
from oddrows.runtime.arrays import Floats
from oddrows.runtime.intrinsics import bit_count, bits, exchange
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import LANES, at, load, put, splat


def reverse_ranks(graph: Graph, k: int) -> tuple[Graph, Floats]:
    """Cut the graph to k rows, and give rank_q(p) for each edge from p to q.

    The rank is 1 plus the other rows strictly closer to q than p is: the rows in the open ball.
    """
    return ball_weights(graph, k, graph.index.weights, closed=False)


def ball_weights(graph: Graph, k: int, weights: Floats, closed: bool) -> tuple[Graph, Floats]:
    """Cut the graph to k rows, and weigh the ball of radius d(p, q) around q for each edge."""
    near = graph.within_rows(k)
    balls = Balls(np.full(len(weights), -1), graph.searched, closed, np.empty(len(graph.searched)))
    all_one = bool((weights == 1.0).all())
    near.each_block(
        lambda first, last: _read_or_queue(
            near.lists, graph.lists, graph.is_whole, weights, all_one, balls, first, last
        )
    )
    graph.index.weigh(balls, weights)
    return near, balls.weight


@inline
def _count_below(distance: Floats, start: int, stop: int, radius: float) -> int:
    if stop - start <= LANES and start + LANES <= len(distance):
        below = bits(load(distance, start) < splat(radius))
        return int(bit_count(below & ((1 << (stop - start)) - 1)))
    count = 0
    while start + count < stop and at(distance, start + count) < radius:
        count += 1
    return count


@kernel
def _read_or_queue(
    near: Lists,
    full: Lists,
    whole: bool,
    weights: Floats,
    all_one: bool,
    balls: Balls,
    first: int,
    last: int,
) -> None:
    """Most balls end inside their centre's own list. The others are queued for the index."""
    for query in range(first, last):
        for edge in range(near.start[query], near.stop[query]):
            centre, radius = at(near.neighbor, edge), at(balls.radius, edge)
            if whole and centre < len(full.start):
                start, stop = at(full.start, centre), at(full.stop, centre)
                if radius <= at(balls.radius, stop - 1):
                    radius /= 1.0 - balls.closed * 2.0**-53
                    inside = _count_below(balls.radius, start, stop, radius)
                    total = 1.0 + inside
                    if not all_one:
                        total = at(weights, centre)
                        for other in range(start, start + inside):
                            total += at(weights, at(full.neighbor, other))
                    put(balls.weight, edge, total)
                    continue
            put(balls.weight, edge, exchange(balls.head, centre, edge))
