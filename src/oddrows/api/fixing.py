"""Carry out the actions of a findings file."""

from pathlib import Path
from typing import Any

from oddrows.api.outputs import Target, planned_outputs
from oddrows.api.passages import documented
from oddrows.engine.plan import budget_of, most_held
from oddrows.io.access import Access
from oddrows.io.allowance import allowing
from oddrows.io.opening import open_input, paths_in
from oddrows.io.output import Outputs
from oddrows.repairs.suggestions import Kinds, chosen_kinds
from oddrows.runtime.arguments import with_plain_options
from oddrows.runtime.messages import InputError, noticing, notify
from oddrows.runtime.progress import phase
from oddrows.runtime.remote import format_name
from oddrows.runtime.threads import using_jobs
from oddrows.tables.source import ReadOptions


@with_plain_options
@documented
def fix(
    data: Any,
    findings: Any,
    *,
    output: Target = None,
    apply: Kinds = None,
    jobs: int | None = None,
    memory: int | str | None = None,
    work_dir: Target = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    sheet: str | int | None = None,
    sql: str | None = None,
    table: str | None = None,
    config: Target = None,
) -> Any:
    """Repair a table by carrying out the actions of its findings.

    Parameters
    ----------
    data : path, list of paths, array or data frame
        The table that the findings were made from. It is not changed.
    findings : path or table
        What `--findings` or `Result.findings` gave, with any edits. The actions `replace`,
        `blank` and `drop` are carried out, and `review` and `keep` change nothing unasked.
    output : path, optional
        Write the repaired table here, at any size. In the input's own text format, only the
        bytes of the repaired cells change.
    {apply, jobs}
    memory : int or str, optional
        The budget for anything that must be held whole, such as a workbook.
    work_dir : path, optional
        The folder in which the rows of a query or a stream are kept.
    {reading, config}

    Returns
    -------
    table or Repairs
        The caller's kind of table (Arrow for a file), with its index and, where the values allow,
        its types. With `output`, it is the counts `replaced`, `blanked` and `dropped` instead.

    Raises
    ------
    InputError
        If a line no longer fits its cell, or is ambiguous. Nothing is written then.

    Examples
    --------
    >>> import numpy as np, pyarrow as pa, oddrows
    >>> line = {"row": 2, "column": "c1", "value": "-999", "action": "blank"}
    >>> oddrows.fix(np.array([1.5, -999, 2.5]), pa.Table.from_pylist([line]))
    array([1.5, nan, 2.5])
    """
    from oddrows.repairs.findings_file import each_line
    from oddrows.repairs.plan import Plan

    inputs = paths_in(data) + paths_in(findings)
    if inputs.count(Path("-")) > 1:
        raise InputError("standard input can be read only once")
    targets = planned_outputs(inputs, output=output)
    reading = ReadOptions(delimiter, decimal, encoding, header, skip_rows, sheet, sql, table)
    with using_jobs(jobs), noticing(), allowing(most_held(budget_of(memory))):
        source = open_input(data, reading, work_dir)
        with phase("Checking the findings"):
            plan = Plan(source, each_line(findings), chosen_kinds(apply))
        for notice in (notice for one in source.sources for notice in one.notices()):
            notify(notice)
        if not targets:
            return plan.table()
        access = Access.of(inputs, reading.is_query)
        with Outputs(access, source.sources, work_dir) as outputs, phase("Writing"):
            with outputs.open(targets["output"]) as sink:
                plan.write(format_name(targets["output"]), sink)
            return plan.repairs
