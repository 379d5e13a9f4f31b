"""The one loop. `detect` is fit and score, and `check` is load and score."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from oddrows.checks.declared import without_codes
from oddrows.checks.detector import AutoModel
from oddrows.checks.ranking.filling import filled_from_fullest
from oddrows.detectors.base import Detector, Fit, Task
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.findings import Finding
from oddrows.detectors.inliers import MOST_INLIERS, Inliers
from oddrows.detectors.proposals import Proposal
from oddrows.engine.cutting import Guard, cut, lower_quantile
from oddrows.engine.declared import Declared
from oddrows.engine.groups import POOL, Group, Key, Pooling, each_group, group_name
from oddrows.models.model import GroupModel, Model
from oddrows.rules.rule import Rulebook
from oddrows.runtime.arrays import Flags, Floats, Ints, in_batches, release
from oddrows.runtime.messages import InputError, counted, listed, notify
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Role
from oddrows.tables.store import Store

FEWEST_IN_GROUP = 10
# Past so many groups of under so many rows, a detector that can judges them in one fit. That is
# far quicker, and groups of under 100 rows are too small to learn rules and spellings from.
_POOLS = (200, 1000), (20, 100)

#: Ascending rows, by the column of their accepted cell, or by the kind of a whole row's finding.
Kept = dict[tuple[str | None, str | None], Ints]


def kept_key(found: Finding | Proposal) -> tuple[str | None, str | None]:
    return (found.column, None) if found.column else (None, found.kind)


class Judged(NamedTuple):
    """One group's fit. Its scores are `(raw - base) / unit`."""

    fit: Fit
    base: float = 0.0
    unit: float = 1.0
    inliers: Inliers | None = None  # a model's
    far: Ints = np.empty(0, np.int64)  # rows that an automatic cut should not pass over


@dataclass
class GroupRun:
    group: Group
    judged: Judged
    #: If not, it is only those rows of unjudged groups that break a declared rule.
    is_judged: bool = True
    _inliers: Inliers | None = None

    def positions(self, rows: Ints) -> Ints:
        """Where some of the group's rows are in the table."""
        return rows if self.group.rows is None else np.asarray(self.group.rows[rows])

    def inliers(self, flags: Flags) -> Inliers:
        """`flags` are those of the whole table."""
        if self._inliers is None:
            rows, table, scaling = self.group.rows, self.group.table, self.judged.fit.scaling
            if self.judged.inliers:
                return self.judged.inliers
            assert scaling
            own = flags if rows is None else flags[rows]
            if (drawn := self.judged.fit.drawn) is None:
                self._inliers = Inliers.draw(table, scaling, own, MOST_INLIERS)
            else:
                drawn = drawn[~own[drawn] | own[drawn].all()]
                scaled = scaling.apply(table.take(drawn).values)
                self._inliers = Inliers.of(scaling, scaled, drawn, filled_from_fullest)
        return self._inliers


class Chart(NamedTuple):
    """One metric over a model's past loads, and in the load that was checked."""

    label: str  # such as "share of blanks"
    unit: str  # "count", "share", "number", or "date" for seconds since 1970
    past: list[float]  # the oldest first, with NaN where it was not measured
    now: float
    low: float  # the range that was expected
    high: float


class Gate(NamedTuple):
    """What `check` made of a load. Its reasons are the run's general findings."""

    is_broken: bool
    unjudged: int  # rows, but for those of accepted groups
    held: Flags  # the rows that are not clean, whatever their scores
    tolerance: float
    charts: Mapping[str, Chart] = {}  # by the cause of their finding
    aside: Sequence[str] = ()  # the columns that the model's checks and learned rules did not see
    table: Store | None = None  # in which those are not blank


