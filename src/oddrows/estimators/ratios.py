"""Estimators that set a row's spread against its neighbours'."""

from oddrows.detectors.base import Fit
from oddrows.estimators.base import NeighborDetector
from oddrows.estimators.passages import documented


@documented
class LOF(NeighborDetector):
    """The local outlier factor, which compares a row's density with that of its neighbours.

    An inlier scores about 1, and the automatic threshold is 1.5. Without ties or repeated rows,
    the scores are those of scikit-learn's `LocalOutlierFactor`.

    Parameters
    ----------
    {n_neighbors, metric, cutoff, n_jobs}

    Attributes
    ----------
    {scores}
    negative_outlier_factor_ : ndarray of shape (n_samples,)
        The negated scores, as scikit-learn has them.
    {graph, features}

    Examples
    --------
    {rows}
    >>> model = oddrows.LOF(n_outliers=1).fit(X)
    >>> np.flatnonzero(model.is_outlier_).tolist()
    [7]
    """

    _method_name = "lof"

    def _publish(self, fit: Fit) -> None:
        super()._publish(fit)
        self.negative_outlier_factor_ = -fit.scores


@documented
class COF(NeighborDetector):
    """The connectivity-based outlier factor, for rows that lie along lines and curves.

    It compares a row's average chaining distance with those of its neighbours.

    Parameters
    ----------
    {n_neighbors, metric, cutoff, n_jobs}

    Attributes
    ----------
    {scores, graph, features}

    Examples
    --------
    {rows}
    >>> model = oddrows.COF(n_outliers=1).fit(X)
    >>> np.flatnonzero(model.is_outlier_).tolist()
    [7]
    """

    _method_name = "cof"


@documented
class INFLO(NeighborDetector):
    """Influenced outlierness, a local density ratio that counts reverse neighbours too.

    Parameters
    ----------
    {n_neighbors, metric, cutoff, n_jobs}

    Attributes
    ----------
    {scores, graph, features}

    Examples
    --------
    {rows}
    >>> model = oddrows.INFLO(n_outliers=1).fit(X)
    >>> np.flatnonzero(model.is_outlier_).tolist()
    [7]
    """

    _method_name = "inflo"


@documented
class LDOF(NeighborDetector):
    """The local distance-based outlier factor.

    It divides a row's mean distance to its neighbours by their mean distance from each other.

    Parameters
    ----------
    {n_neighbors, metric, cutoff, n_jobs}

    Attributes
    ----------
    {scores, graph, features}

    Examples
    --------
    {rows}
    >>> model = oddrows.LDOF(n_outliers=1).fit(X)
    >>> np.flatnonzero(model.is_outlier_).tolist()
    [7]
    """

    _method_name = "ldof"


@documented
class LoOP(NeighborDetector):
    """Local outlier probabilities, which run from 0 to 1. The automatic threshold is 0.8.

    Parameters
    ----------
    {n_neighbors, metric, cutoff, n_jobs}

    Attributes
    ----------
    {scores, graph, features}

    Examples
    --------
    {rows}
    >>> model = oddrows.LoOP(n_outliers=1).fit(X)
    >>> np.flatnonzero(model.is_outlier_).tolist()
    [7]
    """

    _method_name = "loop"
