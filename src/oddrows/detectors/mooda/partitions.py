"""Judge partitions of rows around reference points, a whole generation in one call."""

import math

import numpy as np

from oddrows.neighbors.distances import aligned, point_powers, set_lane
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import LANES, at, lesser, load, put, root, select, splat, store
from oddrows.runtime.threads import run_blocks, thread_count

# A cluster under this share of an even split counts as empty. Otherwise one stray against all the
# other rows would often have the best silhouette.
_LEAST_SHARE = 0.05


class Partitioner:
    """Each row joins its nearest reference point, measured in a candidate's chosen columns."""

    def __init__(self, rows: Floats) -> None:
        self._count = len(rows)
        self._columns = np.zeros((rows.shape[1], len(rows) + LANES))
        self._columns[:, : len(rows)] = rows.T

    def judge(self, centres: Floats, masks: Flags, pull: Floats) -> Floats:
        """Move each point by the share `pull` toward its rows' mean, in place, then measure.

        Return a row for each candidate: the root mean square distance from a row to its point,
        the least distance between two points (both per column), and the empty clusters.
        """
        out = np.empty((len(centres), 3))
        masks = np.ascontiguousarray(masks)

        def work(first: int, last: int) -> None:
            room, sizes = np.empty((2, self._count + LANES)), np.empty((2, centres.shape[1]))
            part = slice(first, last)
            _judge(self._columns, centres[part], masks[part], pull[part], room, sizes, out[part])

        run_blocks(work, len(centres), -(-len(centres) // thread_count()))
        return out

    def labels(self, centres: Floats, mask: Flags) -> Ints:
        room = np.empty((2, self._count + LANES))
        _label(self._columns, np.ascontiguousarray(centres), np.ascontiguousarray(mask), room)
        return room[0, : self._count].astype(np.int64)


def silhouette(rows: Floats, labels: Ints) -> float:
    """The mean silhouette. A row alone in its cluster counts as 0, and so does a single cluster."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return 0.0
    sums = np.zeros((len(sizes), len(rows) + LANES))
    _distance_sums(np.ascontiguousarray(rows), labels, aligned(rows.shape[1]), sums)
    own = labels, np.arange(len(rows))
    inside = sums[own] / np.maximum(sizes[labels] - 1, 1)
    sums[own] = np.inf
    outside = (sums[:, : len(rows)] / sizes[:, None]).min(axis=0)
    widths = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-300)
    return float(np.mean(widths * (sizes[labels] > 1)))


@inline
def _assign(columns: Floats, centres: Floats, mask: Flags, room: Floats) -> None:
    """Put each row's label in the first row of `room`, and its squared distance in the second."""
    width, stride = columns.shape
    for first in range(0, stride - LANES, LANES):
        best, label = splat(np.inf), splat(0.0)
        for cluster in range(len(centres)):
            total = splat(0.0)
            for column in range(width):
                if mask[column]:
                    gap = load(columns, column * stride + first) - splat(centres[cluster, column])
                    total = total + gap * gap
            label = select(total < best, splat(cluster), label)
            best = lesser(total, best)
        store(room, first, label)
        store(room, stride + first, best)


@kernel
def _label(columns: Floats, centres: Floats, mask: Flags, room: Floats) -> None:
    _assign(columns, centres, mask, room)


@inline
def _sum_by_label(room: Floats, values: Floats, first: int, sums: Floats, slot: int) -> None:
    """Add up a run of values by cluster, into one row of `sums`. With `first` < 0, count rows."""
    clusters = sums.shape[1]
    for cluster in range(clusters):
        put(sums, slot * clusters + cluster, 0.0)
    for row in range(room.shape[1] - LANES):
        place = slot * clusters + int(at(room, row))
        put(sums, place, at(sums, place) + (at(values, first + row) if first >= 0 else 1.0))


@kernel
def _judge(
    columns: Floats,
    generation: Floats,
    masks: Flags,
    pull: Floats,
    room: Floats,
    sums: Floats,
    out: Floats,
) -> None:
    width, stride = columns.shape
    for member in range(len(generation)):
        centres, mask = generation[member], masks[member]
        _assign(columns, centres, mask, room)
        _sum_by_label(room, columns, -1, sums, 0)
        chosen = 0
        for column in range(width):
            if mask[column]:
                chosen += 1
                _sum_by_label(room, columns, column * stride, sums, 1)
                for cluster in range(len(centres)):
                    if sums[0, cluster]:
                        way = sums[1, cluster] / sums[0, cluster] - centres[cluster, column]
                        centres[cluster, column] += pull[member] * way
        _assign(columns, centres, mask, room)
        _sum_by_label(room, columns, -1, sums, 0)
        _sum_by_label(room, room, stride, sums, 1)
        error, closest, empty = 0.0, np.inf, 0
        for cluster in range(len(centres)):
            error += sums[1, cluster]
            empty += sums[0, cluster] * len(centres) < _LEAST_SHARE * (stride - LANES)
            for other in range(cluster):
                apart = 0.0
                for column in range(width):
                    apart += mask[column] * (centres[cluster, column] - centres[other, column]) ** 2
                closest = min(closest, apart)
        out[member, 0] = math.sqrt(error / (stride - LANES) / chosen)
        out[member, 1] = math.sqrt(closest / chosen) if len(centres) > 1 else 0.0
        out[member, 2] = empty


@kernel
def _distance_sums(rows: Floats, labels: Ints, tile: Floats, sums: Floats) -> None:
    for first in range(0, len(rows), LANES):
        for lane in range(LANES):
            set_lane(tile, lane, rows, min(first + lane, len(rows) - 1))
        for row in range(len(rows)):
            place = at(labels, row) * sums.shape[1] + first
            store(sums, place, load(sums, place) + root(point_powers(tile, rows, row, True)))
