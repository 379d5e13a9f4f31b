"""The scorer of a version 1 `auto` model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddrows.detectors.base import Scored, Scorer, findings_for
from oddrows.detectors.findings import Finding
from oddrows.detectors.inliers import Inliers, tidied
from oddrows.detectors.state import Misfit, State, require
from oddrows.models.version1.evidence import KINDS, Evidence
from oddrows.models.version1.tails import joined
from oddrows.models.version1.unpacking import unpack
from oddrows.runtime.arrays import Floats
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Role, Schema


@dataclass(frozen=True)
class EvidenceScorer(Scorer):
    evidence: Evidence
    schema: Schema

    def score_batch(self, batch: Batch, inliers: Inliers) -> Scored:
        return Scored(joined(self.evidence.measure(batch.values, batch.codes(self.schema))))

    def score_new(self, rows: Floats) -> Floats:
        return joined(self.evidence.measure(rows, np.empty((len(rows), 0), np.int32)))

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
                if not np.isnan(values[row, at])
            ]
        return [
            findings_for(batch, row, own, KINDS[strongest[row]]) for row, own in enumerate(blamed)
        ]

    def state(self) -> dict[str, Any]:
        raise Misfit("a version 1 model is saved as it was read")


def restore(arrays: dict[str, NDArray[Any]], state: State, schema: Schema) -> Scorer:
    evidence: Evidence = unpack(Evidence, state.get("evidence", dict), arrays)
    width, samples = len(schema.measurements), evidence.samples
    tables = evidence.donors, evidence.reference, samples.points[0]
    require(all(len(one) and one.shape[1:] == (width,) for one in tables), "rows")
    require(samples.alone.shape == samples.points.shape[:2], "samples")
    require(
        evidence.shape.scaling.centre.shape == evidence.shape.scaling.spread.shape == (width,),
        "scaling",
    )
    require(1 <= evidence.k <= len(evidence.reference), "k")
    codes = len(schema.named(Role.CATEGORY))
    for fit, more in [
        (evidence.from_values, 0),
        (evidence.from_context, len(evidence.level_columns)),
    ]:
        starts = fit.level_starts
        require(starts.shape == (codes + more + 1,) and starts[0] == len(fit.terms), "levels")
        require(
            (np.diff(starts) >= 0).all() and fit.weights.shape == (starts[-1], width), "weights"
        )
        require(fit.terms.shape[1:] == (2,) and fit.terms.max() < width, "terms")
    return EvidenceScorer(evidence, schema)
