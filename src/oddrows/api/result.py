"""What a run found."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import pyarrow as pa

from oddrows.api.findings_table import findings_batches
from oddrows.detectors.cutoff import top_positions
from oddrows.detectors.findings import Cell, Finding, contrasted
from oddrows.engine.drift import Drift
from oddrows.engine.findings import Findings
from oddrows.engine.loop import Run
from oddrows.engine.profiling import learn_profile
from oddrows.engine.verdict import Line, examples, summary_lines, verdict
from oddrows.models.model import Model
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.threads import using_jobs
from oddrows.tables.access import Access
from oddrows.tables.columns import Selection
from oddrows.tables.reading import Input
from oddrows.tables.schema import ColumnUse
from oddrows.tables.store import Store

if TYPE_CHECKING:
    from oddrows.api.repairs.plan import Plan, Repairs

_MOST_CAUSES = 15


@dataclass(frozen=True)
class Reason:
    """A cell to blame, and what was expected there."""

    column: str
    value: Cell
    expected: Cell
    evidence: str | None = None  # under auto, the kind of its finding

    def __str__(self) -> str:
        return contrasted(self.column, self.value, self.expected)


@dataclass(frozen=True)
class Result:
    """Arrays are in input order. A row of a group too small to judge has the score NaN."""

    method: str
    run: Run = field(repr=False)
    source: Input = field(repr=False)
    details: dict[str, Any]
    notices: list[str]
    jobs: int | None = field(repr=False)
    access: Access = field(repr=False)
    drift: list[Drift] = field(default_factory=list)  # from `check`

    @property
    def scores(self) -> Floats:
        return self.run.scores

    @property
    def is_outlier(self) -> Flags:
        return self.run.flags

    @property
    def is_clean(self) -> Flags:
        """Not flagged, and under `check` neither in a broken load nor left unjudged."""
        return ~self.run.set_aside

    @property
    def passed(self) -> bool:
        """Whether `check` lets the load through. After `detect`, whether no row is flagged."""
        return self.run.passed

    @property
    def threshold(self) -> float:
        return self.run.threshold

    @property
    def parameters(self) -> dict[str, Any]:
        return asdict(self.run.detector)

    @property
    def table(self) -> Store:
        return self.run.table

    @property
    def columns(self) -> list[ColumnUse]:
        """What became of each column, and why."""
        return self.table.schema.uses()

    @property
    def flagged_count(self) -> int:
        return self.found.flagged_count

    @property
    def verdict(self) -> str:
        return verdict(self.run, self.found, self.method)

    @cached_property
    def found(self) -> Findings:
        return Findings(self.run)

    @cached_property
    def model(self) -> Model:
        """What was learned, for `oddrows.check`."""
        with using_jobs(self.jobs):
            groups = self.run.group_models()
            gate = self.run.gate
            profile = gate.profile if gate else learn_profile(self.table, self.source, groups)
        learned = self.threshold, self.table.schema, groups
        return Model(self.method, self.parameters, *learned, self.access, profile)

    def findings(self) -> Any:
        """A line for each finding, as the caller's kind of table (Arrow for a file or an array)."""
        return self.source.sources[0].own_kind(pa.concat_tables(self.findings_batches()))

    def findings_batches(self, only: Ints | None = None) -> Iterator[pa.Table]:
        with using_jobs(self.jobs):
            yield from findings_batches(self.run, self.found, self.source, only)

    def fixed(self) -> Any:
        """Carry out every finding's action.

        Returns
        -------
        table
            The caller's kind of table (Arrow for a file), with its index and, where the values
            allow, its types. It is what `oddrows.fix` gives for `findings()`.
        """
        with using_jobs(self.jobs):
            return self._plan.table()

    @property
    def repairs(self) -> "Repairs":
        """How many cells `fixed` replaces and blanks, and how many rows it drops."""
        return self._plan.repairs

    def write_fixed(self, path: Path, sink: BinaryIO) -> None:
        self._plan.write(path, sink)

    def causes(self, flagged: bool = True) -> list[tuple[int, str]]:
        """The causes that several flagged rows share, with counts; or those that flag no row."""
        with using_jobs(self.jobs):
            return self.found.causes(flagged)[:_MOST_CAUSES]

    def outliers(self) -> Any:
        """The rows that are not clean, as the caller's kind of table (Arrow for a file)."""
        return self._select(self.run.set_aside)

    def clean(self) -> Any:
        """All the other rows."""
        return self._select(self.is_clean)

    def ranking(self, count: int | None = None) -> Ints:
        """The 0-based positions of the oddest rows, oddest first: by default, the flagged ones."""
        count = self.flagged_count if count is None else int(count)
        return top_positions(self.scores, count)[0]

    def reasons(self, rows: Sequence[int] | None = None) -> dict[int, list[Reason]]:
        """The columns to blame for these 0-based rows: by default, the flagged ones."""
        wanted = self.ranking().tolist() if rows is None else list(map(int, rows))
        with using_jobs(self.jobs):
            return {row: self._reasons(own) for row, own in self.found.of_rows(wanted).items()}

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it. Rows count from 1."""
        found, scores = top_positions(self.scores, self.flagged_count)
        rows = found.tolist()
        return {
            **({"passed": self.passed} if self.run.gate else {}),
            "rows": len(self.scores),
            "method": self.method,
            "threshold": self.threshold,
            "details": self.details,
            "columns": [asdict(column) for column in self.columns],
            "drift": [asdict(one) for one in self.drift],
            "notices": self.notices,
            "outliers": list(map(_entry, rows, scores.tolist(), self.reasons(rows).values())),
            "findings": [line for batch in self.findings_batches() for line in batch.to_pylist()],
        }

    def summary(self, count: int) -> list[Line]:
        """For each of the oddest rows: its number from 1, its score, its flag and its reasons."""
        with using_jobs(self.jobs):
            return summary_lines(self.run, self.found, count)

    def examples(self, flagged: int, unusual: int) -> list[Line]:
        """As `summary`, for some flagged rows and some others, chosen to show every cause."""
        with using_jobs(self.jobs):
            return examples(self.run, self.found, flagged, unusual)

    def plot(self, columns: Selection = None) -> Any:
        """A Matplotlib figure of the flagged rows over all rows, in two columns: across, then up.

        By default they are those in which the oddest row is odd.
        """
        from oddrows.report.figure import draw_figure

        return draw_figure(self.run, self.found, self.verdict, columns)

    def _repr_html_(self) -> str:
        from oddrows.report.page import render_table

        return render_table(self.verdict, self.summary(10))

    @cached_property
    def _plan(self) -> "Plan":
        """By way of the findings as they are written, so that `fix` gives the same bytes."""
        from oddrows.api.repairs.plan import plan_of

        with using_jobs(self.jobs):
            return plan_of(self.source, self.findings_batches())

    def _reasons(self, findings: list[Finding]) -> list[Reason]:
        names_evidence = self.run.detector.names_evidence
        return [
            Reason(one.column, one.value, one.expected, one.kind if names_evidence else None)
            for one in findings
            if one.column is not None
        ]

    def _select(self, keep: Flags) -> Any:
        from oddrows.tables.typed import typed_batches

        own = self.source.sources[0].select(keep)
        return pa.concat_tables(typed_batches(self.source, keep)) if own is None else own


def _entry(row: int, score: float, why: list[Reason]) -> dict[str, Any]:
    kind = {"evidence": why[0].evidence} if why and why[0].evidence else {}
    reasons = [{"column": r.column, "value": r.value, "expected": r.expected} for r in why]
    return {"row": row + 1, "score": score, **kind, "reasons": reasons}
