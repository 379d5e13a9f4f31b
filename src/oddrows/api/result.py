"""What a run found."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import pyarrow as pa

from oddrows.api.json_result import result_dict
from oddrows.api.passages import documented
from oddrows.detectors.cutoff import top_positions
from oddrows.detectors.findings import Cell, Finding, contrasted
from oddrows.engine.findings import Findings
from oddrows.engine.learned import learned_rules
from oddrows.engine.loop import Run
from oddrows.engine.verdict import Line, examples, summary_lines, verdict
from oddrows.gate.drift import Drift
from oddrows.gate.loads import Cut, learn_history
from oddrows.gate.profiling import learn_profile, without_rare_levels
from oddrows.io.access import Access
from oddrows.models.model import Model
from oddrows.rules.rule import Rule
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.messages import InputError, notify
from oddrows.runtime.threads import using_jobs
from oddrows.tables.columns import Selection
from oddrows.tables.input import Input
from oddrows.tables.schema import ColumnUse
from oddrows.tables.store import Store

if TYPE_CHECKING:
    from oddrows.repairs.plan import Plan
    from oddrows.repairs.summary import Repairs
    from oddrows.repairs.sure import Decisions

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
@documented
class Result:
    """What `detect` or `check` found.

    Arrays are in input order, and positions in them count from 0. Row numbers in findings and
    in JSON count from 1.

    Attributes
    ----------
    method : str
        The method's name.
    details : dict
        Facts about the run, such as `plan`, which is "memory", "disk" or "dask".
    notices : list of str
        What was adjusted or left out. Each was also raised as a `Notice` warning.
    drift : list of Drift
        After `check`, the measurements that have shifted as a whole. Each has its `column`, its
        `median`, the `expected` median and the `share_outside` its earlier range.

    Examples
    --------
    {table, result}
    >>> result.verdict
    '1 of 200 rows flagged by auto (threshold 6).'
    >>> int(result.scores.argmax()), result.flagged_count, result.passed
    (7, 1, False)
    >>> int(result.is_outlier.sum()), int(result.is_clean.sum())
    (1, 199)
    >>> result.repairs.blanked
    1
    """

    method: str
    run: Run = field(repr=False)
    source: Input = field(repr=False)
    details: dict[str, Any]
    notices: list[str]
    jobs: int | None = field(repr=False)
    access: Access = field(repr=False)
    drift: list[Drift] = field(default_factory=list)  # from `check`
    applied: frozenset[str] = field(default=frozenset(), repr=False)  # kinds of suggestion
    loads: Cut | None = field(default=None, repr=False)  # of `detect`, if it had several
    checked_by: Model | None = field(default=None, repr=False)
    update: Callable[[], Model] | None = field(default=None, repr=False)

    @property
    def scores(self) -> Floats:
        """Each row's score. Higher is odder, and a row that could not be judged has NaN."""
        return self.run.scores

    @property
    def is_outlier(self) -> Flags:
        """Whether each row is flagged."""
        return self.run.flags

    @property
    def is_clean(self) -> Flags:
        """Whether each row is clean: not flagged, nor held back by `check`."""
        return ~self.run.set_aside

    @property
    def passed(self) -> bool:
        """Whether the data passed `check`. After `detect`, whether no row is flagged."""
        return self.run.passed

    @property
    def threshold(self) -> float:
        """The score above which a row is flagged."""
        return self.run.threshold

    @property
    def parameters(self) -> dict[str, Any]:
        """The method's parameters, with their defaults filled in."""
        return asdict(self.run.detector)

    @property
    def table(self) -> Store:
        """The parsed columns, in an internal form that may change between releases."""
        return self.run.table

    @property
    def columns(self) -> list[ColumnUse]:
        """Each column's `name`, its `role`, whether it was `used`, and `why`."""
        return self.table.schema.uses()

    @property
    def flagged_count(self) -> int:
        """The number of flagged rows."""
        return self.found.flagged_count

    @property
    def verdict(self) -> str:
        """The outcome in a sentence, as the command prints it first."""
        return verdict(self.run, self.found, self.method)

    @cached_property
    def found(self) -> Findings:
        """The findings, in an internal form that may change. Use `findings` instead."""
        return Findings(self.run)

    @cached_property
    def model(self) -> Model:
        """The `Model` that was learned, or after `check` the one that was used."""
        if self.checked_by:
            return self.checked_by
        run, schema, holds_rows = self.run, self.table.schema, self.run.detector.model_holds_rows
        with using_jobs(self.jobs):
            groups = run.group_models()
            profile = learn_profile(self.table, self.source, groups, holds_rows)
            history = learn_history(run, self.source, self.loads, profile) if self.loads else None
        schema = schema if holds_rows else without_rare_levels(schema, profile)
        learned = self.threshold, schema, groups, self.access, profile, run.declared, history
        return Model(self.method, self.parameters, *learned)

    @property
    def warnings(self) -> list[str]:
        """What `check` found about the whole load that does not fail it, in sentences."""
        return [one.why for one in self.run.warnings]

    @documented
    def updated(self) -> Model:
        """Add the load that was checked to its model, if it passed.

        Returns
        -------
        Model
            It remembers the load's metrics, and its rules and limits are brought up to date. If
            the load failed, it is the model as it was.

        Examples
        --------
        {table, result}
        >>> model = oddrows.check(result.model, table.slice(100)).updated()
        >>> oddrows.check(model, table.slice(100)).findings()["kind"].to_pylist()
        ['resent']
        """
        if not (self.checked_by and self.update):
            raise InputError("only a result of check can update a model; that of detect has .model")
        if not self.passed:
            notify("the model is as it was, since no model learns from a load that failed")
            return self.checked_by
        with using_jobs(self.jobs):
            return self.update()

    @property
    def rules(self) -> list[Rule]:
        """Each `Rule` that was learned, with its support. Declared ones are not among them."""
        return learned_rules(self.run)

    @documented
    def findings(self) -> Any:
        """List what was found, with a line for each finding.

        Returns
        -------
        table
            It is the caller's kind of table, or an Arrow table for a file or an array. Its columns
            are `row`, `id` if the table has one, `column`, `value`, `kind`, `score`, `flagged`,
            `expected`, `why`, `action`, `replacement` and `cell`.

        Examples
        --------
        {table, result}
        >>> result.findings()["kind"].to_pylist()
        ['placeholder']
        """
        return self.source.sources[0].own_kind(pa.concat_tables(self.findings_batches()))

    @documented
    def findings_batches(self, only: Ints | None = None) -> Iterator[pa.Table]:
        """Give the findings in batches, for when they are too many to hold at once.

        Parameters
        ----------
        only : ndarray of int, optional
            Give the findings of only these rows, by their ascending positions from 0. Those
            about whole columns are always given.

        Yields
        ------
        pyarrow.Table
            The next lines of `findings`.

        Examples
        --------
        {table, result}
        >>> sum(len(batch) for batch in result.findings_batches())
        1
        """
        from oddrows.api.findings_table import findings_batches

        with using_jobs(self.jobs):
            yield from findings_batches(self.run, self.found, self.source, self._decisions, only)

    @documented
    def fixed(self) -> Any:
        """Make the sure repairs, and those suggested ones whose kinds were given as `apply`.

        Returns
        -------
        table
            The caller's kind of table (Arrow for a file), with its index and, where the values
            allow, its types. It is what `oddrows.fix` gives for `findings()`.

        Examples
        --------
        {table, result}
        >>> result.fixed()["price"].null_count
        1
        """
        with using_jobs(self.jobs):
            return self._plan.table()

    @property
    def repairs(self) -> "Repairs":
        """How many cells `fixed` replaces and blanks, and how many rows it drops."""
        return self._plan.repairs

    @documented
    def write_fixed(self, path: Path, sink: BinaryIO) -> None:
        """Write the repaired table to an open file.

        Parameters
        ----------
        path : pathlib.Path
            A name whose extension gives the format. It is not opened.
        sink : binary file
            Where the bytes go.

        Examples
        --------
        {table, result}
        >>> import io, pathlib
        >>> result.write_fixed(pathlib.Path("fixed.parquet"), sink := io.BytesIO())
        >>> sink.getvalue()[:4]
        b'PAR1'
        """
        self._plan.write(path, sink)

    @documented
    def causes(self, flagged: bool = True) -> list[tuple[int, str]]:
        """Sum up the causes that three or more findings share.

        Parameters
        ----------
        flagged : bool, default True
            If false, give the causes that flag no row instead.

        Returns
        -------
        list of (int, str)
            Up to 15 causes, each after its number of rows.

        Examples
        --------
        {table}
        >>> prices[:5] = -999
        >>> oddrows.detect(pa.table({"price": prices})).causes()
        [(6, 'price is -999')]
        """
        with using_jobs(self.jobs):
            return self.found.causes(flagged)[:_MOST_CAUSES]

    @documented
    def outliers(self) -> Any:
        """Select the rows that are not clean.

        Returns
        -------
        table
            It is the caller's kind of table, or an Arrow table if the input was a file.

        Examples
        --------
        {table, result}
        >>> result.outliers().to_pylist()
        [{'price': -999.0}]
        """
        return self._select(self.run.set_aside)

    @documented
    def clean(self) -> Any:
        """Select the clean rows, which are all that `outliers` leaves.

        Returns
        -------
        table
            It is the caller's kind of table, or an Arrow table if the input was a file.

        Examples
        --------
        {table, result}
        >>> len(result.clean())
        199
        """
        return self._select(self.is_clean)

    @documented
    def ranking(self, count: int | None = None) -> Ints:
        """Rank the rows by their scores.

        Parameters
        ----------
        count : int, optional
            How many rows to give. The default is the number that are flagged.

        Returns
        -------
        ndarray of int
            Their positions, counted from 0, with the highest score first.

        Examples
        --------
        {table, result}
        >>> result.ranking().tolist()
        [7]
        """
        count = self.flagged_count if count is None else int(count)
        return top_positions(self.scores, count)[0]

    @documented
    def reasons(self, rows: Sequence[int] | None = None) -> dict[int, list[Reason]]:
        """Name the cells that make some rows odd.

        Parameters
        ----------
        rows : sequence of int, optional
            Their positions, counted from 0. The default is the flagged rows.

        Returns
        -------
        dict of int to list of Reason
            Each row's reasons, strongest first. A reason has `column`, `value` and `expected`,
            and under "auto" its `evidence` is the kind of the finding.

        Examples
        --------
        {table, result}
        >>> reason = result.reasons()[7][0]
        >>> reason.column, reason.value, reason.evidence
        ('price', -999.0, 'placeholder')
        """
        wanted = self.ranking().tolist() if rows is None else list(map(int, rows))
        count = len(self.scores)
        for row in (one for one in wanted if not 0 <= one < count):
            raise InputError(f"no row at position {row:,}; the {count:,} rows count from 0")
        with using_jobs(self.jobs):
            return {row: self._reasons(own) for row, own in self.found.of_rows(wanted).items()}

    @documented
    def to_dict(self) -> dict[str, Any]:
        """Give the result as `--json` prints it.

        Returns
        -------
        dict
            It holds only JSON's types, and its rows count from 1.

        Examples
        --------
        {table, result}
        >>> result.to_dict()["outliers"][0]["row"]
        8
        """
        return result_dict(self)

    @documented
    def summary(self, count: int) -> list[Line]:
        """Explain the rows with the highest scores, whether or not they are flagged.

        Parameters
        ----------
        count : int
            How many rows to give.

        Returns
        -------
        list of Line
            Each has `row`, which counts from 1, and `score`, `is_flagged` and `why`.

        Examples
        --------
        {table, result}
        >>> [line.is_flagged for line in result.summary(2)]
        [True, False]
        """
        with using_jobs(self.jobs):
            return summary_lines(self.run, self.found, count)

    @documented
    def examples(self, flagged: int, unusual: int) -> list[Line]:
        """Explain some rows that are chosen to show every cause, as the command does.

        Parameters
        ----------
        flagged, unusual : int
            The most flagged rows to give, and the most that are only unusual.

        Returns
        -------
        list of Line
            Each has `row`, which counts from 1, and `score`, `is_flagged` and `why`.

        Examples
        --------
        {table, result}
        >>> [line.row for line in result.examples(5, 0)]
        [8]
        """
        with using_jobs(self.jobs):
            return examples(self.run, self.found, flagged, unusual)

    @documented
    def plot(self, columns: Selection = None) -> Any:
        """Plot the flagged rows over all the rows.

        Parameters
        ----------
        columns : list of str or int, optional
            The columns for the horizontal and the vertical axis. By default, they are those in
            which the oddest row is odd.

        Returns
        -------
        matplotlib.figure.Figure
            The plot.

        Examples
        --------
        {table, result}
        >>> result.plot().savefig("prices.png")
        """
        from oddrows.report.figure import draw_figure

        return draw_figure(self.run, self.found, self.verdict, columns)

    def __bool__(self) -> bool:
        """Whether the command would exit with 0, which `detect` does even if it flags rows."""
        return self.run.gate is None or self.passed

    def _repr_html_(self) -> str:
        from oddrows.report.page import render_table

        return render_table(self.verdict, self.summary(10))

    @cached_property
    def _decisions(self) -> "Decisions":
        from oddrows.repairs.sure import Decisions

        return Decisions(self.run, self.source)

    @cached_property
    def _plan(self) -> "Plan":
        """By way of the findings as they are written, so that `fix` gives the same bytes."""
        from oddrows.api.findings_table import findings_batches
        from oddrows.repairs.plan import plan_of

        with using_jobs(self.jobs):
            parts = self.run, self.found, self.source, self._decisions
            lines = findings_batches(*parts, self.found.rows_with_proposals(), names_cells=False)
            return plan_of(self.source, lines, self.applied)

    def _reasons(self, findings: list[Finding]) -> list[Reason]:
        names_evidence = self.run.detector.names_evidence
        return [
            Reason(one.column, one.value, one.expected, one.kind if names_evidence else None)
            for one in findings
            if one.column is not None
        ]

    def _select(self, keep: Flags) -> Any:
        from oddrows.io.converting import typed_batches

        own = self.source.sources[0].select(keep)
        return pa.concat_tables(typed_batches(self.source, keep)) if own is None else own
