"""Send rows to partitions, each with its own index on disk, and bring their scores back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from oddrows.neighbors.donors import MOST_FILLED_COPIES
from oddrows.neighbors.index import Index
from oddrows.neighbors.locations import merge_rows
from oddrows.neighbors.tree import Tree, subtree_sums
from oddrows.partitioned.regions import Splits, choose_splits, sort_by_region
from oddrows.partitioned.scratch import Scratch, Sheet
from oddrows.partitioned.spool import Span
from oddrows.partitioned.workers import Workers
from oddrows.runtime.arrays import Flags, Floats, Ints, gathered

# Gives a span's points, and which of its rows had a blank.
Points = Callable[[Span], tuple[Floats, Flags]]


@dataclass(frozen=True)
class Partitions:
    """Locations are numbered through all partitions, from `starts[p]` in partition p."""

    scratch: Scratch
    metric: str
    numbers: list[int]  # in the names of files; empty partitions are skipped
    regions: Floats  # between the cuts: partition, low or high, column
    boxes: Floats  # tight
    starts: Ints
    depths: list[int]
    row_count: int

    def __len__(self) -> int:
        return len(self.numbers)

    def name(self, partition: int) -> str:
        return f"partition-{self.numbers[partition]}"

    def index(self, partition: int) -> Index:
        *tree, weights, node_weights = self.scratch.load_all(self.name(partition), "index")
        if not len(weights):
            weights = self.scratch.load("all", "ones")[: len(tree[0])]
        tree_depth = self.depths[partition]
        return Index.of_parts(Tree._make([*tree, tree_depth]), weights, node_weights, self.metric)


@dataclass(frozen=True)
class Routes:
    """Where each span's rows went, so that scores can come back."""

    spans: list[Span]
    sizes: Ints  # span, partition
    order: Sheet


def partition(
    points: Points,
    spans: list[Span],
    sample: Floats,
    count: int,
    metric: str,
    scratch: Scratch,
    workers: Workers,
) -> tuple[Partitions, Routes]:
    """The cuts come from distinct rows of the sample, so a pile of repeats weighs as one."""
    splits, regions = choose_splits(merge_rows(sample).points, count)
    rows = spans[-1][1]
    routed = scratch.sheet("routed", np.float64, rows, sample.shape[1])
    order = scratch.sheet("order", np.int32, rows)
    task = partial(_route, points, splits, len(regions), routed, order)
    routes = Routes(spans, np.array(workers.map("Partitioning", task, spans)), order)
    numbers = np.flatnonzero(routes.sizes.sum(axis=0)).tolist()
    task_rows = 2 * rows // count
    built = workers.map("Indexing", partial(_build, scratch, routed, routes, task_rows), numbers)
    routed.remove()
    boxes, sizes, depths, weights = zip(*built, strict=True)
    scratch.save("all", ones=np.ones(max(sizes)))  # the weights of partitions without repeats
    starts = np.cumsum([0, *sizes])
    found = Partitions(
        scratch,
        metric,
        numbers,
        regions[numbers],
        np.array(boxes),
        starts,
        list(depths),
        sum(weights),
    )
    return found, routes


def collect_scores(
    partitions: Partitions,
    routes: Routes,
    by_location: Callable[[int], Floats],
    scores: Sheet,
    workers: Workers,
) -> None:
    """Bring each partition's scores, one for each location, back into row order."""
    scratch = partitions.scratch
    scratch.remove("partition-*", "index")
    # A task may run twice, so it must not overwrite what it reads.
    routed = scratch.sheet("routed-scores", np.float64, *scores.shape)
    task = partial(_send, partitions, routes, by_location, routed)
    workers.map("Gathering scores", task, range(len(partitions)))
    scratch.remove("partition-*")
    workers.map("Gathering scores", partial(_reorder, routes.order, routed, scores), routes.spans)


def _route(
    points: Points, splits: Splits, count: int, routed: Sheet, order: Sheet, span: Span
) -> Ints:
    rows, incomplete = points(span)
    out, places, sizes = sort_by_region(rows, splits, count)
    routed.write(span[0], out)
    order.write(
        span[0], np.where(incomplete[places], ~places, places) if incomplete.any() else places
    )
    return sizes


def _pieces(routes: Routes, number: int) -> list[Span]:
    firsts = np.array(routes.spans)[:, 0] + routes.sizes[:, :number].sum(axis=1)
    pieces = zip(firsts.tolist(), routes.sizes[:, number].tolist(), strict=True)
    return [(first, first + size) for first, size in pieces if size]


def _build(
    scratch: Scratch, routed: Sheet, routes: Routes, most_rows: int, number: int
) -> tuple[Floats, int, int, int]:
    pieces, name = _pieces(routes, number), f"partition-{number}"
    # So many rows can only be repeats, which are merged piece by piece before they meet.
    if routes.sizes[:, number].sum() > most_rows:
        parts = [merge_rows(routed.read(*piece)).points for piece in pieces]
        index = Index(np.concatenate(parts))
        merged = np.split(index.of_row, np.cumsum([len(part) for part in parts[:-1]], dtype=int))
        rows = np.zeros(len(index.points))
        batches: Any = (
            ([piece], places[merge_rows(routed.read(*piece)).of_row])
            for piece, places in zip(pieces, merged, strict=True)
        )
    else:
        index = Index(routed.read_all(pieces))
        rows, batches = index.weights, [(pieces, index.of_row)]
    filled = np.zeros(len(rows))
    with scratch.writing(f"{name}.of_row") as file:
        for some, of_row in batches:
            if rows is not index.weights:
                np.add.at(rows, of_row, 1.0)
            np.add.at(filled, of_row[routes.order.read_all(some) < 0], 1.0)
            file.write(of_row.data)
    tree, weights = index.tree, rows
    if filled.any():
        weights = rows - np.maximum(filled - MOST_FILLED_COPIES, 0)
    stored = weights if weights.max() > 1 else weights[:0]
    scratch.save_all(name, "index", [*tree[:-1], stored, subtree_sums(tree, weights)])
    return tree.boxes[0].copy(), len(weights), tree.depth, int(weights.sum())


def _send(
    partitions: Partitions,
    routes: Routes,
    by_location: Callable[[int], Floats],
    routed: Sheet,
    partition: int,
) -> None:
    scores, name = by_location(partition), partitions.name(partition)
    with (partitions.scratch.folder / f"{name}.of_row").open("rb") as file:
        routed.write_all(
            (first, gathered(scores, np.frombuffer(file.read(4 * (last - first)), np.int32)))
            for first, last in _pieces(routes, partitions.numbers[partition])
        )


def _reorder(order: Sheet, routed: Sheet, scores: Sheet, span: Span) -> None:
    places = order.read(*span)
    out = np.empty(len(places))
    out[np.maximum(places, ~places)] = routed.read(*span)
    scores.write(span[0], out)
