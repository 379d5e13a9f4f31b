"""Judge new rows by a model."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from oddrows.methods.auto import AutoModel
from oddrows.methods.base import Fit
from oddrows.methods.cutoff import Cutoff
from oddrows.methods.mooda import MoodaModel
from oddrows.neighbors.donors import fill_blanks
from oddrows.pipeline.drift import find_drift
from oddrows.pipeline.fitting import GroupFit
from oddrows.pipeline.model import GroupModel, Model, load
from oddrows.pipeline.outputs import Target, planned_outputs, write_outputs
from oddrows.pipeline.preparation import Prepared, gather
from oddrows.pipeline.result import Result
from oddrows.pipeline.scoring import cut_groups, listed, report_blanks
from oddrows.runtime.arguments import with_plain_options
from oddrows.runtime.arrays import Ints
from oddrows.runtime.messages import InputError, counted, noticing, notify
from oddrows.runtime.threads import using_jobs
from oddrows.tables.access import Access
from oddrows.tables.columns import find_columns, read_columns
from oddrows.tables.formats.base import ReadOptions
from oddrows.tables.reading import Input, open_input, paths_in
from oddrows.tables.roles import GROUP, ID, MEASUREMENT, ColumnUse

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
    jobs: int | None = None,
    **reading: Any,
) -> Result:
    """Score each row of `data` against a model. The keywords mirror `oddrows check`."""
    inputs = paths_in(data) + paths_in(model)
    targets = planned_outputs(inputs, scores=scores, outliers=outliers, clean=clean)
    with using_jobs(jobs), noticing() as notices:
        known = model if isinstance(model, Model) else load(Path(model))
        access = Access(known.access.gates | Access.of(inputs).gates)
        cutoff = Cutoff(lambda _: known.threshold, top, None, threshold)
        table = _prepare(known, open_input(data, ReadOptions(**reading)))
        by_key = {group.key: group for group in known.groups}
        pairs = [(by_key[key], rows) for key, rows in table.groups.items() if key in by_key]
        if unseen := ["/".join(key) for key in table.groups if key not in by_key]:
            if not pairs:
                raise InputError(f"the model knows none of these groups: {listed(unseen)}")
            notify(f"{counted(len(unseen), 'new group')}, left unscored and kept: {listed(unseen)}")
        report_blanks(int(np.isnan(table.values).any(axis=1).sum()))
        drift = find_drift(table, pairs)
        for one in drift:
            notify(one.message())
            table.values[:, table.named(MEASUREMENT).index(one.column)] = np.nan
        groups = [_judge(table, *pair) for pair in pairs]
        outcome = cut_groups(table, groups, cutoff)
        result = Result(known.method, known.parameters, *outcome, {}, notices, jobs, drift, access)
        write_outputs(result, targets)
    return result


def _prepare(model: Model, source: Input) -> Prepared:
    """Give the input's columns the roles that they had, matching them by name."""
    columns, uses = read_columns(source), []
    by_name, taken = {}, set()
    for use in model.columns:
        needed = use.used or use.role == GROUP
        if use.name.casefold() not in map(str.casefold, source.names):
            if needed:
                raise InputError(f"the model needs the column {use.name!r}, which is missing")
            continue
        (position,) = find_columns(source.names, [use.name])
        column = columns[position]
        if use.role == MEASUREMENT:
            if column.numbers is None:
                raise InputError(f"column {use.name!r} held numbers for the model, and holds text")
            if len(column) >= _FEWEST_FOR_EMPTY and np.isnan(column.numbers).all():
                raise InputError(f"the model needs the column {use.name!r}, which holds no number")
        use = replace(use, name=column.name) if use.role == ID else use
        by_name[use.name] = column
        uses.append(use)
        taken.add(position)
    extra = (name for position, name in enumerate(source.names) if position not in taken)
    uses += [ColumnUse(name, False, "ignored", "not in the model") for name in extra]
    table = gather(source, by_name, uses)
    for place, (name, labels) in enumerate(table.levels.items()):
        known = {label: code for code, label in enumerate(model.levels[name])}
        table.codes[:, place] = np.array([known.get(one, -1) for one in labels])[
            table.codes[:, place]
        ]
        if unseen := [repr(label) for label in labels if label not in known]:
            notify(f"column {name!r} has new values, which give no context: {listed(unseen)}")
    return replace(table, levels=model.levels)


def _judge(table: Prepared, group: GroupModel, rows: Ints | slice) -> GroupFit:
    values, scorer = table.values[rows], group.scorer
    if isinstance(scorer, AutoModel):
        fit = Fit(scorer.score_new(values, table.codes[rows]), scorer)
    else:
        filled = fill_blanks(group.scaling.apply(values), group.ordinary)
        fit = (
            scorer.judge(filled)
            if isinstance(scorer, MoodaModel)
            else Fit(scorer.score_new(filled), scorer)
        )
    return GroupFit(
        group.key, rows, group.scaling, fit, None, group.base, group.unit, group.ordinary
    )
