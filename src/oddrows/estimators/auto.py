"""The default detector as an estimator."""

from typing import Any

from oddrows.estimators.base import Detector, Seed


class AutoDetector(Detector):
    """One score from how far, isolated and inconsistent a row is, in standard deviations.

    It scales columns itself and allows NaN. Its automatic threshold, 6, often flags nothing.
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
