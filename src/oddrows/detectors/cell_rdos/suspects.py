"""Upper bounds on RDOS scores, which spare most rows an exact one."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oddrows.detectors.cell_rdos.bounds import node_radii, row_radii
from oddrows.detectors.cutoff import oddest_first
from oddrows.detectors.neighbor.rdos import rdos_ceilings, rdos_scores
from oddrows.neighbors.graph import Graph
from oddrows.neighbors.index import Index
from oddrows.neighbors.metrics import true_distances
from oddrows.neighbors.tree import CHILD, FIRST, LAST
from oddrows.runtime.arrays import Flags, Floats, Ints, ranges
from oddrows.tables.sampling import evenly

# Subtrees of about this many locations are bounded first. In a dense table few pass.
_BRANCH = 256
# The tree may have cut a dense region into several nodes, so one needs only this share of the rows.
_NODE_SHARE = 1 / 4
# Bounding a row by itself costs about this share of scoring it. A few leaves show whether it pays.
_COST_OF_BOUND, _PROBED_LEAVES = 1 / 4, 32
# How coarsely the rows near a node, and near a row, are counted. Coarser is quicker and looser.
_NODE_GRAIN, _ROW_GRAIN = 2.0, 1.0
_ROUNDING = 1.0 + 1e-9

# As `rows_near` and `beside_a_dense_node`, over the whole table.
RowsNear = Callable[[Floats, Floats, Floats, float], Floats]
DensityTest = Callable[[Floats, Floats, Floats], Flags]


class Suspects(NamedTuple):
    """Leaves in order, each with an upper bound on its scores."""

    leaves: Ints
    sizes: Ints
    ceilings: Floats
    cost: Floats  # one number: of settling a row, as a share of scoring it


def screened_scores(
    graph_of: Callable[[Ints, int], Graph], locations: Ints, depth: int, bar: float
) -> Floats:
    """Each location's exact score, or else an upper bound on it that is under `bar`."""
    scores, nearer = np.full(len(locations), np.inf), 2 + (depth - 1) // 2
    if bar > -np.inf and len(locations):
        # Over half of the terms lie at the nearer depths, so their greatest bounds the median.
        scores = rdos_ceilings(graph_of(locations, nearer), nearer)
    if (undecided := scores >= bar).any():
        scores[undecided] = rdos_scores(graph_of(locations[undecided], depth), depth)
    return scores


