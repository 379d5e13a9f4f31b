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
from oddrows.estimators.base import Estimator, OutlierEstimator, Seed
from oddrows.estimators.passages import documented
from oddrows.runtime.arguments import plain
from oddrows.runtime.arrays import Ints
from oddrows.runtime.threads import using_jobs


@documented
class NLMOGA(ClusterMixin, Estimator):  # type: ignore[misc]
    """Cluster rows around reference points, by NSGA-II with neighbourhood learning.

    The search seeks compact clusters that lie far apart. It scales the columns by their range.

    Parameters
    ----------
    {n_clusters, evolution, n_jobs, random_state}

    Attributes
    ----------
    {clusters, features}

    References
    ----------
    {anusha}

    Examples
    --------
    {blobs}
    >>> np.bincount(oddrows.NLMOGA(2).fit(X).labels_).tolist()
    [60, 40]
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

    @documented
    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Cluster the rows of X.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        {blobs}
        >>> oddrows.NLMOGA(2).fit(X).reference_points_.shape
        (2, 2)
        """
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

    @documented
    def predict(self, X: ArrayLike) -> Ints:
        """Assign each row to its nearest reference point.

        Parameters
        ----------
        {X}

        Returns
        -------
        ndarray of shape (n_samples,)
            Each row's cluster.

        Examples
        --------
        {blobs}
        >>> oddrows.NLMOGA(2).fit(X).predict([[0, 0], [20, 20]]).tolist()
        [0, 1]
        """
        check_is_fitted(self)
        return self._clustering.labels(validate_data(self, X, dtype=np.float64, reset=False))


@documented
class FSNLMOGA(NLMOGA):
    """NLMOGA with feature selection, which also chooses two or more columns to cluster in.

    Parameters
    ----------
    {n_clusters, evolution, n_jobs, random_state}

    Attributes
    ----------
    {clusters, features}

    References
    ----------
    {anusha}

    Examples
    --------
    {blobs}
    >>> np.bincount(oddrows.FSNLMOGA(2).fit(X).labels_).tolist()
    [60, 40]
    """

    _selects_columns = True


@documented
class MOODA(OutlierEstimator):
    """Find outliers that show only in a few columns, by an evolutionary search for subspaces.

    It scales the columns by their range.

    Parameters
    ----------
    {n_neighbors}
    mu : float, default 2.0
        The automatic threshold, as a multiple of the root mean square deviation in a subspace.
    n_clusters : int, default 2
        The number of reference points in each candidate of the search.
    {evolution, cutoff, n_jobs, random_state}

    Attributes
    ----------
    {scores}
    kept_subspaces_ : list
        The column positions of each subspace that the search kept.
    subspaces_ : list
        For each fitted row, the column positions that explain its score.
    pareto_front_ : ndarray of shape (n_members, 3)
        The compactness, separation and deviation of each member of the Pareto front.
    n_generations_ : int
        The number of generations that the search took.
    {features}

    References
    ----------
    {anusha}

    Examples
    --------
    {rows}
    >>> model = oddrows.MOODA(n_outliers=1).fit(X)
    >>> np.flatnonzero(model.is_outlier_).tolist()
    [7]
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
        """The silhouette of the best clustering on the front, in that clustering's columns."""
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
