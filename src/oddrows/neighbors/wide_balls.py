"""Weigh balls in wide tables. Only a point whose bounds straddle a radius is measured exactly."""

import numpy as np

from oddrows.neighbors.balls import RINGS, Balls, Rings, add_inside, report_weights, take_balls
from oddrows.neighbors.distances import aligned, point_powers
from oddrows.neighbors.products import GROUPS_PER_BLOCK, DistanceBounds, Singles
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.intrinsics import bits, widen
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import LANES, at, greater, load, splat


def weigh_by_products(
    products: DistanceBounds, points: Floats, weights: Floats, balls: Balls, centre: int, last: int
) -> None:
    """Weigh all the balls around the locations `centre:last`."""
    most = GROUPS_PER_BLOCK
    stack = Rings(
        aligned(most * points.shape[1]).reshape(most, -1),
        aligned(most * RINGS).reshape(most, -1),
        aligned(most * RINGS).reshape(most, -1),
        np.empty((most, RINGS * LANES), np.int64),
        np.empty((most, LANES), np.int64),
    )
    used = np.empty(most, np.int64)
    while True:
        centre, groups = _take(points, balls, stack, used, centre, last)
        if groups == 0:
            return
        centres = stack.centre[:groups].ravel()
        own_slack = products.slack[centres]
        for first, lower in products.lower_bounds(products.factors[centres]):
            _add(
                points, weights, lower, first, products.slack, own_slack, products.unit, stack, used
            )
        _report(balls, stack, used, groups)


@inline
def _of_group(stack: Rings, group: int) -> Rings:
    return Rings(
        stack.tile[group],
        stack.limit[group],
        stack.total[group],
        stack.ball[group],
        stack.centre[group],
    )


@kernel
def _take(
    points: Floats, balls: Balls, stack: Rings, used: Ints, centre: int, last: int
) -> tuple[int, int]:
    groups = 0
    while groups < len(used) and centre < last:
        centre, count = take_balls(points, balls, _of_group(stack, groups), centre, last, True)
        used[groups] = count
        groups += count > 0
    return centre, groups


@kernel
def _add(
    points: Floats,
    weights: Floats,
    bounds: Singles,
    first: int,
    slack: Singles,
    own_slack: Singles,
    unit: float,
    stack: Rings,
    used: Ints,
) -> None:
    groups = bounds.shape[1] // LANES
    for group in range(groups):
        rings, count = _of_group(stack, group), used[group]
        widest = splat(0.0)
        for ring in range(count):
            widest = greater(widest, load(rings.limit, ring * LANES))
        for row in range(len(bounds)):
            product = load(bounds, (row * groups + group) * LANES)
            lower = widen(product) * splat(unit)
            if not bits(lower < widest):
                continue
            upper = product + load(own_slack, group * LANES) + splat(at(slack, first + row))
            powers, unsure = widen(upper) * splat(unit), 0
            for ring in range(count):
                limit = load(rings.limit, ring * LANES)
                unsure |= bits((lower < limit) & (limit <= powers))
            if unsure:
                powers = point_powers(rings.tile, points, first + row, True)
            add_inside(rings.total, rings.limit, count, powers, at(weights, first + row))


@kernel
def _report(balls: Balls, stack: Rings, used: Ints, groups: int) -> None:
    for group in range(groups):
        report_weights(balls, _of_group(stack, group), used[group])
