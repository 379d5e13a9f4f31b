"""The default detector. Checks find wrong cells, and rarity ranks the rows that have none."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from oddrows.checks.check import Check, Confirmation
from oddrows.checks.declared import declared_testimony
from oddrows.checks.excuses import Excuse
from oddrows.checks.explanations.hearing import explained, learn_excuses
from oddrows.checks.numbers.within import Within
from oddrows.checks.ranking.combinations import Combinations
from oddrows.checks.ranking.meanwhile import ranking_meanwhile
from oddrows.checks.ranking.rarity import Rarity
from oddrows.checks.registry import all_checks, restored_check
from oddrows.checks.tails import limits_of_runs
from oddrows.checks.verdict import THRESHOLD, decided, row_scores
from oddrows.detectors.base import Detector, Fit, Scored, Scorer, Task, score_in_batches
from oddrows.detectors.centres import Centres
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.findings import Action, Finding
from oddrows.detectors.inliers import Inliers
from oddrows.detectors.proposals import Proposal, Testimony
from oddrows.detectors.state import State
from oddrows.rules.cells import without_cells
from oddrows.rules.rule import Rule, Rulebook
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats
from oddrows.runtime.messages import require_whole
from oddrows.runtime.progress import phase
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.scaling import fit_scaling
from oddrows.tables.schema import Schema
from oddrows.tables.store import Store

if TYPE_CHECKING:
    from oddrows.neighbors.space import Space

_INLIERS = 10_000


@record
class AutoModel(Scorer):
    """Propose, explain away, decide. A row with no finding scores by its rarity."""

    kind = "far"

    checks: dict[str, Check]
    excuses: list[Excuse]
    rarity: Rarity | None
    combinations: Combinations | None
    declared: Rulebook = field(default_factory=Rulebook)  # which a model keeps once, for all groups

    def score(self, table: Store, inliers: Inliers | None = None) -> Scored:
        return self.judge(table)[1]

    def score_batch(self, batch: Batch, inliers: Inliers | None = None) -> Scored:
        """Its scores are those of rarity alone, as its proposals are yet to be decided."""
        rarity = np.maximum(*self._rarities(batch))
        found: list[Proposal] = []
        for check in self.checks.values():
            own = _wanted(check, check.propose(batch), self.declared)
            own = [one for one in own if one.column not in batch.aside]
            if self.within:
                own = [self.within.without_levels(one, batch) for one in own]
                own = [one for one in own if len(one.rows)]
            batch, found = without_cells(batch, _empty(own)), found + own
        return Scored(rarity, found)

    def rescore(self, batch: Batch, hits: list[Proposal]) -> Floats:
        return row_scores(np.maximum(*self._rarities(batch)), hits)

    def score_new(self, rows: Floats) -> Floats:
        """Each row alone, so with no review."""
        rarity, found, _ = score_in_batches(table := Store.of_matrix(rows), self.score_batch)
        return row_scores(rarity, self._decided(table, found, []))

    def judge(
        self,
        table: Store,
        sample: Sample | None = None,
        known: Floats | None = None,
        silent: Collection[str] = (),
    ) -> tuple["AutoModel", Scored]:
        """With the model that has learned from the whole table, if this `sample` is of it.

        `known` has the scores of `rarity`, and the `silent` checks are known to propose nothing.
        """
        checks = {name: one for name, one in self.checks.items() if name not in silent}
        rest = replace(self, checks=checks, rarity=self.rarity if known is None else None)
        rarity, proposed, _ = score_in_batches(table, rest.score_batch)
        if known is not None:
            np.maximum(rarity, known, out=rarity)
        checks, found, confirmations = {}, list[Proposal](), list[Confirmation]()
        for name, check in self.checks.items():
            own = [one for one in proposed if one.check == name]
            review = check.review(table, own, _empty(proposed))
            checks[name] = review.check
            found += _wanted(check, review.proposals, self.declared)
            confirmations += review.confirmations
        model = replace(self, checks=checks)
        if sample is not None:
            model = replace(model, excuses=learn_excuses(sample, found))
        found = model._decided(table, found, confirmations)
        return model, Scored(row_scores(rarity, found), found)

    def explain(self, batch: Batch, tags: list[int], inliers: Inliers) -> list[list[Finding]]:
        numbers, categories = self._rarities(batch)
        if self.within:
            found = self.within.farthest(batch)
        else:
            found = super().explain(batch, tags, inliers) if self.rarity else [[] for _ in tags]
        rare = self.combinations.explain(batch) if self.combinations else []
        return [
            [rare[row]] if categories[row] > numbers[row] else own for row, own in enumerate(found)
        ]

    def revised(
        self, fresh: "AutoModel", outdated: list[Proposal], moved: list[str]
    ) -> "AutoModel":
        """With what `fresh` knows in place of what made these proposals or knew these columns."""
        checks = {}
        for name, check in self.checks.items():
            own = [one for one in outdated if one.check == name]
            columns = {str(one.column) for one in own}.union(moved)
            revised = check.revised(fresh.checks.get(name), own, columns) if columns else check
            if revised:
                checks[name] = revised
        columns = {str(one.column) for one in outdated}.union(moved)
        excuses = [one for one in self.excuses if one.column not in columns]
        excuses += [one for one in fresh.excuses if one.column in columns]
        return replace(fresh if moved else self, checks=checks, excuses=excuses)

    def rules(self) -> list[str]:
        learned = [
            rule
            for check in self.checks.values()
            for rule in check.learned()
            if rule not in _replaced(check, self.declared)
        ]
        return [*map(str, self.declared.in_force), *learned]

    def learned_rules(self) -> list[Rule]:
        rules = (rule for check in self.checks.values() for rule in check.rules())
        return [rule for rule in rules if not self.declared.replaces(rule)]

    def testimony(self, batch: Batch) -> list[Testimony]:
        learned = [one for check in self.checks.values() for one in check.testimony(batch)]
        return [*learned, *declared_testimony(self.declared, batch)]

    def state(self) -> dict[str, Any]:
        checks = {name: {"version": one.version} | one.state() for name, one in self.checks.items()}
        rankers = {"rarity": self.rarity, "combinations": self.combinations}
        return {"checks": checks, "excuses": self.excuses} | {
            key: [one.state()] if one else [] for key, one in rankers.items()
        }

    def _decided(
        self, table: Store, found: list[Proposal], confirmations: list[Confirmation]
    ) -> list[Proposal]:
        found = decided(explained(table, found, self.excuses, confirmations, self.testimony))
        return [one for one in found if not self.declared.skips(one.column, one.kind)]

    @property
    def within(self) -> Within | None:
        """What it knows of each group, if it pools many."""
        return check if isinstance(check := self.checks.get(Within.name), Within) else None

    def _rarities(self, batch: Batch) -> list[Floats]:
        batch = self.within.centres.applied(batch) if self.within else batch
        return [
            self.rarity.score(batch.values) if self.rarity else np.zeros(len(batch)),
            self.combinations.score(batch) if self.combinations else np.zeros(len(batch)),
        ]


@dataclass(frozen=True)
class Auto(Detector):
    """It takes columns of every kind as they are, blanks included."""

    reads_all_columns = reads_time_order = has_fixed_scale = names_evidence = pools_groups = True
    takes_rules = relearns = True
    model_holds_rows = False
    model_inliers = 512
    least_unusual = 1.0

    n_neighbors: int = 10
    random_state: int = 0

    def __post_init__(self) -> None:
        require_whole("k (n_neighbors)", self.n_neighbors, 1)
        require_whole("seed (random_state)", self.random_state, 0)

    def fit(self, table: Store, task: Task) -> Fit:
        with phase("Learning what is ordinary"):
            declared, checks = task.declared or Rulebook(), {}
            sample = replace(Sample.draw(table, self.random_state), declared=declared)
            scaling = fit_scaling(sample.batch.values[:_INLIERS], "robust")
            whole, silent = sample.batch if len(sample) == len(table) else None, set[str]()
            if task.is_pooled and table.schema.measurements:
                sample = replace(sample, centres=Centres.fit(table, limits_of_runs))
            with ranking_meanwhile(sample, self.n_neighbors) as ranking:
                combinations = Combinations.fit(sample)
                for kind in all_checks():
                    if not (task.is_pooled and kind.compares_sizes) and (check := kind.fit(sample)):
                        checks[kind.name] = check
                        own = _wanted(check, check.propose(sample.batch), declared)
                        if not own and sample.batch is whole:
                            silent.add(kind.name)
                        if (rules := check.rules()) or own:
                            sample = sample.after(_misleading(own), rules)
        model = AutoModel(checks, [], ranking.rarity(), combinations, declared)
        model, scored = model.judge(table, sample, ranking.scores, silent)
        remarks = [one for check in model.checks.values() for one in check.remarks()]
        remarks = [one for one in remarks if not declared.skips(one.column, one.kind)]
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
        stored, excuses = state.part("checks"), state.get("excuses", list[Excuse])
        checks = {name: restored_check(name, stored.part(name), schema) for name in stored}
        checks = {one.name: checks[one.name] for one in all_checks() if one.name in checks}
        for one in excuses:
            one.validate(schema)
        rarities = [Rarity.restore(one, schema) for one in state.parts("rarity")]
        pairs = [Combinations.restore(one, schema) for one in state.parts("combinations")]
        return AutoModel(checks, excuses, next(iter(rarities), None), next(iter(pairs), None))

    def far_fence(self, scores: Floats) -> float:
        return THRESHOLD

    def tail_fence(self, scores: Floats) -> float:
        return THRESHOLD


def _wanted(check: Check, found: Iterable[Proposal], declared: Rulebook) -> list[Proposal]:
    """With the check's name, and without those that the owner has turned off."""
    replaced = _replaced(check, declared)
    return [
        replace(one, check=check.name)
        for one in found
        if len(one.rows) and one.rule not in replaced and not declared.skips(one.column, one.kind)
    ]


def _replaced(check: Check, declared: Rulebook) -> set[str]:
    """The check's rules that the owner has restated or turned off, with or without a support."""
    rules = filter(declared.replaces, check.rules()) if declared else ()
    return {str(form) for rule in rules for form in (rule, replace(rule, support=None))}


def _empty(found: list[Proposal]) -> list[Proposal]:
    """Those of cells that stand for no value."""
    return [one for one in found if one.action == Action.BLANK]


def _misleading(found: list[Proposal]) -> list[Proposal]:
    """The cells that the next check is not to learn from."""
    return [one if one.action == Action.BLANK else one.only(one.is_likely) for one in found]
