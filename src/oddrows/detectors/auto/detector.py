"""The default detector. Checks find wrong cells, and rarity ranks the rows that have none."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from oddrows.detectors.auto.check import THRESHOLD, UNUSUAL, Check
from oddrows.detectors.auto.checks import CHECKS
from oddrows.detectors.auto.common.centres import Centres
from oddrows.detectors.auto.numbers.within import Within
from oddrows.detectors.auto.ranking.combinations import Combinations
from oddrows.detectors.auto.ranking.rarity import CEILING, Rarity
from oddrows.detectors.auto.sample import Sample, settled
from oddrows.detectors.base import Detector, Fit, Scored, Scorer, Task, score_in_batches
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.findings import Excerpt, Finding, Hits, Testimony
from oddrows.detectors.inliers import Inliers
from oddrows.detectors.state import State
from oddrows.runtime.arrays import Floats, release
from oddrows.runtime.messages import require_whole
from oddrows.runtime.progress import phase
from oddrows.runtime.threads import meanwhile
from oddrows.tables.batch import Batch
from oddrows.tables.scaling import fit_scaling
from oddrows.tables.schema import Schema
from oddrows.tables.store import Store

if TYPE_CHECKING:
    from oddrows.neighbors.space import Space

# Rarity orders the rows of one finding among themselves, by too little to flag any.
_TIE_BREAK = 0.4 / CEILING
_RAISED_AT_ONCE, _INLIERS = 1 << 12, 10_000
# Learning takes a time that does not grow with the rows, so it matters little in a longer table.
_RANKED_MEANWHILE, _TASK_VALUES = range(1000, 2_000_000), 1 << 17


@dataclass(frozen=True)
class AutoModel(Scorer):
    """The one combiner: a row's score is that of its strongest finding, or else its rarity."""

    kind = "far"

    checks: dict[str, Check]
    rarity: Rarity | None
    combinations: Combinations | None

    def score(self, table: Store, inliers: Inliers | None = None) -> Scored:
        return self.judge(table)[1]

    def score_batch(self, batch: Batch, inliers: Inliers | None = None) -> Scored:
        """Its scores are those of rarity alone, as hits are not final until they are reviewed."""
        rarity = np.maximum(*self._rarities(batch))
        found: list[Hits] = []
        for check in self.checks.values():
            hits = [one for one in check.score(batch) if one.column not in batch.aside]
            hits = _unsettled(_named(check, hits), found)
            batch, found = settled(batch, hits), found + hits
        return Scored(rarity, found)

    def rescore(self, batch: Batch, hits: list[Hits]) -> Floats:
        return _combined(np.maximum(*self._rarities(batch)), hits).scores

    def score_new(self, rows: Floats) -> Floats:
        """Each row alone, so with no review."""
        return _combined(*score_in_batches(Store.of_matrix(rows), self.score_batch)[:2]).scores

    def judge(self, table: Store, known: Floats | None = None) -> tuple["AutoModel", Scored]:
        """With the model that has learned from the review. `known` has the scores of `rarity`."""
        rest = self if known is None else replace(self, rarity=None)
        (rarity, found, _), checks = score_in_batches(table, rest.score_batch), {}
        if known is not None:
            np.maximum(rarity, known, out=rarity)
        for name, check in self.checks.items():
            checks[name], own = check.review(table, found)
            found = [one for one in found if one.check != name] + _named(check, own)
        return replace(self, checks=checks), _combined(rarity, _answered(found))

    def explain(self, batch: Batch, tags: list[int], inliers: Inliers) -> list[list[Finding]]:
        numbers, categories = self._rarities(batch)
        if self._within:
            found = self._within.farthest(batch)
        else:
            found = super().explain(batch, tags, inliers) if self.rarity else [[] for _ in tags]
        rare = self.combinations.explain(batch) if self.combinations else []
        return [
            [rare[row]] if categories[row] > numbers[row] else own for row, own in enumerate(found)
        ]

    def sentence(self, hits: Hits, number: int) -> str:
        return self.checks[hits.check].explain(hits, number)

    def excerpt(self, hits: Hits, number: int) -> Excerpt | None:
        return self.checks[hits.check].excerpt(hits, number)

    def rules(self) -> list[str]:
        return [rule for check in self.checks.values() for rule in check.rules()]

    def rule_of(self, hits: Hits) -> str | None:
        return self.checks[hits.check].rule_of(hits)

    def testimony(self, batch: Batch) -> list[Testimony]:
        return [one for check in self.checks.values() for one in check.testimony(batch)]

    def state(self) -> dict[str, Any]:
        checks = {name: one.state() for name, one in self.checks.items()}
        rankers = {"rarity": self.rarity, "combinations": self.combinations}
        return {"checks": checks} | {
            key: [one.state()] if one else [] for key, one in rankers.items()
        }

    @property
    def _within(self) -> Within | None:
        return check if isinstance(check := self.checks.get(Within.name), Within) else None

    def _rarities(self, batch: Batch) -> list[Floats]:
        batch = self._within.centres.applied(batch) if self._within else batch
        return [
            self.rarity.score(batch.values) if self.rarity else np.zeros(len(batch)),
            self.combinations.score(batch) if self.combinations else np.zeros(len(batch)),
        ]


