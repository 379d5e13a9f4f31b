"""What a run found."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.methods.cutoff import oddest_first
from oddrows.pipeline.explanation import explain
from oddrows.pipeline.preparation import Prepared
from oddrows.pipeline.reasons import Reason
from oddrows.pipeline.scoring import GroupFit
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.threads import using_jobs
from oddrows.tables.roles import ColumnUse
from oddrows.tables.typed import typed_batches


@dataclass(frozen=True)
class Result:
    """Arrays are in input order. A row of a group too small to judge has the score NaN."""

    method: str
    scores: Floats
    is_outlier: Flags
    threshold: float
    details: dict[str, Any]
    notices: list[str]
    table: Prepared = field(repr=False)
    groups: list[GroupFit] = field(repr=False)
    jobs: int | None = field(repr=False)

    @property
    def columns(self) -> list[ColumnUse]:
        """What became of each column, and why."""
        return self.table.uses

    def outliers(self) -> Any:
        """The flagged rows in input order, as the caller's kind of table (Arrow for a file)."""
        return self._select(self.is_outlier)

    def clean(self) -> Any:
        """All the other rows."""
        return self._select(~self.is_outlier)

    def ranking(self, count: int | None = None) -> Ints:
        """The 0-based positions of the oddest rows, oddest first: by default, the flagged ones."""
        scored = np.flatnonzero(~np.isnan(self.scores))
        count = int(self.is_outlier.sum()) if count is None else count
        return scored[oddest_first(self.scores[scored], count)]

    def reasons(self, rows: Sequence[int] | None = None) -> dict[int, list[Reason]]:
        """The columns to blame for these 0-based rows: by default, the flagged ones."""
        rows = self.ranking().tolist() if rows is None else rows
        with using_jobs(self.jobs):
            found = explain(self.table, self.groups, self.is_outlier, rows)
        return {row: found.get(row, []) for row in rows}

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
                {
                    "row": row + 1,
                    "score": float(self.scores[row]),
                    "reasons": list(map(asdict, why)),
                }
                for row, why in self.reasons().items()
            ],
        }

    def _select(self, keep: Flags) -> Any:
        source = self.table.source
        own = source.sources[0].select(keep)
        return pa.concat_tables(typed_batches(source, keep)) if own is None else own
