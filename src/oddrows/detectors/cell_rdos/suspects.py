"""Upper bounds on RDOS scores, which spare most rows an exact one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oddrows.detectors.cell_rdos.bounds import NodeBounds
from oddrows.detectors.neighbor.rdos import rdos_ceilings, rdos_scores
from oddrows.neighbors.graph import Graph
from oddrows.neighbors.index import Index
from oddrows.neighbors.tree import CHILD, FIRST, LAST, Tree
from oddrows.runtime.arrays import Flags, Floats, Ints, ranges

# Subtrees of about this many locations are bounded first. In a dense table few pass.
_BRANCH = 256
# The tree may have cut a dense region into several nodes, so one needs only this share of the rows.
_CROWD_SHARE = 1 / 4

# As `beside_a_dense_node`, over the whole table.
DensityTest = Callable[[Floats, Floats, Floats], Flags]


class Suspects(NamedTuple):
    """Leaves by the upper bound on their scores, highest first."""

    firsts: Ints
    lasts: Ints
    ceilings: Floats

    def count_reaching(self, bar: float) -> int:
        return int(np.count_nonzero(self.ceilings >= bar))

    def locations(self, first: int, last: int) -> Ints:
        """Those of the leaves in these places."""
        return ranges(self.firsts[first:last], self.lasts[first:last])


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


def find_suspects(index: Index, depth: int, bar: float) -> Suspects:
    """The leaves in which a score could reach `bar`."""
    tree, bounds, middle = index.tree, NodeBounds(index, depth), _middle(depth)

    def ceilings_of(nodes: Ints) -> Floats:
        return np.maximum(bounds.ranks(nodes) - middle, 0) * bounds.radii(nodes) / middle

    leaves = _leaves_of_branches(tree, lambda branches: ceilings_of(branches) >= bar)
    ceilings = ceilings_of(tree.leaves[leaves])
    leaves, ceilings = leaves[ceilings >= bar], ceilings[ceilings >= bar]
    order = np.argsort(-ceilings, kind="stable")
    leaves = leaves[order]
    return Suspects(tree.leaf_starts[leaves], tree.leaf_starts[leaves + 1], ceilings[order])


def exposed_locations(index: Index, depth: int, bar: float, is_beside_dense: DensityTest) -> Ints:
    """Those of the leaves beside a node that is dense enough to lift a score toward `bar`.

    A ceiling is loose by a factor that varies a hundredfold, so their order can bury such a leaf.
    """
    tree, bounds = index.tree, NodeBounds(index, depth)

    def is_exposed(nodes: Ints) -> Flags:
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            rows = _CROWD_SHARE * bar * _middle(depth) / bounds.radii(nodes)
        return is_beside_dense(tree.boxes[nodes], bounds.searched_radii(nodes), rows)

    leaves = _leaves_of_branches(tree, is_exposed)
    leaves = leaves[is_exposed(tree.leaves[leaves])]
    return ranges(tree.leaf_starts[leaves], tree.leaf_starts[leaves + 1])


def _middle(depth: int) -> int:
    """A bound on term i falls as i grows, so the bound at this depth holds for the median."""
    return 2 + (depth - 2) // 2


def _leaves_of_branches(tree: Tree, passes: Callable[[Ints], Flags]) -> Ints:
    is_large = tree.nodes[:, LAST] - tree.nodes[:, FIRST] > _BRANCH
    lefts = tree.nodes[is_large, CHILD]
    children = np.append(lefts, lefts + 1)
    branches = children[~is_large[children]] if len(children) else np.zeros(1, np.int64)
    kept = tree.nodes[branches[passes(branches)]]
    kept = kept[np.argsort(kept[:, FIRST])]
    return ranges(*(np.searchsorted(tree.leaf_starts, kept[:, end]) for end in (FIRST, LAST)))