@dataclass(frozen=True)
class Auto(Detector):
    """It takes columns of every kind as they are, blanks included."""

    reads_all_columns = reads_time_order = has_fixed_scale = names_evidence = pools_groups = True
    model_inliers = 500
    least_unusual = 1.0

    n_neighbors: int = 10
    random_state: int = 0

    def __post_init__(self) -> None:
        require_whole("k (n_neighbors)", self.n_neighbors, 1)
        require_whole("seed (random_state)", self.random_state, 0)

    def fit(self, table: Store, task: Task) -> Fit:
        with phase("Learning what is ordinary"):
            sample, checks = Sample.draw(table, self.random_state), {}
            scaling = fit_scaling(sample.batch.values[:_INLIERS], "robust")
            if task.is_pooled and table.schema.measurements:
                sample = replace(sample, centres=Centres.fit(table))
            rarity = Rarity.fit(sample.centred(), self.n_neighbors)
            with _ranking_meanwhile(None if task.is_pooled else rarity, table) as known:
                combinations = Combinations.fit(sample)
                for kind in CHECKS:
                    if not (task.is_pooled and kind.compares_sizes) and (check := kind.fit(sample)):
                        checks[kind.name] = check
                        hits = _named(check, check.score(sample.batch))
                        sample = sample.after(hits, check.vouches())
        model, scored = AutoModel(checks, rarity, combinations).judge(table, known)
        remarks = [one for check in model.checks.values() for one in check.remarks()]
        return Fit(
            scored,
            model,
            {"k": self.n_neighbors},
            scaling=scaling,
            drawn=sample.rows[:_INLIERS],
            general=remarks,
        )

    def fit_space(self, space: "Space", cutoff: Cutoff) -> Fit:
        return self.fit(Store.of_matrix(space.rows), Task(cutoff))

    def restore(self, state: State, schema: Schema) -> Scorer:
        kinds, stored = {kind.name: kind for kind in CHECKS}, state.part("checks")
        checks = {name: kinds[name].restore(stored.part(name), schema) for name in stored}
        rarities = [Rarity.restore(one, schema) for one in state.parts("rarity")]
        pairs = [Combinations.restore(one, schema) for one in state.parts("combinations")]
        return AutoModel(checks, next(iter(rarities), None), next(iter(pairs), None))

    def far_fence(self, scores: Floats) -> float:
        return THRESHOLD

    def tail_fence(self, scores: Floats) -> float:
        return THRESHOLD


@contextmanager
def _ranking_meanwhile(rarity: Rarity | None, table: Store) -> Iterator[Floats | None]:
    """The checks learn in turn, which leaves the other threads free to score rarity."""
    if not (rarity and table.is_resident and len(table) in _RANKED_MEANWHILE):
        yield None
        return
    scores, step = np.empty(len(table)), _TASK_VALUES // len(rarity.is_log) + 1

    def work(first: int) -> None:
        scores[first : first + step] = rarity.score(table.values_between(first, first + step))

    with meanwhile(work, range(0, len(table), step)):
        yield scores


def _named(check: Check, hits: Iterable[Hits]) -> list[Hits]:
    return [replace(one, check=check.name) for one in hits if len(one.rows)]


def _unsettled(hits: list[Hits], earlier: list[Hits]) -> list[Hits]:
    """A cell gets one verdict, so hits on the cells that earlier ones settled are dropped."""
    kept = []
    for one in hits:
        taken = [own.rows for own in earlier if own.settles and own.column == one.column]
        if taken and one.column is not None:
            one = one.only(~np.isin(one.rows, np.concatenate(taken)))
        if len(one.rows):
            kept.append(one)
    return kept


def _answered(found: list[Hits]) -> list[Hits]:
    """A finding that another check answers is only unusual."""
    answers, kept = [one for one in found if one.answers], []
    for one in found:
        rows = [own.rows for own in answers if own.column == one.column and one.kind in own.answers]
        if rows:
            limits = np.where(np.isin(one.rows, np.concatenate(rows)), UNUSUAL, np.inf)
            one = replace(one, scores=np.minimum(one.scores, limits))
        kept.append(one)
    return kept


def _combined(scores: Floats, found: list[Hits]) -> Scored:
    """Raise the scores of rarity, in place, to those of the findings."""
    found = [one for one in found if one.speaks]
    raising = [one for one in found if np.any(one.scores)]
    if raising:
        rows = np.concatenate([one.rows for one in raising])
        strengths = np.concatenate([np.broadcast_to(one.scores, len(one.rows)) for one in raising])
        order = np.lexsort((strengths, rows))
        order = order[np.diff(rows[order], append=-1) != 0]
        for first in range(0, len(order), _RAISED_AT_ONCE):
            own = order[first : first + _RAISED_AT_ONCE]
            rarity = scores[rows[own]]
            scores[rows[own]] = np.maximum(rarity, strengths[own] + _TIE_BREAK * rarity)
            release(scores)
    return Scored(scores, found)
