"""Learn from a load that has passed, without the rows of earlier loads, which no model holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from oddrows.checks.detector import AutoModel
from oddrows.checks.numbers.within import Within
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
            own = Store(schema, table.pieces, table.context)
            return fit_and_score(own, detector, task, partial(_pool, model.groups))
        except InputError:  # its groups are all too small
            return None


def replaced_groups(old: dict[Key, GroupModel], fresh: Run) -> dict[Key, GroupModel]:
    """A group that the load lacks stays as it was."""
    new, every = fresh.group_models(), np.ones(len(fresh.table.schema.measurements), bool)
    if POOL in old and POOL in new:
        new[POOL] = _with_members(new[POOL], old[POOL], new[POOL], every)
    return old | new


def revised_groups(
    old: dict[Key, GroupModel], run: Run, fresh: Run, moved: list[str], fewest: int
) -> dict[Key, GroupModel]:
    """Only what has moved is learned anew, and what doubted `fewest` cells of a sound load."""
    new, names = fresh.group_models(), run.table.schema.measurements
    judged = {one.group.key: one for one in run.groups if one.is_judged}
    groups = old | {key: one for key, one in new.items() if key not in old}
    for own in (one for one in fresh.groups if one.is_judged and one.group.key in old):
        key = own.group.key
        before, after = old[key].scorer, new[key].scorer
        assert isinstance(before, AutoModel)
        assert isinstance(after, AutoModel)
        outdated, own_moved = list[Proposal](), list[str]()
        if key in judged:  # a pool is not, if all of its groups in this load are new
            outdated, own_moved = _outdated(judged[key], own, fewest), moved
        inliers = _inliers(old[key].inliers, new[key].inliers, np.isin(names, own_moved))
        scorer = before.revised(after, outdated, own_moved)
        renewed = [*own_moved, *(str(one.column) for one in outdated if one.check == Within.name)]
        revised = replace(old[key], inliers=inliers, scorer=scorer)
        groups[key] = _with_members(revised, old[key], new[key], np.isin(names, renewed))
    return groups


def _pool(known: dict[Key, GroupModel], sizes: Counter[Key]) -> frozenset[Key]:
    """As in the model, so that each fit has one to be set against. New groups join a pool."""
    judged = (key for key, size in sizes.items() if size >= FEWEST_IN_GROUP)
    return frozenset(key for key in judged if POOL in known and key not in known)


def _with_members(
    pool: GroupModel, old: GroupModel, new: GroupModel, is_renewed: Flags
) -> GroupModel:
    """With the groups of two pools. Those that both have take these columns from the new one."""
    scorer, scorers = pool.scorer, (old.scorer, new.scorer)
    checks = [one.within for one in scorers if isinstance(one, AutoModel) and one.within]
    if isinstance(scorer, AutoModel) and scorer.within:
        centres = checks[0].centres.merged(checks[-1].centres, is_renewed)
        within = replace(scorer.within, centres=centres)
        scorer = replace(scorer, checks=scorer.checks | {Within.name: within})
    return replace(pool, scorer=scorer, members=old.members | new.members)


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
        shared[one.column].append(fresh.positions(one.rows[one.is_likely]))
    hits = [one for one in old.judged.fit.scored.hits if one.check and one.column]
    hits = [
        one.only(~np.isin(old.positions(one.rows), np.concatenate([[], *shared[one.column]])))
        for one in hits
    ]
    hits = [one for one in hits if len(one.rows) and (one.is_likely[0] or one.kind == "conflict")]
    counts = Counter[tuple[str, str | None]]()
    for one in hits:
        counts[one.check, one.rule or one.column] += len(one.rows)
    return [one for one in hits if counts[one.check, one.rule or one.column] >= fewest]