@record
class Run:
    """Arrays are in input order. A row that could not be judged has the score NaN."""

    detector: Detector
    table: Store
    groups: list[GroupRun]
    scores: Floats
    flags: Flags
    threshold: float
    unjudged: dict[Key, int]  # the rows of each such group
    #: Findings about whole columns and the table.
    general: list[Finding] = field(default_factory=list)
    #: The rows that lie far out and are not flagged, since their scores do not show it.
    far: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    gate: Gate | None = None  # from `check`
    kept: Kept = field(default_factory=dict)
    is_cut_by_hand: bool = False
    declared: Rulebook = field(default_factory=Rulebook)

    def is_accepted(self, finding: Finding) -> bool:
        """For the finding of a row."""
        if (rows := self.kept.get(kept_key(finding))) is None or finding.row is None:
            return False
        return finding.row in rows[np.searchsorted(rows, finding.row) :][:1]

    @property
    def unseen(self) -> int:
        return len(self.far)

    @property
    def suspects(self) -> int:
        """The rows that count against the tolerance."""
        doubted = self.unseen + self.gate.unjudged if self.gate else 0
        return int(np.count_nonzero(self.flags)) + doubted

    @property
    def passed(self) -> bool:
        if self.gate and self.gate.is_broken:
            return False
        share = self.suspects / max(len(self.scores), 1)
        return share <= (self.gate.tolerance if self.gate else 0)

    @property
    def warnings(self) -> list[Finding]:
        """What `check` found about the whole load that does not fail it."""
        return [one for one in self.general if not one.flagged] if self.gate else []

    @property
    def set_aside(self) -> Flags:
        """The rows that are not clean."""
        return self.flags | self.gate.held if self.gate else self.flags

    def group_models(self) -> dict[Key, GroupModel]:
        return {
            one.group.key: GroupModel(
                one.judged.base,
                one.judged.unit,
                one.judged.inliers or self._for_a_model(one.inliers(self.flags)),
                one.judged.fit.scorer,
                one.group.members,
            )
            for one in self.groups
            if one.is_judged
        }

    def _for_a_model(self, inliers: Inliers) -> Inliers:
        most = self.detector.model_inliers
        return inliers.thinned(most) if self.detector.model_holds_rows else inliers.summarized(most)


def fit_and_score(
    table: Store, detector: Detector, task: Task, pooling: Pooling | None = None
) -> Run:
    count = task.cutoff.count(len(table))
    run = _run(
        table,
        detector,
        partial(_fit, detector, task, count),
        pooling or partial(_pool, detector),
        task.cutoff,
        Declared.tested(task.declared or Rulebook(), table),
        True,
    )
    if not any(one.is_judged for one in run.groups):
        raise InputError(f"every group has under {FEWEST_IN_GROUP} rows, too few to judge")
    if run.unjudged:
        notify(
            f"{counted(len(run.unjudged), 'group')} of under {FEWEST_IN_GROUP} rows, too small to "
            f"judge, left unscored and kept: {_named(run.unjudged)}"
        )
    return run


def score_by(
    model: Model, table: Store, detector: Detector, cutoff: Cutoff, declared: Declared
) -> Run:
    work = partial(_score, detector, cutoff.is_automatic, model.groups, declared.book)
    pool = model.groups[POOL].members if POOL in model.groups else frozenset()
    run = _run(table, detector, work, lambda _: pool, cutoff, declared, False)
    if run.unjudged:
        groups = counted(len(run.unjudged), "new group")
        notify(f"{groups}, left unscored: {_named(run.unjudged)}")
    return run if run.groups else replace(run, threshold=model.threshold)


def _pool(detector: Detector, sizes: Counter[Key]) -> frozenset[Key]:
    for most_apart, rows in _POOLS if detector.pools_groups else ():
        small = frozenset(key for key, size in sizes.items() if FEWEST_IN_GROUP <= size < rows)
        if len(small) > most_apart:
            return small
    return frozenset()


def _fit(
    detector: Detector, task: Task, count: int | None, key: Key, table: Store
) -> Judged | None:
    if key and len(table) < FEWEST_IN_GROUP:
        return None
    far = detector.far_rows(table) if task.cutoff.is_automatic else np.empty(0, np.int64)
    if not key:
        is_pooled = bool(table.schema.named(Role.GROUP))
        return Judged(detector.fit(table, replace(task, is_pooled=is_pooled)), far=far)
    # Any one group may hold all the rows to be flagged.
    cutoff = Cutoff(task.cutoff.fence, count and min(count, len(table)))
    fit = detector.fit(table, replace(task, cutoff=cutoff))
    if not task.keeps_model:
        fit = replace(fit, scorer=fit.scorer.without_rows())
    if detector.has_fixed_scale:
        return Judged(fit, far=far)
    # Put the group's median score at 0 and its 90th percentile at 1.
    base, high = (lower_quantile(fit.typical_scores, share) for share in (0.5, 0.9))
    return Judged(fit, base, high - base or 1.0, far=far)


