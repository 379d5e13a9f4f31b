"""The findings about a whole load, each with its level and the history of its metric."""

import math
from typing import Any

from oddrows.engine.loop import Chart, Run
from oddrows.report.levels import Level, level_of

_MOST_CHARTS, _MOST_LOADS = 40, 120


def general_content(run: Run) -> list[dict[str, Any]]:
    """The gravest come first. `finding` is a place among the page's findings."""
    charts = run.gate.charts if run.gate else {}
    levels = [level_of(run, one) for one in run.general]
    places = sorted(range(len(levels)), key=lambda place: list(Level).index(levels[place]))
    charted = [place for place in places if run.general[place].cause in charts][:_MOST_CHARTS]
    drawn = {place: _drawn(charts[run.general[place].cause]) for place in charted}
    return [{"finding": at, "level": levels[at].value, "chart": drawn.get(at)} for at in places]


def _drawn(chart: Chart) -> dict[str, Any] | None:
    past = list(map(_finite, chart.past[-_MOST_LOADS:]))
    if all(value is None for value in past):
        return None
    numbers = {"now": _finite(chart.now), "low": _finite(chart.low), "high": _finite(chart.high)}
    return {"label": chart.label, "unit": chart.unit, "past": past} | numbers


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
