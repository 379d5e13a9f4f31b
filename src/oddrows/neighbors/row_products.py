"""A matrix product whose rounding does not depend on a row's place in its batch, as BLAS's may."""

import numpy as np

from oddrows.neighbors.distances import aligned, set_lane
from oddrows.runtime.arrays import Floats, read_only, require_width
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import LANES, at, load, put, splat, store
from oddrows.runtime.threads import run_blocks


def product(rows: Floats, weights: Floats) -> Floats:
    require_width(rows, len(weights))
    rows, weights, out = (
        read_only(rows),
        read_only(weights),
        np.empty((len(rows), weights.shape[1])),
    )

    def work(first: int, last: int) -> None:
        _multiply(rows, weights, aligned(len(weights) + 1), out, first, last)

    run_blocks(work, len(rows), 2**25 // max(weights.size, 256))
    return out


def squared_norms(rows: Floats, triangle: Floats) -> Floats:
    """Of the rows of `rows @ triangle`, where all below the diagonal is 0."""
    require_width(rows, len(triangle))
    out = np.empty(len(rows) + LANES)
    _norms(read_only(rows), read_only(triangle), aligned(len(triangle)), out)
    return out[:-LANES]


@kernel
def _norms(rows: Floats, triangle: Floats, tile: Floats, out: Floats) -> None:
    width = len(triangle)
    for group in range(0, len(rows), LANES):
        for lane in range(LANES):
            set_lane(tile, lane, rows, min(group + lane, len(rows) - 1))
        norm = splat(0.0)
        for target in range(width):
            total = splat(0.0)
            for column in range(target + 1):
                total = total + load(tile, column * LANES) * splat(
                    at(triangle, column * width + target)
                )
            norm = norm + total * total
        store(out, group, norm)


@kernel
def _multiply(
    rows: Floats, weights: Floats, tile: Floats, out: Floats, first: int, last: int
) -> None:
    width, targets = weights.shape
    for group in range(first, last, LANES):
        size = min(LANES, last - group)
        for lane in range(LANES):
            set_lane(tile, lane, rows, group + min(lane, size - 1))
        for target in range(targets):
            total = splat(0.0)
            for column in range(width):
                total = total + load(tile, column * LANES) * splat(
                    at(weights, column * targets + target)
                )
            store(tile, width * LANES, total)
            for lane in range(size):
                put(out, (group + lane) * targets + target, at(tile, width * LANES + lane))
