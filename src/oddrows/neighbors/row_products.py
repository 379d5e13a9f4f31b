"""A matrix product whose rounding does not depend on a row's place in its batch, as BLAS's may."""

import numpy as np

from oddrows.neighbors.distances import aligned, set_lanes
from oddrows.runtime.arrays import Floats, read_only, require_width
from oddrows.runtime.jit import dual_kernel, inline
from oddrows.runtime.simd import LANES, Lanes, abreast, at, lesser, load, private, put, splat, store
from oddrows.runtime.threads import run_blocks


def product(rows: Floats, weights: Floats) -> Floats:
    require_width(rows, len(weights))
    out = np.empty((len(rows), weights.shape[1]))
    rows, weights = read_only(rows), read_only(weights)

    def work(first: int, last: int) -> None:
        _multiply(rows[first:last], weights, aligned(len(weights) + 1), out[first:last])

    run_blocks(work, len(rows), 2**25 // max(weights.size, 256))
    return out


def squared_norms(rows: Floats, triangle: Floats) -> Floats:
    """Of the rows of `rows @ triangle`, where all below the diagonal is 0."""
    require_width(rows, len(triangle))
    out = np.empty(len(rows) + LANES)
    _norms(read_only(rows), read_only(triangle), aligned(len(triangle)), out)
    return out[:-LANES]


@inline
def _weighted_sum(tile: Floats, weights: Floats, target: int, count: int) -> Lanes:
    total = splat(0.0)
    for column in range(count):
        weight = splat(at(weights, column * weights.shape[1] + target))
        total = total + load(tile, column * LANES) * weight
    return total


@dual_kernel
def _norms(rows: Floats, triangle: Floats, room: Floats, out: Floats) -> None:
    for group in abreast(0, len(rows), LANES):
        tile, norm = private(room, group), splat(0.0)
        set_lanes(tile, rows, group)
        for target in range(len(triangle)):
            total = _weighted_sum(tile, triangle, target, target + 1)
            norm = norm + total * total
        store(out, group, norm)


@dual_kernel
def _multiply(rows: Floats, weights: Floats, room: Floats, out: Floats) -> None:
    width, targets = weights.shape
    for group in abreast(0, len(rows), LANES):
        tile = private(room, group)
        set_lanes(tile, rows, group)
        for target in range(targets):
            store(tile, width * LANES, _weighted_sum(tile, weights, target, width))
            for lane in range(LANES):
                row = lesser(group + lane, len(rows) - 1)
                put(out, row * targets + target, at(tile, width * LANES + lane))
