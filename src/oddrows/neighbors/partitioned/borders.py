"""One partition's exact graph and ranks: what crosses its border is settled with its neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oddrows.neighbors.balls import Balls
from oddrows.neighbors.dense_nodes import beside_a_dense_node
from oddrows.neighbors.graph import Graph, lists_of
from oddrows.neighbors.index import even_groups
from oddrows.neighbors.near_rows import rows_near
from oddrows.neighbors.nearest import Edges
from oddrows.neighbors.partitioned.partitions import Partitions
from oddrows.neighbors.reached import Reached
from oddrows.runtime.arrays import Flags, Floats, Ints, distinct
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import at, put

_ROUNDING = 1 + 1e-9
# An edge that may cross a border costs hundreds of bytes until it is settled.
_EDGES_AT_ONCE = 1 << 18


class Reach(NamedTuple):
    """A partition's lists. Neighbours past its own locations are guests from other partitions."""

    start: Ints
    stop: Ints
    neighbor: Ints
    distance: Floats
    guests: Ints  # their numbers among all locations, ascending
    guest_points: Floats
    guest_weights: Floats


class Surroundings(Reached):
    """The locations that some lists reach. Balls around them are weighed over the whole table."""

    def __init__(
        self, partitions: Partitions, partition: int, reach: Reach, some: Ints | None = None
    ) -> None:
        """They are `some` of the partition's locations, or all, and then its guests."""
        self._partitions, self._partition = partitions, partition
        home, own = partitions.index(partition), slice(None) if some is None else some
        points = np.concatenate([home.points[own], reach.guest_points])
        super().__init__(home, points, np.concatenate([home.weights[own], reach.guest_weights]))

    def weigh(self, pending: Balls, weights: Floats) -> None:
        home, region = self.home, self._partitions.regions[self._partition]
        balls, owners = balls_leaving(region, self._points, pending)
        centres, radii = self._points[owners], pending.radius[balls]
        home.weigh_around(self._points, pending)
        for other, near in _touched(self._partitions, self._partition, centres, radii):
            index = self._partitions.index(other)
            pending.weight[balls[near]] += index.rows_within(centres[near], radii[near])


@dataclass(frozen=True)
class PartGraph(Graph):
    """The graph of all of a partition's locations."""

    @property
    def is_whole(self) -> bool:
        return True


def part_graph(partitions: Partitions, partition: int, reach: Reach, k: int) -> PartGraph:
    index, count = Surroundings(partitions, partition, reach), len(reach.start)
    own = np.arange(count, dtype=np.int32)
    lists = lists_of(index, _edges(reach, own), index.weights[:count])
    return PartGraph(index, index.points[:count], own, k, lists, reach.distance)


def graph_among(partitions: Partitions, partition: int, chosen: Ints, k: int) -> Graph:
    """The graph of some of a partition's locations, which holds only those that they reach."""
    reach = search(partitions, partition, k, chosen)
    size = partitions.starts[partition + 1] - partitions.starts[partition]
    reached = distinct(np.append(chosen, reach.neighbor))
    index = Surroundings(partitions, partition, reach, reached[reached < size])
    return index.graph(reached, _edges(reach, chosen), k)


def balls_leaving(region: Floats, centres: Floats, pending: Balls) -> tuple[Ints, Ints]:
    """The balls that may reach out of a region, and the centre of each, in the centres' order."""
    balls, owners = np.empty((2, len(pending.radius)), np.int64)
    count = _crossing(centres, region, pending, balls, owners)
    return balls[:count], owners[:count]


def rows_near_anywhere(
    partitions: Partitions, partition: int, lows: Floats, highs: Floats, reach: Floats, grain: float
) -> Floats:
    """As `rows_near`, for a partition's boxes and the rows of all partitions."""
    home = partitions.index(partition)
    rows = rows_near(home, lows, highs, reach, grain)
    # So long a reach may touch every partition, and opening them all would cost more than it saves.
    is_long = rows > home.node_weights[0] / 2
    rows[is_long], reach = partitions.row_count, np.where(is_long, -np.inf, reach)
    for other, near in _within_reach(partitions, partition, lows, highs, reach):
        index = partitions.index(other)
        rows[near] += rows_near(index, lows[near], highs[near], reach[near], grain)
    return rows


