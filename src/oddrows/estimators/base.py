"""The one fit template, and scikit-learn's contract for outlier detectors."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from oddrows.detectors import base
from oddrows.detectors.base import Fit
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.registry import make_detector, parameter_names
from oddrows.estimators.passages import documented
from oddrows.neighbors.space import Space
from oddrows.runtime.arguments import plain
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.threads import using_jobs
from oddrows.tables.store import MIN_ROWS

Seed = int | np.random.RandomState | None


def _scores_new_rows(detector: "OutlierEstimator") -> bool:
    if not detector.novelty:
        raise AttributeError("new rows need novelty=True; for the fitted rows use fit_predict")
    return True


def _labels_fitted_rows(detector: "OutlierEstimator") -> bool:
    if detector.novelty:
        raise AttributeError("fit_predict needs novelty=False; or read is_outlier_ after fit")
    return True


class Estimator(BaseEstimator):  # type: ignore[misc]
    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store the constructor's arguments untouched, as scikit-learn requires."""
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    def _parameters(self, names: Sequence[str]) -> dict[str, Any]:
        """These parameters' values, with any kind of `random_state` turned into a seed."""
        values = {name: plain(getattr(self, name)) for name in names}
        if not isinstance(seed := values.get("random_state", 0), Integral):
            values["random_state"] = int(check_random_state(seed).randint(2**31 - 1))
        return values


class OutlierEstimator(OutlierMixin, Estimator):  # type: ignore[misc]
    """Fitting sets `outlier_scores_` (higher is odder), `is_outlier_`, `threshold_`, `offset_`."""

    _method_name: ClassVar[str]

    contamination: float | str
    n_outliers: int | None
    novelty: bool
    n_jobs: int | None

    @documented
    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Score the rows of X, and set the threshold.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        {rows}
        >>> int(oddrows.LOF().fit(X).outlier_scores_.argmax())
        7
        """
        with using_jobs(self.n_jobs):
            return self._fit_space(Space(self._fitted_rows(X)))

    @available_if(_labels_fitted_rows)  # type: ignore[untyped-decorator]
    @documented
    def fit_predict(self, X: ArrayLike, y: None = None) -> Ints:
        """Fit on X, and label its rows. This needs `novelty=False`.

        Parameters
        ----------
        {X, y}

        Returns
        -------
        ndarray of shape (n_samples,)
            It holds -1 for an outlier and 1 for an inlier.

        Examples
        --------
        {rows}
        >>> oddrows.LOF(n_outliers=1).fit_predict(X)[6:9].tolist()
        [1, -1, 1]
        """
        return np.where(self.fit(X).is_outlier_, -1, 1)

    @available_if(_scores_new_rows)  # type: ignore[untyped-decorator]
    @documented
    def score_samples(self, X: ArrayLike) -> Floats:
        """Score new rows, with scikit-learn's sign. This needs `novelty=True`.

        Parameters
        ----------
        {X}

        Returns
        -------
        ndarray of shape (n_samples,)
            The negated scores, so that lower is more outlying.

        Examples
        --------
        {rows}
        >>> model = oddrows.LOF(novelty=True).fit(X)
        >>> int(model.score_samples([[0, 0], [-9, 9]]).argmin())
        1
        """
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, **self._input_rules())
        with using_jobs(self.n_jobs):
            return -self._model.score_new(rows)

    @available_if(_scores_new_rows)  # type: ignore[untyped-decorator]
    @documented
    def decision_function(self, X: ArrayLike) -> Floats:
        """Score new rows relative to the threshold. This needs `novelty=True`.

        Parameters
        ----------
        {X}

        Returns
        -------
        ndarray of shape (n_samples,)
            It is `score_samples` minus `offset_`, and so is negative for an outlier.

        Examples
        --------
        {rows}
        >>> model = oddrows.LOF(novelty=True).fit(X)
        >>> (model.decision_function([[0, 0], [-9, 9]]) < 0).tolist()
        [False, True]
        """
        return self.score_samples(X) - self.offset_  # type: ignore[no-any-return]

    @available_if(_scores_new_rows)  # type: ignore[untyped-decorator]
    @documented
    def predict(self, X: ArrayLike) -> Ints:
        """Label new rows. This needs `novelty=True`.

        Parameters
        ----------
        {X}

        Returns
        -------
        ndarray of shape (n_samples,)
            It holds -1 for an outlier and 1 for an inlier.

        Examples
        --------
        {rows}
        >>> model = oddrows.LOF(novelty=True).fit(X)
        >>> model.predict([[0, 0], [-9, 9]]).tolist()
        [1, -1]
        """
        return np.where(self.decision_function(X) < 0, -1, 1)

    def _input_rules(self) -> dict[str, Any]:
        return {"dtype": np.float64, "order": "C"}

    def _fitted_rows(self, X: ArrayLike) -> Floats:
        return validate_data(self, X, ensure_min_samples=MIN_ROWS, **self._input_rules())  # type: ignore[no-any-return]

    def _method(self) -> base.Detector:
        names = parameter_names(self._method_name)
        return make_detector(self._method_name, self._parameters(names))

    def _fit_space(self, space: Space) -> Self:
        method = self._method()
        share: Any = None if self.contamination == "auto" else self.contamination
        cutoff = Cutoff(method.tail_fence, plain(self.n_outliers), share)
        fit = method.fit_space(space, cutoff)
        self._model = fit.scorer
        self.outlier_scores_ = fit.scores
        self.is_outlier_, self.threshold_ = cutoff.apply(fit.scores, fit.typical_scores)
        self.offset_ = -self.threshold_
        self._publish(fit)
        return self

    def _publish(self, fit: Fit) -> None:
        """Set the fitted attributes that are particular to a method."""


class NeighborDetector(OutlierEstimator):
    """A detector over the neighbour graph."""

    n_neighbors: int

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        metric: str = "euclidean",
        contamination: float | str = "auto",
        n_outliers: int | None = None,
        novelty: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def _publish(self, fit: Fit) -> None:
        self.n_neighbors_ = fit.details["k"]
        self.n_samples_fit_ = len(fit.scores)


@documented
def fit_together(detectors: Sequence[OutlierEstimator], X: ArrayLike) -> Sequence[OutlierEstimator]:
    """Fit several detectors on the same rows, with one neighbour search for each metric.

    Parameters
    ----------
    detectors : sequence of estimators
        Any of the outlier detectors. They are fitted in place.
    {X}

    Returns
    -------
    sequence of estimators
        The same detectors.

    Examples
    --------
    {rows}
    >>> lof, rdos = oddrows.fit_together([oddrows.LOF(20), oddrows.RDOS()], X)
    >>> int(lof.outlier_scores_.argmax()), int(rdos.outlier_scores_.argmax())
    (7, 7)
    """
    space = None
    # The graph for the largest k holds all the others.
    for detector in sorted(detectors, key=lambda one: -getattr(one, "n_neighbors", 0)):
        rows = detector._fitted_rows(X)
        space = space or Space(rows, shared=True)
        with using_jobs(detector.n_jobs):
            detector._fit_space(space)
    return detectors
