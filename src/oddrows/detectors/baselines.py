"""scikit-learn's detectors, for `compare`."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from oddrows.detectors.base import Detector, Fit, Scored, Scorer, Task
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.points import Forgetful, PointDetector, Points
from oddrows.detectors.state import Misfit, State
from oddrows.neighbors.space import Space
from oddrows.runtime.arrays import Floats
from oddrows.runtime.messages import InputError
from oddrows.tables.sampling import draw, row_keys
from oddrows.tables.schema import Schema

_MOST_SVM_ROWS = 2000  # its cost grows with the square of the rows that it is fitted on
_FLOAT32_REACH = 1e30


@dataclass(frozen=True)
class _Baseline(PointDetector):
    """It only ranks a table in memory, and keeps no model."""

    random_state: int

    def fit_space(self, space: Space, cutoff: Cutoff) -> Fit:
        rows = space.rows.clip(-_FLOAT32_REACH, _FLOAT32_REACH)
        return Fit(Scored(-self._fitted(space.rows).score_samples(rows)), Forgetful())

    def fit_partitioned(self, points: Points, task: Task) -> Fit:
        raise InputError("scikit-learn's detectors need the table in memory")

    def restore(self, state: State, schema: Schema) -> Scorer:
        raise Misfit("method")

    @abstractmethod
    def _fitted(self, rows: Floats) -> Any: ...


class IsolationForest(_Baseline):
    def _fitted(self, rows: Floats) -> Any:
        from sklearn import ensemble

        forest = ensemble.IsolationForest(random_state=self.random_state)
        return forest.fit(rows.clip(-_FLOAT32_REACH, _FLOAT32_REACH))


class OneClassSvm(_Baseline):
    def _fitted(self, rows: Floats) -> Any:
        from sklearn import svm

        drawn = draw(row_keys(rows, None, self.random_state), _MOST_SVM_ROWS)
        return svm.OneClassSVM().fit(rows[drawn])


BASELINES: dict[str, Callable[[int], Detector]] = {
    "isolation-forest": IsolationForest,
    "one-class-svm": OneClassSvm,
}
