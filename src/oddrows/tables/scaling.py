"""Put columns on a common scale."""

from dataclasses import dataclass

import numpy as np

from oddrows.runtime.arrays import Floats
from oddrows.runtime.messages import InputError
from oddrows.runtime.threads import run_blocks

SCALES = ("robust", "range", "none")

# A sentinel such as 1e308 stays the oddest value by far, and its square stays finite.
_FURTHEST = 1e100


@dataclass(frozen=True)
class Scaling:
    """A value becomes `(value - centre) / spread`."""

    centre: Floats
    spread: Floats

    def apply(self, rows: Floats) -> Floats:
        with np.errstate(over="ignore"):
            scaled = rows - self.centre
            scaled /= self.spread
        return np.clip(scaled, -_FURTHEST, _FURTHEST, out=scaled)

    def undo(self, scaled: Floats) -> Floats:
        return scaled * self.spread + self.centre


def check_scale(scale: str) -> None:
    if scale not in SCALES:
        raise InputError(f"scale must be one of {', '.join(SCALES)}, not {scale!r}")


def fit_scaling(rows: Floats, scale: str) -> Scaling:
    """Measure each column. Blanks are left out."""
    width = rows.shape[1]
    scaling = Scaling(np.zeros(width), np.ones(width))

    def measure(first: int, last: int) -> None:
        for column in range(first, last):
            values = np.sort(rows[:, column])
            values = values[: np.searchsorted(values, np.nan)]
            if len(values):
                centre, spread = _robust(values) if scale == "robust" else _range(values)
                scaling.centre[column] = centre
                scaling.spread[column] = min(spread, np.finfo(float).max) or 1.0

    if scale != "none":
        run_blocks(measure, width, (1 << 16) // max(len(rows), 1))
    return scaling


def _range(ordered: Floats) -> tuple[float, float]:
    return float(ordered[0]), float(ordered[-1]) - float(ordered[0])


def _robust(ordered: Floats) -> tuple[float, float]:
    """The median, and the span from the 1st to the 99th percentile.

    Unlike the range, it ignores a stray. Unlike the quartiles, it is seldom 0.
    """
    count = len(ordered)
    centre = float(ordered[(count - 1) // 2])
    trim = max(count // 100, 1)
    span = float(ordered[-1 - trim]) - float(ordered[trim]) if count > 2 * trim else 0.0
    if span == 0:
        # Nearly constant: the typical departure counts as one unit.
        departures = np.sort(np.abs(ordered[ordered != centre] - centre))
        span = float(departures[(len(departures) - 1) // 2]) if len(departures) else 0.0
    return centre, span
