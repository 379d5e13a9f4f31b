"""Find the column that orders the rows, and those that tell one series from another.

All of it works on the sample, so a table with no order is never sorted.
"""

from typing import NamedTuple

import numpy as np

from oddrows.checks.series.trace import NEARBY, OUTER_SHARE
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import LARGEST_VALUE, Floats, Ints, are_fractions, distinct
from oddrows.tables.batch import Batch
from oddrows.tables.digests import cell_digests, row_digests
from oddrows.tables.sampling import evenly
from oddrows.tables.schema import Role, Schema, Type
from oddrows.tables.time_spelling import DAY, TimeKind

#: Neighbours in time must differ by less than this share of what any two rows of a series do.
SMOOTH = 0.5
#: So many rows, or pairs of them, show how a column behaves.
GLANCED_ROWS = 2000
_MOST_KEYS, _MOST_COLUMNS = 3, 24
_LABEL_ROLES = Role.CATEGORY, Role.CODE, Role.ID, Role.TEXT, Role.MEASUREMENT
_MOST_TIES = 0.05  # the share of rows that may repeat a time in their series
# A panel has a row for most series at most times. An event table's labels give far more series.
_SPARSEST = 4
_ENOUGH_PAIRS = 200


class TimeOrder(NamedTuple):
    time: str
    keys: list[str]


def find_order(sample: Sample) -> TimeOrder | None:
    schema, named = sample.schema, sample.schema.time_name
    # A duration is no place in time, and a date whose day may be its month is no sure one.
    dates = [
        name
        for name, one in schema.times.items()
        if one.kind != TimeKind.DURATION and not one.is_guess
    ]
    if named == "" or not (reading_names(schema) or named):
        return None
    for name in [named] if named else dates[:_MOST_KEYS]:
        rows = _Rows(sample, name)
        if len(rows.times) < 2 or (keys := rows.keys(bool(named))) is None:
            continue
        if named or any(near < SMOOTH * far for near, far in rows.differences(keys).values()):
            return TimeOrder(name, keys)
    return None


def reading_names(schema: Schema) -> list[str]:
    """A meter that rises steadily has the role of an id."""
    return [
        name for name in schema.named(Role.MEASUREMENT, Role.ID) if schema[name].type == Type.NUMBER
    ]


