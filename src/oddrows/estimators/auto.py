"""The default detector as an estimator."""

from typing import Any

from oddrows.estimators.base import OutlierEstimator, Seed
from oddrows.estimators.passages import documented


@documented
class AutoDetector(OutlierEstimator):
    """The default detector, which flags the rows that probably hold a wrong value.

    A score over 6 marks such a row, and the automatic threshold flags only those. A row that is
    only rare scores less, so give `contamination` or `n_outliers` to flag it. This estimator
    scales the columns itself and allows NaN. For text, dates and findings, use `oddrows.detect`.

    Parameters
    ----------
    n_neighbors : int, default 10
        The number of rows that are drawn in each round of the isolation measure.
    {cutoff, n_jobs, random_state}

    Attributes
    ----------
    {scores, features}

    Examples
    --------
    {rows}
    >>> model = oddrows.AutoDetector().fit(X)
    >>> np.flatnonzero(model.is_outlier_).tolist()
    [7]
    """

    _method_name = "auto"

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        contamination: float | str = "auto",
        n_outliers: int | None = None,
        novelty: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self._keep(locals())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _input_rules(self) -> dict[str, Any]:
        return super()._input_rules() | {"ensure_all_finite": "allow-nan"}
