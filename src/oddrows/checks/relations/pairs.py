"""Two columns that keep an order, and which of them to blame for a breach."""

from typing import NamedTuple, Self

import numpy as np

from oddrows.detectors.state import require, require_columns
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type

_KNOTS = 65
# The rank correlation that a third column needs with both, to tell where a row belongs.
_LEAST_TIE = 0.8


class Pair(NamedTuple):
    """The second column is the later or the greater. A witness is a third that goes with both."""

    first: str
    second: str
    witness: str | None
    quantiles: list[list[float]]  # of each of these

    @classmethod
    def of(cls, sample: Sample, first: str, second: str) -> Self:
        names = [first, second]
        if others := [one for one in [*dated(sample), *sample.quantities] if one not in names]:
            ties = (sample.ranks(names).T @ sample.ranks(others)).min(axis=0)
            if ties.max() >= _LEAST_TIE:
                names.append(others[ties.argmax()])
        places = np.linspace(0.002, 0.998, _KNOTS)
        quantiles = [np.quantile(sample.ordered(one), places, method="nearest") for one in names]
        witness = names[2] if len(names) > 2 else None
        return cls(first, second, witness, [one.tolist() for one in quantiles])

    def blames_first(self, batch: Batch, rows: Ints) -> Flags:
        first, second = self._ranks(batch, rows, 0), self._ranks(batch, rows, 1)
        usual = self._ranks(batch, rows, 2) if self.witness else np.full(len(rows), np.nan)
        if self.first not in batch.times:
            usual = np.nan_to_num(usual, nan=0.5)
        # Any date in a column's range is as likely as another, so only its ends speak.
        is_outside = np.abs(first - 0.5) > np.maximum(np.abs(second - 0.5), 0.5)
        return np.where(np.isnan(usual), is_outside, first + second > 2 * usual)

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
