"""The main job."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from oddrows.methods.cutoff import Cutoff
from oddrows.methods.registry import DEFAULT_METHOD, make_method
from oddrows.pipeline.command_line import command_line
from oddrows.pipeline.outputs import Target, planned_outputs, write_outputs
from oddrows.pipeline.plan import make_plan
from oddrows.pipeline.preparation import prepare
from oddrows.pipeline.result import Result
from oddrows.pipeline.scoring import cut_groups, fit_groups
from oddrows.runtime.arguments import with_plain_options
from oddrows.runtime.messages import noticing, notify
from oddrows.runtime.threads import using_jobs
from oddrows.tables.access import Access
from oddrows.tables.columns import Selection
from oddrows.tables.formats.base import ReadOptions
from oddrows.tables.reading import open_input, paths_in
from oddrows.tables.roles import Choices
from oddrows.tables.scaling import check_scale
from oddrows.tables.withheld import withheld_columns


@with_plain_options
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
    scale: str = "robust",
    scores: Target = None,
    outliers: Target = None,
    clean: Target = None,
    report: Target = None,
    save_model: Target = None,
    jobs: int | None = None,
    memory: int | str | None = None,
    work_dir: Target = None,
    scheduler: str | None = None,
    client: Any = None,
    **reading: Any,
) -> Result:
    """Score every row of a file or a table, and flag the odd ones.

    The keywords mirror the options of `oddrows detect`. Those for reading are `delimiter`,
    `decimal`, `encoding`, `header`, `skip_rows` and `sheet`. `client` is a Dask client.
    Bad input raises `InputError`.
    """
    command = command_line(detect, locals())
    scorer = make_method(method, param or {}, n_neighbors=k, metric=metric, random_state=seed)
    cutoff = Cutoff(scorer.far_fence, top, contamination, threshold)
    check_scale(scale)
    if getattr(scorer, "metric", None) == "haversine":
        scale = "none"  # degrees are not to be scaled
    targets = planned_outputs(
        paths_in(data),
        scores=scores,
        outliers=outliers,
        clean=clean,
        model=save_model,
        report=report,
    )

    with using_jobs(jobs), noticing() as notices:
        source = open_input(data, ReadOptions(**reading))
        choices, plan = Choices(columns, ignore, id, by), make_plan(source, scorer, memory)
        withheld, access = withheld_columns(source.names, choices), Access.of(paths_in(data))
        on_dask = scheduler is not None or client is not None
        place = "dask" if on_dask else "memory" if plan.fits else "disk"
        if place == "memory":
            table = prepare(source, choices, scorer.takes_raw_rows)
            outcome = cut_groups(table, fit_groups(table, scorer, scale, cutoff), cutoff)
        else:
            from oddrows.pipeline.from_disk import detect_from_disk
            from oddrows.pipeline.site import require_support, work_site

            require_support(method, scorer, choices, "model" in targets)
            if not on_dask:
                notify(
                    f"working from disk: in memory this needs about {plan.needed / 1e6:,.0f} MB "
                    f"for the table, and the whole budget is {plan.budget / 1e6:,.0f} MB"
                )
            folder = None if work_dir is None else Path(work_dir)
            with work_site(plan, scorer, folder, scheduler, client) as site:
                outcome = detect_from_disk(source, choices, scorer, scale, cutoff, site)
        groups = outcome.groups
        details = {"plan": place} | (
            groups[0].fit.details if by is None else {"groups": len(groups)}
        )
        result = Result(method, asdict(scorer), *outcome, details, notices, jobs, access=access)
        write_outputs(result, targets, command, withheld)
    return result
