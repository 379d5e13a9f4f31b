"""What a run found."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from oddrows.methods.cutoff import oddest_first
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.tables.columns import ColumnUse
from oddrows.tables.sources import Source


@dataclass(frozen=True)
class Result:
    """Arrays are in input order. A row that could not be scored has the score NaN."""

    method: str
    scores: Floats
    is_outlier: Flags
    threshold: float
    columns: list[ColumnUse]
    details: dict[str, Any]
    notices: list[str]
    values: Floats = field(repr=False)  # of the used columns, unscaled
    source: Source = field(repr=False)

    def outliers(self) -> Any:
        """The flagged rows in input order, as the caller's kind of table (Arrow for a file)."""
        return self.source.select(self.is_outlier)

    def clean(self) -> Any:
        """All the other rows."""
        return self.source.select(~self.is_outlier)

    def ranking(self, count: int) -> Ints:
        """The 0-based positions of the oddest rows, oddest first."""
        scored = np.flatnonzero(~np.isnan(self.scores))
        return scored[oddest_first(self.scores[scored], count)]

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it. Rows count from 1."""
        return {
            "rows": len(self.scores),
            "method": self.method,
            "threshold": self.threshold,
            "details": self.details,
            "columns": [asdict(column) for column in self.columns],
            "notices": self.notices,
            "outliers": [
                {"row": row + 1, "score": float(self.scores[row])}
                for row in self.ranking(int(self.is_outlier.sum())).tolist()
            ],
        }
