"""What belongs in a cell, going by the column that goes most closely with its own."""

from typing import NamedTuple

import numpy as np

from oddrows.detectors.findings import decimals_in
from oddrows.detectors.state import require, require_columns
from oddrows.detectors.summaries import FEWEST_ROWS
from oddrows.rules.sample import MOST_COMPARED, RANKED_ROWS, Sample
from oddrows.runtime.arrays import Floats, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type

_LEAST_CORRELATION, _KNOTS = 0.7, 10


class Guide(NamedTuple):
    """A line through the means of both columns' middle values, in each tenth of the guiding one."""

    column: str
    low: float  # its limits, past which it guides nothing
    high: float
    knots: list[float]
    values: list[float]
    decimals: int

    def validate(self, schema: Schema) -> None:
        require_columns(schema, [self.column], Type.NUMBER)
        require(0 <= self.decimals <= 10 and len(self.knots) == len(self.values) > 0, "guide")

    def expected(self, batch: Batch, rows: Ints, otherwise: float) -> Floats:
        theirs = batch.numbers(self.column)[rows]
        values = np.interp(theirs, self.knots, self.values).round(self.decimals)
        return np.where((theirs >= self.low) & (theirs <= self.high), values, otherwise)


def find_guides(sample: Sample, limits: dict[str, tuple[float, float]]) -> dict[str, Guide]:
    names = [name for name, ends in limits.items() if max(map(abs, ends)) < 1e15][:MOST_COMPARED]
    if len(names) < 2:
        return {}
    ranks, guides = sample.ranks(names), {}
    ties = np.abs(ranks.T @ ranks - np.eye(len(names))).round(9)
    for place in np.flatnonzero(ties.max(axis=1) >= _LEAST_CORRELATION).tolist():
        name, partner = names[place], names[ties[place].argmax()]
        pairs = np.column_stack(
            [sample.batch.numbers(one)[:RANKED_ROWS] for one in (partner, name)]
        )
        low, high = np.transpose([limits[partner], limits[name]])
        pairs = pairs[((pairs >= low) & (pairs <= high)).all(axis=1)]
        # Each part has rows to spare at both ends, so that its middle passes over a stray.
        if (count := min(len(pairs) // (FEWEST_ROWS + 2), _KNOTS)) > 2:
            size = len(pairs) // count
            pairs = pairs[: size * count]
            parts = pairs[np.argsort(pairs[:, 0], kind="stable")].reshape(count, size, 2)
            first = (size - FEWEST_ROWS) // 2
            middles = np.sort(parts, axis=1)[:, first : first + FEWEST_ROWS]
            knots, values = middles.mean(axis=1).T.tolist()
            guides[name] = Guide(partner, *limits[partner], knots, values, decimals_in(pairs[:, 1]))
    return guides
