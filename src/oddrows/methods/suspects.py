"""Upper bounds on RDOS scores, which spare most rows an exact one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oddrows.methods.rdos import rdos_ceilings, rdos_scores
from oddrows.neighbors.bounds import NodeBounds
from oddrows.neighbors.graph import Graph
from oddrows.neighbors.index import Index
from oddrows.neighbors.tree import CHILD, FIRST, LAST
from oddrows.runtime.arrays import Floats, Ints, ranges

# Subtrees of about this many locations are bounded first. In a dense table few pass.
_BRANCH = 256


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
    tree, bounds = index.tree, NodeBounds(index, depth)
    # A bound on term i falls as i grows, so the middle depth's bounds the median.
    middle = 2 + (depth - 2) // 2

    def ceilings_of(nodes: Ints) -> Floats:
        return np.maximum(bounds.ranks(nodes) - middle, 0) * bounds.radii(nodes) / middle

    is_large = tree.nodes[:, LAST] - tree.nodes[:, FIRST] > _BRANCH
    lefts = tree.nodes[is_large, CHILD]
    children = np.append(lefts, lefts + 1)
    branches = children[~is_large[children]] if len(children) else np.zeros(1, np.int64)
    kept = tree.nodes[branches[ceilings_of(branches) >= bar]]
    kept = kept[np.argsort(kept[:, FIRST])]
    leaves = ranges(*(np.searchsorted(tree.leaf_starts, kept[:, end]) for end in (FIRST, LAST)))
    ceilings = ceilings_of(tree.leaves[leaves])
    leaves, ceilings = leaves[ceilings >= bar], ceilings[ceilings >= bar]
    order = np.argsort(-ceilings, kind="stable")
    leaves = leaves[order]
    return Suspects(tree.leaf_starts[leaves], tree.leaf_starts[leaves + 1], ceilings[order])
