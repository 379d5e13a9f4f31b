"""Find columns that have moved as a whole since a model was made."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from oddrows.detectors.findings import Finding
from oddrows.engine.groups import Key
from oddrows.models.model import Model
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.context import Held
from oddrows.tables.batch import Batch
from oddrows.tables.scaling import Scaling
from oddrows.tables.schema import Role
from oddrows.tables.store import Piece, Store

# Of values like the model's, 2% lie outside its 1st to 99th percentiles.
_DRIFTED_SHARE, _FEWEST_OUTSIDE = 0.5, 10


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


def find_drift(table: Store, model: Model) -> list[Drift]:
    """Each row is set against its own group's range."""
    if not table.schema.measurements:
        return []
    inliers = {key: group.inliers for key, group in model.groups.items()}
    ranges = {
        key: (one.scaling, np.quantile(one.rows, [0.01, 0.99], axis=0))
        for key, one in inliers.items()
    }
    task = partial(_count_outside, table.schema.named(Role.GROUP), table.context.share(ranges))
    outside, present = np.sum(table.map(None, task), axis=0)
    before = np.vstack([one.scaling.undo(one.rows) for one in inliers.values()])
    return [  # A median adds two values, which halving keeps finite.
        Drift(
            name,
            float(outside[place] / present[place]),
            2 * float(np.nanmedian(table.summary.sample[:, place] / 2)),
            2 * float(np.median(before[:, place] / 2)),
        )
        for place, name in enumerate(table.schema.measurements)
        if outside[place] >= max(_FEWEST_OUTSIDE, _DRIFTED_SHARE * present[place])
    ]


def without_columns(table: Store, names: list[str]) -> Store:
    """The table with these measurements blank, so that its rows are judged by the others."""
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
        values = batch.values.copy()
        values[:, [batch.places[name] for name in self.names]] = np.nan
        return replace(batch, values=values)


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
