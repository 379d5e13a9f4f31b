"""Bounds on squared distances from float32 matrix products. They propose and never decide.

Let x and y be centred and scaled points of d columns, S = |x|^2 + |y|^2 and u = 2^-24.
Rounding them to float32 moves their squared distance by under 5uS. A dot product of d + 2 terms,
added in any order, is off by at most 1.01(d + 2)u times the sum of the terms' sizes, which is
at most 2S. So with the margin m = 1.01(2d + 32)uS, and a floor for underflow, the product

    (x, |x|^2 - m_x, 1) . (-2y, 1, |y|^2 - m_y)

lies between the squared distance less 2m and the squared distance. The room left in the 32 covers
rounding the norms, adding the margins, and the float64 distance's own error.
"""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from oddrows.runtime.arrays import Floats

Singles = NDArray[np.float32]

GROUPS_PER_BLOCK = 16
MOST_COLUMNS = 100_000  # the bound needs du under 0.01
_POINTS_PER_PRODUCT = 1024
_UNDERFLOW = 1e-30
_LARGEST_NORM = 1e30


class DistanceBounds(Protocol):
    """Bounds on the squared distances from queries to some fitted points."""

    #: Turns a bound back into a squared distance.
    unit: float
    #: A row for each fitted point, as `prepare` gives it.
    factors: NDArray[Any]
    #: Added to a lower bound for each of its two points, it gives the upper bound.
    slack: Singles

    def prepare(self, points: Floats) -> tuple[NDArray[Any], Singles]:
        """Each point's factor and slack."""

    def lower_bounds(
        self, query_factors: NDArray[Any], near: int = 0
    ) -> Iterator[tuple[int, Singles]]:
        """Yield the first point of each run, and its bounds: a row a point, a column a query."""


class Products:
    """A float32 copy of the points, ready to be multiplied."""

    def __init__(self, points: Floats) -> None:
        sample = points[:: len(points) // 512 + 1]
        self._centre = np.median(sample, axis=0)
        typical = float(np.median(np.abs(sample - self._centre).max(axis=1)))
        self._scale = 2.0 ** -int(np.clip(np.frexp(typical)[1], -400, 400))
        self.unit = self._scale**-2
        self.factors = np.empty((len(points), points.shape[1] + 2), np.float32)
        self.slack = np.empty(len(points), np.float32)
        step = 2**20 // points.shape[1] + 1
        for first in range(0, len(points), step):
            part = slice(first, first + step)
            self.factors[part], self.slack[part] = self.prepare(points[part])

    def prepare(self, points: Floats) -> tuple[Singles, Singles]:
        """A point too far out for float32 is bounded by nothing."""
        count, width = points.shape
        with np.errstate(over="ignore"):
            centred = (points - self._centre) * self._scale
            norms = np.einsum("ij,ij->i", centred, centred)
        wild = norms > _LARGEST_NORM
        centred[wild], norms[wild] = 0.0, 0.0
        margin = 1.01 * (2 * width + 32) * 2.0**-24 * norms + _UNDERFLOW
        factors = np.ones((count, width + 2), np.float32)
        factors[:, :width] = centred
        factors[:, width] = np.where(wild, -4 * _LARGEST_NORM, norms - margin)
        return factors, np.where(wild, np.inf, 2 * margin).astype(np.float32)

    def lower_bounds(self, query_factors: Singles, near: int = 0) -> Iterator[tuple[int, Singles]]:
        width = query_factors.shape[1] - 2
        right = np.empty(query_factors.T.shape, np.float32)
        right[:width] = -2 * query_factors[:, :width].T
        right[width], right[width + 1] = 1.0, query_factors[:, width]
        for first, left, room in runs_outward(self.factors, len(query_factors), near):
            yield first, np.matmul(left, right, out=room)


def runs_outward(
    factors: NDArray[Any], queries: int, near: int
) -> Iterator[tuple[int, NDArray[Any], Singles]]:
    """Each run's first point, its factors, and room for its bounds.

    Runs go outward from the point `near`. Meeting the likely neighbours first saves proposals.
    """
    room = np.empty((_POINTS_PER_PRODUCT, queries), np.float32)
    firsts = range(0, len(factors), _POINTS_PER_PRODUCT)
    for first in sorted(firsts, key=lambda first: abs(first + len(room) // 2 - near)):
        left = factors[first : first + _POINTS_PER_PRODUCT]
        yield first, left, room[: len(left)]
