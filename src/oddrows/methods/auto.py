"""The default detector: one score from how far, isolated and inconsistent a row is."""

from dataclasses import dataclass

import numpy as np

from oddrows.evidence.model import Evidence, fit_evidence, sample_size
from oddrows.evidence.tails import joined
from oddrows.methods.base import Fit, Method
from oddrows.methods.cutoff import Cutoff
from oddrows.neighbors.sampling import draw, row_keys
from oddrows.neighbors.space import Space
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.messages import require_whole
from oddrows.runtime.progress import phase
from oddrows.tables.scaling import Scaling, fit_scaling

# Scores are on the scale of a Gaussian's standard deviations.
_THRESHOLD = 6.0


@dataclass(frozen=True)
class AutoModel:
    evidence: Evidence

    def score_new(self, rows: Floats, codes: Ints | None = None) -> Floats:
        codes = np.empty((len(rows), 0), np.int32) if codes is None else codes
        return joined(self.evidence.measure(rows, codes))


@dataclass(frozen=True)
class Auto(Method):
    """It scales columns and handles blanks itself, and uses categories as context."""

    takes_raw_rows = True
    works_from_disk = True
    stored_as = AutoModel

    n_neighbors: int = 10
    random_state: int = 0

    def __post_init__(self) -> None:
        require_whole("k (n_neighbors)", self.n_neighbors, 1)
        require_whole("seed (random_state)", self.random_state, 0)

    def fit(self, space: Space, cutoff: Cutoff) -> Fit:
        rows, codes = space.rows, space.codes
        scaling = fit_scaling(rows, "robust")
        keys = row_keys(scaling.apply(rows), codes, self.random_state)
        drawn = draw(keys, sample_size(rows.shape[1]))
        model = self.learn(rows[drawn], codes[drawn], scaling)
        return Fit(model.score_new(space.rows, space.codes), model, details={"k": model.evidence.k})

    def learn(self, rows: Floats, codes: Ints, scaling: Scaling) -> AutoModel:
        """Learn from the drawn rows."""
        k = min(self.n_neighbors, (min(len(rows), 2000) - 1) // 2)
        with phase("Learning what is ordinary"):
            return AutoModel(fit_evidence(rows, codes, scaling, k, self.random_state))

    def far_fence(self, scores: Floats) -> float:
        return _THRESHOLD

    def tail_fence(self, scores: Floats) -> float:
        return _THRESHOLD
