"""The estimators that search by evolution. They scale columns by their range themselves."""

from dataclasses import fields
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from oddrows.detectors.base import Fit
from oddrows.detectors.mooda.clusters import find_clusters
from oddrows.detectors.mooda.detector import MoodaModel
from oddrows.detectors.mooda.nsga import Settings
from oddrows.estimators.base import Detector, Estimator, Seed
from oddrows.runtime.arguments import plain
from oddrows.runtime.arrays import Ints
from oddrows.runtime.threads import using_jobs


class NLMOGA(ClusterMixin, Estimator):  # type: ignore[misc]
    """Clusters around reference points, by NSGA-II with neighbourhood learning.

    Fitting sets `labels_`, `reference_points_` (in the units of X), `columns_`, `silhouette_` (in
    those columns, range-scaled, on at most 2,000 rows), `n_generations_`, and `pareto_front_`: a
    row for each member, with its compactness, separation and silhouette.
    """

    _selects_columns: ClassVar[bool] = False

    n_clusters: int
    n_jobs: int | None

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        population: int = 200,
        crossover: float = 0.95,
        mutation: float = 0.01,
        max_generations: int = 100,
        patience: int = 10,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self._keep(locals())

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        settings = Settings(**self._parameters([field.name for field in fields(Settings)]))
        with using_jobs(self.n_jobs):
            found = find_clusters(rows, plain(self.n_clusters), self._selects_columns, settings)
        self._clustering = found
        self.labels_ = found.labels(rows)
        self.reference_points_ = found.scaling.undo(found.centres)
        self.columns_ = np.flatnonzero(found.mask)
        self.silhouette_ = found.silhouette
        self.pareto_front_ = found.front
        self.n_generations_ = found.generations
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """The nearest reference point of each row."""
        check_is_fitted(self)
        return self._clustering.labels(validate_data(self, X, dtype=np.float64, reset=False))


class FSNLMOGA(NLMOGA):
    """NLMOGA that also chooses at least two columns to cluster in."""

    _selects_columns = True


class MOODA(Detector):
    """Outliers that show only in a few columns.

    Fitting also sets `kept_subspaces_`, and `subspaces_`, whose item i holds the column positions
    that explain row i. The automatic threshold is `mu`.
    """

    _method_name = "mooda"
    _model: MoodaModel

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        mu: float = 2.0,
        n_clusters: int = 2,
        population: int = 200,
        crossover: float = 0.95,
        mutation: float = 0.01,
        max_generations: int = 100,
        patience: int = 10,
        contamination: float | str = "auto",
        n_outliers: int | None = None,
        novelty: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self._keep(locals())

    @property
    def silhouette_(self) -> float:
        """That of the front's best clustering, in its own columns."""
        check_is_fitted(self)
        return self._model.clustering.silhouette if self._model.clustering else 0.0

    def _publish(self, fit: Fit) -> None:
        model = self._model
        self.kept_subspaces_ = [view.columns for view in model.views]
        assert fit.scored.tags is not None
        self.subspaces_ = list(map(model.subspace, fit.scored.tags.tolist()))
        self.n_generations_ = fit.details["generations"]
        #: A row for each member: compactness, separation and deviation.
        self.pareto_front_ = np.abs(model.front.objectives) if model.front else np.empty((0, 3))
