"""The range in which each metric of the next load is expected, under one budget of false alarms."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from oddrows.gate.forecast import FEWEST_LOADS, forecast
from oddrows.gate.freshness import clocks_of, times_of
from oddrows.models.history import History, Measure, Metric, row_of
from oddrows.models.model import Model
from oddrows.runtime.arrays import Floats

# The chance that a sound load has any metric out of range. Each measure gets an equal part, and
# shares it among its columns, so that a wide table has no more false alarms than a narrow one.
_BUDGET = 0.2


class _Scale(NamedTuple):
    """One on which the errors of forecasts are about equally large everywhere."""

    unit: str
    there: Callable[[Floats], Floats]
    back: Callable[[Floats], Floats]


_SHARE = _Scale(
    "share",
    lambda shares: np.arcsin(np.sqrt(shares.clip(0, 1))),
    lambda angles: np.sin(angles.clip(0, np.pi / 2)) ** 2,
)
_COUNT = _Scale("count", lambda rows: np.sqrt(rows.clip(0)), lambda roots: roots.clip(0) ** 2)
_RATIO = _Scale(
    "number", lambda sizes: np.log(sizes.clip(1e-300)), lambda logs: np.exp(logs.clip(max=700))
)
_PLAIN = _Scale("number", np.asarray, np.asarray)

_MEASURES: dict[Measure, tuple[str, _Scale]] = {
    Measure.ROWS: ("rows", _RATIO._replace(unit="count")),
    Measure.FLAGGED: ("share of flagged rows", _SHARE),
    Measure.BREACHES: ("share of rows that break a declared rule", _SHARE),
    Measure.REPEATS: ("share of repeats", _SHARE),
    Measure.BLANK: ("share of blanks", _SHARE),
    Measure.JUNK: ("share of junk", _SHARE),
    Measure.COMMONEST: ("share of the commonest value", _SHARE),
    Measure.ZERO: ("share of zeros", _SHARE),
    Measure.NEGATIVE: ("share of negative values", _SHARE),
    Measure.DECIMALS: ("decimal places", _PLAIN),
    Measure.SIZE: ("typical size", _RATIO),
    Measure.SMALL: ("size of its small values", _RATIO),
    Measure.LARGE: ("size of its large values", _RATIO),
    Measure.MEDIAN: ("median", _PLAIN),
    Measure.SPREAD: ("spread", _PLAIN),
    Measure.ABOVE: ("share of rows above {}", _SHARE),
    Measure.LENGTH: ("length", _RATIO),
    Measure.LOWER: ("use of small letters", _SHARE),
    Measure.NEW: ("share of new values", _SHARE),
    Measure.LEVEL: ('share of "{}"', _SHARE),
    Measure.MIDDLE: ("middle date", _PLAIN._replace(unit="date")),
    Measure.NEWEST: ("newest date", _PLAIN._replace(unit="date")),
    Measure.SPAN: ("days covered", _COUNT._replace(unit="number")),
}
_DESCRIBED = Measure.ROWS, Measure.BLANK, Measure.MEDIAN, Measure.LENGTH, Measure.NEW


class Range(NamedTuple):
    expected: float
    low: float
    high: float


class Expectation(NamedTuple):
    column: str | None
    label: str
    unit: str
    expected: float
    low: float
    high: float


def label_of(metric: Metric) -> tuple[str, str]:
    """With its unit."""
    label, scale = _MEASURES[metric.measure]
    return label.format(metric.detail), scale.unit


def expectations(model: Model) -> list[Expectation]:
    """Those that a person would want to read."""
    if not model.history or len(model.history) < FEWEST_LOADS:
        return []
    ranges = expected_ranges(model.history, {})
    shown = {metric: one for metric, one in ranges.items() if metric.measure in _DESCRIBED}
    for clock in clocks_of(model.history):
        shown[clock.metric] = Range(clock.latest + clock.step, *clock.due)
    return [Expectation(one.column, *label_of(one), *own) for one, own in shown.items()]


def expected_ranges(history: History, now: Mapping[Metric, float]) -> dict[Metric, Range]:
    """For the load with these metrics, which tell when it is from and how large it is."""
    measures = np.array([one.measure for one in history.metrics])
    counts = Counter(measures.tolist())
    scales = [(_MEASURES[Measure(one)][1], measures == one) for one in counts]
    both = np.vstack([history.values, row_of(now, list(history.metrics))])
    for scale, is_own in scales:
        both[:, is_own] = scale.there(both[:, is_own])
    guess = forecast(both[:-1], times_of(history, now))
    margins = guess.margins(np.array([_BUDGET / len(Measure) / counts[one] for one in measures]))
    # A small load tells less exactly what its rows are like.
    rows = np.median(history.of(Metric(Measure.ROWS)))
    is_count = np.isin(measures, [Measure.ROWS, Measure.SPAN])
    margins[~is_count] *= max(rows / now.get(Metric(Measure.ROWS), rows), 1) ** 0.5
    # A move that was let through may last, or may not.
    moved = guess.expected + guess.last_error * (np.abs(guess.last_error) > margins / 2)
    lasts = history.is_vetted & (np.abs(both[-1] - moved) < np.abs(both[-1] - guess.expected))
    ends = np.where(lasts, moved, guess.expected) + np.outer([0, -1, 1], margins.clip(max=1e300))
    with np.errstate(over="ignore"):
        for scale, is_own in scales:
            ends[:, is_own] = scale.back(ends[:, is_own])
    known = zip(history.metrics, ends.T.tolist(), np.isfinite(margins), strict=True)
    return {metric: Range(*own) for metric, own, is_known in known if is_known}
