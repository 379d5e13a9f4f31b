"""Judge new rows by a model."""

import os
from dataclasses import replace
from functools import partial
from typing import Any

from oddrows.api.accepting import Accepted
from oddrows.api.command_line import command_line
from oddrows.api.outputs import Target, planned_outputs, require_room_for, write_outputs
from oddrows.api.passages import documented
from oddrows.api.result import Result
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.registry import make_detector
from oddrows.engine.context import Resources, opened
from oddrows.gate.examination import Examination
from oddrows.gate.gate import gated, score_load
from oddrows.gate.group_labels import respell_groups
from oddrows.gate.updating import require_updatable, updated_model
from oddrows.io.access import Access
from oddrows.io.opening import paths_in
from oddrows.io.output import check_outputs
from oddrows.models.loading import load
from oddrows.models.model import Model
from oddrows.repairs.suggestions import Kinds, chosen_kinds
from oddrows.rules.rules_file import RulesFile
from oddrows.rules.spelling import spelled_columns
from oddrows.runtime.arguments import with_plain_options
from oddrows.runtime.messages import InputError, noticing, notify
from oddrows.runtime.remote import located
from oddrows.runtime.threads import using_jobs
from oddrows.tables.columns import NoRows
from oddrows.tables.loading import empty_table, read_table
from oddrows.tables.matching import match_schema
from oddrows.tables.source import ReadOptions
from oddrows.tables.written import keep_written


@with_plain_options
@documented
def check(
    model: Model | str | os.PathLike[str],
    data: Any,
    *,
    top: int | None = None,
    threshold: float | None = None,
    rules: Any = None,
    accept: Any = None,
    apply: Kinds = None,
    tolerate: float | None = None,
    update: Target = None,
    scores: Target = None,
    outliers: Target = None,
    clean: Target = None,
    findings: Target = None,
    fixed: Target = None,
    marked: Target = None,
    report: Target = None,
    jobs: int | None = None,
    memory: int | str | None = None,
    work_dir: Target = None,
    scheduler: str | None = None,
    client: Any = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    sheet: str | int | None = None,
    sql: str | None = None,
    table: str | None = None,
    config: Target = None,
) -> Result:
    """Check new data against a model, both as a whole and row by row.

    The keywords mirror the options of `oddrows check`. Rows are flagged by the model's
    threshold, unless `top` or `threshold` is given.

    Parameters
    ----------
    model : Model or path
        What `detect` learned from earlier data.
    {data, top, threshold, rules, accept, apply}
    tolerate : float, optional
        The share of the rows that may be flagged or unjudged. The default is what is usual in the
        model's past loads, or 0 if it has none. A broken load always fails.
    update : path, optional
        If the load passes, write the model with the load added. It may be the model's own path.
    {outputs, marked, report, jobs, resources, reading, config}

    Returns
    -------
    Result
        Its `passed` says whether the data passed.

    {raises}

    Examples
    --------
    {table, result}
    >>> oddrows.check(result.model, table.slice(100)).passed
    True
    >>> oddrows.check(result.model, pa.table({"price": prices[100:] * 100})).passed
    False
    """
    command = command_line(check, locals())
    if tolerate is not None and (
        isinstance(tolerate, bool)
        or not isinstance(tolerate, int | float)
        or not 0 <= tolerate <= 1
    ):
        raise InputError(f"tolerate must be a share from 0 to 1, such as 0.001, not {tolerate!r}")
    inputs = paths_in(data) + paths_in(model)
    rules_file = RulesFile.of(rules)
    others = paths_in(accept) + rules_file.inputs
    targets = planned_outputs(
        inputs + others,
        scores=scores,
        outliers=outliers,
        clean=clean,
        findings=findings,
        fixed=fixed,
        marked=marked,
        report=report,
    )
    if update is not None:
        check_outputs([*targets.values(), located(update)], paths_in(data) + others)
    applied = chosen_kinds(apply)
    reading = ReadOptions(delimiter, decimal, encoding, header, skip_rows, sheet, sql, table)
    resources = Resources(memory, work_dir, scheduler, client)
    known = model if isinstance(model, Model) else load(model)
    detector = make_detector(known.method, known.parameters)
    if rules is not None and (known.original or not detector.takes_rules):
        raise InputError("--rules needs a model of the method auto, from version 0.2 on")
    if update is not None:
        require_updatable(known)
    cutoff = Cutoff(lambda _: known.threshold, top, None, threshold)

    with (
        using_jobs(jobs),
        noticing() as notices,
        opened(data, reading, detector, resources, None) as (source, context),
    ):
        accepted = Accepted(accept)
        match = partial(match_schema, known.schema, len(source.sources))
        try:
            store = read_table(source, context, match)
        except NoRows:
            store = empty_table(source, context, match)
        require_room_for(targets, source)
        respell_groups(store, known)
        access = Access(known.access.barriers | Access.of(inputs, reading.is_query).barriers)
        declared = known.declared.extended(rules_file.bound(store.schema))
        keep_written(store, source, spelled_columns(declared, store))
        known = replace(known, declared=declared, access=access)
        examined = Examination(known, store, source, accepted.has)
        scored = score_load(examined, detector, cutoff)
        run = gated(accepted.applied(scored, source), examined, tolerate)
        result = Result(
            known.method,
            run,
            source,
            {"plan": context.place},
            notices,
            jobs,
            access,
            examined.drift,
            applied,
            checked_by=known,
            update=partial(updated_model, examined, scored, run),
        )
        if update is not None and run.passed:
            targets["update"] = located(update)
        elif update is not None:
            notify(
                f"{located(update)} was not written, since no model learns from a load that failed"
            )
        write_outputs(result, targets, command, accepted, work_dir)
    return result
