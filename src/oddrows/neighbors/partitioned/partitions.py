"""Send rows to partitions, each with its own index on disk, and bring their scores back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from oddrows.neighbors.donors import MOST_FILLED_COPIES
from oddrows.neighbors.index import Index
from oddrows.neighbors.locations import merge_rows
from oddrows.neighbors.partitioned.regions import Splits, choose_splits, sort_by_region
from oddrows.neighbors.tree import Tree, subtree_sums
from oddrows.runtime.arrays import Flags, Floats, Ints, gathered, release
from oddrows.runtime.context import Context
from oddrows.runtime.scratch import DiskArray, Scratch
from oddrows.tables.store import Piece, Span


class _Part(NamedTuple):
    """A partition's locations, as a piece of all of them."""

    partition: int
    first: int
    last: int


Source = TypeVar("Source", Piece, _Part)
# Gives a piece's points, and which of its rows had a blank.
Points = Callable[[Source], tuple[Floats, Flags]]
# Gives the rows that each of those points stands for.
Weights = Callable[[Source], Floats] | None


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
    order: DiskArray
    weights: DiskArray | None


def partition(
    points: Points[Source],
    pieces: list[Source],
    sample: Floats,
    metric: str,
    context: Context,
    weigh: Weights[Source] = None,
) -> tuple[Partitions, Routes]:
    """The cuts come from distinct rows of the sample, so a repeated row weighs as one."""
    assert context.scratch
    scratch, workers = context.scratch.subfolder(), context.workers
    spans, rows = [(piece.first, piece.last) for piece in pieces], pieces[-1].last
    count = -(-rows // context.task_rows)
    splits, regions = choose_splits(merge_rows(sample).points, count)
    routed = scratch.array("routed", np.float64, rows, sample.shape[1])
    order = scratch.array("order", np.int32, rows)
    counts = scratch.array("weights", np.float64, rows) if weigh else None
    task = partial(_route, points, weigh, splits, len(regions), routed, order, counts)
    routes = Routes(spans, np.array(workers.map("Partitioning", task, pieces)), order, counts)
    numbers = np.flatnonzero(routes.sizes.sum(axis=0)).tolist()
    task_rows = 2 * rows // count
    built = workers.map("Indexing", partial(_build, scratch, routed, routes, task_rows), numbers)
    routed.remove()
    if counts:
        counts.remove()
    boxes, _, depths, weights = zip(*built, strict=True)
    sizes: list[int] = [size for _, size, _, _ in built]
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


def project(
    partitions: Partitions, columns: list[int], sample: Floats, context: Context
) -> tuple[Partitions, Routes]:
    """Partition the locations anew, in some of their columns. Scores come back by location."""
    spans = pairwise(partitions.starts.tolist())
    parts = [_Part(number, *span) for number, span in enumerate(spans)]
    points, weigh = partial(_projected, partitions, columns), partial(_weights, partitions)
    return partition(points, parts, sample[:, columns], partitions.metric, context, weigh)


def gather_locations(partitions: Partitions, context: Context) -> tuple[Floats, Floats]:
    """All the points and their weights, in files that outlive the partitions."""
    count, width = int(partitions.starts[-1]), partitions.boxes.shape[-1]
    points, weights = context.per_row(count, width), context.per_row(count)
    for number, (first, last) in enumerate(pairwise(partitions.starts)):
        index = partitions.index(number)
        points[first:last], weights[first:last] = index.points, index.weights
        release(points)
        release(weights)
    return points, weights


def collect_scores(
    partitions: Partitions,
    routes: Routes,
    by_location: Callable[[int], Floats],
    context: Context,
    is_last: bool = True,
) -> Floats:
    """Bring each partition's scores, one for each location, back into row order.

    The last collection removes the partitions.
    """
    scratch, workers, rows = partitions.scratch, context.workers, routes.spans[-1][1]
    scratch.remove("partition-*", "index")
    routed = scratch.array("routed-scores", np.float64, rows)
    task = partial(_send, partitions, routes, by_location, routed)
    workers.map("Gathering scores", task, range(len(partitions)))
    if is_last:
        scratch.remove("partition-*")
    reorder = partial(_reorder, routes.order, routed)
    scores = context.joined("Gathering scores", reorder, routes.spans, routes.spans)
    routed.remove()
    if is_last:
        routes.order.remove()
    return scores


def _projected(partitions: Partitions, columns: list[int], part: _Part) -> tuple[Floats, Flags]:
    points = partitions.index(part.partition).points
    return points.take(columns, axis=1), np.zeros(len(points), bool)


def _weights(partitions: Partitions, part: _Part) -> Floats:
    return partitions.index(part.partition).weights


def _route(
    points: Points[Source],
    weigh: Weights[Source],
    splits: Splits,
    count: int,
    routed: DiskArray,
    order: DiskArray,
    weights: DiskArray | None,
    piece: Source,
) -> Ints:
    rows, incomplete = points(piece)
    out, places, sizes = sort_by_region(rows, splits, count)
    routed.write(piece.first, out)
    marked = np.where(incomplete[places], ~places, places) if incomplete.any() else places
    order.write(piece.first, marked)
    if weigh and weights:
        weights.write(piece.first, weigh(piece)[places])
    return sizes


def _pieces(routes: Routes, number: int) -> list[Span]:
    firsts = np.array(routes.spans)[:, 0] + routes.sizes[:, :number].sum(axis=1)
    pieces = zip(firsts.tolist(), routes.sizes[:, number].tolist(), strict=True)
    return [(first, first + size) for first, size in pieces if size]


def _build(
    scratch: Scratch, routed: DiskArray, routes: Routes, most_rows: int, number: int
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
        rows = np.zeros(len(index.points)) if routes.weights else index.weights
        batches = [(pieces, index.of_row)]
    filled = np.zeros(len(rows))
    with scratch.writing(f"{name}.of_row") as file:
        for some, of_row in batches:
            if rows is not index.weights:
                np.add.at(rows, of_row, routes.weights.read_all(some) if routes.weights else 1.0)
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
    routed: DiskArray,
    partition: int,
) -> None:
    scores, name = by_location(partition), partitions.name(partition)
    with (partitions.scratch.folder / f"{name}.of_row").open("rb") as file:
        routed.write_all(
            (first, gathered(scores, np.frombuffer(file.read(4 * (last - first)), np.int32)))
            for first, last in _pieces(routes, partitions.numbers[partition])
        )


def _reorder(order: DiskArray, routed: DiskArray, span: Span) -> Floats:
    places = order.read(*span)
    out = np.empty(len(places))
    out[np.maximum(places, ~places)] = routed.read(*span)
    return out
