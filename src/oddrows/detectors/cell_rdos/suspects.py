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
# A sample of their leaves plans the rounds. The others are bounded when a round reaches them.
_LEAVES_PER_SAMPLED, _FEWEST_SAMPLED = 32, 2048
# The tree may have cut a dense region into several nodes, so one needs only this share of the rows.
_NODE_SHARE = 1 / 4
# Bounding a row by itself costs about this share of scoring it. A few leaves show whether it pays.
_COST_OF_BOUND, _PROBED_LEAVES, _WORTH_A_PROBE = 1 / 4, 32, 512
# How coarsely the rows near a node, and near a row, are counted. Coarser is quicker and looser.
_COARSE_GRAIN, _NODE_GRAIN, _ROW_GRAIN = 3.0, 2.0, 1.0
_FEWEST_COUNTED_TWICE = 4096  # from disk, each count opens the partitions around
_ROUNDING = 1.0 + 1e-9

# As `rows_near` and `beside_a_dense_node`, over the whole table.
RowsNear = Callable[[Floats, Floats, Floats, float], Floats]
DensityTest = Callable[[Floats, Floats, Floats], Flags]


class SuspectBranches(NamedTuple):
    """Branches in order, each with an upper bound on its scores."""

    branches: Ints
    ceilings: Floats


class SampledLeaves(NamedTuple):
    """Those of some evenly spaced leaves in which a score could reach a bar."""

    ceilings: Floats
    counts: Floats  # of the locations that each stands for
    cost: float  # of settling a row, as a share of scoring it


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

    def suspects(self, bar: float) -> tuple[SuspectBranches, SampledLeaves]:
        """The branches in which a score could reach `bar`, and a sample of their leaves."""
        ceilings = self._of_nodes(self._branches)
        branches, ceilings = self._branches[ceilings >= bar], ceilings[ceilings >= bar]
        leaves, inherited = self._opened(branches, ceilings)
        some = evenly(len(leaves), max(len(leaves) // _LEAVES_PER_SAMPLED, _FEWEST_SAMPLED))
        bounds = np.minimum(self._of_nodes(leaves[some]), inherited[some])
        return SuspectBranches(branches, ceilings), self._sample(
            leaves[some], bounds, bar, len(leaves)
        )

    def sampled_costs(self, bar: float, cut: float, count: int) -> tuple[float, float]:
        """The share of leaves exposed at `bar`, and the cost of a proof down to `cut` per row."""
        leaves = self._tree.leaves[evenly(len(self._tree.leaves), count)]
        sample = self._sample(leaves, self._of_nodes(leaves), cut, len(self._tree.leaves))
        cost = sample.cost * len(sample.ceilings) / len(leaves)
        return float(self._is_exposed(leaves, bar).mean()), cost

    def between(self, suspects: SuspectBranches, least: float, most: float, bar: float) -> Ints:
        """Where a score could reach `bar`, if its leaf has a bound from `least` to `most`."""
        high = suspects.ceilings >= least
        leaves, inherited = self._opened(suspects.branches[high], suspects.ceilings[high])
        if least <= bar:  # no later round needs their order, and `_in_doubt` has tighter bounds
            return self._in_doubt(leaves, bar)
        ceilings = np.minimum(self._of_nodes(leaves), inherited)
        is_new = (ceilings < most) | (most == np.inf)
        return self._in_doubt(leaves[is_new & (ceilings >= least)], bar)

    def exposed(self, suspects: SuspectBranches, bar: float) -> Ints:
        """The same, in the leaves beside a node that is dense enough to lift a score toward it.

        A ceiling is loose by a factor that varies a hundredfold, so their order can bury these.
        """
        high = self._is_exposed(suspects.branches, bar)
        leaves, _ = self._opened(suspects.branches[high], suspects.ceilings[high])
        return self._in_doubt(leaves[self._is_exposed(leaves, bar)], bar)

    def loneliest(self, count: int) -> Ints:
        """Locations that seem to be among the furthest from their neighbours."""
        places = oddest_first(self._radii[self._tree.leaves], count // 2)
        leaves = self._tree.leaves[np.sort(places)]
        radii = row_radii(self._index, self._depth, leaves, self._radii)
        return np.sort(ranges(*self._spans(leaves))[oddest_first(radii, count)])

    def _of_nodes(self, nodes: Ints) -> Floats:
        return self._ceilings(*self._corners(nodes), self._radii[nodes], _NODE_GRAIN)

    def _sample(self, leaves: Ints, ceilings: Floats, bar: float, population: int) -> SampledLeaves:
        high = leaves[ceilings >= bar]
        counts: Floats = self._sizes(high).astype(float) * (population / max(len(leaves), 1))
        return SampledLeaves(
            ceilings[ceilings >= bar], counts, self._cost(high, bar) if len(high) else 1.0
        )

    def _cost(self, leaves: Ints, bar: float) -> float:
        probed = leaves[evenly(len(leaves), _PROBED_LEAVES)]
        left = len(self._uncleared(probed, bar)) / int(self._sizes(probed).sum())
        return min(_COST_OF_BOUND + left, 1.0)

    def _is_exposed(self, nodes: Ints, bar: float) -> Flags:
        radii = self._radii[nodes]
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            rows = _NODE_SHARE * bar * self._middle / true_distances(radii, self._index.metric)
        return self._is_beside_dense(self._tree.boxes.take(nodes, axis=0), radii, rows)

    def _in_doubt(self, leaves: Ints, bar: float) -> Ints:
        is_few = len(leaves) <= _WORTH_A_PROBE
        if len(leaves) and (is_few or self._cost(leaves, bar) < 1):
            return self._uncleared(leaves, bar)
        return ranges(*self._spans(leaves))

    def _uncleared(self, leaves: Ints, bar: float) -> Ints:
        """The rows' own radii first tighten each leaf's bound, and then give each row its own."""
        radii, sizes = row_radii(self._index, self._depth, leaves, self._radii), self._sizes(leaves)
        widest = np.maximum.reduceat(radii, np.cumsum(sizes) - sizes)
        high = self._may_reach(*self._corners(leaves), widest, bar)
        locations = ranges(*self._spans(leaves[high]))
        points, radii = self._tree.points.take(locations, axis=0), radii[high.repeat(sizes)]
        return locations[self._may_reach(points, points, radii, bar)]

    def _may_reach(self, lows: Floats, highs: Floats, radii: Floats, bar: float) -> Flags:
        """A coarse count clears most boxes, in a quarter of the time of a fine one."""
        if len(radii) <= _FEWEST_COUNTED_TWICE:
            return self._ceilings(lows, highs, radii, _ROW_GRAIN) >= bar
        high = self._ceilings(lows, highs, radii, _COARSE_GRAIN) >= bar
        lows, highs, radii = (one.compress(high, axis=0) for one in (lows, highs, radii))
        high[high] = self._ceilings(lows, highs, radii, _ROW_GRAIN) >= bar
        return high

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

    def _opened(self, branches: Ints, ceilings: Floats) -> tuple[Ints, Floats]:
        """The leaves of some branches, each with its branch's ceiling."""
        firsts, lasts = (self._tree.leaf_starts.searchsorted(end) for end in self._spans(branches))
        return self._tree.leaves[ranges(firsts, lasts)], ceilings.repeat(lasts - firsts)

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
