"""Estimators whose score is a distance."""

from oddrows.estimators.base import NeighborDetector, OutlierEstimator, Seed
from oddrows.estimators.passages import documented


@documented
class KNN(NeighborDetector):
    """Score each row by its mean distance to its nearest neighbours.

    Parameters
    ----------
    {n_neighbors, metric, cutoff, n_jobs}

    Attributes
    ----------
    {scores, graph, features}

    Examples
    --------
    {rows}
    >>> model = oddrows.KNN(n_outliers=1).fit(X)
    >>> np.flatnonzero(model.is_outlier_).tolist()
    [7]
    """

    _method_name = "knn"


@documented
class MultiSampling(OutlierEstimator):
    """Score each row by its mean distance to the nearest row of several small samples.

    Small samples expose groups of outliers, which hide each other from the local methods.

    Parameters
    ----------
    n_rounds : int, default 30
        The number of samples.
    sample_size : int, default 16
        The number of rows in each.
    {metric, cutoff, n_jobs, random_state}

    Attributes
    ----------
    {scores, features}

    References
    ----------
    Ha, Seok and Lee (2015). This is our reading of their method.

    Examples
    --------
    {rows}
    >>> model = oddrows.MultiSampling(n_outliers=1).fit(X)
    >>> np.flatnonzero(model.is_outlier_).tolist()
    [7]
    """

    _method_name = "multi-sampling"

    def __init__(
        self,
        n_rounds: int = 30,
        *,
        sample_size: int = 16,
        metric: str = "euclidean",
        contamination: float | str = "auto",
        n_outliers: int | None = None,
        novelty: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self._keep(locals())