def is_serial(values: Floats, rows: int) -> bool:
    """Whole numbers that rise by about one for each of so many rows only number them."""
    values = np.sort(values[~np.isnan(values)])
    if len(values) < 2 or are_fractions(values).any() or np.mean(np.diff(values) == 0) > _MOST_TIES:
        return False
    return bool(values[len(values) * 3 // 4] - values[len(values) // 4] <= 0.6 * rows)


def is_clock(values: Floats, steps: Floats) -> bool:
    """A month, a day or an hour counts up through a few whole numbers, and starts again."""
    if np.count_nonzero(steps > 0) < 2 * np.count_nonzero(steps < 0) or are_fractions(values).any():
        return False
    return len(np.unique(values[~np.isnan(values)])) <= min(366, len(values) / 2)


def usual_size(differences: Floats) -> float:
    """Their mean size, but for the largest few, which may be errors."""
    sizes = np.sort(np.abs(differences[~np.isnan(differences)]))
    return float(sizes[: len(sizes) - int(OUTER_SHARE * len(sizes))].mean()) if len(sizes) else 0.0


def partners(series: Ints) -> Ints:
    """For each of some rows, which are grouped by series, any row of the same series."""
    bounds = np.append(np.flatnonzero(np.append(True, series[1:] != series[:-1])), len(series))
    sizes = np.diff(bounds)
    draws = np.random.default_rng(0).random(len(series)) * np.repeat(sizes, sizes)
    return np.asarray(np.repeat(bounds[:-1], sizes) + draws.astype(np.intp))


class _Rows:
    """The sample's rows that have a time, in its order."""

    def __init__(self, sample: Sample, name: str) -> None:
        self._sample, self._name, batch = sample, name, sample.batch
        self._share = len(sample) / sample.table_rows
        self._by = sample.centres.by if sample.centres else []  # no series leaves its pooled group
        # The copies of a row count once.
        digests = row_digests(batch, [name, *list(batch.places)[:_MOST_COLUMNS]])
        times, rows = batch.numbers(name), np.argsort(digests)
        rows = rows[np.append(True, np.diff(digests[rows]) != 0) & ~np.isnan(times[rows])]
        self.rows = rows[np.argsort(times[rows])]
        self.times = times[self.rows]

    def keys(self, is_named: bool) -> list[str] | None:
        """The columns within whose values a time comes once, if there are any."""
        if self._by and self._is_unique(self._by):
            return self._by
        ties = np.count_nonzero(np.diff(self.times) == 0)
        if self._by or ties > _MOST_TIES * len(self.times) * self._share:
            keys = self._panel_keys(is_named)
            return keys if self._is_unique(keys) else None
        # Devices that keep their own clocks show only in that each is smoother than their mix.
        mixed, best, gain = self.differences([]), [], SMOOTH
        glance = self._sample.batch.take(self.rows[evenly(len(self.rows), GLANCED_ROWS)])
        weekdays = (glance.numbers(self._name) // DAY % 7).view(np.uint64)
        for name in self._labels(glance, True):
            if len(distinct(weekdays + cell_digests(glance, name))) == len(distinct(weekdays)):
                continue  # Sundays are alike, but are no series of their own
            for column, (near, _) in self.differences([name]).items():
                if column in mixed and 0 < near < gain * mixed[column][0]:
                    best, gain = [name], near / mixed[column][0]
        return best if self._is_unique(best) else None

    def differences(self, keys: list[str]) -> dict[str, tuple[float, float]]:
        """For each reading, how far apart the rows closest in time are, and any two."""
        batch, digests = self._sample.batch, row_digests(self._sample.batch, keys)[self.rows]
        order = np.argsort(digests, kind="stable")
        series, rows, waits = digests[order], self.rows[order], np.diff(self.times[order])
        pairs = np.flatnonzero((series[1:] == series[:-1]) & (waits > 0))
        if len(pairs) < 2 * NEARBY:
            return {}
        # Even a thin sample has some rows that are neighbours in the table.
        closest = min(max(self._share, _ENOUGH_PAIRS / len(pairs)), 1)
        pairs = pairs[waits[pairs] <= np.quantile(waits[pairs], closest)]
        pairs = pairs[evenly(len(pairs), GLANCED_ROWS)]
        these, nexts, others = rows[pairs], rows[pairs + 1], rows[partners(series)[pairs]]
        names = [
            one for one in reading_names(self._sample.schema) if one not in (self._name, *keys)
        ]
        found = {}
        for name in (names[place] for place in evenly(len(names), _MOST_COLUMNS) if names):
            values = batch.numbers(name).clip(-LARGEST_VALUE, LARGEST_VALUE)
            steps = values[nexts] - values[these]
            if np.count_nonzero(np.abs(steps) > 0) < NEARBY or is_clock(values[these], steps):
                continue
            if not is_serial(values[these], self._sample.table_rows):
                found[name] = usual_size(steps), usual_size(values[others] - values[these])
        return found

    def _labels(self, batch: Batch, are_few: bool) -> list[str]:
        """The columns that could name a series, the likeliest first."""
        names = [
            one.name
            for role in _LABEL_ROLES
            for one in self._sample.schema
            if one.role == role and one.is_held and one.type != Type.TIME and one.name != self._name
        ]
        found = []
        for name in names:
            if batch.holds_numbers(name) and are_fractions(batch.numbers(name)).any():
                continue
            count = len(distinct(cell_digests(batch, name)))
            if 1 < count <= len(batch) / (NEARBY if are_few else 1):
                found.append(name)
            if len(found) == _MOST_COLUMNS:
                break
        return found

    def _panel_keys(self, is_named: bool) -> list[str]:
        """Add the label that parts the most rows of one time, until none are left together."""
        counts = np.unique(self.times, return_counts=True)[1]
        at_once = 1 + counts @ (counts - 1) / len(self.times) / self._share
        tied = self.rows[np.repeat(counts > 1, counts)]
        start = max(len(tied) - GLANCED_ROWS, 0) // 2
        batch = self._sample.batch.take(tied[start : start + GLANCED_ROWS])
        labels = {name: cell_digests(batch, name) for name in self._labels(batch, False)}
        times, series = cell_digests(batch, self._name), row_digests(batch, self._by)
        keys = list(self._by)
        while len(keys) < len(self._by) + _MOST_KEYS and labels:
            fits = []
            for place, (name, cells) in enumerate(labels.items()):
                count = len(distinct(series + cells))
                is_label = is_named and self._sample.schema[name].role != Role.MEASUREMENT
                if count <= _SPARSEST * at_once or is_label:
                    ties = len(batch) - len(distinct(times + series + cells))
                    fits.append((ties, count, place, name))
            if not fits:
                break
            ties, *_, name = min(fits)
            keys.append(name)
            series += labels.pop(name)
            if ties <= _MOST_TIES / 5 * len(batch) * self._share:
                break
        return keys

    def _is_unique(self, keys: list[str]) -> bool:
        digests = row_digests(self._sample.batch, [self._name, *keys])[self.rows]
        ties = len(digests) - len(distinct(digests))
        # A sample holds both rows of a pair less often than it holds one.
        return ties <= _MOST_TIES * len(digests) * self._share + (2 if self._share < 1 else 0)