def beside_any_dense_node(
    partitions: Partitions, partition: int, boxes: Floats, radii: Floats, rows: Floats
) -> Flags:
    """As `beside_a_dense_node`, for a partition's boxes and the dense nodes of all partitions."""
    found = beside_a_dense_node(partitions.index(partition), boxes, radii, rows)
    for other, asked in _within_reach(partitions, partition, boxes[:, 0], boxes[:, 1], radii / 2):
        found[asked] |= beside_a_dense_node(
            partitions.index(other), boxes[asked], radii[asked], rows[asked]
        )
    return found


def _within_reach(
    partitions: Partitions, home: int, lows: Floats, highs: Floats, reach: Floats
) -> Iterator[tuple[int, Ints]]:
    """Other partitions, each with the boxes that may have some of its rows within reach."""
    crosses = np.zeros(len(reach), bool)
    for low, high, (least, most) in zip(lows.T, highs.T, partitions.regions[home].T, strict=True):
        crosses |= np.minimum(low - least, most - high) <= reach * _ROUNDING
    border = np.flatnonzero(crosses)
    # A ball around a corner, unlike one around the middle, has a centre that is not rounded.
    corners, sides = lows[border], highs[border] - lows[border]
    radii = np.linalg.norm(sides, 1 if partitions.metric == "manhattan" else 2, 1) + reach[border]
    for other, near in _touched(partitions, home, corners, radii):
        yield other, border[near]


def _edges(reach: Reach, own: Ints) -> Edges:
    claimed = np.array([len(reach.neighbor)])
    return Edges(reach.start, reach.stop, reach.neighbor, reach.distance, own, claimed)


def search(partitions: Partitions, partition: int, k: int, chosen: Ints | None = None) -> Reach:
    """Search at home, then in each partition that a query's ball still touches, nearest first."""
    home = partitions.index(partition)
    queries = home.points if chosen is None else home.points[chosen]
    edges = home.nearest(
        queries, home.tree.leaf_starts if chosen is None else even_groups(len(queries)), k
    )
    border = np.empty(len(queries), np.int64)
    border = border[: _near_border(queries, partitions.regions[partition], edges, k, border)]
    first, last = partitions.starts[partition : partition + 2]
    step, used = _EDGES_AT_ONCE // k + 1, len(edges.neighbor)
    numbers, lengths = [], [edges.distance]
    guests: Ints = np.empty(0, np.int64)
    for some in np.split(border, range(step, len(border), step)):
        query, number, distance = _settled(partitions, partition, k, queries[some], edges, some)
        bounds = used + np.searchsorted(query, np.arange(len(some) + 1))
        edges.start[some], edges.stop[some], used = bounds[:-1], bounds[1:], used + len(query)
        guests = distinct(np.append(guests, number[(number < first) | (number >= last)]))
        numbers.append(number)
        lengths.append(distance)
    for place, number in enumerate(numbers):
        away, local = (number < first) | (number >= last), (number - first).astype(np.int32)
        local[away] = last - first + np.searchsorted(guests, number[away])
        numbers[place] = local
    neighbor = np.concatenate([edges.neighbor, *numbers])
    del numbers
    return Reach(
        edges.start,
        edges.stop,
        neighbor,
        np.concatenate(lengths),
        guests,
        *_located(partitions, guests),
    )


def _settled(
    partitions: Partitions, partition: int, k: int, centres: Floats, edges: Edges, places: Ints
) -> tuple[Ints, Ints, Floats]:
    """The edges of some queries near the border, in order: query, location and length."""
    nearest, radii = np.full((len(centres), k), np.inf), np.full(len(centres), np.inf)
    found = []

    def add(other: int, asked: Ints, lists: Edges, places: Ints) -> None:
        query, edge, depth = _flattened(lists, places)
        distance = lists.distance[edge]
        more = np.full((len(asked), min(k, depth.max(initial=0) + 1)), np.inf)
        more[query[depth < k], depth[depth < k]] = distance[depth < k]
        nearest[asked] = np.partition(np.hstack([nearest[asked], more]), k - 1, axis=1)[:, :k]
        radii[asked], query = nearest[asked, -1], asked[query]
        kept = distance <= radii[query]
        numbers = lists.neighbor[edge[kept]] + partitions.starts[other]
        found.append((query[kept], numbers, distance[kept]))

    add(partition, np.arange(len(centres)), edges, places)
    for other, asked in _touched(partitions, partition, centres, radii):
        lists = partitions.index(other).nearest(centres[asked], even_groups(len(asked)), k)
        add(other, asked, lists, np.arange(len(asked)))
    query, numbers, distance = map(np.concatenate, zip(*found, strict=True))
    order = np.flatnonzero(distance <= radii[query])
    order = order[np.lexsort((distance[order], query[order]))]
    # Ties go by coordinates, as in memory. They are rare, and sorted apart.
    same = (np.diff(query[order]) == 0) & (np.diff(distance[order]) == 0)
    if same.any():
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        some = order[tied]
        locations, which = np.unique(numbers[some], return_inverse=True)
        ranks = np.argsort(np.lexsort(_located(partitions, locations)[0].T[::-1]))
        order[tied] = some[np.lexsort((ranks[which], distance[some], query[some]))]
    return query[order], numbers[order], distance[order]


