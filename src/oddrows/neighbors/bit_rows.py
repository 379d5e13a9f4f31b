"""Exact squared distances between rows of two-valued columns, by counting the bits that differ."""

from collections.abc import Iterator

import numpy as np

from oddrows.neighbors.products import Singles, runs_outward
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.intrinsics import bit_count
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at, put


class BitRows:
    """`Bounds` for a table in which each column holds two values that are one step apart.

    The step is a power of two, so that sums of its square are exact.
    Such rows tie so often that any margin would leave much to be measured. These bounds have none.
    """

    def __init__(self, points: Floats, low: Floats, high: Floats) -> None:
        self._low, self._high = low, high
        self.unit = float((high - low).max()) ** 2
        self.factors, self.slack = self.prepare(points)

    @classmethod
    def of(cls, points: Floats, low: Floats, high: Floats) -> "BitRows | None":
        """For points with these least and greatest values, if they are of that kind."""
        step = (high - low).max()
        is_even = np.frexp(step)[0] == 0.5 and np.isin(high - low, (0, step)).all()
        return cls(points, low, high) if is_even and _are_corners(points, low, high) else None

    def holds(self, points: Floats) -> bool:
        """Whether these other points have only the same values."""
        return _are_corners(points, self._low, self._high)

    def prepare(self, points: Floats) -> tuple[Ints, Singles]:
        packed = np.packbits(points > self._low, axis=1)
        words = np.zeros((len(points), -(-packed.shape[1] // 8)), np.int64)
        words.view(np.uint8)[:, : packed.shape[1]] = packed
        return words, np.zeros(len(points), np.float32)

    def lower_bounds(self, query_factors: Ints, near: int = 0) -> Iterator[tuple[int, Singles]]:
        right, counts = (
            np.ascontiguousarray(query_factors.T),
            np.empty(len(query_factors), np.int64),
        )
        for first, left, room in runs_outward(self.factors, len(query_factors), near):
            _count_differences(left, right, counts, room)
            yield first, room


def _are_corners(points: Floats, low: Floats, high: Floats) -> bool:
    return bool(((points == low) | (points == high)).all())


@kernel
def _count_differences(left: Ints, right: Ints, counts: Ints, out: Singles) -> None:
    words, queries = right.shape
    for point in range(len(left)):
        for query in range(queries):
            put(counts, query, 0)
        for word in range(words):
            own = at(left, point * words + word)
            for query in range(queries):
                differing = bit_count(own ^ at(right, word * queries + query))
                put(counts, query, at(counts, query) + differing)
        for query in range(queries):
            put(out, point * queries + query, np.int32(at(counts, query)))
