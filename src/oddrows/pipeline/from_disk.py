"""The main job for a table that does not fit in memory, or that a cluster shares."""

from dataclasses import replace
from functools import partial

import numpy as np

from oddrows.evidence.model import sample_size
from oddrows.methods.auto import Auto, AutoModel
from oddrows.methods.base import Fit, GraphMethod, Method
from oddrows.methods.cell_rdos import CellRdos
from oddrows.methods.cutoff import Cutoff
from oddrows.neighbors.donors import MOST_DONOR_VALUES, fill_blanks
from oddrows.neighbors.metrics import embed
from oddrows.neighbors.sampling import row_keys
from oddrows.neighbors.space import require_rows
from oddrows.partitioned.cell_scores import PartitionedRows
from oddrows.partitioned.cutting import cut
from oddrows.partitioned.graph_scores import saved_scores, score_partitions
from oddrows.partitioned.partitions import collect_scores, partition
from oddrows.partitioned.scratch import Scratch, Sheet
from oddrows.partitioned.spool import Span, Spool, convert, survey
from oddrows.partitioned.statistics import draw_rows, rows_at, scaling_of
from oddrows.pipeline.fitting import GroupFit
from oddrows.pipeline.preparation import Prepared, report_junk
from oddrows.pipeline.scoring import Outcome, report_blanks
from oddrows.pipeline.site import Site
from oddrows.runtime.arrays import Flags, Floats, Ints, in_batches
from oddrows.runtime.messages import InputError
from oddrows.tables.columns import interpret, must_read_again
from oddrows.tables.reading import Input
from oddrows.tables.roles import CATEGORY, MEASUREMENT, Choices, assign_roles, note_spellings
from oddrows.tables.scaling import Scaling

_MOST_SPAN_VALUES = 1 << 21


def detect_from_disk(
    source: Input, choices: Choices, method: Method, scale: str, cutoff: Cutoff, site: Site
) -> Outcome:
    table, spool = _prepare(source, choices, method.takes_raw_rows, site)
    cutoff.count(len(table.values))
    report_blanks(spool.incomplete)
    scaling = scaling_of(spool, "robust" if isinstance(method, Auto) else scale, site.workers)
    sheet = site.scratch.sheet("scores", np.float64, len(table.values))
    if isinstance(method, Auto):
        fit = _by_auto(method, spool, scaling, sheet, site)
    else:
        assert isinstance(method, GraphMethod)
        fit = _by_partitions(method, spool, scaling, cutoff, sheet, site)
    flags, threshold = cut(fit.scores, fit.sample_scores, cutoff)
    ordinary = scaling.apply(
        spool.sample[~flags[:: spool.stride]] if not flags.all() else spool.sample
    )
    group = GroupFit(
        (), slice(None), scaling, fit, None, known_ordinary=fill_blanks(ordinary, ordinary)
    )
    return Outcome(table, [group], fit.scores, flags, threshold)


