"""Put the locations of all partitions in the k-d order that they would have in memory.

That order splits by value, so counting passes find its top splits. Once a region fits a task, it is
sorted alone.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np

from oddrows.neighbors.locations import merge_rows
from oddrows.neighbors.partitioned.partitions import Partitions
from oddrows.neighbors.partitioned.regions import Splits, sort_by_region
from oddrows.neighbors.sorting import FEW_ROWS, halfway, split_aim
from oddrows.neighbors.tree import box_of
from oddrows.runtime.arrays import Floats, Ints, release
from oddrows.runtime.context import Context

_Node = tuple[int, float, tuple[int, int]]  # one row of `Splits`


class _Region(NamedTuple):
    box: Floats
    rows: int
    locations: int
    first: int  # location
    depth: int


class _Bisection:
    """The search for a region's pivot, one count at a time. Its last `pivot` is the chosen one."""

    def __init__(self, box: Floats, rows: int, depth: int, total: int) -> None:
        self.column = int((box[1] - box[0]).argmax())
        self._low, self._high = box[:, self.column].tolist()
        self._fewest, self._most, self._steps = split_aim(rows, depth, total)
        self.pivot = self._best = halfway(self._low, self._high)
        self._best_miss = rows

    def is_settled_by(self, count: int) -> bool:
        """`count` rows lie at or below the pivot."""
        miss = max(self._fewest - count, count - self._most)
        if miss <= 0 or not self._steps:
            return True
        if miss < self._best_miss:
            self._best, self._best_miss = self.pivot, miss
        if count < self._fewest:
            self._low = self.pivot
        else:
            self._high = self.pivot
        self._steps -= 1
        self.pivot = halfway(self._low, self._high) if self._steps else self._best
        return False


@contextmanager
def in_kd_order(partitions: Partitions, context: Context) -> Iterator[tuple[Floats, Floats]]:
    """The points and their weights, in files."""
    most = max(context.task_rows, FEW_ROWS)
    splits, regions = _find_regions(partitions, context, most)
    task = partial(_divide, partitions, splits, len(regions))
    sizes = np.array(context.workers.map("Sorting rows", task, range(len(partitions))))
    count, width = int(partitions.starts[-1]), partitions.boxes.shape[-1]
    ordered = context.per_row(count, width), context.per_row(count)

    def take(number: int, own: tuple[Floats, Floats]) -> None:
        for whole, part in zip(ordered, own, strict=True):
            whole[regions[number].first :][: len(part)] = part
            release(whole)

    ends = np.cumsum(sizes, axis=1)
    work = list(zip((one.depth for one in regions), (ends - sizes).T, ends.T, strict=True))
    context.workers.each("Sorting rows", partial(_sort_region, partitions, most), work, take)
    partitions.scratch.remove("partition-*", "regions")
    yield ordered
    for array in ordered:
        context.discard(array)


def _find_regions(
    partitions: Partitions, context: Context, most: int
) -> tuple[Splits, list[_Region]]:
    """Regions of at most `most` locations, and the splits that lead to them."""
    total, boxes = partitions.row_count, partitions.boxes
    nodes: list[_Node] = []
    small: dict[int, _Region] = {}
    large: dict[int, tuple[_Region, _Bisection]] = {}

    def add(region: _Region) -> int:
        if region.locations <= most:
            small[len(nodes)] = region
        else:
            large[len(nodes)] = region, _Bisection(region.box, region.rows, region.depth, total)
        nodes.append((0, np.inf, (~0, ~0)))
        return len(nodes) - 1

    add(
        _Region(box_of(boxes.reshape(-1, boxes.shape[-1])), total, int(partitions.starts[-1]), 0, 0)
    )
    while trials := list(large.items()):
        # Side 0 takes the points of the small regions.
        for number, (node, (_, search)) in enumerate(trials):
            nodes[node] = search.column, search.pivot, (~(2 * number + 1), ~(2 * number + 2))
        counts, sides = _tally_all(partitions, context, _splits(nodes), 2 * len(trials) + 1)
        for number, (node, (region, search)) in enumerate(trials):
            low, high = 2 * number + 1, 2 * number + 2
            if search.is_settled_by(counts[low][0]):
                first, depth = region.first, region.depth + 1
                lower = _Region(sides[low], *counts[low], first, depth)
                upper = _Region(sides[high], *counts[high], first + lower.locations, depth)
                nodes[node] = search.column, search.pivot, (add(lower), add(upper))
                del large[node]
    for number, node in enumerate(small):
        nodes[node] = 0, np.inf, (~number, ~number)
    return _splits(nodes), list(small.values())


