"""A table's points, made ready for search."""

from contextlib import nullcontext
from functools import cached_property
from typing import Self

import numpy as np

from oddrows.neighbors import balls, nearest
from oddrows.neighbors.balls import Balls
from oddrows.neighbors.bit_rows import BitRows
from oddrows.neighbors.locations import merge_rows
from oddrows.neighbors.nearest import Edges
from oddrows.neighbors.products import GROUPS_PER_BLOCK, MOST_COLUMNS, DistanceBounds, Products
from oddrows.neighbors.tree import Tree, build_tree, subtree_sums
from oddrows.neighbors.twigs import NO_TWIGS, build_twigs, new_sieve
from oddrows.neighbors.wide_balls import weigh_by_products
from oddrows.neighbors.wide_nearest import search_by_products
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.blas import serial_blas
from oddrows.runtime.simd import LANES
from oddrows.runtime.threads import run_blocks, thread_count

_FEWEST_FOR_PRODUCTS = 2000, 8  # locations and columns
_FEWEST_FOR_TWIGS, _TWIG_WIDTHS = 1000, range(4, 1000)  # queries and columns
_TWIG_GAIN = 3.5  # as measured on tables that either path could take
_PROBED_LEAVES, _PROBED_K = 12, 10


class Index:
    """Answers two questions exactly: who is nearest, and how much lies within a distance."""

    def __init__(self, points: Floats, metric: str = "euclidean") -> None:
        locations = merge_rows(points)
        self.tree = build_tree(locations)
        self.weights = locations.weights
        self.of_row = locations.of_row
        self.metric = metric

    @classmethod
    def weighted(cls, points: Floats, weights: Floats, metric: str) -> Self:
        """Each point stands for so many rows."""
        index = cls(points, metric)
        index.weights = np.asarray(np.bincount(index.of_row, weights), float)
        return index

    @classmethod
    def of_parts(cls, tree: Tree, weights: Floats, node_weights: Floats, metric: str) -> "Index":
        """An index that was built earlier. It has forgotten its rows, and searches by tree."""
        index = cls.__new__(cls)
        vars(index).update(
            tree=tree, weights=weights, node_weights=node_weights, metric=metric, _products=None
        )
        vars(index)["_tree_cost"] = 0.0
        return index

    @property
    def squared(self) -> bool:
        return self.metric != "manhattan"

    @cached_property
    def node_weights(self) -> Floats:
        return subtree_sums(self.tree, self.weights)

    @property
    def points(self) -> Floats:
        return self.tree.points

    @cached_property
    def row_count(self) -> int:
        return int(self.weights.sum())

    @cached_property
    def _products(self) -> DistanceBounds | None:
        return BitRows.of(self.points, *self.tree.boxes[0]) or self._general_products

    @cached_property
    def _general_products(self) -> Products:
        return Products(self.points)

    def products_for(self, queries: int) -> DistanceBounds | None:
        """The wide-table path, where it is faster than the tree. Both give the same answers."""
        return self._products if self.squared and self._products_pay(queries) else None

    def nearest(self, queries: Floats, group_starts: Ints, k: int, lengths: bool = True) -> Edges:
        """Each query's k nearest other locations, and ties. A group's queries should lie close."""
        count = len(queries)
        k = min(k, len(self.points))
        if self.products_for(count):
            group_starts = even_groups(count)
        # Room for ties is guessed generously, since pages that stay untouched cost nothing.
        edges = _new_edges(count, 2 * k * count + min(8 * k * count, 2**24), lengths)
        self._search(queries, group_starts, k, edges)
        if edges.claimed[0] > np.iinfo(edges.start.dtype).max:
            edges = _new_edges(count, int(edges.claimed[0]), lengths)
            self._search(queries, group_starts, k, edges)
        elif edges.claimed[0] > len(edges.neighbor):
            # The groups that did not fit hold their claims, and are searched again.
            larger = _new_edges(0, int(edges.claimed[0]), lengths)
            larger.neighbor[: len(edges.neighbor)] = edges.neighbor
            larger.distance[: len(edges.distance)] = edges.distance
            edges = edges._replace(neighbor=larger.neighbor, distance=larger.distance)
            self._search(queries, group_starts, k, edges)
        used = int(edges.claimed[0])
        return edges._replace(neighbor=edges.neighbor[:used], distance=edges.distance[:used])

    def weigh(self, pending: Balls, weights: Floats) -> None:
        """Fill `pending.weight` with the sum of `weights` over the locations in each ball."""
        # Twigs change the order of a sum, which only whole numbers do not mind.
        centres = int(np.count_nonzero(pending.head >= 0)) if weights is self.weights else 0
        tree, products = self.tree, self.products_for(centres)
        node_weights = self.node_weights if weights is self.weights else subtree_sums(tree, weights)
        twigs = build_twigs(tree) if not products and self._twigs_pay(centres) else NO_TWIGS

        def work(first: int, last: int) -> None:
            if products:
                weigh_by_products(products, tree.points, weights, pending, first, last)
            else:
                fitted, room = (
                    (tree, weights, node_weights),
                    (balls.new_buffers(tree), new_sieve(twigs)),
                )
                balls.weigh_in_tree(*fitted, tree.points, pending, self.squared, *room, first, last)

        count = len(self.points)
        groups = 2 * GROUPS_PER_BLOCK if products else self._groups_per_block(count // LANES)
        with serial_blas() if products else nullcontext():
            run_blocks(work, count, LANES * groups, "Counting ranks")

    def weigh_around(self, centres: Floats, pending: Balls) -> None:
        """As `weigh`, in rows and around any points. Close centres should be adjacent."""
        fitted, count = (self.tree, self.weights, self.node_weights), len(centres)

        def work(first: int, last: int) -> None:
            room = balls.new_buffers(self.tree), new_sieve(NO_TWIGS)
            balls.weigh_in_tree(*fitted, centres, pending, self.squared, *room, first, last)

        # A few wide balls may be most of the work, so the blocks are short.
        run_blocks(work, count, LANES * self._groups_per_block(count // LANES // 4))

    def rows_within(self, centres: Floats, radii: Floats) -> Floats:
        """The rows strictly within each radius of its centre."""
        pending = Balls(np.arange(len(radii)), radii, False, np.full(len(radii), -1.0))
        self.weigh_around(centres, pending)
        return pending.weight

    def _search(self, queries: Floats, group_starts: Ints, k: int, edges: Edges) -> None:
        tree, products = self.tree, self.products_for(len(queries))
        if isinstance(products, BitRows) and not (
            queries is tree.points or products.holds(queries)
        ):
            products = self._general_products
        twigs = build_twigs(tree) if not products and self._twigs_pay(len(queries)) else NO_TWIGS

        def work(first: int, last: int) -> None:
            buffers, groups = nearest.new_buffers(tree, k), group_starts[first : last + 1]
            if products and (edges.stop[groups[:-1]] < 0).any():
                search_by_products(products, tree.points, queries, groups, k, buffers, edges)
            # The tree also takes any group that the products gave up on.
            nearest.search_tree(
                tree, queries, groups, k, self.squared, buffers, new_sieve(twigs), edges
            )

        count = len(group_starts) - 1
        block = GROUPS_PER_BLOCK if products else self._groups_per_block(count)
        with serial_blas() if products else nullcontext():
            run_blocks(work, count, block, "Finding neighbours")

    def _groups_per_block(self, groups: int) -> int:
        """Enough blocks to even out the threads, each short even if the tree prunes little."""
        width = self.points.shape[1]
        scanned = min(len(self.points), 50 * 2 ** min(width, 30)) * width
        return max(1, min(groups // (8 * thread_count()) + 8, 512, 10**8 // scanned))

    def _twigs_pay(self, queries: int) -> bool:
        count, width = self.points.shape
        is_suited = self.squared and width in _TWIG_WIDTHS
        return is_suited and queries >= max(count // 16, _FEWEST_FOR_TWIGS)

    def _products_pay(self, queries: int) -> bool:
        return self._tree_cost > (_TWIG_GAIN if self._twigs_pay(queries) else 1)

    @cached_property
    def _tree_cost(self) -> float:
        """The work of searching for a few leaves in the plain tree, over a full product's."""
        count, width = self.points.shape
        fewest, narrowest = _FEWEST_FOR_PRODUCTS
        if count < fewest or not narrowest <= width <= MOST_COLUMNS:
            return 0.0
        room = nearest.new_buffers(self.tree, _PROBED_K), new_sieve(NO_TWIGS)
        starts, visits, queries = self.tree.leaf_starts, 0, 0
        for leaf in (np.arange(_PROBED_LEAVES) + 0.5) * (len(starts) - 1) / _PROBED_LEAVES:
            points = self.points[starts[int(leaf)] : starts[int(leaf) + 1]]
            group, edges = even_groups(len(points)), _new_edges(len(points), 0)
            visits += nearest.search_tree(self.tree, points, group, _PROBED_K, True, *room, edges)
            queries += len(points)
        # Both sides are processor cycles for one query, as measured.
        by_tree: float = visits / queries * (30 * width + 80)
        return float(by_tree / (count * (width / 24 + 0.8) + 100 * width))


def even_groups(count: int) -> Ints:
    """The starts of groups that fill their lanes, with `count` at the end."""
    return np.append(np.arange(0, count, LANES), count)


def _new_edges(queries: int, room: int, lengths: bool = True) -> Edges:
    offsets = np.int32 if room < 2**31 else np.int64
    return Edges(
        np.full(queries, -1, offsets),
        np.full(queries, -1, offsets),
        np.empty(room, np.int32),
        np.empty(room if lengths else 0),
        np.empty(queries if lengths else 0, np.int32),
        np.zeros(1, np.int64),
    )
