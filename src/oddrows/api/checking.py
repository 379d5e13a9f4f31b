"""Judge new rows by a model."""

import os
from dataclasses import replace
from functools import partial
from typing import Any

from oddrows.api.outputs import Target, planned_outputs, write_outputs
from oddrows.api.result import Result
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.registry import make_detector
from oddrows.engine.context import Resources, opened
from oddrows.engine.drift import find_drift, without_columns
from oddrows.engine.loop import score_by
from oddrows.models.loading import load
from oddrows.models.model import Model
from oddrows.runtime.arguments import with_plain_options
from oddrows.runtime.messages import InputError, noticing, notify
from oddrows.runtime.threads import using_jobs
from oddrows.tables.access import Access
from oddrows.tables.formats.base import ReadOptions
from oddrows.tables.loading import read_table
from oddrows.tables.matching import match_schema
from oddrows.tables.reading import paths_in

_FEWEST_FOR_EMPTY = 10  # rows; in fewer, a blank column may be chance


@with_plain_options
def check(
    model: Model | str | os.PathLike[str],
    data: Any,
    *,
    top: int | None = None,
    threshold: float | None = None,
    scores: Target = None,
    outliers: Target = None,
    clean: Target = None,
    findings: Target = None,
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
) -> Result:
    """Score each row of `data` against a model. The keywords mirror `oddrows check`."""
    inputs = paths_in(data) + paths_in(model)
    targets = planned_outputs(
        inputs, scores=scores, outliers=outliers, clean=clean, findings=findings
    )
    reading = ReadOptions(delimiter, decimal, encoding, header, skip_rows, sheet)
    resources = Resources(memory, work_dir, scheduler, client)
    known = model if isinstance(model, Model) else load(model)
    detector = make_detector(known.method, known.parameters)
    cutoff = Cutoff(lambda _: known.threshold, top, None, threshold)

    with (
        using_jobs(jobs),
        noticing() as notices,
        opened(data, reading, detector, resources, None) as (source, context),
    ):
        table = read_table(
            source, context, partial(match_schema, known.schema, len(source.sources))
        )
        for name, count in zip(table.schema.measurements, table.summary.counts, strict=True):
            if not count and len(table) >= _FEWEST_FOR_EMPTY:
                raise InputError(f"the model needs the column {name!r}, which holds no number")
        drift = find_drift(table, known)
        general = [one.finding() for one in drift]
        for one in general:
            notify(f"drift: {one.why}; it is left out")
        run = score_by(
            known, without_columns(table, [one.column for one in drift]), detector, cutoff
        )
        access = Access(known.access.gates | Access.of(inputs).gates)
        details = {"plan": context.place}
        result = Result(
            known.method,
            replace(run, general=general),
            source,
            details,
            notices,
            jobs,
            access,
            drift,
        )
        write_outputs(result, targets)
    return result
