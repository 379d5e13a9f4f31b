"""RDOS, the rank-difference outlier score (Bhattacharya, Ghosh and Chowdhury, 2015)."""

from dataclasses import dataclass

import numpy as np

from oddrows.detectors.neighbor.base import GraphMethod, Learned
from oddrows.neighbors.graph import Graph, Lists
from oddrows.neighbors.ranks import reverse_ranks
from oddrows.runtime.arrays import Floats
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.messages import require_choice
from oddrows.runtime.simd import LANES, at, greater, lesser, load, put, splat, store


@dataclass(frozen=True)
class Rdos(GraphMethod):
    """The median over depths i of `(R_i - i) * d_i / i`."""

    least_k = 2
    learned_numbers = ("depth",)

    depth: str = "full"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("depth", self.depth, "full", "optimal")

    def learn(self, graph: Graph, k: int) -> Learned:
        return {"depth": optimal_depth(graph, k) if self.depth == "optimal" else k}

    def score(self, graph: Graph, k: int, learned: Learned) -> Floats:
        return rdos_scores(graph, learned["depth"])

    def obstacle_to_disk(self) -> str | None:
        return "the optimal depth is read from the whole graph" if self.depth == "optimal" else None


def rdos_scores(graph: Graph, depth: int) -> Floats:
    """Score each query over the depths 2 to `depth`."""
    return _ordered_terms(graph, depth, (depth - 2) // 2, (depth - 1) // 2)


def rdos_ceilings(graph: Graph, depth: int) -> Floats:
    """Each query's greatest term."""
    return _ordered_terms(graph, depth, depth - 2, depth - 2)


def _ordered_terms(graph: Graph, depth: int, low: int, high: int) -> Floats:
    """The mean of each query's terms in two places of their order."""
    near, ranks = reverse_ranks(graph, depth)
    scores = np.empty(len(graph.queries))

    def work(first: int, last: int) -> None:
        profile, terms = np.empty((2, depth)), np.zeros((depth - 1, LANES))
        _score(near.lists, ranks, profile, terms, low, high, scores, first, last)

    near.each_block(work)
    return scores


def optimal_depth(graph: Graph, k: int) -> int:
    """The depth whose typical reverse density, `R_i / d_i`, is commonest among the rows."""
    near, ranks = reverse_ranks(graph, k)
    densities = np.empty((len(graph.queries), k - 1))
    near.each_block(
        lambda *span: _reverse_densities(near.lists, ranks, np.empty((2, k)), densities, *span)
    )
    rows = graph.index.weights.astype(np.int64)
    defined = ~np.isnan(densities)
    if not defined.any():
        return k
    ordered, counts = np.sort(densities, axis=1), defined.sum(axis=1, keepdims=True)
    middle = np.take_along_axis(ordered, np.hstack([(counts - 1) // 2, counts // 2]), axis=1)
    overall = np.repeat(middle.mean(axis=1), rows * defined[:, -1])
    centre = np.median(overall)
    bandwidth = 0.9 * np.median(np.abs(overall - centre)) / 0.6745 * len(overall) ** -0.2

    def commonness(column: int) -> float:
        typical = np.median(np.repeat(densities[:, column], rows * defined[:, column]))
        if bandwidth == 0:  # Most rows share one value, so the density is a spike there.
            return -float(abs(typical - centre))
        exponents = -0.5 * np.minimum(np.abs(overall - typical) / bandwidth, 1e150) ** 2
        return float(exponents.max() + np.log(np.exp(exponents - exponents.max()).sum()))

    return 2 + max(np.flatnonzero(defined.any(axis=0)).tolist(), key=commonness)


@inline
def _fill_profile(lists: Lists, ranks: Floats, query: int, profile: Floats) -> None:
    """Put d_i and R_i, for i from 1, in the two rows of `profile`."""
    depth = profile.shape[1]
    filled = int(min(at(lists.multiplicity, query) - 1, depth))
    for place in range(filled):
        put(profile, place, 0.0)
        put(profile, depth + place, 1.0)
    edge, stop = at(lists.start, query), at(lists.stop, query)
    while filled < depth:
        distance, rows, total = at(lists.distance, edge), 0.0, 0.0
        while edge < stop and at(lists.distance, edge) == distance:
            weight = at(lists.weights, at(lists.neighbor, edge))
            rows += weight
            total += weight * at(ranks, edge)
            edge += 1
        end = min(filled + int(rows), depth)
        while filled < end:
            put(profile, filled, distance)
            put(profile, depth + filled, total / rows)
            filled += 1


@kernel
def _score(
    lists: Lists,
    ranks: Floats,
    profile: Floats,
    terms: Floats,
    low: int,
    high: int,
    out: Floats,
    first: int,
    last: int,
) -> None:
    """The terms of LANES queries are sorted side by side, which takes no branch."""
    depth, count = profile.shape[1], len(terms)
    for group in range(first, last, LANES):
        size = min(LANES, last - group)
        for lane in range(size):
            _fill_profile(lists, ranks, group + lane, profile)
            for i in range(2, depth + 1):
                term = (at(profile, depth + i - 1) - i) * at(profile, i - 1) / i
                put(terms, (i - 2) * LANES + lane, term)
        for done in range(1, count):
            moved = load(terms, done * LANES)
            for place in range(done):
                held = load(terms, place * LANES)
                store(terms, place * LANES, lesser(held, moved))
                moved = greater(held, moved)
            store(terms, done * LANES, moved)
        middle = load(terms, low * LANES) + load(terms, high * LANES)
        store(terms, 0, middle * splat(0.5) + splat(0.0))  # adding 0 turns -0 into 0
        for lane in range(size):
            put(out, group + lane, at(terms, lane))


@kernel
def _reverse_densities(
    lists: Lists, ranks: Floats, profile: Floats, out: Floats, first: int, last: int
) -> None:
    for query in range(first, last):
        _fill_profile(lists, ranks, query, profile)
        for place in range(1, profile.shape[1]):
            distance = profile[0, place]
            out[query, place - 1] = profile[1, place] / distance if distance else np.nan
