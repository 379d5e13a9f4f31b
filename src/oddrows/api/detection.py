"""The main job."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from oddrows.api.accepting import Accepted
from oddrows.api.command_line import command_line
from oddrows.api.outputs import Target, planned_outputs, require_room_for, write_outputs
from oddrows.api.passages import documented
from oddrows.api.result import Result
from oddrows.detectors.base import Task
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.registry import DEFAULT_METHOD, make_detector
from oddrows.engine.context import Resources, opened
from oddrows.engine.loop import fit_and_score
from oddrows.gate.loads import Cut
from oddrows.io.access import Access
from oddrows.io.opening import paths_in
from oddrows.repairs.suggestions import Kinds, chosen_kinds
from oddrows.rules.rules_file import RulesFile
from oddrows.rules.spelling import spelled_columns
from oddrows.runtime.arguments import with_plain_options
from oddrows.runtime.messages import InputError, noticing
from oddrows.runtime.threads import using_jobs
from oddrows.tables.columns import Selection
from oddrows.tables.loading import read_table
from oddrows.tables.roles import Choices, decide_schema
from oddrows.tables.scaling import check_scale
from oddrows.tables.source import ReadOptions
from oddrows.tables.written import keep_written


@with_plain_options
@documented
def detect(
    data: Any,
    method: str = DEFAULT_METHOD,
    *,
    k: int | None = None,
    metric: str | None = None,
    seed: int | None = None,
    param: Mapping[str, Any] | None = None,
    top: int | None = None,
    contamination: float | None = None,
    threshold: float | None = None,
    columns: Selection = None,
    ignore: Selection = None,
    id: Selection = None,
    by: Selection = None,
    time: str | int | None = None,
    scale: str = "robust",
    rules: Any = None,
    accept: Any = None,
    apply: Kinds = None,
    scores: Target = None,
    outliers: Target = None,
    clean: Target = None,
    findings: Target = None,
    fixed: Target = None,
    marked: Target = None,
    report: Target = None,
    save_model: Target = None,
    loads: str | int | None = None,
    save_rules: Target = None,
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
    """Find the wrong cells in a table, and score every row.

    The keywords mirror the options of `oddrows detect`. Give at most one of `top`,
    `contamination` and `threshold`. With none of them, the threshold is automatic.

    Parameters
    ----------
    {data}
    method : str, default "auto"
        One of auto, cell-rdos, rdos, lof, cof, inflo, rbda, odmr, odmrd, knn, ldof, loop,
        multi-sampling and mooda.
    {k}
    metric : {"euclidean", "manhattan", "haversine"}, optional
        The distance, for a method that takes one. The default is Euclidean.
    {seed, param, top}
    contamination : float, optional
        Flag this share of the rows, up to 0.5.
    {threshold, roles}
    by : str, int or list, optional
        Judge each row within the group that these columns give it.
    time : str or int, optional
        The column that orders the rows, or "none" for no order. It is guessed by default.
    {scale, rules, accept, apply, outputs, marked, report}
    save_model : path, optional
        Write a model for `check`. Under a method other than `auto`, it holds rows of the data.
    loads : str or int, optional
        The column that cuts the table into the model's past loads, such as "batch" or "at:day".
        By default each of several inputs is one load, and "none" takes them all as one table.
    save_rules : path, optional
        Write the learned rules, in the form that `rules` reads.
    {jobs, resources, reading, config}

    Returns
    -------
    Result
        The scores, the findings, and the clean or repaired table.

    {raises}

    Examples
    --------
    {table, result}
    >>> result.ranking().tolist()
    [7]
    >>> result.findings().select(["row", "column", "kind", "action"]).to_pylist()
    [{'row': 8, 'column': 'price', 'kind': 'placeholder', 'action': 'blank'}]
    """
    command = command_line(detect, locals())
    detector = make_detector(method, param or {}, n_neighbors=k, metric=metric, random_state=seed)
    cutoff = Cutoff(detector.far_fence, top, contamination, threshold)
    check_scale(scale)
    if time not in (None, "none") and not detector.reads_time_order:
        raise InputError(f"{method} takes no account of time order; --time needs the method auto")
    if (rules is not None or save_rules is not None) and not detector.takes_rules:
        raise InputError(f"{method} knows no rules; --rules and --save-rules need the method auto")
    rules_file = RulesFile.of(rules)
    applied = chosen_kinds(apply)
    reading = ReadOptions(delimiter, decimal, encoding, header, skip_rows, sheet, sql, table)
    choices, resources = (
        Choices(columns, ignore, id, by, time=time),
        Resources(memory, work_dir, scheduler, client),
    )
    targets = planned_outputs(
        paths_in(data) + paths_in(accept) + rules_file.inputs,
        scores=scores,
        outliers=outliers,
        clean=clean,
        findings=findings,
        fixed=fixed,
        marked=marked,
        model=save_model,
        rules=save_rules,
        report=report,
    )
    obstacle = detector.obstacle_to_disk()
    obstacle = obstacle and f"{method} cannot: {obstacle}"

    with (
        using_jobs(jobs),
        noticing() as notices,
        opened(data, reading, detector, resources, obstacle) as (source, context),
    ):
        accepted = Accepted(accept)
        decide = partial(decide_schema, source, choices, detector.reads_all_columns)
        store = read_table(source, context, decide)
        require_room_for(targets, source)
        cut = Cut.of(loads, source)
        keeps_model = store.is_resident or save_model is not None
        declared = rules_file.bound(store.schema)
        keep_written(store, source, spelled_columns(declared, store))
        task = Task(cutoff, scale, keeps_model, declared=declared)
        run = accepted.applied(fit_and_score(store, detector, task), source)
        details = (
            run.groups[0].judged.fit.details
            if by is None
            else {"groups": sum(len(one.group.members) or 1 for one in run.groups if one.is_judged)}
        )
        access = Access.of(paths_in(data), reading.is_query)
        result = Result(
            method,
            run,
            source,
            {"plan": context.place} | details,
            notices,
            jobs,
            access,
            applied=applied,
            loads=cut,
        )
        write_outputs(result, targets, command, accepted, work_dir)
    return result
