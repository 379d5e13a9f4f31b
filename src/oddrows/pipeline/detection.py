"""The main job."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.methods.cutoff import Cutoff
from oddrows.methods.registry import DEFAULT_METHOD, make_method
from oddrows.neighbors.space import Space
from oddrows.pipeline.result import Result
from oddrows.runtime.messages import collect_notices, counted, notify
from oddrows.runtime.progress import phase
from oddrows.runtime.threads import using_jobs
from oddrows.tables.columns import Selection, choose_columns
from oddrows.tables.output import Outputs, check_outputs
from oddrows.tables.scaling import check_scale, fit_scaling
from oddrows.tables.sources import open_source, write_table

Target = str | os.PathLike[str] | None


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
    scale: str = "robust",
    scores: Target = None,
    outliers: Target = None,
    clean: Target = None,
    jobs: int | None = None,
) -> Result:
    """Score every row of a file or a table, and flag the odd ones.

    The keywords mirror the options of `oddrows detect`. Bad input raises `InputError`.
    """
    scorer = make_method(method, param or {}, n_neighbors=k, metric=metric, random_state=seed)
    cutoff = Cutoff(scorer.far_fence, top, contamination, threshold)
    check_scale(scale)
    if scorer.scales_itself or getattr(scorer, "metric", None) == "haversine":
        scale = "none"
    wanted = {"scores": scores, "outliers": outliers, "clean": clean}
    targets = {kind: Path(path) for kind, path in wanted.items() if path is not None}
    check_outputs(targets.values(), [Path(data)] if isinstance(data, str | os.PathLike) else [])

    with using_jobs(jobs), collect_notices() as notices:
        with phase("Reading"):
            source = open_source(data)
        uses, values = choose_columns(source.table, columns, ignore)
        complete = ~np.isnan(values).any(axis=1)
        if not complete.all():
            notify(f"{counted(int((~complete).sum()), 'row')} with a blank: not scored, and kept")
        rows = values[complete]
        fit = scorer.fit(Space(fit_scaling(rows, scale).apply(rows)), cutoff)
        all_scores, flags = np.full(len(values), np.nan), np.zeros(len(values), bool)
        all_scores[complete] = fit.scores
        flags[complete], level = cutoff.apply(fit.scores, fit.typical_scores)
        result = Result(
            method, all_scores, flags, level, uses, fit.details, notices, values, source
        )
        _write(result, targets)
    for notice in notices:
        notify(notice)
    return result


def _write(result: Result, targets: dict[str, Path]) -> None:
    with Outputs() as outputs, phase("Writing"):
        for kind, path in targets.items():
            with outputs.open(path) as sink:
                if kind == "scores":
                    table = {
                        "row": np.arange(1, len(result.scores) + 1),
                        "score": pa.array(result.scores, from_pandas=True),
                        "is_outlier": result.is_outlier,
                    }
                    write_table(pa.table(table), path, sink)
                else:
                    result.source.write_rows(result.is_outlier == (kind == "outliers"), path, sink)
