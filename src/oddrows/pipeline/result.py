"""What a run found."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.methods.cutoff import top_positions
from oddrows.pipeline.background import closest_partners, pair_of, thinned
from oddrows.pipeline.drift import Drift
from oddrows.pipeline.explanation import explain, repeated_causes
from oddrows.pipeline.fitting import GroupFit
from oddrows.pipeline.model import GroupModel, Model
from oddrows.pipeline.preparation import Prepared
from oddrows.pipeline.reasons import Reason, in_words
from oddrows.runtime.arrays import Flags, Floats, Ints, taken
from oddrows.runtime.messages import InputError, counted
from oddrows.runtime.threads import using_jobs
from oddrows.tables.access import Access
from oddrows.tables.columns import Selection, find_columns
from oddrows.tables.roles import MEASUREMENT, ColumnUse

_ORDINARY_IN_MODEL = 10_000
_SUMMED_UP = 5000


@dataclass(frozen=True)
class Result:
    """Arrays are in input order. A row of a group too small to judge has the score NaN."""

    method: str
    parameters: dict[str, Any]
    table: Prepared = field(repr=False)
    groups: list[GroupFit] = field(repr=False)
    scores: Floats
    is_outlier: Flags
    threshold: float
    details: dict[str, Any]
    notices: list[str]
    jobs: int | None = field(repr=False)
    drift: list[Drift] = field(default_factory=list)  # from `check`
    access: Access = field(default=Access(), repr=False)

    @property
    def columns(self) -> list[ColumnUse]:
        """What became of each column, and why."""
        return self.table.uses

    @cached_property
    def flagged_count(self) -> int:
        return int(np.count_nonzero(self.is_outlier))

    @property
    def verdict(self) -> str:
        rows = counted(len(self.scores), "row")
        found = (
            f"{self.flagged_count:,} of" if self.flagged_count else "Nothing stands out: none of"
        )
        return f"{found} {rows} flagged by {self.method} (threshold {self.threshold:.4g})."

    @cached_property
    def model(self) -> Model:
        """What was learned, for `oddrows.check`."""
        groups = []
        for one in self.groups:
            if one.fit.model is None:
                raise InputError("a run from disk keeps a model only for auto")
            ordinary = one.ordinary(self.table, self.is_outlier, _ORDINARY_IN_MODEL)
            groups.append(
                GroupModel(one.key, one.scaling, one.base, one.unit, ordinary, one.fit.model)
            )
        levels = self.table.levels
        return Model(
            self.method, self.parameters, self.threshold, self.columns, levels, groups, self.access
        )

    @cached_property
    def _explained(self) -> dict[int, list[Reason]]:
        return {}

    def causes(self) -> list[tuple[int, str]]:
        """The causes that several flagged rows share, with counts, among the oddest 5,000."""
        return repeated_causes(
            self.reasons(self.ranking(min(self.flagged_count, _SUMMED_UP)).tolist()).values()
        )

    def outliers(self) -> Any:
        """The flagged rows in input order, as the caller's kind of table (Arrow for a file)."""
        return self._select(self.is_outlier)

    def clean(self) -> Any:
        """All the other rows."""
        return self._select(~self.is_outlier)

    def ranking(self, count: int | None = None) -> Ints:
        """The 0-based positions of the oddest rows, oddest first: by default, the flagged ones."""
        count = self.flagged_count if count is None else int(count)
        return top_positions(self.scores, count)[0]

    def reasons(self, rows: Sequence[int] | None = None) -> dict[int, list[Reason]]:
        """The columns to blame for these 0-based rows: by default, the flagged ones."""
        rows = self.ranking().tolist() if rows is None else rows
        with using_jobs(self.jobs):
            new = [row for row in rows if row not in self._explained]
            self._explained.update(explain(self.table, self.groups, self.is_outlier, new))
        return {row: self._explained.get(row, []) for row in rows}

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it. Rows count from 1."""
        found, scores = top_positions(self.scores, self.flagged_count)
        rows = found.tolist()
        return {
            "rows": len(self.scores),
            "method": self.method,
            "threshold": self.threshold,
            "details": self.details,
            "columns": [asdict(column) for column in self.columns],
            "drift": [asdict(one) for one in self.drift],
            "notices": self.notices,
            "outliers": list(map(self._entry, rows, scores.tolist(), self.reasons(rows).values())),
        }

    def summary(self, count: int) -> list[tuple[int, float, bool, str]]:
        """For each of the oddest rows: its number from 1, its score, its flag and its reasons."""
        rows, scores = top_positions(self.scores, count)
        reasons = zip(self.reasons(rows.tolist()).items(), scores.tolist(), strict=True)
        return [
            (row + 1, score, bool(self.is_outlier[row]), in_words(why))
            for (row, why), score in reasons
        ]

    def plot(self, columns: Selection = None) -> Any:
        """A Matplotlib figure of the flagged rows over all rows, in two columns: across, then up.

        By default they are those in which the oddest row is odd.
        """
        from oddrows.report.figure import draw_figure

        names, sample = self.table.named(MEASUREMENT), thinned(self.table.values)
        (why,) = self.reasons(self.ranking(1).tolist()).values()
        blamed = [names.index(one.column) for one in why]
        pair = find_columns(names, columns) or pair_of(blamed, closest_partners(sample))[::-1]
        if len(pair) != 2:
            raise InputError("a plot takes two columns")
        flagged = taken(self.table.values, self.ranking())[:, pair]
        return draw_figure(self.verdict, [names[one] for one in pair], sample[:, pair], flagged)

    def _repr_html_(self) -> str:
        from oddrows.report.page import render_table

        return render_table(self.verdict, self.summary(10))

    def _entry(self, row: int, score: float, why: list[Reason]) -> dict[str, Any]:
        kind = {"evidence": why[0].evidence} if why and why[0].evidence else {}
        reasons = [{"column": r.column, "value": r.value, "expected": r.expected} for r in why]
        return {"row": row + 1, "score": score, **kind, "reasons": reasons}

    def _select(self, keep: Flags) -> Any:
        from oddrows.tables.typed import typed_batches

        source = self.table.source
        own = source.sources[0].select(keep)
        return pa.concat_tables(typed_batches(source, keep)) if own is None else own