def _prepare(
    source: Input, choices: Choices, with_categories: bool, site: Site
) -> tuple[Prepared, Spool]:
    parts, columns = survey(source, site.scratch, site.workers)
    if must_read_again(interpret(columns, source), source):
        return _prepare(source, choices, with_categories, site)
    uses = assign_roles(columns, source, choices, with_categories)
    note_spellings(source, columns, uses)
    require_rows(sum(source.row_counts))
    mark = {column.name: column.marks for column in columns}
    del columns
    marks = {use.name: mark[use.name] for use in uses if use.role == MEASUREMENT}
    categories = [use.name for use in uses if use.used and use.role == CATEGORY]
    span_rows = min(site.task_rows, _MOST_SPAN_VALUES // len(marks))
    spool, levels, junk = convert(
        parts, source, marks, categories, span_rows, site.scratch, site.workers
    )
    report_junk(junk)
    too_varied = set(categories) - set(levels)
    uses = [
        replace(use, used=False, role="text", why="free text") if use.name in too_varied else use
        for use in uses
    ]
    groups: dict[tuple[str, ...], Ints | slice] = {(): slice(None)}
    return Prepared(
        source, uses, spool.values.mapped(), levels, spool.codes.mapped(), groups
    ), spool


def _by_auto(method: Auto, spool: Spool, scaling: Scaling, scores: Sheet, site: Site) -> Fit:
    keyed = partial(_keyed, spool.values, spool.codes, scaling, method.random_state)
    drawn = draw_rows(keyed, spool.spans, sample_size(len(spool.counts)), site.workers)
    rows, codes = (
        rows_at(sheet, drawn, spool.spans, site.workers) for sheet in (spool.values, spool.codes)
    )
    model = method.learn(rows, codes, scaling)
    site.scratch.keep("model", model)
    task = partial(_score_span, site.scratch, spool.values, spool.codes, scores)
    site.workers.map("Weighing evidence", task, spool.spans)
    return Fit(scores.mapped(), model, details={"k": model.evidence.k})


def _keyed(
    values: Sheet, codes: Sheet | None, scaling: Scaling, seed: int, span: Span
) -> tuple[Ints, Ints]:
    return row_keys(
        scaling.apply(values.read(*span)), codes.read(*span) if codes else None, seed
    ), np.arange(*span)


def _score_span(scratch: Scratch, values: Sheet, codes: Sheet, scores: Sheet, span: Span) -> None:
    model: AutoModel = scratch.kept("model")
    scores.write(span[0], model.score_new(values.read(*span), codes.read(*span)))


def _by_partitions(
    method: GraphMethod, spool: Spool, scaling: Scaling, cutoff: Cutoff, scores: Sheet, site: Site
) -> Fit:
    scratch, workers, width = site.scratch, site.workers, len(spool.counts)
    donors = np.empty((0, width))
    if spool.incomplete:
        drawn = draw_rows(
            partial(_keyed, spool.values, None, scaling, 0),
            spool.spans,
            MOST_DONOR_VALUES // width,
            workers,
        )
        donors = scaling.apply(rows_at(spool.values, drawn, spool.spans, workers))
    scratch.save("blanks", donors=donors)
    sample = embed(fill_blanks(scaling.apply(spool.sample), donors), method.metric)
    count = -(-scores.shape[0] // site.task_rows)
    points = partial(_points, scratch, spool.values, scaling, method.metric)
    partitions, routes = partition(
        points, spool.spans, sample, count, method.metric, scratch, workers
    )

    rows = PartitionedRows(partitions, workers)
    found = method.over_cells(rows, cutoff) if isinstance(method, CellRdos) else None
    if found:
        details, by_location = found.details, rows.scores_by_location(found)
    else:
        if getattr(method, "depth", "") == "optimal":
            raise InputError("the optimal depth needs a grid, or the whole table in memory")
        k = method.usable_k(rows.row_count, rows.location_count)
        details = {"k": k, "border_rows": score_partitions(method, k, partitions, workers)}
        by_location = partial(saved_scores, partitions)
    collect_scores(partitions, routes, by_location, scores, workers)
    if spool.incomplete:
        lowest = min(float(batch.min()) for _, batch in in_batches(scores.mapped()))
        raw, scores = scores, scratch.sheet("excused-scores", np.float64, *scores.shape)
        task = partial(_excuse_empty, spool.values, raw, scores, lowest)
        workers.map("Gathering scores", task, spool.spans)
    details = details | {"partitions": len(partitions)}
    sample_scores, cells = (found.sample_scores, found.cell_index.points) if found else (None, None)
    return Fit(scores.mapped(), None, sample_scores, details, cells=cells)


def _points(
    scratch: Scratch, values: Sheet, scaling: Scaling, metric: str, span: Span
) -> tuple[Floats, Flags]:
    scaled = scaling.apply(values.read(*span))
    donors = scratch.load("blanks", "donors")
    if not len(donors):
        return embed(scaled, metric), np.zeros(len(scaled), bool)
    return embed(fill_blanks(scaled, donors), metric), np.asarray(np.isnan(scaled).any(axis=1))


def _excuse_empty(values: Sheet, raw: Sheet, scores: Sheet, lowest: float, span: Span) -> None:
    empty = np.isnan(values.read(*span)).all(axis=1)
    scores.write(span[0], np.where(empty, lowest, raw.read(*span)))
