"""Find columns that have moved as a whole since a model was made."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from oddrows.checks.detector import AutoModel
from oddrows.detectors.centres import Centres
from oddrows.detectors.findings import Finding
from oddrows.engine.groups import POOL, Key
from oddrows.gate.shares import Share, has_grown
from oddrows.gate.sizes import factor_in_words
from oddrows.models.model import GroupModel, Model
from oddrows.models.profile import ColumnProfile
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.context import Held
from oddrows.tables.batch import Batch
from oddrows.tables.scaling import Scaling, ordered
from oddrows.tables.schema import Role, Type
from oddrows.tables.store import Store

# Of values like the model's, 2% lie outside its 1st to 99th percentiles.
_DRIFTED_SHARE, _FEWEST_OUTSIDE = 0.5, 10
# A value that was kept in single precision is off by less than this share of that range.
_NOISE = 1e-4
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


class Moves(NamedTuple):
    """The measurements that have left the range in which the model's checks know them."""

    shifts: list[Finding]
    counters: list[str]  # which have only gone on rising
    calendar: list[str]  # parts of a date
    outside: dict[str, Share]

    @property
    def names(self) -> list[str]:
        return [*(str(one.column) for one in self.shifts), *self.counters, *self.calendar]

    def drift(self, found: list[Finding]) -> list[Drift]:
        return [
            Drift(one.column, self.outside[one.column].value, one.value, one.expected)
            for one in found
            if one.kind == "drift" and one.column in self.outside
            if isinstance(one.value, float) and isinstance(one.expected, float)
        ]


def find_moves(table: Store, model: Model) -> Moves:
    moves = Moves([], [], [], count_outside(table, model.groups))
    for place, (name, now) in enumerate(moves.outside.items()):
        if now.part and is_calendar_part(name) and _fit_a_calendar(name, _drawn(table, name)):
            moves.calendar.append(name)
            continue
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
        if then and then.rises and _counts_on(before, values, growth):
            moves.counters.append(name)
        elif now.part >= _FEWEST_OUTSIDE:
            median, earlier = (2 * float(np.median(one)) for one in (values, before))
            is_grouped = len(model.groups) > 1 or any(one.members for one in model.groups.values())
            moves.shifts.extend(_shift(name, now, median, earlier, then, is_grouped))
    for name in filter(is_calendar_part, table.schema.named(Role.CONSTANT)):
        values = _drawn(table, name) if table.schema[name].type == Type.NUMBER else np.empty(0)
        if _fit_a_calendar(name, values) and np.ptp(values) <= 1:
            moves.calendar.append(name)
    return moves


def _shift(
    name: str,
    outside: Share,
    now: float,
    before: float,
    then: ColumnProfile | None,
    is_grouped: bool,
) -> Iterator[Finding]:
    """A cold day is far outside a year's percentiles, and yet that year had such days."""
    low, high = then.stretches if then and then.stretches and then.wanders else (np.nan, np.nan)
    if low <= now <= high and not is_grouped:
        return
    fails = not low - (high - low) <= now <= high + (high - low)
    cause = f"{name} has shifted as a whole"
    why = (
        f"{cause}: its median is {now:.4g} and was {before:.4g}, and "
        f"{outside.value:.0%} of its values are outside their earlier range"
    )
    if fails and before and 0 < (ratio := now / before) < np.inf and not 1 / 2 < ratio < 2:
        why += f"; it is about {factor_in_words(ratio)} its usual size"
    value, expected = (float(f"{one:.6g}") for one in (now, before))
    yield Finding(None, name, "drift", outside.value, why, cause, value, expected, flagged=fails)


def count_outside(table: Store, groups: dict[Key, GroupModel]) -> dict[str, Share]:
    """For each measurement, the values that lie outside their own group's range."""
    if not table.schema.measurements:
        return {}
    ranges = {key: (one.inliers.scaling, one.inliers.percentiles) for key, one in groups.items()}
    task = partial(_count_outside, table.schema.named(Role.GROUP), table.context.share(ranges))
    parts, pool = table.map(None, task), groups[POOL].scorer if POOL in groups else None
    if isinstance(pool, AutoModel) and pool.within:
        parts += table.map(None, partial(_count_pooled, table.context.share(pool.within.centres)))
    counts = np.sum(parts, axis=0).T.tolist()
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
    pieces = [one.changed(partial(_blanked, names)) for one in table.pieces]
    return Store(table.schema, pieces, table.context)


def _blanked(names: list[str], batch: Batch) -> Batch:
    batch = batch.without(dict.fromkeys(names, np.arange(len(batch))))
    return replace(batch, aside=frozenset(names))


def _count_outside(
    by: list[str], ranges: Held[dict[Key, tuple[Scaling, Floats]]], batch: Batch, _: int
) -> Ints:
    counts, known = np.zeros((2, batch.values.shape[1]), np.int64), ranges.get()
    for key, rows in batch.groups(by).items():
        if key in known:
            scaling, (low, high) = known[key]
            scaled = scaling.apply(batch.values[rows])
            counts += (
                ((scaled < low - _NOISE) | (scaled > high + _NOISE)).sum(axis=0),
                (~np.isnan(scaled)).sum(axis=0),
            )
    return counts


def _count_pooled(centres: Held[Centres], batch: Batch, _: int) -> Ints:
    known = centres.get()
    rows = np.flatnonzero(known.knows(batch))
    values, groups = batch.values[rows], known.places(batch)[rows]
    low, high, noise = known.bottoms[groups], known.tops[groups], _NOISE * known.spreads[groups]
    is_outside = (values < low - noise) | (values > high + noise)
    return np.array([is_outside.sum(axis=0), (~np.isnan(values + low)).sum(axis=0)])
