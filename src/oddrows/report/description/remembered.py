"""What a model holds about its columns. That differs with its method and its version."""

from typing import Any

import numpy as np

from oddrows.checks.dates.extreme import Dates
from oddrows.checks.detector import AutoModel
from oddrows.detectors.findings import rounded
from oddrows.models.model import Model
from oddrows.report.description.values import MOST_COMMON, value_of
from oddrows.tables.schema import Field
from oddrows.tables.time_spelling import TimeKind


def remembered_columns(model: Model) -> dict[str, dict[str, Any]]:
    ranges = _number_ranges(model) | _date_ranges(model)
    columns = {}
    for field in model.schema:
        facts: dict[str, Any] = {}
        levels = set(field.levels)
        if profile := model.profile and model.profile.columns.get(field.name):
            facts |= {"blank": profile.blank, "junk": profile.junk}
            levels |= set(profile.levels)
        if field.name in ranges:
            facts["usual_range"] = [value_of(field, end) for end in ranges[field.name]]
        if commonest := _commonest(model, field):
            facts["commonest"] = commonest
        if values := sorted(levels - {""}):
            facts["values"] = values
        columns[field.name] = facts
    return columns


def _number_ranges(model: Model) -> dict[str, list[float]]:
    """From the 1st to the 99th percentile, over all groups."""
    if not (names := model.schema.measurements):
        return {}
    inliers = [group.inliers for group in model.groups.values()]
    ends = np.vstack([one.scaling.undo(one.percentiles) for one in inliers])
    return {
        name: _rounded(float(own.min()), float(own.max()))
        for name, own in zip(names, ends.T, strict=True)
        if np.isfinite(own).all()
    }


def _rounded(low: float, high: float) -> list[float]:
    """To few digits, so that a slight change makes no diff. Scaling leaves noise around 0."""
    ends = (0.0 if abs(end) < 1e-12 * (high - low) else end for end in (low, high))
    return [float(rounded(end, other, 4)) for end, other in zip(ends, (high, low), strict=True)]


def _date_ranges(model: Model) -> dict[str, list[float]]:
    ends: dict[str, list[float]] = {}
    for group in model.groups.values():
        checks = group.scorer.checks if isinstance(group.scorer, AutoModel) else {}
        if isinstance(dates := checks.get(Dates.name), Dates):
            for one in dates.facts:
                ends.setdefault(one.column, []).extend([one.least, one.greatest])
    # The range of a time of day may pass midnight.
    times = model.schema.times
    return {
        name: [min(own), max(own)]
        for name, own in ends.items()
        if times[name].kind != TimeKind.TIME_OF_DAY
    }


def _commonest(model: Model, field: Field) -> list[dict[str, Any]]:
    """Each group was counted in a sample of its own, so the counts of several do not add up."""
    first, *others = (group.scorer for group in model.groups.values())
    known = first.combinations if isinstance(first, AutoModel) and not others else None
    if known is None or field.name not in known.levels:
        return []
    shares = known.counts[field.name] / known.counts[field.name].sum()
    pairs = zip(known.levels[field.name], shares.tolist(), strict=False)  # the last is all others
    ranked = sorted((pair for pair in pairs if pair[0]), key=lambda pair: (-pair[1], pair[0]))
    return [{"value": value, "share": share} for value, share in ranked[:MOST_COMMON]]
