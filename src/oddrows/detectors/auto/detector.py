"""The default detector: one score from how far, isolated and inconsistent a row is."""

import json
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from oddrows.detectors.auto.check import THRESHOLD, Check, Sample
from oddrows.detectors.auto.checks import CHECKS
from oddrows.detectors.auto.evidence.model import KINDS, Evidence, fit_evidence, sample_size
from oddrows.detectors.auto.evidence.tails import joined
from oddrows.detectors.auto.evidence.unpacking import pack, unpack
from oddrows.detectors.base import (
    Detector,
    Fit,
    Scored,
    Scorer,
    Task,
    findings_for,
    score_in_batches,
)
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.findings import Finding, Hits
from oddrows.detectors.inliers import Inliers, tidied
from oddrows.detectors.state import State
from oddrows.neighbors.space import Space
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.messages import require_whole
from oddrows.tables.batch import Batch
from oddrows.tables.sampling import row_keys
from oddrows.tables.scaling import Scaling
from oddrows.tables.schema import Schema
from oddrows.tables.statistics import draw_batch, scaling_of
from oddrows.tables.store import Store


@dataclass(frozen=True)
class AutoModel(Scorer):
    evidence: Evidence
    schema: Schema
    checks: dict[str, Check]

    def score_batch(self, batch: Batch, inliers: Inliers | None = None) -> Scored:
        scores = joined(self.evidence.measure(batch.values, batch.codes(self.schema)))
        hits = [replace(h, check=n) for n, one in self.checks.items() for h in one.score(batch)]
        for one in hits:
            scores[one.rows] = np.maximum(scores[one.rows], one.scores)
        return Scored(scores, hits)

    def score_new(self, rows: Floats) -> Floats:
        return self.score_batch(Batch({}, rows)).scores

    def sentence(self, hits: Hits, number: int) -> str:
        return self.checks[hits.check].explain(hits, number)

    def explain(self, batch: Batch, tags: list[int], inliers: Inliers) -> list[list[Finding]]:
        values, codes = batch.values, batch.codes(self.schema)
        blamed = inliers.blame(values, [None] * len(batch))
        strongest = self.evidence.measure(values, codes).argmax(axis=1)
        low, high = inliers.scaling.undo(np.array([inliers.rows.min(0), inliers.rows.max(0)]))
        for row, predicted in self.evidence.inconsistencies(values, codes, strongest):
            # A regression can predict a month of 16. Only a row that is that far out keeps it.
            inside = (low < values[row]) & (values[row] < high)
            blamed[row] = [
                (at, tidied(np.clip(guess, low[at], high[at]) if inside[at] else guess))
                for at, guess in predicted
            ]
        return [
            findings_for(batch, row, own, KINDS[strongest[row]]) for row, own in enumerate(blamed)
        ]

    def state(self) -> dict[str, Any]:
        arrays: dict[str, Any] = {}
        checks = {name: one.state() for name, one in self.checks.items()}
        return {
            "evidence": json.dumps(pack(self.evidence, arrays)),
            "arrays": arrays,
            "checks": checks,
        }


@dataclass(frozen=True)
class Auto(Detector):
    """It scales columns and handles blanks itself, and uses categories as context."""

    reads_all_columns = has_fixed_scale = names_evidence = True

    n_neighbors: int = 10
    random_state: int = 0

    def __post_init__(self) -> None:
        require_whole("k (n_neighbors)", self.n_neighbors, 1)
        require_whole("seed (random_state)", self.random_state, 0)

    def fit(self, table: Store, task: Task) -> Fit:
        schema, scaling = table.schema, scaling_of(table, "robust")
        keyed = partial(_keyed, schema, scaling, self.random_state)
        drawn = draw_batch(table, keyed, sample_size(len(schema.measurements)))
        k = min(self.n_neighbors, (min(len(drawn), 2000) - 1) // 2)
        evidence = fit_evidence(drawn.values, drawn.codes(schema), scaling, k, self.random_state)
        fits = (kind.fit(Sample(drawn, schema, self.random_state)) for kind in CHECKS)
        model = AutoModel(evidence, schema, {one.name: one for one in fits if one})
        return Fit(score_in_batches(table, model.score_batch), model, {"k": k}, scaling=scaling)

    def fit_space(self, space: Space, cutoff: Cutoff) -> Fit:
        return self.fit(Store.of_matrix(space.rows), Task(cutoff))

    def restore(self, state: State, schema: Schema) -> Scorer:
        named = state.get("arrays", dict[str, dict[str, str]])
        arrays = {name: state._arrays[one["array"]] for name, one in named.items()}
        evidence, stored = (
            unpack(Evidence, json.loads(state.get("evidence", str)), arrays),
            state.part("checks"),
        )
        kinds = {kind.name: kind for kind in CHECKS}
        checks = {name: kinds[name].restore(stored.part(name), schema) for name in stored}
        return AutoModel(evidence, schema, checks)

    def far_fence(self, scores: Floats) -> float:
        return THRESHOLD

    def tail_fence(self, scores: Floats) -> float:
        return THRESHOLD


def _keyed(
    schema: Schema, scaling: Scaling, seed: int, batch: Batch, first: int
) -> tuple[Ints, Ints]:
    keys = row_keys(scaling.apply(batch.values), batch.codes(schema), seed)
    return keys, first + np.arange(len(batch))