def _located(partitions: Partitions, numbers: Ints) -> tuple[Floats, Floats]:
    """The points and the weights of some locations, whose numbers ascend."""
    points, weights = np.empty((len(numbers), partitions.boxes.shape[-1])), np.empty(len(numbers))
    bounds = np.searchsorted(numbers, partitions.starts)
    for owner in np.flatnonzero(np.diff(bounds)).tolist():
        index, span = partitions.index(owner), slice(*bounds[owner : owner + 2])
        own = numbers[span] - partitions.starts[owner]
        points[span], weights[span] = index.points[own], index.weights[own]
    return points, weights


def _flattened(lists: Edges, places: Ints) -> tuple[Ints, Ints, Ints]:
    """For each edge of some queries: which of them has it, the edge, and its place in the list."""
    sizes = lists.stop[places] - lists.start[places]
    query = np.repeat(np.arange(len(places)), sizes)
    depth = np.arange(len(query)) - (np.cumsum(sizes) - sizes)[query]
    return query, lists.start[places][query] + depth, depth


def _touched(
    partitions: Partitions, home: int, centres: Floats, radii: Floats
) -> Iterator[tuple[int, Ints]]:
    """Other partitions, each with the balls that touch its box. `radii` may shrink meanwhile."""
    boxes, squared = partitions.boxes, partitions.metric != "manhattan"
    apart = np.maximum(np.maximum(boxes[:, 0] - boxes[home, 1], boxes[home, 0] - boxes[:, 1]), 0)
    near, order = np.empty(len(radii), np.int64), np.argsort(apart.sum(axis=1), kind="stable")
    low = (centres - _ROUNDING * radii[:, None]).min(axis=0, initial=np.inf)
    high = (centres + _ROUNDING * radii[:, None]).max(axis=0, initial=-np.inf)
    in_range = ((low <= boxes[:, 1]) & (boxes[:, 0] <= high)).all(axis=1)
    for other in order[in_range[order]].tolist():
        if other != home and (count := _touching(centres, radii, boxes[other], squared, near)):
            yield other, near[:count].copy()


@kernel
def _touching(centres: Floats, radii: Floats, box: Floats, squared: bool, out: Ints) -> int:
    count, width = 0, centres.shape[1]
    for ball in range(len(radii)):
        total, radius = 0.0, at(radii, ball) * _ROUNDING
        for column in range(width):
            value = at(centres, ball * width + column)
            gap = max(at(box, column) - value, value - at(box, width + column), 0.0)
            total += gap * gap if squared else gap
        put(out, count, ball)
        count += total <= (radius * radius if squared else radius)
    return count


@inline
def _room(points: Floats, point: int, region: Floats) -> float:
    """How far a point is from leaving the region; at most 0 for a guest."""
    room, width = np.inf, points.shape[1]
    for column in range(width):
        value = at(points, point * width + column)
        room = min(room, value - at(region, column), at(region, width + column) - value)
    return room / _ROUNDING


@kernel
def _near_border(queries: Floats, region: Floats, edges: Edges, k: int, out: Ints) -> int:
    count = 0
    for query in range(len(queries)):
        stop = edges.stop[query]
        radius = edges.distance[stop - 1] if stop - edges.start[query] >= k else np.inf
        put(out, count, query)
        count += radius >= _room(queries, query, region)
    return count


@kernel
def _crossing(points: Floats, region: Floats, pending: Balls, balls: Ints, owners: Ints) -> int:
    count = 0
    for centre in range(len(points)):
        ball = at(pending.head, centre)
        room = _room(points, centre, region) if ball >= 0 else 0.0
        while ball >= 0:
            if at(pending.radius, ball) >= room:
                put(balls, count, ball)
                put(owners, count, centre)
                count += 1
            ball = int(at(pending.weight, ball))
    return count
