"""The main job."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from oddrows.methods.cutoff import Cutoff
from oddrows.methods.registry import DEFAULT_METHOD, make_method
from oddrows.pipeline.outputs import Target, planned_outputs, write_outputs
from oddrows.pipeline.preparation import prepare
from oddrows.pipeline.result import Result
from oddrows.pipeline.scoring import fit_groups, scores_and_flags
from oddrows.runtime.messages import noticing
from oddrows.runtime.threads import using_jobs
from oddrows.tables.columns import Selection
from oddrows.tables.formats.base import ReadOptions
from oddrows.tables.reading import open_input, paths_in
from oddrows.tables.roles import Choices
from oddrows.tables.scaling import check_scale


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
    save_model: Target = None,
    jobs: int | None = None,
    **reading: Any,
) -> Result:
    """Score every row of a file or a table, and flag the odd ones.

    The keywords mirror the options of `oddrows detect`. Those for reading are `delimiter`,
    `decimal`, `encoding`, `header`, `skip_rows` and `sheet`. Bad input raises `InputError`.
    """
    scorer = make_method(method, param or {}, n_neighbors=k, metric=metric, random_state=seed)
    cutoff = Cutoff(scorer.far_fence, top, contamination, threshold)
    check_scale(scale)
    if getattr(scorer, "metric", None) == "haversine":
        scale = "none"  # degrees are not to be scaled
    targets = planned_outputs(
        paths_in(data), scores=scores, outliers=outliers, clean=clean, model=save_model
    )

    with using_jobs(jobs), noticing() as notices:
        source = open_input(data, ReadOptions(**reading))
        table = prepare(source, Choices(columns, ignore, id, by), scorer.takes_raw_rows)
        groups = fit_groups(table, scorer, scale, cutoff)
        outcome = scores_and_flags(groups, len(table.values), cutoff)
        details = groups[0].fit.details if by is None else {"groups": len(groups)}
        result = Result(method, asdict(scorer), *outcome, details, notices, table, groups, jobs)
        write_outputs(result, targets)
    return result
