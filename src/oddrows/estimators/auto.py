"""The default detector as an estimator."""

from typing import Any

from oddrows.estimators.base import Detector, Seed


class AutoDetector(Detector):
    """Checks for wrong values, with rarity to rank the rows that have none.

    A score over 6 marks a row that is likely wrong, and the automatic threshold flags only those.
    A row that is only rare scores less, so give `contamination` or `n_outliers` to flag it.
    `n_neighbors` is the number of rows drawn in each round of the isolation measure.
    It scales columns itself and allows NaN.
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
