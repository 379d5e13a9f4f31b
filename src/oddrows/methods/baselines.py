"""scikit-learn's detectors, for `compare`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from oddrows.methods.base import Fit, Method
from oddrows.methods.cutoff import Cutoff
from oddrows.neighbors.sampling import draw, row_keys
from oddrows.neighbors.space import Space
from oddrows.runtime.arrays import Floats

_MOST_SVM_ROWS = 2000  # its cost grows with the square of the rows that it is fitted on
_FLOAT32_REACH = 1e30


@dataclass(frozen=True)
class _Fitted:
    estimator: Any

    def score_new(self, rows: Floats) -> Floats:
        return -self.estimator.score_samples(rows.clip(-_FLOAT32_REACH, _FLOAT32_REACH))  # type: ignore[no-any-return]


@dataclass(frozen=True)
class IsolationForest(Method):
    random_state: int

    def fit(self, space: Space, cutoff: Cutoff) -> Fit:
        from sklearn import ensemble

        rows = space.rows.clip(-_FLOAT32_REACH, _FLOAT32_REACH)
        model = _Fitted(ensemble.IsolationForest(random_state=self.random_state).fit(rows))
        return Fit(model.score_new(rows), model)


@dataclass(frozen=True)
class OneClassSvm(Method):
    random_state: int

    def fit(self, space: Space, cutoff: Cutoff) -> Fit:
        from sklearn import svm

        drawn = draw(row_keys(space.rows, None, self.random_state), _MOST_SVM_ROWS)
        model = _Fitted(svm.OneClassSVM().fit(space.rows[drawn]))
        return Fit(model.score_new(space.rows), model)


BASELINES: dict[str, Callable[[int], Method]] = {
    "isolation-forest": IsolationForest,
    "one-class-svm": OneClassSvm,
}
