"""What the checks on two columns share: their difference, and which of the two to blame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddrows.detectors.auto.check import THRESHOLD
from oddrows.detectors.auto.sample import Sample
from oddrows.detectors.findings import Hits, shown
from oddrows.detectors.state import require, require_columns
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type
from oddrows.tables.time_spelling import DAY, Times

_KNOTS, _LEAST_TIE, _MOST_WITNESSES = 65, 0.8, 100


class Pair(NamedTuple):
    """The second column is the later or the greater. A witness is a third that goes with both."""

    first: str
    second: str
    #: Whether just one of them holds whole days, so that a part of a day is no difference.
    is_rough: bool
    witness: str | None
    quantiles: list[list[float]]  # of each of these

    @classmethod
    def of(cls, sample: Sample, first: str, second: str) -> "Pair":
        return cls(first, second, has_days(sample, first) != has_days(sample, second), None, [])

    def differences(self, batch: Batch) -> Floats:
        """NaN throughout where they would rest on a guess."""
        names = self.first, self.second
        if any(name in batch.times and batch.times[name].is_guess for name in names):
            return np.full(len(batch), np.nan)
        with np.errstate(over="ignore"):
            differences = batch.numbers(self.second) - batch.numbers(self.first)
        return np.trunc(differences / DAY) * DAY if self.is_rough else differences

    def with_witness(self, sample: Sample) -> "Pair":
        names = [self.first, self.second]
        others = [one for one in [*dated(sample), *sample.quantities] if one not in names]
        if others := others[:_MOST_WITNESSES]:
            ties = (sample.ranks(names).T @ sample.ranks(others)).min(axis=0)
            if ties.max() >= _LEAST_TIE:
                names.append(others[ties.argmax()])
        places = np.linspace(0.002, 0.998, _KNOTS)
        quantiles = [np.quantile(sample.ordered(one), places, method="nearest") for one in names]
        witness = names[2] if len(names) > 2 else None
        return self._replace(witness=witness, quantiles=[one.tolist() for one in quantiles])

    def blames_first(self, batch: Batch, rows: Ints, side: int) -> Flags:
        """For rows whose difference is too small (`side` is -1) or too large (1)."""
        first, second = self._ranks(batch, rows, 0), self._ranks(batch, rows, 1)
        usual = self._ranks(batch, rows, 2) if self.witness else np.full(len(rows), np.nan)
        if self.first not in batch.times:
            usual = np.nan_to_num(usual, nan=0.5)
        # Any date in a column's range is as likely as another, so only its ends speak.
        is_outside = np.abs(first - 0.5) > np.maximum(np.abs(second - 0.5), 0.5)
        return np.where(np.isnan(usual), is_outside, side * (2 * usual - first - second) > 0)

    def validate(self, schema: Schema) -> None:
        names = [self.first, self.second, *([self.witness] if self.witness else [])]
        require_columns(schema, names, Type.NUMBER, Type.TIME)
        require([len(one) for one in self.quantiles] == [_KNOTS] * len(names), "quantiles")

    def _ranks(self, batch: Batch, rows: Ints, place: int) -> Floats:
        """From 0 to 1, and a little beyond for what lies outside the column's range."""
        values = batch.numbers((self.first, self.second, self.witness or "")[place])[rows]
        knots = self.quantiles[place]
        ranks = np.searchsorted(knots, values) + np.searchsorted(knots, values, "right")
        return np.where(np.isnan(values), np.nan, (ranks - 1) / (2 * _KNOTS - 2))


def dated(sample: Sample) -> list[str]:
    """The columns of dates whose reading is certain."""
    return [name for name, one in sample.schema.times.items() if one.is_dated and not one.is_guess]


def written(value: float, times: Times | None) -> str:
    return times.quote(value) if times else shown(float(value))


def unexplained(hits: Hits, names: Sequence[str], found: list[Hits]) -> Hits:
    """Without the rows in which a far date of these columns says as much."""
    far = (one for one in found if one.column in names and one.kind == "extreme")
    for one in far:
        is_listed = np.isin(hits.rows, one.rows) & (np.asarray(hits.scores) <= THRESHOLD)
        flagged = one.rows[np.broadcast_to(one.scores, len(one.rows)) > THRESHOLD]
        hits = hits.only(~is_listed & ~np.isin(hits.rows, flagged))
    return hits


def has_days(sample: Sample, name: str) -> bool:
    """A midnight in another zone is one of two times of day, for summer and winter."""
    times = sample.schema.times.get(name)
    if times is None or not times.is_dated:
        return False
    clocks = sample.batch.numbers(name)[:1000] % DAY
    counts = np.sort(np.unique(clocks[~np.isnan(clocks)], return_counts=True)[1])
    return bool(2 * counts[-2:].sum() > counts.sum())
