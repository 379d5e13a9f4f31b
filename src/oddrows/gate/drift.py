"""Find columns that have moved as a whole since a model was made."""

import re
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from oddrows.detectors.findings import Finding
from oddrows.engine.groups import Key
from oddrows.gate.shares import Share, has_grown
from oddrows.models.model import GroupModel, Model
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.context import Held
from oddrows.tables.batch import Batch
from oddrows.tables.scaling import Scaling, ordered
from oddrows.tables.schema import Role, Type
from oddrows.tables.store import Piece, Store

# Of values like the model's, 2% lie outside its 1st to 99th percentiles.
_DRIFTED_SHARE, _FEWEST_OUTSIDE = 0.5, 10
# The quartiles span 51% of that range in an even column, and 29% in a bell-shaped one.
_EVEN_SPREAD, _PACE = 0.4, 5
_CALENDAR_PARTS = {"year": 2200, "quarter": 4, "month": 12, "week": 53, "day": 366, "hour": 24}
_CALENDAR_PARTS |= {"weekday": 7, "dow": 7}  # each with its greatest value


@dataclass(frozen=True)
class Drift:
    column: str
    share_outside: float
    median: float
    expected: float

    def finding(self) -> Finding:
        cause = f"{self.column} has shifted as a whole"
        why = (
            f"{cause}: its median is {self.median:.4g} and was {self.expected:.4g}, and "
            f"{self.share_outside:.0%} of its values are outside their earlier range"
        )
        expected = float(f"{self.expected:.6g}")
        return Finding(
            None, self.column, "drift", self.share_outside, why, cause, None, expected, flagged=True
        )


def find_drift(table: Store, model: Model) -> tuple[list[Drift], list[str]]:
    """The columns that have shifted, and those that have only moved on with time."""
    drift, moved_on = list[Drift](), list[str]()
    for place, (name, now) in enumerate(count_outside(table, model.groups).items()):
        if now.value < _DRIFTED_SHARE:
            continue
        then = model.profile.columns.get(name) if model.profile else None
        if model.profile and then:
            # The range is that of unflagged rows, so a common placeholder was outside it too.
            own = Share(then.outside, model.profile.rows - then.blank - then.junk)
            if own.value > _DRIFTED_SHARE / 2 and not has_grown(now, own, 0.0):
                continue
        inliers = (group.inliers for group in model.groups.values())
        # A median adds two values, which halving keeps finite.
        before = np.concatenate([one.scaling.undo(one.rows)[:, place] for one in inliers]) / 2
        values = ordered(table.summary.sample[:, place]) / 2
        if not len(values):
            values = _drawn(table, name) / 2
        growth = len(table) / model.profile.rows if model.profile else 1.0
        is_counter = then and then.rises and _counts_on(before, values, growth)
        if is_counter or _fit_a_calendar(name, 2 * values):
            moved_on.append(name)
        elif now.part >= _FEWEST_OUTSIDE:
            medians = (2 * float(np.median(one)) for one in (values, before))
            drift.append(Drift(name, now.value, *medians))
    for name in filter(is_calendar_part, table.schema.named(Role.CONSTANT)):
        values = _drawn(table, name) if table.schema[name].type == Type.NUMBER else np.empty(0)
        if _fit_a_calendar(name, values) and np.ptp(values) <= 1:
            moved_on.append(name)
    return drift, moved_on


def count_outside(table: Store, groups: dict[Key, GroupModel]) -> dict[str, Share]:
    """For each measurement, the values that lie outside their own group's range."""
    if not table.schema.measurements:
        return {}
    ranges = {key: (one.inliers.scaling, one.inliers.percentiles) for key, one in groups.items()}
    task = partial(_count_outside, table.schema.named(Role.GROUP), table.context.share(ranges))
    counts = np.sum(table.map(None, task), axis=0).T.tolist()
    return {name: Share(*own) for name, own in zip(table.schema.measurements, counts, strict=True)}


def is_calendar_part(name: str) -> bool:
    """Such as `month` or `order_year`, of which one night's rows have a single, new value."""
    return _greatest_part(name) > 0


def _greatest_part(name: str) -> int:
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    return _CALENDAR_PARTS.get(words[-1], 0) if words and "per" not in words else 0


def _fit_a_calendar(name: str, values: Floats) -> bool:
    """All of them, since a column that is left out shows no wrong cell."""
    most = _greatest_part(name)
    least = 1971 if most == _CALENDAR_PARTS["year"] else 0
    fits = (values == np.trunc(values)) & (values >= least) & (values <= most)
    return bool(most and len(values) and fits.all())


def _counts_on(before: Floats, values: Floats, growth: float) -> bool:
    """A counter is spread evenly, and goes on upward at about its old pace.

    A table that was merely sorted by a column has the bell of a measurement there, and a change
    of unit stretches a column as much as it moves it.
    """
    low, lower, middle, upper, high = np.quantile(before, [0.01, 0.25, 0.5, 0.75, 0.99])
    first, centre, last = np.quantile(values, [0.01, 0.5, 0.99])
    is_even = upper - lower > _EVEN_SPREAD * (high - low)
    with np.errstate(over="ignore"):  # an infinite pace is rightly too fast
        keeps_pace = (last - first) / growth / _PACE <= high - low
    return bool(is_even and centre > middle and keeps_pace)


def _drawn(table: Store, name: str) -> Floats:
    return np.concatenate(table.map(None, partial(_some, name)))


def _some(name: str, batch: Batch, _: int) -> Floats:
    """Evenly spaced in rank, with both ends."""
    values = ordered(batch.numbers(name))
    return np.append(values[:: len(batch) // 1000 + 1], values[-1:])


def without_columns(table: Store, names: list[str]) -> Store:
    """The table with these columns blank, so that its rows are judged by the others."""
    if not names:
        return table
    pieces = [Piece(_Blanked(batch, names), first, last) for batch, first, last in table.pieces]
    return Store(table.schema, pieces, table.context)


@dataclass(frozen=True)
class _Blanked:
    batch: Held[Batch]
    names: list[str]

    def get(self) -> Batch:
        batch = self.batch.get()
        batch = batch.without(dict.fromkeys(self.names, np.arange(len(batch))))
        return replace(batch, aside=frozenset(self.names))


def _count_outside(
    by: list[str], ranges: Held[dict[Key, tuple[Scaling, Floats]]], batch: Batch, _: int
) -> Ints:
    counts, known = np.zeros((2, batch.values.shape[1]), np.int64), ranges.get()
    for key, rows in batch.groups(by).items():
        if key in known:
            scaling, (low, high) = known[key]
            scaled = scaling.apply(batch.values[rows])
            counts += (
                ((scaled < low) | (scaled > high)).sum(axis=0),
                (~np.isnan(scaled)).sum(axis=0),
            )
    return counts