class Screen:
    """Finds the locations of one index that may score highly."""

    def __init__(self, index: Index, depth: int, near: RowsNear, is_beside: DensityTest) -> None:
        self._index, self._tree, self._depth = index, index.tree, depth
        self._rows_near, self._is_beside_dense = near, is_beside
        # A bound on term i falls as i grows, so the bound at this depth holds for the median.
        self._middle = 2 + (depth - 2) // 2

    def suspects(self, bar: float) -> Suspects:
        """The leaves in which a score could reach `bar`."""

        return self._among(self._leaves_of_branches(lambda some: self._of_nodes(some) >= bar), bar)

    def sampled_costs(self, bar: float, cut: float, sample: int) -> tuple[float, float]:
        """The share of leaves exposed at `bar`, and the cost of a proof down to `cut` per row."""
        leaves = self._tree.leaves[evenly(len(self._tree.leaves), sample)]
        suspects = self._among(leaves, cut)
        cost = suspects.cost[0] * len(suspects.leaves) / len(leaves)
        return float(self._is_exposed(leaves, bar).mean()), float(cost)

    def between(self, suspects: Suspects, least: float, most: float, bar: float) -> Ints:
        """Where a score could reach `bar`, in the leaves whose bound is from `least` to `most`."""
        is_new = (suspects.ceilings < most) | (most == np.inf)
        return self._in_doubt(suspects.leaves[is_new & (suspects.ceilings >= least)], suspects, bar)

    def exposed(self, suspects: Suspects, bar: float) -> Ints:
        """The same, in the leaves beside a node that is dense enough to lift a score toward it.

        A ceiling is loose by a factor that varies a hundredfold, so their order can bury these.
        """
        leaves = self._leaves_of_branches(lambda branches: self._is_exposed(branches, bar))
        return self._in_doubt(leaves[self._is_exposed(leaves, bar)], suspects, bar)

    def loneliest(self, count: int) -> Ints:
        """Locations that seem to be among the furthest from their neighbours."""
        places = oddest_first(self._radii[self._tree.leaves], count // 2)
        leaves = self._tree.leaves[np.sort(places)]
        radii = row_radii(self._index, self._depth, leaves)
        return np.sort(ranges(*self._spans(leaves))[oddest_first(radii, count)])

    def _of_nodes(self, nodes: Ints) -> Floats:
        return self._ceilings(*self._corners(nodes), self._radii[nodes], _NODE_GRAIN)

    def _among(self, leaves: Ints, bar: float) -> Suspects:
        ceilings = self._of_nodes(leaves)
        leaves, ceilings, cost = leaves[ceilings >= bar], ceilings[ceilings >= bar], 1.0
        if len(leaves):
            probed = leaves[evenly(len(leaves), _PROBED_LEAVES)]
            cost = _COST_OF_BOUND + len(self._uncleared(probed, bar)) / self._sizes(probed).sum()
        return Suspects(leaves, self._sizes(leaves), ceilings, np.array([min(cost, 1.0)]))

    def _is_exposed(self, nodes: Ints, bar: float) -> Flags:
        radii = self._radii[nodes]
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            rows = _NODE_SHARE * bar * self._middle / true_distances(radii, self._index.metric)
        return self._is_beside_dense(self._tree.boxes.take(nodes, axis=0), radii, rows)

    def _in_doubt(self, leaves: Ints, suspects: Suspects, bar: float) -> Ints:
        if len(leaves) and suspects.cost[0] < 1:
            return self._uncleared(leaves, bar)
        return ranges(*self._spans(leaves))

    def _uncleared(self, leaves: Ints, bar: float) -> Ints:
        """The rows' own radii first tighten each leaf's bound, and then give each row its own."""
        radii, sizes = row_radii(self._index, self._depth, leaves), self._sizes(leaves)
        radii = np.minimum(radii, self._radii[leaves].repeat(sizes))
        widest = np.maximum.reduceat(radii, np.cumsum(sizes) - sizes)
        high = self._ceilings(*self._corners(leaves), widest, _ROW_GRAIN) >= bar
        locations = ranges(*self._spans(leaves[high]))
        points, radii = self._tree.points.take(locations, axis=0), radii[high.repeat(sizes)]
        return locations[self._ceilings(points, points, radii, _ROW_GRAIN) >= bar]

    def _ceilings(self, lows: Floats, highs: Floats, radii: Floats, grain: float) -> Floats:
        """A row that outranks p, seen from p's neighbour, lies within twice the radius of p."""
        radii = radii * _ROUNDING
        excess = np.maximum(self._rows_near(lows, highs, 2 * radii, grain) - self._middle, 0)
        return excess * true_distances(radii, self._index.metric) / self._middle

    def _corners(self, nodes: Ints) -> tuple[Floats, Floats]:
        corners = self._tree.boxes.reshape(2 * len(self._tree.nodes), -1)
        return corners.take(2 * nodes, axis=0), corners.take(2 * nodes + 1, axis=0)

    def _spans(self, nodes: Ints) -> tuple[Ints, Ints]:
        own = self._tree.nodes.take(nodes, axis=0)
        return own[:, FIRST], own[:, LAST]

    def _sizes(self, nodes: Ints) -> Ints:
        firsts, lasts = self._spans(nodes)
        return lasts - firsts

    def _leaves_of_branches(self, passes: Callable[[Ints], Flags]) -> Ints:
        spans = self._spans(self._branches[passes(self._branches)])
        places = ranges(*(np.searchsorted(self._tree.leaf_starts, end) for end in spans))
        return self._tree.leaves[places]

    @cached_property
    def _radii(self) -> Floats:
        return node_radii(self._index, self._depth)

    @cached_property
    def _branches(self) -> Ints:
        level, found = np.zeros(1, np.int32), []
        while len(level):
            is_small = self._sizes(level) <= _BRANCH
            found.append(level[is_small])
            lefts = self._tree.nodes[level[~is_small], CHILD]
            level = np.append(lefts, lefts + 1)
        branches = np.concatenate(found)
        return branches[np.argsort(self._spans(branches)[0])]