def _splits(nodes: list[_Node]) -> Splits:
    return Splits._make(map(np.array, zip(*nodes, strict=True)))


def _tally_all(
    partitions: Partitions, context: Context, splits: Splits, count: int
) -> tuple[list[tuple[int, int]], Floats]:
    """Each side's rows and locations, and its box."""
    counts = np.zeros((count, 2), np.int64)
    boxes = np.tile([[np.inf], [-np.inf]], (count, 1, partitions.boxes.shape[-1]))

    def take(_: int, found: list[tuple[int, int, int, Floats]]) -> None:
        for side, rows, locations, (low, high) in found:
            counts[side] += rows, locations
            boxes[side] = np.minimum(boxes[side, 0], low), np.maximum(boxes[side, 1], high)

    task = partial(_tally, partitions, splits, count)
    context.workers.each("Sorting rows", task, range(len(partitions)), take)
    return [(rows, locations) for rows, locations in counts.tolist()], boxes


def _by_region(
    partitions: Partitions, splits: Splits, count: int, partition: int
) -> tuple[Floats, Floats, Ints]:
    index = partitions.index(partition)
    points, places, sizes = sort_by_region(index.points, splits, count)
    return points, index.weights[places], sizes


def _tally(
    partitions: Partitions, splits: Splits, count: int, partition: int
) -> list[tuple[int, int, int, Floats]]:
    points, weights, sizes = _by_region(partitions, splits, count, partition)
    ends, sides = np.cumsum(sizes), np.flatnonzero(sizes[1:]) + 1
    spans = ((side, slice(ends[side - 1], ends[side])) for side in sides.tolist())
    return [
        (side, int(weights[own].sum()), sizes[side], box_of(points[own])) for side, own in spans
    ]


def _divide(partitions: Partitions, splits: Splits, count: int, partition: int) -> Ints:
    points, weights, sizes = _by_region(partitions, splits, count, partition)
    partitions.scratch.save_all(partitions.name(partition), "regions", [points, weights])
    return sizes


def _sort_region(
    partitions: Partitions, most: int, work: tuple[int, Ints, Ints]
) -> tuple[Floats, Floats]:
    """`work` is its depth, and where its points start and end in each partition's file."""
    (depth, firsts, lasts), total, parts = work, partitions.row_count, []
    for one in np.flatnonzero(firsts < lasts).tolist():
        arrays = partitions.scratch.load_all(partitions.name(one), "regions")
        parts.append([array[firsts[one] : lasts[one]].copy() for array in arrays])
    points, weights = map(np.concatenate, zip(*parts, strict=True))
    pending, parts = [(points, weights, depth)], []
    while pending:
        points, weights, depth = pending.pop()
        if len(points) == 1:
            parts.append([points, weights])
        elif (rows := int(weights.sum())) <= most:
            merged = merge_rows(np.repeat(points, weights.astype(np.int64), axis=0), depth, total)
            parts.append([merged.points, merged.weights])
        else:  # Its repeats are too many to lay out, so the splits go on by weight.
            search = _Bisection(box_of(points), rows, depth, total)
            values = points[:, search.column].copy()
            while not search.is_settled_by(int(weights.sum(where=values <= search.pivot))):
                pass
            above = values > search.pivot
            pending += [(points[side], weights[side], depth + 1) for side in (above, ~above)]
    points, weights = map(np.concatenate, zip(*parts, strict=True))
    return points, weights