def _score(
    detector: Detector,
    is_automatic: bool,
    groups: dict[Key, GroupModel],
    book: Rulebook,
    key: Key,
    table: Store,
) -> Judged | None:
    if (known := groups.get(key)) is None:
        return None
    scorer = known.scorer
    if isinstance(scorer, AutoModel):
        scorer = replace(scorer, declared=book)
    fit = Fit(scorer.score(table, known.inliers), scorer, scaling=known.inliers.scaling)
    far = detector.far_rows(table, known.inliers) if is_automatic else np.empty(0, np.int64)
    return Judged(fit, known.base, known.unit, known.inliers, far)


def _run(
    table: Store,
    detector: Detector,
    work: Callable[[Key, Store], Judged | None],
    pooling: Pooling,
    cutoff: Cutoff,
    declared: Declared,
    is_fitting: bool,
) -> Run:
    """Judge every group, and make one cut through them all."""
    if table.summary.incomplete and (incomplete := sum(table.map(None, _incomplete))):
        notify(f"{counted(incomplete, 'row')} with a blank, judged by the values that are there")
    groups: list[GroupRun] = []
    unjudged: dict[Key, int] = {}
    joined: list[Floats] = []

    def take(group: Group, judged: Judged | None) -> None:
        if judged:
            judged = judged._replace(fit=declared.added_to(judged.fit, group.rows))
        if judged and group.rows is None:
            joined.append(judged.fit.scores)
        else:
            joined[:] = joined or [table.context.per_row(len(table))]
            judged = _scatter(group, judged, joined[0])
        if judged:
            groups.append(GroupRun(group, judged))
        else:
            unjudged[group.key] = len(group.table)

    each_group(without_codes(declared.book, table), work, pooling, take)
    unjudged = dict(sorted(unjudged.items()))
    groups.sort(key=lambda one: one.group.key)
    scores, scored = joined[0], len(table) - sum(unjudged.values())
    if unjudged and (left_over := declared.left_over(table, scores)):
        group, fit = left_over
        groups.append(GroupRun(group, Judged(fit), is_judged=False))
        scored += int(np.count_nonzero(~np.isnan(scores[group.rows])))
    if not groups:
        return Run(detector, table, [], scores, np.zeros(len(table), bool), np.nan, unjudged)
    far = np.sort(np.concatenate([one.positions(one.judged.far) for one in groups]))
    guard = Guard(far, _ceilings(groups)) if is_fitting and cutoff.is_automatic else None
    # A fixed scale has a fixed fence, which spares a sort of the scores.
    sample = np.empty(0) if detector.has_fixed_scale else _sample_scores(groups, scores)
    flags, threshold = cut(scores, scored, sample, cutoff, guard)
    if len(unseen := far[~flags[far]]):
        rows = listed([str(row + 1) for row in unseen[:11]])
        notify(
            f"{counted(len(unseen), 'row')} with a value far from the others, not flagged because "
            f"this method's scores do not show it (try the method auto): {rows}"
        )
    general = {one.cause: one for group in groups for one in group.judged.fit.general}
    remarks = list(general.values())
    run = Run(detector, table, groups, scores, flags, threshold, unjudged, remarks, unseen)
    return replace(run, is_cut_by_hand=not cutoff.is_automatic, declared=declared.book)


def _incomplete(batch: Batch, _: int) -> int:
    seen = [place for name, place in batch.places.items() if name not in batch.aside]
    values = batch.values[:, seen] if batch.aside else batch.values
    return int(np.isnan(values).any(axis=1).sum())


def _ceilings(groups: list[GroupRun]) -> Floats:
    judged = (one.judged for one in groups)
    return np.array([(one.fit.ceiling - one.base) / one.unit for one in judged])


def _scatter(group: Group, judged: Judged | None, scores: Floats) -> Judged | None:
    """Move a group's scores to their places among all."""
    assert group.rows is not None
    for first, rows in in_batches(group.rows):
        own = judged.fit.scores[first : first + len(rows)] if judged else np.nan
        scores[rows] = (own - judged.base) / judged.unit if judged else own
        release(scores)
    if judged is None:
        return None
    scored = judged.fit.scored._replace(scores=np.empty(0))
    return judged._replace(fit=replace(judged.fit, scored=scored))


def _sample_scores(groups: list[GroupRun], scores: Floats) -> Floats | None:
    if all(one.judged.fit.sample_scores is None for one in groups):
        return None
    return np.concatenate(
        [
            scores[one.group.rows]
            if (sample := one.judged.fit.sample_scores) is None
            else (sample - one.judged.base) / one.judged.unit
            for one in groups
        ]
    )


def _named(groups: dict[Key, int]) -> str:
    return listed(list(map(group_name, groups)))
