"""Score every row exactly in the chosen subspaces, in memory or over partitions."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from oddrows.detectors.mooda.dependence import Subspace
from oddrows.detectors.neighbor.base import StoredIndex
from oddrows.detectors.neighbor.partitioned import saved_scores, score_partitions
from oddrows.neighbors.graph import Graph, whole_graph
from oddrows.neighbors.index import Index
from oddrows.neighbors.partitioned.partitions import (
    Partitions,
    Routes,
    collect_scores,
    gather_locations,
    project,
)
from oddrows.runtime.arrays import Floats, Ints, in_batches, release
from oddrows.runtime.context import Context


@dataclass(frozen=True)
class View:
    """The fitted rows in one subspace."""

    columns: Subspace
    stored: StoredIndex | None  # None where the rows are not kept
    typical: float  # the root mean square deviation


# The views, every row's score, and which view gave it.
Viewed = tuple[list[View], Floats, Ints]


def score_in_subspaces(rows: Floats, subspaces: list[Subspace], k: int) -> Viewed:
    views, scores, view_of_row = [], np.zeros(len(rows)), np.zeros(len(rows), np.int16)
    for number, columns in enumerate(subspaces):
        index = Index(rows[:, columns])
        deviations = whole_graph(index, k).mean_distances(k)
        typical = _typical(_squares(deviations, index), len(rows))
        _keep_greater(scores, view_of_row, (deviations / typical)[index.of_row], number)
        views.append(View(columns, StoredIndex.of(index), typical))
    return views, scores, view_of_row


def score_partitioned(
    whole: Partitions,
    routes: Routes,
    sample: Floats,
    context: Context,
    keeps_rows: bool,
    subspaces: list[Subspace],
    k: int,
) -> Viewed:
    """The locations are projected, not the rows, so that filled copies weigh as in all columns."""
    views = []
    for number, columns in enumerate(subspaces):
        partitions, back = project(whole, list(columns), sample, context)
        score_partitions(_deviations, k, partitions, context.workers)
        sums = context.workers.map(
            None, partial(_saved_squares, partitions), range(len(partitions))
        )
        typical, stored = _typical(math.fsum(sums), whole.row_count), None
        if keeps_rows:
            stored = StoredIndex(*gather_locations(partitions, context), whole.metric)
        deviations = collect_scores(partitions, back, partial(saved_scores, partitions), context)
        for partition, (first, last) in enumerate(pairwise(whole.starts)):
            _save_greater(whole, partition, deviations[first:last] / typical, number)
            release(deviations)
        context.discard(deviations)
        views.append(View(columns, stored, typical))
    numbers = collect_scores(whole, routes, partial(_saved_views, whole), context, is_last=False)
    view_of_row = context.per_row(len(numbers), dtype=np.int16)
    for first, batch in in_batches(numbers):
        view_of_row[first : first + len(batch)] = batch
        release(view_of_row)
    context.discard(numbers)
    return views, collect_scores(whole, routes, partial(saved_scores, whole), context), view_of_row


def _deviations(graph: Graph, k: int) -> tuple[Floats, dict[str, float]]:
    return graph.mean_distances(k), {}


def _squares(deviations: Floats, index: Index) -> float:
    return float((deviations**2 * index.weights).sum())


def _typical(squares: float, rows: int) -> float:
    return math.sqrt(squares / rows) or 1.0


def _keep_greater(scores: Floats, views: Ints, ratios: Floats, view: int) -> None:
    views[ratios > scores] = view
    np.maximum(scores, ratios, out=scores)


def _save_greater(whole: Partitions, partition: int, ratios: Floats, view: int) -> None:
    scores, views = ratios, np.zeros(len(ratios), np.int16)
    if view:  # Copies, as not every system replaces a file that is mapped.
        scores = saved_scores(whole, partition).copy()
        views[:] = _saved_views(whole, partition)
        _keep_greater(scores, views, ratios, view)
    whole.scratch.save(whole.name(partition), scores=scores, views=views)


def _saved_squares(partitions: Partitions, partition: int) -> float:
    return _squares(saved_scores(partitions, partition), partitions.index(partition))


def _saved_views(whole: Partitions, partition: int) -> Floats:
    return whole.scratch.load(whole.name(partition), "views").astype(np.float64)
