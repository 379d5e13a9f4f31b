"""Find columns that have moved as a whole since a model was made."""

from dataclasses import dataclass

import numpy as np

from oddrows.pipeline.model import GroupModel
from oddrows.pipeline.preparation import Prepared
from oddrows.runtime.arrays import Ints
from oddrows.tables.roles import MEASUREMENT

# Of values like the model's, 2% lie outside its 1st to 99th percentiles.
_DRIFTED_SHARE, _FEWEST_OUTSIDE = 0.5, 10


@dataclass(frozen=True)
class Drift:
    column: str
    share_outside: float
    median: float
    expected: float

    def message(self) -> str:
        return (
            f"drift: column {self.column!r} has shifted as a whole, and is left out. Its median is "
            f"{self.median:.4g} and was {self.expected:.4g}; {self.share_outside:.0%} of its "
            "values are outside their earlier range"
        )


def find_drift(table: Prepared, groups: list[tuple[GroupModel, Ints | slice]]) -> list[Drift]:
    """Each row is set against its own group's range."""
    outside = present = np.zeros(table.values.shape[1], np.int64)
    for group, rows in groups:
        low, high = np.quantile(group.ordinary, [0.01, 0.99], axis=0)
        scaled = group.scaling.apply(table.values[rows])
        outside = outside + ((scaled < low) | (scaled > high)).sum(axis=0)
        present = present + (~np.isnan(scaled)).sum(axis=0)
    before = np.vstack([group.scaling.undo(group.ordinary) for group, _ in groups])
    return [  # A median adds two values, which halving keeps finite.
        Drift(
            name,
            float(outside[place] / present[place]),
            2 * float(np.nanmedian(table.values[:, place] / 2)),
            2 * float(np.median(before[:, place] / 2)),
        )
        for place, name in enumerate(table.named(MEASUREMENT))
        if outside[place] >= max(_FEWEST_OUTSIDE, _DRIFTED_SHARE * present[place])
    ]
