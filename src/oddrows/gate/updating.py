"""Add a load that has passed to its model."""

from dataclasses import replace

import numpy as np

from oddrows.detectors.summaries import FEWEST_ROWS
from oddrows.engine.groups import Key
from oddrows.engine.loop import Run
from oddrows.engine.relearning import replaced_groups, revised_groups
from oddrows.gate.examination import Examination
from oddrows.gate.metrics import level_shares
from oddrows.gate.profiling import stored_type
from oddrows.gate.structure import is_respelled
from oddrows.gate.tolerance import FLAGGED, flag_metrics
from oddrows.models.history import History
from oddrows.models.model import GroupModel, Model
from oddrows.models.profile import Profile
from oddrows.runtime.messages import InputError
from oddrows.tables.roles import MOST_CATEGORIES
from oddrows.tables.schema import Field, Type

# A load of this many rows teaches about as much as any larger table.
_ENOUGH_ROWS = 5000


def require_updatable(model: Model) -> Profile:
    if model.profile is None:
        raise InputError("a version 1 model cannot be updated; make a new one with --save-model")
    return model.profile


def updated_model(load: Examination, scored: Run, accepted: Run) -> Model:
    """The runs are those before and after findings were accepted."""
    model, before = load.model, require_updatable(load.model)
    if not len(load.table):
        return model
    profile = _profile(load, before)
    metrics = load.measured.metrics | flag_metrics(accepted)
    for name, known in profile.columns.items():
        if own := load.tally.columns.get(name):
            metrics |= level_shares(name, own, known.levels)
    measured = load.measured._replace(metrics=metrics)
    history = (model.history or History()).extended([measured], is_vetted=True)
    fields = tuple(_field(one, load.table.schema[one.name], profile) for one in model.schema)
    groups = (
        _groups(load, scored, history, before.rows) if scored.detector.relearns else model.groups
    )
    schema = replace(model.schema, fields=fields)
    return replace(model, schema=schema, groups=groups, profile=profile, history=history)


def _groups(load: Examination, run: Run, history: History, rows: int) -> dict[Key, GroupModel]:
    old = load.model.groups
    is_complete = not any(one.is_missing for one in load.table.schema)
    is_large = is_complete and len(load.table) >= min(rows / 2, _ENOUGH_ROWS)
    moved = [name for name in load.aside if name not in load.moves.calendar]
    has_doubts = any(one.judged.fit.scored.hits for one in run.groups)
    if not (is_large or moved or has_doubts or run.unjudged) or not (fresh := load.own_fit):
        return old
    if is_large:
        return replaced_groups(old, fresh)
    # In small loads, what is out of date shows by flagging a row or two night after night.
    is_chronic = np.count_nonzero(history.of(FLAGGED)[-FEWEST_ROWS:] > 0) == FEWEST_ROWS
    fewest = 1 if is_chronic and len(load.table) < 20 * FEWEST_ROWS else FEWEST_ROWS
    return revised_groups(old, run, fresh, moved, fewest)


def _profile(load: Examination, profile: Profile) -> Profile:
    """With the load's types and its common categories. Past the limit, absent ones give way."""
    columns = dict(profile.columns)
    for name in columns.keys() & load.tally.columns.keys():
        then, counts = columns[name], load.tally.columns[name].levels()
        common = {one for one, count in counts.items() if count >= FEWEST_ROWS and then.levels}
        levels = sorted(common.union(then.levels), key=lambda one: (-counts[one], one))
        stored = stored_type(load.table.schema[name], load.source) or then.stored
        columns[name] = then._replace(levels=sorted(levels[:MOST_CATEGORIES]), stored=stored)
    return profile._replace(columns=columns)


def _field(old: Field, new: Field, profile: Profile) -> Field:
    if old.levels and old.name in profile.columns:
        return replace(old, levels=tuple(profile.columns[old.name].levels))
    if old.times and new.times and new.stored != Type.TIME:
        is_settled = old.times.is_guess and not new.times.is_guess
        if is_settled or is_respelled(old.times, new.times):
            return replace(old, times=new.times)
    return old
