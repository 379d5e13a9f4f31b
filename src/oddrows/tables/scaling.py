"""Put columns on a common scale."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from oddrows.runtime.arrays import Floats, read_only, require_width
from oddrows.runtime.jit import dual_kernel, inline
from oddrows.runtime.messages import require_choice
from oddrows.runtime.records import record
from oddrows.runtime.simd import abreast, at, put, select
from oddrows.runtime.threads import run_blocks

# A sentinel such as 1e308 stays the oddest value by far, and its square stays finite.
_FURTHEST = 1e100
_TILE = 1024
_LARGEST = float(np.finfo(float).max) / 4


@record
class Scaling:
    """A value becomes `(value - centre) / spread`."""

    centre: Floats
    spread: Floats

    def apply(self, rows: Floats) -> Floats:
        """Scale one row or many."""
        rows, width = read_only(rows), len(self.centre)
        require_width(rows, width)
        scaled = np.empty(rows.shape)
        # Several rows are taken as one long one, which LLVM vectorises.
        copies = min(_TILE // max(width, 1), rows.size) + 1
        centre, spread = (np.tile(read_only(one), copies) for one in (self.centre, self.spread))
        work = partial(_scale, rows.reshape(-1), centre, spread, scaled.reshape(-1))
        run_blocks(work, rows.size, copies * width * (2**18 // max(copies * width, 1) + 1))
        return scaled

    def undo(self, scaled: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.clip(scaled * self.spread + self.centre, -_LARGEST, _LARGEST)


@inline
def scaled_value(value: Any, centre: Any, spread: Any) -> Any:
    value = (value - centre) / spread
    value = select(value > _FURTHEST, _FURTHEST, value)  # NaN passes both tests
    return select(value < -_FURTHEST, -_FURTHEST, value)


@dual_kernel
def _scale(
    rows: Floats, centre: Floats, spread: Floats, out: Floats, first: int, last: int
) -> None:
    for start in range(first, last, len(centre)):
        for place in abreast(0, min(len(centre), last - start)):
            value = scaled_value(at(rows, start + place), at(centre, place), at(spread, place))
            put(out, start + place, value)


def check_scale(scale: str) -> None:
    require_choice("scale", scale, "robust", "range", "none")


def fit_scaling(rows: Floats, scale: str) -> Scaling:
    """Measure each column. Blanks are left out."""
    width = rows.shape[1]
    scaling = Scaling(np.zeros(width), np.ones(width))

    def measure(first: int, last: int) -> None:
        for column in range(first, last):
            values = ordered(rows[:, column])
            if len(values):
                marks = values[telling_ranks(len(values), scale)]
                departure = partial(_middle_departure, values)
                scaling.centre[column], scaling.spread[column] = from_marks(marks, scale, departure)

    if scale != "none":
        run_blocks(measure, width, (1 << 16) // max(len(rows), 1))
    return scaling


def ordered(values: Floats) -> Floats:
    """Sorted, without blanks."""
    values = np.sort(values)
    return values[: np.searchsorted(values, np.nan)]


def departures(values: Floats, centre: float) -> Floats:
    with np.errstate(over="ignore"):
        return np.abs(values[values != centre] - centre)  # type: ignore[no-any-return]


def telling_ranks(count: int, scale: str) -> list[int]:
    """The ranks of the centre and of the two ends of the spread.

    Unlike the range, the span from the 1st to the 99th percentile ignores a stray. Unlike that
    of the quartiles, it is seldom 0.
    """
    if scale == "range":
        return [0, 0, count - 1]
    middle = (count - 1) // 2
    trim = min(max(count // 100, 1), middle)
    return [middle, trim, count - 1 - trim]


def from_marks(
    marks: Floats, scale: str, departure: Callable[[float], float]
) -> tuple[float, float]:
    """The centre and the spread. A nearly constant column's unit is its typical departure."""
    centre, low, high = map(float, marks)
    spread = high - low or (departure(centre) if scale == "robust" else 0.0)
    return centre, min(spread, _LARGEST) or 1.0


def _middle_departure(values: Floats, centre: float) -> float:
    sizes = np.sort(departures(values, centre))
    return float(sizes[(len(sizes) - 1) // 2]) if len(sizes) else 0.0
