"""Learn from a load that has passed, without the rows of earlier loads, which no model holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from oddrows.checks.detector import AutoModel
from oddrows.detectors.base import Task
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.inliers import Inliers
from oddrows.detectors.proposals import Proposal
from oddrows.detectors.registry import make_detector
from oddrows.engine.groups import POOL, Key
from oddrows.engine.loop import FEWEST_IN_GROUP, GroupRun, Run, fit_and_score
from oddrows.models.model import GroupModel, Model
from oddrows.runtime.arrays import Flags
from oddrows.runtime.messages import InputError, collect_notices
from oddrows.tables.schema import Role
from oddrows.tables.store import Store


def fit_again(model: Model, table: Store, levels: Mapping[str, Iterable[str]]) -> Run | None:
    """With the model's roles and rules, and the load's `levels`. None if it has too few rows."""
    if len(table) < FEWEST_IN_GROUP:
        return None
    fields = (
        replace(one, levels=tuple(sorted(levels.get(one.name, ()))), rare_levels=0)
        if one.role == Role.CATEGORY
        else one
        for one in table.schema
    )
    scorers = (one.scorer for one in model.groups.values())
    has_order = any(isinstance(one, AutoModel) and "series" in one.checks for one in scorers)
    schema = replace(table.schema, fields=tuple(fields), time_name=None if has_order else "")
    task = Task(Cutoff(lambda _: model.threshold), keeps_model=True, declared=model.declared)
    detector = make_detector(model.method, model.parameters)
    with collect_notices():  # the check has given them
        try:
            return fit_and_score(Store(schema, table.pieces, table.context), detector, task)
        except InputError:  # its groups are all too small
            return None


def replaced_groups(old: dict[Key, GroupModel], fresh: Run) -> dict[Key, GroupModel]:
    """A group that the load lacks stays as it was. A pool can only be replaced whole."""
    new = fresh.group_models()
    if not any(one.members for one in (*old.values(), *new.values())):
        return old | new
    keys = [
        {key for own, one in some.items() for key in one.members or [own]} for some in (old, new)
    ]
    return new if keys[0] <= keys[1] else old


def revised_groups(
    old: dict[Key, GroupModel], run: Run, fresh: Run, moved: list[str], fewest: int
) -> dict[Key, GroupModel]:
    """Only what has moved is learned anew, and what doubted `fewest` cells of a sound load."""
    new, groups = fresh.group_models(), dict(old)
    is_moved = np.isin(run.table.schema.measurements, moved)
    judged = {one.group.key: one for one in run.groups if one.is_judged}
    for own in (one for one in fresh.groups if one.is_judged):
        key = own.group.key
        if key not in old:
            is_new = key != POOL and not any(key in one.members for one in old.values())
            groups |= {key: new[key]} if is_new else {}
        elif key in judged and own.group.members == old[key].members:
            before, after = old[key].scorer, new[key].scorer
            assert isinstance(before, AutoModel)
            assert isinstance(after, AutoModel)
            scorer = before.revised(after, _outdated(judged[key], own, fewest), moved)
            inliers = _inliers(old[key].inliers, new[key].inliers, is_moved)
            groups[key] = replace(old[key], inliers=inliers, scorer=scorer)
    return groups


def _inliers(old: Inliers, new: Inliers, is_moved: Flags) -> Inliers:
    """A column's percentiles stay as long as its limits do, to show when it leaves them."""
    if not is_moved.any():
        return old
    earlier = new.scaling.apply(old.scaling.undo(old.percentiles))
    return replace(new, ends=np.where(is_moved, new.percentiles, earlier))


def _outdated(old: GroupRun, fresh: GroupRun, fewest: int) -> list[Proposal]:
    """The doubts of the old checks that the load, judged by itself, does not share."""
    shared = defaultdict(list)
    for one in fresh.judged.fit.scored.hits:
        shared[one.column].append(one.rows[one.is_likely])
    hits = [one for one in old.judged.fit.scored.hits if one.check and one.column]
    hits = [one.only(~np.isin(one.rows, np.concatenate([[], *shared[one.column]]))) for one in hits]
    hits = [one for one in hits if len(one.rows) and (one.is_likely[0] or one.kind == "conflict")]
    counts = Counter[tuple[str, str | None]]()
    for one in hits:
        counts[one.check, one.rule or one.column] += len(one.rows)
    return [one for one in hits if counts[one.check, one.rule or one.column] >= fewest]
